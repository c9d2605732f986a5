"""Threaded work on tables: float32 arrays with a row per node and few columns.

BLAS runs on one thread, in row blocks that the pool shares out. Its own threads would spin after
each call and starve the next sparse product, and results would depend on their number.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import linalg

from gravec.arrays import Array
from gravec.kernels import pool
from gravec.kernels.simd import LANES

_BLOCK = 2**17  # Floats that a thread takes at a time; two such blocks fit its cache.


def empty(rows: int, width: int) -> Array:
    """An unfilled table that starts on a cache line."""
    raw = np.empty(rows * width + LANES, np.float32)
    skip = -raw.ctypes.data % 64 // 4
    return raw[skip : skip + rows * width].reshape(rows, width)


def by_rows(work: Callable[..., Any], *tables: Array, rows: int = 0) -> list[Any]:
    """Call ``work`` on matching row blocks of the tables, in threads; its results in order."""
    rows = rows or max(_BLOCK // max(tables[0][:1].size, 1), 1)
    results = {}

    def run(start: int, stop: int) -> None:
        results[start] = work(*(table[start:stop] for table in tables))

    with pool.serial_blas():
        pool.for_ranges(run, len(tables[0]), rows)
    return [results[start] for start in sorted(results)]


def random_table(rows: int, width: int, rng: np.random.Generator) -> Array:
    """Independent values from -1 to 1."""
    table, key = empty(rows, width), rng.integers(2**63)

    def fill(block: Array, numbers: Array) -> None:
        np.random.Generator(np.random.SFC64([key, numbers[0]])).random(out=block, dtype=np.float32)
        block *= 2
        block -= 1

    by_rows(fill, table, np.arange(rows))
    return table


def gram(left: Array, right: Array | None = None) -> Array:
    """``left.T @ right`` in float64. ``right`` defaults to ``left``, at half the cost."""
    right = left if right is None else right
    parts = by_rows(lambda a, b: a.T @ b, left, right, rows=max(1024, -(-len(left) // 64)))
    return np.array(parts).sum(0, dtype=np.float64)


def transform(table: Array, matrix: Array, out: Array | None = None) -> Array:
    """``table @ matrix``. ``out`` may be ``table`` itself."""
    matrix = np.ascontiguousarray(matrix, np.float32)
    out = empty(len(table), matrix.shape[1]) if out is None else out
    by_rows(lambda a, b: np.matmul(a, matrix, out=b), table, out, rows=1024)
    return out


def normalize_rows(table: Array) -> Array:
    """Give every row length 1, in place. Rows of zeros stay zero."""

    def scale(block: Array) -> None:
        lengths = np.sqrt(np.vecdot(block, block))
        block *= (1 / np.where(lengths > 0, lengths, 1))[:, None]

    by_rows(scale, table)
    return table


def fix_signs(table: Array, *followers: Array) -> Array:
    """Flip columns in place so that each one's largest entry is positive, and followers alike."""
    extremes = np.array(by_rows(lambda block: (block.max(0), block.min(0)), table))
    signs = np.where(extremes.max((0, 1)) < -extremes.min((0, 1)), -1, 1).astype(np.float32)
    for each in (table, *followers):
        by_rows(lambda block: np.multiply(block, signs, out=block), each)
    return table


@pool.serial_blas()
def orthonormalize(table: Array) -> Array:
    """Turn the columns into an orthonormal basis that contains them, in place, and return R.

    Cholesky QR costs two matrix products. It loses the square of the condition number, so it
    repeats while that is large, and leaves dependent columns to Householder QR.
    """
    identity = triangle = np.eye(table.shape[1])
    for _ in range(3):
        products = gram(table)
        lengths = np.sqrt(products.diagonal())
        if not lengths.all():
            break
        cosines = products / np.outer(lengths, lengths)
        factor, failed = linalg.lapack.dpotrf(cosines)
        if rough := failed or factor.diagonal().min() < 1e-2:
            factor, failed = linalg.lapack.dpotrf(cosines + 1e-5 * identity)
        if failed:
            break
        inverse = linalg.lapack.dtrtri(factor)[0]
        transform(table, inverse / lengths[:, None], table)
        triangle = (factor * lengths) @ triangle
        if not rough and np.abs(inverse).max() < 30:
            return triangle
    table[:], factor = linalg.qr(table, mode="economic", check_finite=False)
    return factor @ triangle


@pool.serial_blas()
def principal_axes(products: Array) -> tuple[Array, Array]:
    """A table's singular values, largest first, and right singular vectors, from its ``gram``.

    Values that rounding could explain are zero.
    """
    squares, axes = np.linalg.eigh(products)
    squares[squares < 3e-7 * products.diagonal() @ axes**2] = 0
    order = np.argsort(-squares, kind="stable")
    return np.sqrt(squares[order]), axes[:, order]


def reciprocal(values: Array, power: float = 1) -> Array:
    """``values ** -power``, and zero where a value is zero."""
    return np.power(values, -float(power), out=np.zeros(np.shape(values)), where=values != 0)
