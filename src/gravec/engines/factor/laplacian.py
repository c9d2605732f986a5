"""The smoothest eigenvectors of a graph."""

from functools import cache
from typing import Any

import numpy as np
from scipy import sparse

from gravec.arrays import Array, reciprocal
from gravec.engines.factor.crowded import by_inversion, is_long
from gravec.engines.factor.eigen import Eigenpairs, eigenpairs
from gravec.engines.factor.operators import degrees, normalized_adjacency, unit_weights
from gravec.engines.factor.tables import fix_signs, gram, transform


def laplacian_eigenpairs(
    adjacency: Any, count: int, *, regularization: float = 0, tolerance: float = 1e-2, seed: int = 0
) -> Eigenpairs:
    """The ``count`` smallest solutions of Ly = λDy after the constant one, with yᵀDy = 1.

    Weights are taken relative to their mean. ``regularization`` is added to every degree, and
    the first solution is dropped in place of the constant. Every component has a solution with
    λ = 0: see ``on_large_components``.
    """
    adjacency = unit_weights(adjacency)
    degree = degrees(adjacency) + regularization

    @cache
    def direct() -> Eigenpairs | None:
        scale = sparse.diags_array(reciprocal(degree, 0.5))
        matrix = scale @ adjacency @ scale
        return by_inversion(matrix, count + 1, ceiling=1, tolerance=tolerance, seed=seed)

    operator = normalized_adjacency(adjacency, regularization)
    on_cpu = isinstance(operator.hold(np.zeros((1, 1))), np.ndarray)
    pairs = direct() if on_cpu and is_long(adjacency, count + 1) else None
    pairs = pairs or eigenpairs(
        operator, count + 1, floor=-1, tolerance=tolerance, fallback=direct, seed=seed
    )
    return without_constant(pairs, degree, exact=not regularization)


def without_constant(pairs: Eigenpairs, mass: Array, *, exact: bool = True) -> Eigenpairs:
    """Turn eigenpairs of M^-½ A M^-½ into those of (M - A)y = λMy, less the constant solution.

    With several components the solver returns any basis of their indicators, so the constant
    is rotated out. If it is not an ``exact`` solution, the first one is dropped.
    """
    values, vectors = pairs
    trivial = np.sqrt(mass / mass.sum()).astype(np.float32)[:, None]
    overlap = gram(vectors, trivial) if exact else np.eye(len(values), 1)
    overlap /= np.linalg.norm(overlap) or 1
    values, rotation = np.linalg.eigh(np.diag(1 - values) + 4 * overlap * overlap.T)
    vectors = transform(vectors, rotation[:, :-1])
    vectors *= reciprocal(mass, 0.5).astype(np.float32)[:, None]
    return Eigenpairs(values[:-1], fix_signs(vectors))
