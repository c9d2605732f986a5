"""ProNE."""

from typing import Any, ClassVar

import numpy as np
from scipy import sparse

from gravec.arrays import Array
from gravec.embedding import Embedding
from gravec.engines import factor
from gravec.engines.factor.tables import normalize_rows
from gravec.graph import Graph
from gravec.parameters import Count, NonNegative, Positive
from gravec.recipes.factor.refining import Refining
from gravec.recipes.factor.results import flagged


class ProNE(Refining):
    """Factorize the edges, then spread the result with a spectral filter.

    Nodes of one community get near vectors. It is about as accurate as the walk methods and many
    times faster, so it is a good first try on any undirected graph. Time is
    O(edges x dim + nodes x dim²) and memory O(edges + nodes x dim).

    Zhang, Dong, Wang, Tang and Ding, "ProNE: Fast and Scalable Network Representation Learning",
    IJCAI 2019.

    Departures: the filter is that of the authors' code, which adds self-loops and sums over
    neighbours where the paper averages. It is expanded to a set accuracy and not to ten terms.
    Small components are left out of the factorization.

    Parameters
    ----------
    mu, theta
        The centre and the sharpness of the band-pass filter.
    exponent
        The power of a node's popularity in the noise distribution.
    iterations
        Power iterations of the randomized SVD.

    Examples
    --------
    >>> from gravec.datasets import karate
    >>> ProNE(dim=8).fit_transform(karate()).shape
    (34, 8)
    """

    refine_params: ClassVar = ("mu", "theta")

    mu: NonNegative = 0.2
    theta: Positive = 0.5
    exponent: NonNegative = 0.75
    iterations: Count = 4

    def _embed(self, graph: Graph) -> Embedding:
        vectors = factor.on_large_components(self._solve, graph.adjacency, self.dim, seed=self.seed)
        return flagged(graph, vectors)

    def _solve(self, adjacency: Any) -> Array:
        adjacency = factor.unit_weights(adjacency)
        return self._refine(adjacency, self._start(adjacency))

    def _refine(self, adjacency: Any, table: Array) -> Array:
        return factor.spectral_propagation(adjacency, table, self.mu, self.theta)

    def _start(self, adjacency: Any) -> Array:
        """Unit rows of UΣ^½ for log P - log noise on the edges."""
        degree, columns = factor.degrees(adjacency), adjacency.indices
        noise = (adjacency @ (1 / degree)) ** self.exponent
        row_part, column_part = np.log(degree), np.log(noise / noise.sum())
        logs = np.log(adjacency.data)

        def matrix(of_row: Array, of_column: Array) -> factor.Sparse:
            data = logs - np.repeat(of_row, np.diff(adjacency.indptr)) - of_column[columns]
            return factor.Sparse(sparse.csr_array((data, columns, adjacency.indptr)))

        target = matrix(row_part, column_part)
        target.T = matrix(column_part, row_part)  # The edges are symmetric, so nothing moves.
        svd = factor.randomized_svd(target, self.dim, iterations=self.iterations, seed=self.seed)
        return normalize_rows(svd.halves()[0])
