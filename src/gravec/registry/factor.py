"""Spectral, factorization and projection methods."""

from gravec.registry.record import Cost, Work, family

_factor = family("factor", "thread-stable", uses=("weights",))
_DIRECTED = ("weights", "direction")

# The costs per pair are those of a well-connected graph. A sparse one takes down to a tenth.
# "gpu" is for those that spend their time in chains of sparse products.
METHODS = [
    _factor(
        "prone",
        "prone:ProNE",
        "Sparse factorization, then spectral propagation",
        Cost(tables=3.5, edge_bytes=40, node_seconds=4.5e-6, edge_seconds=2e-7),
        "gpu",
        "disk",
    ),
    _factor(
        "laplacian-eigenmaps",
        "spectral:LaplacianEigenmaps",
        "The smoothest eigenvectors of the Laplacian",
        Cost(tables=3.5, edge_bytes=24, node_seconds=2.5e-5, edge_seconds=2e-7),
        "gpu",
    ),
    _factor(
        "directed-laplacian",
        "spectral:DirectedLaplacian",
        "Laplacian eigenmaps of the PageRank walk",
        Cost(tables=4, edge_bytes=56, node_seconds=4e-5, edge_seconds=2e-7),
        uses=_DIRECTED,
    ),
    _factor(
        "sociodim",
        "spectral:SocioDim",
        "Leading eigenvectors of the modularity matrix",
        Cost(tables=4, edge_bytes=24, node_seconds=1e-5, edge_seconds=4e-7),
    ),
    _factor(
        "glee",
        "spectral:GLEE",
        "Largest Laplacian eigenpairs; edges have negative products",
        Cost(tables=3, edge_bytes=32, node_seconds=9e-6, edge_seconds=1.5e-7),
        "gpu",
    ),
    _factor(
        "netmf",
        "skipgram:NetMF",
        "DeepWalk's matrix, factorized in closed form",
        Cost(tables=3.5, edge_bytes=24, pair_bytes=4, pair_seconds=1e-8),
    ),
    _factor(
        "netsmf",
        "skipgram:NetSMF",
        "NetMF from a sparse sample of walks",
        Cost(
            tables=3.5,
            edge_bytes=430,
            node_seconds=1e-4,
            edge_seconds=1.5e-6,
            work=Work(pair_bytes=12, most=1.2e9),
        ),
        "gpu",
        test_settings={"num_walks": 20},
    ),
    _factor(
        "grarep",
        "skipgram:GraRep",
        "A factorization for each walk length",
        Cost(tables=5, edge_bytes=24, pair_bytes=4, pair_seconds=8e-9),
    ),
    _factor(
        "hope",
        "proximity:HOPE",
        "Source and target vectors of Katz or another proximity",
        Cost(tables=5, edge_bytes=24, node_seconds=5e-6, edge_seconds=5e-7),
        "gpu",
        uses=_DIRECTED,
    ),
    _factor(
        "arope",
        "proximity:AROPE",
        "Any polynomial of the adjacency from its eigenpairs",
        Cost(tables=5, edge_bytes=24, node_seconds=1e-5, edge_seconds=4.5e-7),
        "gpu",
    ),
    _factor(
        "nrp",
        "proximity:NRP",
        "Personalized PageRank, reweighted to match degrees",
        Cost(tables=3, edge_bytes=24, node_seconds=9e-6, edge_seconds=5e-8),
        "gpu",
        uses=_DIRECTED,
    ),
    _factor(
        "graph-factorization",
        "graph_factorization:GraphFactorization",
        "Inner products fitted to the weights of the edges",
        Cost(tables=3, edge_bytes=56, node_seconds=6e-6, edge_seconds=4e-7),
    ),
    _factor(
        "m-nmf",
        "mnmf:MNMF",
        "Non-negative vectors fitted together with communities",
        Cost(tables=6, edge_bytes=32, node_seconds=1.2e-4, edge_seconds=1.5e-6),
    ),
    _factor(
        "fastrp",
        "projection:FastRP",
        "Sparse random vectors averaged over neighbourhoods",
        Cost(tables=2.2, edge_bytes=16, node_seconds=4e-7, edge_seconds=4e-8),
        "gpu",
        "ray",
        "disk",
        uses=("weights", "features"),
    ),
    _factor(
        "randne",
        "projection:RandNE",
        "A random projection of a polynomial of the graph",
        Cost(tables=3, edge_bytes=16, node_seconds=8e-7, edge_seconds=3e-8),
        "gpu",
        "disk",
    ),
    _factor(
        "cleora",
        "projection:Cleora",
        "Repeated averaging and whitening of random vectors",
        Cost(tables=2.5, edge_bytes=24, node_seconds=1e-5, edge_seconds=3e-7),
        "gpu",
        "ray",
        "disk",
    ),
    _factor(
        "hashgnn",
        "hashgnn:HashGNN",
        "Message passing by min-hashing, with no training",
        Cost(tables=6, edge_bytes=24, node_seconds=1.1e-5, edge_seconds=2e-8),
        uses=("features", "relations"),
    ),
    _factor(
        "neu",
        "refining:NEU",
        "Another method's vectors mixed over one and two steps",
        Cost(tables=4, edge_bytes=40, node_seconds=7e-6, edge_seconds=3e-7),
    ),
    _factor(
        "tadw",
        "attributed:TADW",
        "Two-step walks factorized through node features",
        Cost(tables=5, edge_bytes=16, node_seconds=6e-6, edge_seconds=2e-8, work=Work(4800)),
        needs=("features",),
    ),
    _factor(
        "hsca",
        "attributed:HSCA",
        "TADW with linked nodes pulled together",
        Cost(tables=7.5, edge_bytes=32, node_seconds=3e-5, edge_seconds=1e-7, work=Work(3400)),
        needs=("features",),
    ),
]
