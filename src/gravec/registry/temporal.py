"""Methods for graphs whose edges have times."""

from typing import Any

from gravec.registry.record import Cost, Method, Work


def _timed(name: str, cls: str, summary: str, cost: Cost, **more: Any) -> Method:
    target = f"gravec.recipes.temporal.{name.replace('-', '_')}:{cls}"
    return Method(name, target, "temporal", summary, needs=("time",), cost=cost, **more)


METHODS = [
    _timed(
        "recency-blend",
        "RecencyBlend",
        "Recent ties and activity, blended to rank the next events",
        Cost(tables=6, edge_bytes=150, node_seconds=1e-5, edge_seconds=3e-7),
        uses=("weights", "signs", "direction"),
        promises=("thread-stable",),
    ),
    _timed(
        "ctdne",
        "CTDNE",
        "Skip-gram on walks that go forward in time",
        Cost(tables=3, edge_bytes=100, node_seconds=1e-4),
        uses=("direction",),
        promises=("thread-stable", "gpu", "ray"),
    ),
    _timed(
        "dynnode2vec",
        "DynNode2Vec",
        "node2vec carried from snapshot to snapshot",
        Cost(tables=7, edge_bytes=80, node_seconds=4e-4),
        uses=("weights", "direction"),
        promises=("thread-stable", "gpu"),
        test_settings={"snapshots": 2},
    ),
    _timed(
        "weg2vec",
        "Weg2Vec",
        "A vector for each event, from those around it",
        Cost(edge_bytes=1400, edge_seconds=1e-5),
        preserves="events",
        promises=("thread-stable", "gpu"),
    ),
    _timed(
        "tnodeembed",
        "TNodeEmbed",
        "An LSTM over aligned static vectors of each snapshot",
        Cost(tables=20, edge_bytes=80, node_seconds=6e-4, edge_seconds=2e-5),
        uses=("weights", "direction"),
        extra="neural",
        test_settings={"snapshots": 2, "epochs": 2, "hidden": 8},
    ),
    _timed(
        "dyngem",
        "DynGEM",
        "SDNE that grows and goes on from snapshot to snapshot",
        Cost(
            node_bytes=16_000,
            edge_bytes=120,
            node_seconds=1.5e-3,
            edge_seconds=3e-5,
            work=Work(12_000),
        ),
        uses=("weights",),
        extra="neural",
        test_settings={"snapshots": 2, "epochs": 5, "hidden": (16,)},
    ),
    _timed(
        "dyngraph2vec",
        "DynGraph2Vec",
        "A node's next adjacency row, predicted from its last few",
        Cost(node_bytes=20_000, edge_bytes=120, node_seconds=1e-3, edge_seconds=1e-5),
        uses=("weights",),
        extra="neural",
        test_settings={"snapshots": 2, "epochs": 8, "hidden": (16,), "learning_rate": 0.02},
    ),
    _timed(
        "evolvegcn",
        "EvolveGCN",
        "Graph convolutions whose weights evolve from snapshot to snapshot",
        Cost(tables=44, edge_bytes=400, node_seconds=1e-3, edge_seconds=2e-5),
        uses=("weights", "direction", "features"),
        extra="neural",
        test_settings={"snapshots": 2, "epochs": 20, "hidden": 16, "learning_rate": 0.02},
    ),
    _timed(
        "tgn",
        "TGN",
        "A memory per node and attention over its latest events",
        Cost(tables=12, edge_bytes=300, edge_seconds=2.5e-4),
        uses=("direction", "features", "edge-features"),
        extra="neural",
        test_settings={"epochs": 6, "learning_rate": 0.03},
    ),
]
