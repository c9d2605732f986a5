"""What the classical methods share: their input, principal components and nearest neighbours."""

from abc import abstractmethod
from contextlib import nullcontext
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple

import numpy as np
from scipy import sparse

from gravec.arrays import Array, rows_differ
from gravec.embedding import Embedding
from gravec.engines.factor.operators import Sparse, plus_low_rank, unit_weights
from gravec.engines.factor.svd import randomized_svd
from gravec.errors import InputError
from gravec.estimator import Estimator
from gravec.graph import Graph
from gravec.graph.adjacency import without_loops
from gravec.kernels import pool
from gravec.messages import warn

_POWER_STEPS = 10
# The threads of OpenMP and BLAS spin while they wait for each other. On a busy machine that makes
# a run of short steps a hundred times slower, so they are kept for work that is large.
_ROWS_FOR_THREADS = 1000
_CELLS_FOR_BLAS = 2**22


@dataclass(frozen=True)
class Points:
    """The nodes to place, which are the ``rows`` of ``graph``.

    ``table`` holds their features or, if the graph is ``plain``, their adjacency rows. ``edges``
    has no loops and a mean weight of 1. A method leaves what else it learned in ``arrays``.
    """

    graph: Graph
    rows: Array
    table: Any
    edges: sparse.csr_array
    arrays: dict[str, Array] = field(default_factory=dict)

    @property
    def plain(self) -> bool:
        return self.graph.features is None

    def __len__(self) -> int:
        return len(self.rows)


class Reduction(Estimator):
    """A method that places the rows of a feature table, or the nodes of a graph that has none."""

    joins_edges_and_features: ClassVar[bool] = False

    @abstractmethod
    def _place(self, points: Points) -> Array:
        """Up to ``dim`` coordinates for each point."""

    @property
    def _random_state(self) -> int:
        """The seed, within the 32 bits that scikit-learn takes."""
        return self.seed % 2**32

    def memory(self, graph: Graph) -> float:
        copies = 0 if graph.features is None else 24 * graph.features.size
        return super().memory(graph) + copies

    def _embed(self, graph: Graph) -> Embedding:
        name, edges = self.method.name, without_loops(graph.adjacency)
        edges = unit_weights(edges)
        if graph.features is None:
            rows = np.flatnonzero(~graph.isolated)
            table = edges = edges[rows][:, rows] if graph.isolated.any() else edges
        else:
            rows, table = np.arange(graph.n_nodes), graph.features
            if not rows_differ(table):
                raise InputError(f"Every node has the same features: {name} has nothing to learn.")
            if edges.nnz and not self.joins_edges_and_features:
                warn(
                    f"{name} embeds the features and ignores the edges. Leave out the features "
                    "to embed the edges, or use lpp or tadw for both."
                )
        points = Points(graph, rows, table, edges)
        small = len(rows) < _ROWS_FOR_THREADS
        heavy = not sparse.issparse(table) and table.size > _CELLS_FOR_BLAS
        with pool.threads(1 if small else None), nullcontext() if heavy else pool.serial_blas():
            placed = self._place(points)
        vectors = np.zeros((graph.n_nodes, placed.shape[1]), np.float32)
        vectors[rows] = placed
        # On a plain graph, loadings would only be a second table of the nodes.
        arrays = {} if points.plain else points.arrays
        return Embedding(graph.ids, vectors, scorer="euclidean", arrays=arrays, shared=(*arrays,))


class Principal(NamedTuple):
    """``table ≈ scores @ components + mean``."""

    scores: Array
    components: Array
    mean: Array


def principal_components(table: Any, count: int, seed: int) -> Principal:
    """Up to ``count`` components, none of them without variance. A sparse table stays sparse."""
    if sparse.issparse(table):
        mean = table.mean(axis=0, dtype=np.float64)
        centred = plus_low_rank(Sparse(table), -np.ones(table.shape[0]), mean)
        left, values, right = randomized_svd(centred, count, iterations=_POWER_STEPS, seed=seed)
        # Taking the mean away in float32 leaves noise in proportion to it.
        real = values > 1e-5 * np.linalg.norm(mean) * np.sqrt(table.shape[0])
        real[0] = True
        return Principal(left[:, real] * values[real], right.T[real], mean)
    from sklearn.decomposition import PCA

    # Centring first spares PCA's covariance solver the cancellation of a large mean.
    mean = table.mean(axis=0, dtype=np.float64)
    centred = table - mean
    model = PCA(min(count, *table.shape), random_state=seed).fit(centred)
    components = model.components_[model.singular_values_ > 1e-6 * model.singular_values_[0]]
    return Principal(centred @ components.T, components, mean)
