"""Classical dimensionality reduction. Each takes a feature table or a plain graph."""

from dataclasses import replace
from typing import Any

from gravec.registry.record import Cost, Method, Trait, Work


def _method(
    name: str, target: str, summary: str, cost: Cost, needs: tuple[Trait, ...] = (), **quick: Any
) -> Method:
    return Method(
        name,
        f"gravec.recipes.classical.{target}",
        "classical",
        summary,
        preserves="features",
        needs=needs,
        uses=("features", "weights"),
        cost=cost,
        test_settings=quick,
    )


_SVD = Cost(tables=7, edge_bytes=40, node_seconds=1e-5, edge_seconds=3e-7)
_LANDMARKS = Cost(
    tables=3, edge_bytes=60, node_bytes=4000, node_seconds=2e-5, edge_seconds=1e-6, weighted=4
)
_RANK = Cost(tables=2, edge_bytes=40, node_bytes=9000, node_seconds=3e-5, edge_seconds=1e-6)

METHODS = [
    _method("pca", "linear:PCA", "The directions of most variance", _SVD),
    _method("lda", "linear:LDA", "The directions that part the classes", _RANK, ("labels",)),
    _method("mds", "scaling:MDS", "Coordinates that keep all distances", _LANDMARKS),
    _method("isomap", "scaling:Isomap", "Coordinates that keep shortest paths", _LANDMARKS),
    _method(
        "lle",
        "lle:LLE",
        "Keeps each point the same mixture of its neighbours",
        Cost(tables=10, edge_bytes=60, node_seconds=1e-4, edge_seconds=2e-6),
    ),
    _method(
        "kernel-pca",
        "scaling:KernelPCA",
        "Principal components in a kernel's feature space",
        Cost(
            tables=5,
            edge_bytes=40,
            node_seconds=6e-5,
            pair_seconds=1e-7,
            paired=3000,
            work=Work(pair_bytes=32, most=32 * 3000**2),
        ),
    ),
    _method("lpp", "linear:LPP", "The linear map that keeps neighbours closest", _RANK),
    replace(
        _method(
            "t-sne",
            "pictures:TSNE",
            "A picture of the clusters, in two or three dimensions",
            Cost(tables=1, edge_bytes=60, node_bytes=6000, node_seconds=2e-3, pair_seconds=1e-7),
            iterations=300,
        ),
        dim=2,
    ),
    _method(
        "ica",
        "linear:ICA",
        "Components that are as independent as can be",
        Cost(tables=10, edge_bytes=40, node_seconds=8e-5, edge_seconds=5e-7),
    ),
    _method(
        "sparse-pca",
        "linear:SparsePCA",
        "Principal components of few features each",
        Cost(tables=6, edge_bytes=40, node_bytes=24000, node_seconds=1.5e-3),
        iterations=5,
    ),
    replace(
        _method(
            "umap",
            "pictures:UMAP",
            "A layout of the fuzzy graph of nearest neighbours",
            Cost(tables=3, edge_bytes=60, node_bytes=4000, node_seconds=4e-3),
            epochs=50,
        ),
        extra="umap",
        dim=2,
    ),
]
