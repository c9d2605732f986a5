"""Methods whose rows are signals on a graph."""

from gravec.registry.record import Cost, Method

METHODS = [
    Method(
        "spagft",
        "gravec.recipes.signals.spagft:SpaGFT",
        "signals",
        "Graph Fourier coefficients of each feature column",
        preserves="signals",
        needs=("features",),
        uses=("weights",),
        cost=Cost(tables=12, edge_bytes=60, node_seconds=1e-4, edge_seconds=3e-6),
    ),
]
