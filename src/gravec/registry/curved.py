"""Methods that embed in a curved space."""

from dataclasses import replace

from gravec.registry.neural import network
from gravec.registry.record import Cost, Method, Trait


def _shallow(name: str, summary: str, *uses: Trait) -> Method:
    return Method(
        name,
        f"gravec.recipes.curved.shallow:{name.capitalize()}",
        "curved",
        summary,
        uses=("direction", *uses),
        promises=("thread-stable",),
        dim=10,
        cost=Cost(tables=14, edge_bytes=110, node_seconds=4e-4, edge_seconds=3e-5),
        test_settings={"epochs": 60},
    )


METHODS = [
    _shallow("poincare", "Hierarchies in a few dimensions of the Poincaré ball"),
    _shallow("lorentz", "Hierarchies on the hyperboloid, also from similarities", "weights"),
    _shallow("spherical", "Neighbours at small angles on a sphere"),
    replace(
        network(
            "hgcn",
            "curved.hgcn:HGCN",
            "Graph convolutions in the Poincaré ball",
            "weights",
            effort=3,
            step=(8300, 30),
        ),
        family="curved",
        dim=16,
    ),
]
