"""Non-negative matrix factorization."""

from typing import Any

import numpy as np

from gravec.arrays import Array
from gravec.engines.factor.operators import as_operator
from gravec.engines.factor.svd import randomized_svd
from gravec.engines.factor.tables import by_rows, gram
from gravec.kernels import pool


@pool.serial_blas()
def nmf(
    matrix: Any, rank: int, *, iterations: int = 200, tolerance: float = 1e-4, seed: int = 0
) -> tuple[Array, Array]:
    """Non-negative tables with ``left @ right.T`` near a non-negative matrix or operator.

    Hierarchical alternating least squares from the magnitudes of the singular vectors, so there
    are fewer than ``rank`` columns if the matrix has a lower rank. It stops when a pass gains
    less than ``tolerance`` times what all passes after the first have gained.
    """
    operator = as_operator(matrix)
    left, right = map(np.abs, randomized_svd(operator, rank, seed=seed).halves())
    losses = []
    for _ in range(iterations if left.size else 0):
        _sweep(left, operator @ right, gram(right))
        wanted, products = operator.T @ left, gram(left)
        _sweep(right, wanted, products)
        losses.append((products * gram(right)).sum() - 2 * np.vecdot(wanted, right).sum(dtype="f8"))
        if len(losses) > 2 and losses[-2] - losses[-1] <= tolerance * (losses[0] - losses[-1]):
            break
    return left, right


def positive_start(matrix: Any, rank: int, seed: int) -> tuple[Array, Array]:
    """Factors for multiplicative steps, which could never leave a zero."""
    left, right = map(np.abs, randomized_svd(matrix, rank, iterations=2, seed=seed).halves())
    return left + left.mean() / 100, right + right.mean() / 100


def multiplicative_step(table: Array, wanted: Array, products: Array) -> None:
    """Lee and Seung's step towards ``table @ products = wanted``, in place."""
    products = products.astype(table.dtype)

    def step(block: Array, goal: Array) -> None:
        block *= goal / (block @ products)
        np.maximum(block, 1e-12, out=block)  # Nothing divides by zero or turns subnormal.

    by_rows(step, table, wanted)


def _sweep(table: Array, wanted: Array, products: Array) -> None:
    """Solve ``table @ products = wanted`` for one non-negative column after another."""
    products = products.astype(np.float32)

    def sweep(block: Array, goal: Array) -> None:
        columns = block.T.copy()
        for k in np.flatnonzero(products.diagonal()):
            step = (goal[:, k] - products[k] @ columns) / products[k, k]
            np.maximum(columns[k] + step, 0, out=columns[k])
        block[:] = columns.T

    by_rows(sweep, table, wanted)
