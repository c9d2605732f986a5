"""Methods that give a vector to each graph of a collection."""

from dataclasses import replace

from gravec.registry.record import Cost, Method, Trait


def _method(name: str, target: str, summary: str, *uses: Trait, effort: float = 1) -> Method:
    """``effort`` is its time over wl-subtree's."""
    cost = Cost(tables=0, node_bytes=300 * effort**0.5, node_seconds=1.5e-6 * effort)
    home = f"gravec.recipes.whole.{target}"
    return Method(name, home, "whole-graph", summary, "graphs", (), uses, ("inductive",), cost=cost)


def _network(name: str, target: str, summary: str, *uses: Trait, effort: float = 100) -> Method:
    plain = _method(name, target, summary, "types", "features", *uses, effort=effort)
    settings = {"epochs": 12, "hidden": 16, "dropout": 0.1}
    return replace(
        plain,
        needs=("labels",),
        promises=("inductive", "gpu"),
        extra="neural",
        test_settings=settings,
    )


def _with_pairs(method: Method) -> Method:
    """It keeps a count for each pair of nodes in a graph. This allows for graphs of 40 nodes."""
    return replace(method, cost=replace(method.cost, node_bytes=4500))


def _stable(method: Method) -> Method:
    return replace(method, promises=(*method.promises, "thread-stable"))


_LABELS: tuple[Trait, ...] = ("types", "relations")

METHODS = [
    _method(
        "graph-blend",
        "blend:GraphBlend",
        "Subtrees, paths and features of each graph",
        *_LABELS,
        "features",
        effort=3,
    ),
    _method("wl-subtree", "counts:WLSubtree", "Counts of each node's surroundings", *_LABELS),
    _method(
        "wl-edge", "counts:WLEdge", "Counts of the surroundings at both ends of edges", *_LABELS
    ),
    _with_pairs(
        _method(
            "wl-shortest-path",
            "counts:WLShortestPath",
            "Counts of pairs of surroundings by distance",
            *_LABELS,
            "weights",
            effort=8,
        )
    ),
    _method(
        "shortest-path-kernel",
        "counts:ShortestPathKernel",
        "Counts of pairs of labels by distance",
        "types",
        "weights",
    ),
    _method("graphlet-kernel", "counts:GraphletKernel", "Shares of small connected subgraphs"),
    _method(
        "hash-graph-kernel",
        "counts:HashGraphKernel",
        "Counts on labels that are hashed from node features",
        "types",
        "features",
        effort=10,
    ),
    _method(
        "random-walk-kernel",
        "pairs:RandomWalkKernel",
        "The walks that two graphs share",
        "types",
        "weights",
        effort=50,
    ),
    _method(
        "wasserstein-wl",
        "pairs:WassersteinWL",
        "The cost of moving one graph's nodes onto another's",
        "types",
        "features",
    ),
    *map(
        _stable,
        [
            _method("graph2vec", "documents:Graph2Vec", "Document vectors over subtrees", *_LABELS),
            _method("sub2vec", "documents:Sub2Vec", "Document vectors over walks", "weights"),
            _method(
                "netlsd", "descriptors:NetLSD", "The heat or wave trace of the Laplacian", "weights"
            ),
            _method(
                "feather",
                "descriptors:Feather",
                "The distribution of the values that walks reach",
                "weights",
                "features",
            ),
        ],
    ),
    _network("diffpool", "pooling:DiffPool", "A network over learned clusters of nodes"),
    _network("sagpool", "pooling:SAGPool", "Convolutions that keep the nodes that score best"),
    _network("patchy-san", "sequences:PatchySAN", "A CNN over ordered neighbourhoods", effort=30),
    _network(
        "graphormer",
        "sequences:Graphormer",
        "A transformer that knows distances",
        "relations",
        "edge-features",
        effort=300,
    ),
]
