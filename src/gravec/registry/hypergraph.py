"""Methods for hypergraphs. Their costs count the pairs that share a hyperedge as edges."""

from dataclasses import replace
from typing import Any

from gravec.registry.neural import network
from gravec.registry.record import Cost, Method, Work


def _hyper(name: str, target: str, summary: str, **more: Any) -> Method:
    target = f"gravec.recipes.hypergraph.{target}"
    return Method(name, target, "hypergraph", summary, needs=("hyperedges",), **more)


def _network(name: str, target: str, summary: str, effort: float, **more: Any) -> Method:
    method = network(name, f"hypergraph.networks:{target}", summary, effort=effort, **more)
    return replace(method, family="hypergraph", needs=("hyperedges",))


def _expansion(tables: float) -> dict[str, Any]:
    cost = Cost(tables=tables, edge_bytes=80, node_seconds=4e-5, edge_seconds=1e-6)
    return {"uses": ("features", "labels", "types"), "cost": cost}


METHODS = [
    _hyper(
        "hypergraph-spectral",
        "spectral:HypergraphSpectral",
        "Eigenvectors of the hypergraph's normalised Laplacian",
        promises=("thread-stable",),
        dim=32,
        cost=Cost(tables=4, edge_bytes=60, node_seconds=6e-5, edge_seconds=2e-6),
    ),
    _network("hypergraph-nn", "HypergraphNN", "Convolutions through the hyperedges", 1),
    _network(
        "hypergcn",
        "HyperGCN",
        "GCN on each hyperedge's two most unlike members",
        1.2,
        step=Work(10_000),
    ),
    _hyper(
        "dhne",
        "dhne:DHNE",
        "Autoencoders and a scorer of whole hyperedges",
        uses=("types",),
        promises=("gpu",),
        extra="neural",
        dim=64,
        cost=Cost(tables=20, edge_bytes=100, node_seconds=8e-4, edge_seconds=2e-5, work=Work(8600)),
        test_settings={"epochs": 25, "hidden": 16},
    ),
    _hyper(
        "clique-expansion",
        "expansion:CliqueExpansion",
        "Any method, on weighted links between the members of each hyperedge",
        **_expansion(10),
    ),
    _hyper(
        "star-expansion",
        "expansion:StarExpansion",
        "Any method, on links from each hyperedge to its members",
        **_expansion(20),
    ),
]
