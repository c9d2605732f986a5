"""Neighbour embeddings, which keep clusters and are meant for pictures."""

import warnings
from typing import Annotated, Any

from scipy import sparse

from gravec.arrays import Array
from gravec.engines import tsne
from gravec.errors import import_extra
from gravec.kernels import pool
from gravec.messages import note
from gravec.parameters import Count, Positive, Several, Share, whole
from gravec.recipes.classical.base import Points, Reduction, principal_components
from gravec.recipes.classical.layout import geodesic_scaling, lengths_of

_WIDTH = 50
_LANDMARKS = 500
_FEWEST_POINTS, _MOST_EXACT = 4, 30_000


def _coordinates(points: Points, width: int, seed: int) -> Any:
    """A dense table of up to ``width`` columns, in which neighbours are quick to find."""
    if points.plain:
        return geodesic_scaling(lengths_of(points.edges), width, _LANDMARKS, seed)
    if sparse.issparse(points.table) or points.table.shape[1] > width:
        return principal_components(points.table, width, seed).scores
    return points.table


class TSNE(Reduction):
    """t-SNE: a picture in which near rows stay near.

    It fills three dimensions at most. The sizes of clusters and the gaps between them mean
    nothing. A step takes time nodes² in a flat map of up to 30,000 points, where that is the
    quicker way, and otherwise nodes x log(nodes). Memory is nodes x perplexity.

    van der Maaten and Hinton, "Visualizing data using t-SNE", 2008.

    Departures: as in van der Maaten (2014), a point attends only to its 3 x perplexity nearest.
    Larger maps, and those that are not flat, take that paper's Barnes–Hut gradients from
    scikit-learn. A wide table is first reduced to 50 principal components, and a plain graph to 50
    Isomap coordinates.

    Parameters
    ----------
    perplexity
        About how many neighbours each point attends to; a third of the points at most.
    iterations
        The most gradient steps.

    Examples
    --------
    >>> import gravec
    >>> gravec.TSNE(perplexity=5).fit_transform(gravec.datasets.karate()).shape
    (34, 2)
    """

    dim: Count = 2
    perplexity: Positive = 30
    iterations: Annotated[int, whole(300)] = 1000

    def _place(self, points: Points) -> Array:
        table = _coordinates(points, _WIDTH, self._random_state)
        dim = min(self.dim, 3, table.shape[1], len(points) - 1)
        if len(points) < _FEWEST_POINTS:
            return principal_components(table, dim, self._random_state).scores
        perplexity = min(self.perplexity, (len(points) - 1) / 3)
        if perplexity < self.perplexity:
            note(f"t-sne lowers the perplexity to {perplexity:.3g} for {len(points)} points.")
        if dim == 2 and len(points) <= _MOST_EXACT:
            start = principal_components(table, dim, self._random_state).scores
            if start.shape[1] == dim:
                joint = tsne.affinities(table, perplexity)
                return tsne.descend(joint, 1e-4 * start / start[:, 0].std(), self.iterations)
        from sklearn.manifold import TSNE as Solver

        model = Solver(
            dim,
            perplexity=perplexity,
            # In three dimensions, the default floor of 50 shakes small tables apart.
            learning_rate="auto" if dim < 3 else max(len(points) / 48, 5),
            max_iter=self.iterations,
            random_state=self._random_state,
        )
        with pool.openmp():
            return model.fit_transform(table)


class UMAP(Reduction):
    """UMAP by umap-learn: a layout of the fuzzy graph of nearest neighbours.

    Pick it for pictures of many points. It needs ``pip install "gravec[umap]"``, which compiles
    for 20 to 40 s in each process. Time and memory grow about as nodes x ``n_neighbors``.
    It runs on one thread, because the paper's optimiser does not repeat a result on more.

    McInnes, Healy and Melville, "UMAP: uniform manifold approximation and projection", 2018.

    Departures: a wide table is first reduced to 50 principal components, and a plain graph to 50
    Isomap coordinates (``dim``, if that is more). The layout starts from principal components.

    Parameters
    ----------
    n_neighbors
        The size of the neighbourhoods that are kept.
    min_dist
        How tightly points may be packed.
    epochs
        The passes over the links. None leaves the choice to umap-learn.

    Examples
    --------
    >>> import gravec
    >>> gravec.UMAP(n_neighbors=5).get_params()["dim"]
    2
    """

    dim: Count = 2
    n_neighbors: Several = 15
    min_dist: Share = 0.1
    epochs: Count | None = None

    def _place(self, points: Points) -> Array:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ImportWarning)  # About a variant that needs TensorFlow.
            umap = import_extra("umap", "umap", "The method umap")
        table = _coordinates(points, max(_WIDTH, self.dim), self._random_state)
        dim = min(self.dim, table.shape[1], len(points) - 1)
        if len(points) < _FEWEST_POINTS:
            return principal_components(table, dim, self._random_state).scores
        return umap.UMAP(
            n_components=dim,
            n_neighbors=min(self.n_neighbors, len(points) - 1),
            min_dist=self.min_dist,
            n_epochs=self.epochs,
            init="pca",
            compatibility_layout=True,  # The paper's optimiser.
            random_state=self._random_state,
            n_jobs=1,
        ).fit_transform(table)
