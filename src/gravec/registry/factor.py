"""Spectral, factorization and projection methods."""

from gravec.registry.record import Cost, Method

_HOME = "gravec.recipes.factor"

METHODS = [
    Method(
        "prone",
        f"{_HOME}.prone:ProNE",
        "factor",
        "Sparse factorization, then spectral propagation",
        uses=("weights",),
        promises=("thread-stable",),
        cost=Cost(tables=4, edge_bytes=40, node_seconds=5e-6, edge_seconds=3e-7),
    ),
]
