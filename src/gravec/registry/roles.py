"""Methods that place nodes by their structural role."""

from gravec.registry.record import Cost, Method, Work

_HOME = "gravec.recipes.roles"

METHODS = [
    Method(
        "struc2vec",
        f"{_HOME}.struc2vec:Struc2Vec",
        "roles",
        "Walks between nodes whose surroundings have similar degrees",
        preserves="roles",
        promises=("thread-stable", "gpu"),
        cost=Cost(
            tables=3, node_bytes=6000, edge_bytes=300, node_seconds=1.4e-4, edge_seconds=6e-6
        ),
    ),
    Method(
        "role2vec",
        f"{_HOME}.role2vec:Role2Vec",
        "roles",
        "Skip-gram on the structural types that walks pass",
        preserves="roles",
        uses=("weights", "features"),
        promises=("thread-stable", "gpu"),
        cost=Cost(tables=4, edge_bytes=70, node_seconds=1.2e-4),
    ),
    Method(
        "graphwave",
        f"{_HOME}.graphwave:GraphWave",
        "roles",
        "How heat spreads from each node",
        preserves="roles",
        uses=("weights",),
        promises=("thread-stable",),
        cost=Cost(tables=6, edge_bytes=60, pair_seconds=1e-8),
    ),
    Method(
        "rolx",
        f"{_HOME}.rolx:RolX",
        "roles",
        "Mixtures of roles, from recursive ego-net counts",
        preserves="roles",
        uses=("weights", "direction"),
        dim=16,
        cost=Cost(tables=4, edge_bytes=80, node_seconds=4e-5, edge_seconds=1e-6, work=Work(1200)),
    ),
]
