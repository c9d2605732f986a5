"""Threaded work on tables: float32 arrays with a row per node and few columns.

BLAS runs on one thread, in row blocks that the pool shares out. Its own threads would spin after
each call and starve the next sparse product, and results would depend on their number.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import linalg

from gravec.arrays import Array
from gravec.engines.backend import replaceable
from gravec.kernels import pool
from gravec.kernels import rows as row_kernels
from gravec.kernels.simd import LANES

_BLOCK = 2**17  # Floats that a thread takes at a time; two such blocks fit its cache.
_HUGE_PAGE = 2**19  # In floats. NumPy asks for huge pages from twice this size.


@replaceable
def empty(rows: int, width: int) -> Array:
    """An unfilled table that starts on a cache line, or on a huge page if it is large.

    Faults on small pages would take longer than a product that fills the table.
    """
    size = rows * width
    boundary = _HUGE_PAGE if size >= _HUGE_PAGE // 2 else LANES
    raw = np.empty(size + 2 * boundary, np.float32)
    skip = -raw.ctypes.data // 4 % boundary
    return raw[skip : skip + size].reshape(rows, width)


@replaceable
def by_rows(work: Callable[..., Any], *tables: Array, rows: int = 0) -> list[Any]:
    """Call ``work`` on matching row blocks of the tables, in threads; its results in order."""
    rows = rows or max(_BLOCK // max(tables[0][:1].size, 1), 1)

    def run(start: int, stop: int) -> Any:
        return work(*(table[start:stop] for table in tables))

    with pool.serial_blas():
        return pool.map_ranges(run, len(tables[0]), rows)


@replaceable
def fetched(table: Array) -> Array:
    """A table that an operator may ``hold``, as a NumPy array again."""
    return table


@replaceable
def overwrite(table: Array, values: Array) -> None:
    table[:] = values


def random_table(rows: int, width: int, rng: np.random.Generator) -> Array:
    """Independent values from -1 to 1."""
    table, key = empty(rows, width), rng.integers(2**63)

    def fill(block: Array, numbers: Array) -> None:
        np.random.Generator(np.random.SFC64([key, numbers[0]])).random(out=block, dtype=np.float32)
        block *= 2
        block -= 1

    by_rows(fill, table, np.arange(rows))
    return table


@replaceable
def gram(left: Array, right: Array | None = None, dtype: Any = np.float32) -> Array:
    """``left.T @ right`` in float64, from blocks in ``dtype``. ``right`` defaults to ``left``."""

    def multiply(a: Array, b: Array) -> Array:
        a = a.astype(dtype, copy=False)
        return a.T @ (a if right is None else b)

    rows = max(1024, -(-len(left) // 128))
    parts = by_rows(multiply, left, left if right is None else right, rows=rows)
    return sum(parts, np.zeros(parts[0].shape))


@replaceable
def transform(table: Array, matrix: Array, out: Array | None = None) -> Array:
    """``table @ matrix``. ``out`` may be ``table`` itself."""
    matrix = np.ascontiguousarray(matrix, np.float32)
    out = empty(len(table), matrix.shape[1]) if out is None else out
    by_rows(lambda a, b: np.matmul(a, matrix, out=b), table, out, rows=1024)
    return out


@replaceable
def add_unit_rows(out: Array, table: Array, weight: float, *, keep: bool) -> Array:
    """``out = weight * (rows of table at length 1) + keep * out``. Rows of zeros stay zero."""
    if out.shape != table.shape:
        raise ValueError(f"Cannot add rows of {table.shape} to {out.shape}.")
    by_rows(lambda a, b: row_kernels.add_unit_rows(a, b, float(weight), keep), out, table)
    return out


def normalize_rows(table: Array) -> Array:
    """Give every row length 1, in place if the table is contiguous float32."""
    table = np.ascontiguousarray(table, np.float32)
    return add_unit_rows(table, table, 1, keep=False)


@replaceable
def centre(table: Array) -> None:
    """Give the columns mean 0, in place."""
    sums = by_rows(lambda block: np.ones(len(block), np.float32) @ block, table)
    mean = (np.sum(sums, axis=0, dtype=np.float64) / len(table)).astype(np.float32)
    by_rows(lambda block: np.subtract(block, mean, out=block), table)


@pool.serial_blas()
def whiten(table: Array, out: Array) -> Array:
    """Uncorrelated columns with mean 0 and variance 1, into ``out``. ``table`` gets centred."""
    centre(table)
    covariance = gram(table) / (len(table) - 1)
    ridge = 1e-6 * covariance.trace() + 1e-12  # For columns that depend on the others.
    factor = linalg.lapack.dpotrf(covariance + ridge * np.eye(table.shape[1]))[0]
    return transform(table, linalg.lapack.dtrtri(factor)[0], out)


def zero_rows(table: Array) -> Array:
    """A mask of the rows that are all zero."""
    mask = np.count_nonzero(table[:, :1], axis=1) == 0
    mask[mask] = ~table[mask].any(axis=1)
    return mask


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
    basis, factor = linalg.qr(fetched(table), mode="economic", check_finite=False)
    overwrite(table, basis)
    return factor @ triangle


@pool.serial_blas()
def principal_axes(table: Array) -> tuple[Array, Array]:
    """The singular values, largest first, and the right singular vectors of a table.

    Values that rounding could explain are zero.
    """
    squares, axes = np.linalg.eigh(gram(table, dtype=np.float64))
    squares[squares < 1e-12 * squares[-1:]] = 0
    return np.sqrt(squares[::-1]), axes[:, ::-1]
