"""The coordinate descent with which NRP fits node weights to degrees."""

import numpy as np

from gravec.arrays import Array
from gravec.kernels.jit import kernel


@kernel
def reweigh(
    weights: Array, tables: tuple[Array, Array, Array], nodes: Array, sums: Array, ridge: float
) -> None:
    """One pass over the weights b of one side, with the scores F_u·Y_v b_v for u ≠ v.

    ``tables`` is F, Y and Y FᵀF. ``nodes`` has the rows F_v·Y_v, Σ_u≠v F_u·Y_v, the wanted column
    sums and the wanted row sums. ``sums`` has the rows Σ b_v Y_v and Fᵀ(errors of the row sums),
    and is kept up to date.
    """
    fixed, free, pulled = tables
    own, column, wanted_column, wanted_row = nodes[0], nodes[1], nodes[2], nodes[3]
    for v in range(len(weights)):
        row_error, slope, curvature = -weights[v] * own[v] - wanted_row[v], 0.0, 0.0
        for k in range(free.shape[1]):
            row_error += fixed[v, k] * sums[0, k]
            slope += free[v, k] * sums[1, k]
            curvature += np.float64(free[v, k]) * pulled[v, k]
        slope += (weights[v] * column[v] - wanted_column[v]) * column[v] - row_error * own[v]
        curvature = max(curvature - own[v] ** 2, 0.0) + column[v] ** 2 + ridge
        step = max(-(slope + ridge * weights[v]) / curvature, 1 / len(weights) - weights[v])
        weights[v] += step
        for k in range(free.shape[1]):
            sums[0, k] += step * free[v, k]
            sums[1, k] += step * (pulled[v, k] - own[v] * fixed[v, k])
