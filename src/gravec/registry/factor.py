"""Spectral, factorization and projection methods."""

from typing import Any

from gravec.registry.record import Cost, Method


def _method(name: str, target: str, summary: str, cost: Cost, **fields: Any) -> Method:
    shared: dict[str, Any] = {"uses": ("weights",), "promises": ("thread-stable",), "cost": cost}
    return Method(name, f"gravec.recipes.factor.{target}", "factor", summary, **shared | fields)


_DIRECTED = ("weights", "direction")

METHODS = [
    _method(
        "prone",
        "prone:ProNE",
        "Sparse factorization, then spectral propagation",
        Cost(4, 40, 0, 5e-6, 3e-7),
    ),
    _method(
        "laplacian-eigenmaps",
        "spectral:LaplacianEigenmaps",
        "The smoothest eigenvectors of the Laplacian",
        Cost(4, 40, 0, 5e-6, 3e-7),
    ),
    _method(
        "directed-laplacian",
        "spectral:DirectedLaplacian",
        "Laplacian eigenmaps of the PageRank walk",
        Cost(4, 40, 0, 5e-6, 3e-7),
        uses=_DIRECTED,
    ),
    _method(
        "sociodim",
        "spectral:SocioDim",
        "Leading eigenvectors of the modularity matrix",
        Cost(4, 40, 0, 5e-6, 3e-7),
    ),
    _method(
        "glee",
        "spectral:GLEE",
        "Largest Laplacian eigenpairs; edges have negative products",
        Cost(4, 40, 0, 5e-6, 3e-7),
    ),
    _method(
        "netmf",
        "skipgram:NetMF",
        "DeepWalk's matrix, factorized in closed form",
        Cost(4, 40, 0, 5e-6, 3e-7),
    ),
    _method(
        "netsmf",
        "skipgram:NetSMF",
        "NetMF from a sparse sample of walks",
        Cost(4, 40, 0, 5e-6, 3e-7),
        test_settings={"num_walks": 20},
    ),
    _method(
        "grarep",
        "skipgram:GraRep",
        "A factorization for each walk length",
        Cost(4, 40, 0, 5e-6, 3e-7),
    ),
    _method(
        "hope",
        "proximity:HOPE",
        "Source and target vectors of Katz or another proximity",
        Cost(4, 40, 0, 5e-6, 3e-7),
        uses=_DIRECTED,
    ),
    _method(
        "arope",
        "proximity:AROPE",
        "Any polynomial of the adjacency from its eigenpairs",
        Cost(4, 40, 0, 5e-6, 3e-7),
    ),
    _method(
        "nrp",
        "proximity:NRP",
        "Personalized PageRank, reweighted to match degrees",
        Cost(4, 40, 0, 5e-6, 3e-7),
        uses=_DIRECTED,
    ),
    _method(
        "graph-factorization",
        "graph_factorization:GraphFactorization",
        "Inner products fitted to the weights of the edges",
        Cost(4, 40, 0, 5e-6, 3e-7),
    ),
    _method(
        "m-nmf",
        "mnmf:MNMF",
        "Non-negative vectors fitted together with communities",
        Cost(4, 40, 0, 5e-6, 3e-7),
    ),
    _method(
        "fastrp",
        "projection:FastRP",
        "Sparse random vectors averaged over neighbourhoods",
        Cost(4, 40, 0, 5e-6, 3e-7),
        uses=("weights", "features"),
    ),
    _method(
        "randne",
        "projection:RandNE",
        "A random projection of a polynomial of the graph",
        Cost(4, 40, 0, 5e-6, 3e-7),
    ),
    _method(
        "cleora",
        "projection:Cleora",
        "Repeated averaging and whitening of random vectors",
        Cost(4, 40, 0, 5e-6, 3e-7),
    ),
    _method(
        "hashgnn",
        "hashgnn:HashGNN",
        "Message passing by min-hashing, with no training",
        Cost(4, 40, 0, 5e-6, 3e-7),
        uses=("features",),
    ),
    _method(
        "neu",
        "refining:NEU",
        "Another method's vectors mixed over one and two steps",
        Cost(4, 40, 0, 5e-6, 3e-7),
    ),
    _method(
        "tadw",
        "attributed:TADW",
        "Two-step walks factorized through node features",
        Cost(4, 40, 0, 5e-6, 3e-7),
        needs=("features",),
    ),
    _method(
        "hsca",
        "attributed:HSCA",
        "TADW with linked nodes pulled together",
        Cost(4, 40, 0, 5e-6, 3e-7),
        needs=("features",),
    ),
]
