"""Sparse products that read their input in order, and give the bytes of the ordinary ones."""

from functools import partial
from itertools import pairwise

import numpy as np
from scipy import sparse

from gravec import memory
from gravec.arrays import Array, pattern
from gravec.engines.backend import original
from gravec.engines.factor import Sparse, tables
from gravec.kernels import pool
from gravec.kernels.product import product, scatter
from gravec.kernels.rows import add_unit_rows
from gravec.kernels.simd import LANES, aligned_zeros

# Of the free memory. The rest lets the system read ahead and write behind.
_SHARE_FOR_SUMS = 0.5
MOST_PASSES = 128
_BYTES_AT_ONCE = 2**24  # Of the input. All threads read it together, so that the disk does once.


def apply(
    operator: Sparse,
    x: Array,
    out: Array | None = None,
    *,
    scale: float = 1,
    shift: float = 0,
    keep: float = 0,
    plus: tuple[float, Array] | None = None,
    unit: bool = False,
) -> Array:
    """``Sparse.apply``. As many rows as fit are summed in memory during one pass through ``x``."""
    rows, width = operator.shape[0], x.shape[1]
    room = int(_SHARE_FOR_SUMS * memory.available())
    if x.nbytes <= room or width < LANES:
        terms = {"scale": scale, "shift": shift, "keep": keep, "plus": plus, "unit": unit}
        return original(Sparse.apply)(operator, x, out, **terms)
    out, weight, y = operator.operands(x, out, plus, shift)
    if not out.flags.c_contiguous:
        raise ValueError("The result must be contiguous.")
    x, y = (np.require(table, np.float32, ("C", "W")) for table in (x, y))
    # The sums of each row, and its entries twice over while they are sorted by column.
    sizes = 4 * width * np.arange(rows + 1) + 16 * operator.arrays[0]
    passes = min(-(-sizes[-1] // max(room, 1)), MOST_PASSES)
    bounds = np.unique(np.searchsorted(sizes, np.linspace(0, sizes[-1], passes + 1))).tolist()

    def finish(sums: Array, *blocks: Array) -> None:
        # The ordinary kernel adds the other terms, so that they are rounded as it rounds them.
        same = np.arange(len(sums) + 1)
        identity = same, same.astype(np.int32), np.ones(len(same), np.float32)
        for term, target, factors in (
            (blocks[0], sums, (scale, 0, shift, 0)),
            (blocks[1], blocks[2], (1, 0, weight, keep)),
        ):
            product(identity, (sums, term, target), tuple(map(np.float32, factors)), 0, len(sums))
        if unit:
            add_unit_rows(blocks[2], blocks[2], 1.0, False)

    for start, stop in pairwise(bounds):
        blocks = (table[start:stop] for table in (x, y, out))
        tables.by_rows(finish, _sums(operator.matrix[start:stop].tocsc(), x), *blocks)
    return out


def _sums(matrix: sparse.csc_array, x: Array) -> Array:
    rows, step = matrix.shape[0], max(_BYTES_AT_ONCE // x[0].nbytes, 1)
    by_column = *pattern(matrix), matrix.data
    sums = aligned_zeros(rows, x.shape[1])
    for first in range(0, len(x), step):
        work = partial(scatter, by_column, x, sums, (first, min(first + step, len(x))))
        pool.for_ranges(work, rows, -(-rows // pool.count()))
    return sums
