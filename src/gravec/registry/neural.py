"""Message-passing networks."""

from dataclasses import replace

from gravec.registry.record import Cost, Method, Trait, Work


def network(
    name: str,
    target: str,
    summary: str,
    *uses: Trait,
    effort: float = 1,
    edge_effort: float | None = None,
    step: tuple[float, float] | Work = (8500, 0),
) -> Method:
    """The record of a network on features and edges.

    ``effort`` is its time over GCN's, and ``edge_effort`` that for each edge if it differs.
    ``step`` is the bytes of a full batch per node and per edge. Past 1 GB, mini-batches take over.
    """
    per_node, per_edge = 5e-4 * effort, 5e-6 * (edge_effort or effort)
    work = (
        step if isinstance(step, Work) else Work(*step, most=2**30, beyond=0.4 if step[1] else 0.2)
    )
    return Method(
        name,
        f"gravec.recipes.{target}",
        "neural",
        summary,
        uses=("features", "labels", *uses),
        promises=("inductive", "gpu"),
        extra="neural",
        cost=Cost(tables=6, edge_bytes=60, node_seconds=per_node, edge_seconds=per_edge, work=work),
        test_settings={"epochs": 8, "hidden": 16, "dropout": 0.1},
    )


def _with(method: Method, **settings: int) -> Method:
    return replace(method, test_settings={**method.test_settings, **settings})


_EDGES: tuple[Trait, ...] = ("relations", "edge-features")

METHODS = [
    network("gcn", "neural.convolution:GCN", "Graph convolutions", "weights"),
    network(
        "chebnet", "neural.convolution:ChebNet", "Learned polynomial filters", "weights", effort=2
    ),
    network("sgc", "neural.convolution:SGC", "A linear map of smoothed features", "weights"),
    network(
        "appnp",
        "neural.convolution:APPNP",
        "A perceptron, then personalised PageRank",
        "weights",
        step=(21_000, 0),
    ),
    _with(
        network(
            "gcnii",
            "neural.convolution:GCNII",
            "Deep convolutions with a link to the first layer",
            "weights",
            effort=3,
            step=(26_000, 0),
        ),
        layers=3,
    ),
    network(
        "graphsage",
        "neural.sampled:GraphSAGE",
        "A node joined with its sampled neighbours",
        "weights",
    ),
    _with(
        network(
            "fastgcn",
            "neural.sampled:FastGCN",
            "GCN with nodes drawn for each layer",
            "weights",
            step=Work(1500),
        ),
        batch_size=64,
    ),
    _with(
        network(
            "cluster-gcn",
            "neural.sampled:ClusterGCN",
            "GCN on batches of METIS parts",
            "weights",
            step=Work(1500),
        ),
        batch_size=64,
    ),
    _with(
        network(
            "graphsaint",
            "neural.sampled:GraphSAINT",
            "GCN on sampled subgraphs",
            "weights",
            step=Work(1500),
        ),
        batch_size=64,
    ),
    network(
        "gat",
        "neural.attention:GAT",
        "Attention over neighbours",
        effort=2,
        edge_effort=8,
        step=(8200, 500),
    ),
    network(
        "gatv2",
        "neural.attention:GATv2",
        "Attention that depends on the receiver",
        effort=3,
        edge_effort=40,
        step=(9200, 2600),
    ),
    network(
        "supergat",
        "neural.attention:SuperGAT",
        "Attention that also predicts edges",
        effort=3,
        edge_effort=30,
        step=(9200, 1500),
    ),
    network(
        "gin",
        "neural.messages:GIN",
        "Sums of neighbours through a perceptron",
        "weights",
        effort=1.3,
    ),
    network(
        "deepergcn",
        "neural.messages:DeeperGCN",
        "Residual blocks with softmax aggregation",
        *_EDGES,
        effort=2.5,
        step=(25_000, 800),
    ),
    network(
        "ggnn",
        "neural.messages:GGNN",
        "A GRU over typed and directed edges",
        "weights",
        "direction",
        *_EDGES,
        effort=2,
        step=(17_000, 500),
    ),
    network(
        "mpnn",
        "neural.messages:MPNN",
        "A GRU whose messages depend on edge features",
        "weights",
        "direction",
        *_EDGES,
        effort=3,
        step=(24_000, 500),
    ),
    network(
        "lgcl",
        "neural.messages:LGCN",
        "A CNN over the largest neighbour values",
        "weights",
        effort=5,
        step=(18_000, 0),
    ),
    network(
        "magnet",
        "neural.magnet:MagNet",
        "Filters of the magnetic Laplacian, for directed graphs",
        "weights",
        "direction",
        effort=1,
        step=(11_000, 0),
    ),
    network(
        "graph-transformer",
        "neural.transformers:GraphTransformer",
        "Transformer blocks along edges, with spectral positions",
        *_EDGES,
        effort=3,
        step=(16_000, 1500),
    ),
    network(
        "unimp",
        "neural.transformers:UniMP",
        "Attention that passes on features and known labels",
        *_EDGES,
        effort=2,
        step=(13_000, 500),
    ),
]
