"""Proximities that sum over walks of many lengths."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from gravec.engines.factor.filters import polynomial_filter
from gravec.engines.factor.operators import Implicit, Operator
from gravec.errors import ParameterError

_MOST_TERMS = 1000


def polynomial(operator: Operator, weights: Sequence[float]) -> Operator:
    """``sum(weights[k] * operator ** k)``, never formed."""
    return Implicit(
        operator.shape,
        lambda x: polynomial_filter(operator, x, weights),
        lambda x: polynomial_filter(operator.T, x, weights),
    )


def series_length(matrix: Any, tolerance: float = 1e-3) -> int:
    """The last power worth adding to ``matrix + matrix² + ...``, for a non-negative matrix."""
    term, largest = np.ones(matrix.shape[0]), 0.0
    for power in range(1, _MOST_TERMS):
        term = matrix @ term
        largest = max(largest, term.sum())
        if term.sum() <= tolerance * largest:
            return power
        if largest > 1e9 * len(term):
            break
    raise ParameterError("The sum over walks converges too slowly here. Use a smaller decay.")


def spectral_radius(matrix: Any, *, directed: bool) -> float:
    """An upper bound, close unless mixing is slow, on the radius of a non-negative matrix."""
    if directed:  # Only cycles count, and the other edges would slow the iteration.
        _, label = csgraph.connected_components(matrix, connection="strong")
        edges = matrix.tocoo()
        data = edges.data * (label[edges.row] == label[edges.col])
        matrix = sparse.csr_array((data, edges.coords), matrix.shape)
    vector, bounds = np.ones(matrix.shape[0]), [np.inf] * 5
    for _ in range(200):
        image = matrix @ vector
        bounds.append((image / vector).max())  # Collatz and Wielandt's bound.
        if not bounds[-1] or bounds[-1] > 0.999 * bounds[-6]:
            break
        vector = image / bounds[-1] + vector / 4  # The shift stops bipartite graphs oscillating.
        vector /= vector.max()
    return float(bounds[-1])
