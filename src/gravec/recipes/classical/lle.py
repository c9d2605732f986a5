"""Locally linear embedding."""

from typing import Any

import numpy as np
from scipy import linalg, sparse

from gravec import memory
from gravec.arrays import Array, as_dense
from gravec.engines.factor.crowded import by_inversion
from gravec.engines.factor.eigen import Eigenpairs, eigenpairs
from gravec.engines.factor.operators import Implicit, Operator, Sparse, degrees, plus_low_rank
from gravec.engines.factor.tables import fix_signs
from gravec.graph.neighbours import neighbour_distances
from gravec.parameters import Count, Positive
from gravec.recipes.classical.base import Points, Reduction
from gravec.recipes.classical.layout import by_component

_DENSE_UP_TO = 500
_MOST_HUBS = 40
_MOST_ENTRIES = 200  # Of RᵀR, for each of R.
_FLOATS_AT_ONCE = 2**21


class LLE(Reduction):
    """Locally linear embedding: each point stays the same mixture of its neighbours.

    A feature row is rebuilt from its nearest rows, and a node of a plain graph is the weighted
    mean of its neighbours. With those weights W, the vectors are the lowest eigenvectors of
    (I - W)ᵀ(I - W) after the constant one. Pick it for a few dimensions of a well-sampled
    manifold. Memory is about nodes x dim. Time depends on the gaps between eigenvalues.

    Roweis and Saul, "Nonlinear dimensionality reduction by locally linear embedding", 2000.

    Departures: components are embedded one by one and set apart.

    Parameters
    ----------
    n_neighbors
        The number of rows that rebuild each feature row.
    regularization
        Added to the diagonal of each local Gram matrix, as a share of its trace.

    Examples
    --------
    >>> import gravec
    >>> gravec.LLE(dim=2).fit_transform(gravec.datasets.karate()).shape
    (34, 2)
    """

    n_neighbors: Count = 10
    regularization: Positive = 1e-3

    def _place(self, points: Points) -> Array:
        if points.plain:
            weights = (sparse.diags_array(1 / degrees(points.edges)) @ points.edges).tocsr()
        else:
            weights = self._barycentres(points.table)
        return by_component(weights, self._least_strained, self.dim, self.seed)

    def _barycentres(self, table: Any) -> sparse.csr_array:
        """The weights, summing to 1, with which its neighbours best rebuild each row."""
        weights = neighbour_distances(table, self.n_neighbors)
        neighbours = weights.indices.reshape(table.shape[0], -1)
        k = neighbours.shape[1]
        step = max(_FLOATS_AT_ONCE // (k * max(table.shape[1], k)), 1)
        for start in range(0, len(neighbours), step):
            rows = slice(start, start + step)
            near = as_dense(table[neighbours[rows].ravel()]).reshape(-1, k, table.shape[1])
            near = near.astype(np.float64) - as_dense(table[rows])[:, None]
            gram = near @ near.mT
            trace = np.trace(gram, axis1=1, axis2=2)[:, None, None]
            gram += self.regularization * np.where(trace > 0, trace, 1) * np.eye(k)
            solved = np.linalg.solve(gram, np.ones(k))
            weights.data.reshape(-1, k)[rows] = solved / solved.sum(axis=1, keepdims=True)
        return weights

    def _least_strained(self, weights: sparse.csr_array) -> Array:
        size = weights.shape[0]
        count = min(self.dim + 1, size)
        residual = (sparse.eye_array(size) - weights).tocsr()
        if size <= max(_DENSE_UP_TO, 3 * count):
            basis = linalg.eigh((residual.T @ residual).toarray(), driver="evd")[1][:, :count]
        else:
            basis = _lowest(residual, count, self.seed).astype(np.float64)
        # Where zero is a repeated eigenvalue, the constant vector is spread over the basis.
        basis -= basis.mean(axis=0)
        lengths, axes = linalg.eigh(basis.T @ basis)
        basis = basis @ (axes[:, 1:] / np.sqrt(lengths[1:]))
        strain = residual @ basis
        return fix_signs(basis @ linalg.eigh(strain.T @ strain)[1] * np.sqrt(size))


def _lowest(residual: sparse.csr_array, count: int, seed: int) -> Array:
    """The lowest eigenvectors of RᵀR, as the highest of its negative."""
    step, size = Sparse(residual), residual.shape[0]
    negated: Operator = Implicit(step.shape, lambda x: step.T.apply(step @ x, scale=-1))
    # Each hub has an eigenvalue as large as its degree, and the largest sets the number of steps.
    loads = np.bincount(residual.indices, residual.data**2)
    if hubs := min(np.count_nonzero(loads > 8 * loads.mean()), _MOST_HUBS):
        values, vectors = eigenpairs(negated, hubs, magnitude=True, tolerance=1e-3, seed=seed)
        excess = np.maximum(-values - max(-values[-1], 4 * loads.mean()), 0)
        negated = plus_low_rank(negated, vectors * excess, vectors)

    def direct() -> Eigenpairs | None:
        # A row with k entries puts k² into the product, so a hub alone would fill it.
        entries = np.square(np.diff(residual.indptr), dtype=np.float64).sum()
        if entries > _MOST_ENTRIES * residual.nnz or not memory.fits(24 * entries):
            return None
        # Squaring sets the eigenvalues so close that iteration is no match, even at some fill.
        allowance = 1e10 + 5e5 * size
        matrix = -(residual.T @ residual)
        return by_inversion(matrix, count, ceiling=0, allowance=allowance, seed=seed)

    return eigenpairs(negated, count, fallback=direct, seed=seed).vectors
