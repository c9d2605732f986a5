"""Sparse factors of a symmetric matrix, for graphs thin enough that they do not fill in."""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spilu, splu

from gravec import memory
from gravec.arrays import Array, pattern
from gravec.engines.factor.operators import Implicit, Operator
from gravec.engines.factor.tables import empty
from gravec.engines.structure.paths import sweep
from gravec.kernels import pool
from gravec.kernels.elimination import count_fill, substitute
from gravec.kernels.simd import LANES, aligned_zeros

_NO_PIVOTING: dict[str, Any] = {"diag_pivot_thresh": 0, "options": {"SymmetricMode": True}}
_BYTES_PER_ENTRY = 72  # SuperLU's two factors, their copies in SciPy, and ours.


def thin_order(matrix: sparse.csr_array, budget: float, columns: int, reserve: int) -> Array | None:
    """An order of elimination that fits in memory and in a ``budget`` of multiplications, or None.

    The budget pays for one factorization and for solving that many ``columns``, and ``reserve``
    bytes must stay free. The fill is counted exactly, before any arithmetic.
    """
    size, lengths = matrix.shape[0], np.diff(matrix.indptr).astype(np.float64)
    order, widest = sweep(matrix)
    # Even the search for an order takes quadratic time around hubs and in a well-connected core.
    if lengths @ lengths > budget or widest > max(20 * size**0.5, budget ** (1 / 3)):
        return None
    rows, ends = (np.argsort(order).astype(np.int32)[side] for side in matrix.tocoo().coords)
    above = rows < ends
    shape = sparse.csc_array((np.ones(above.sum(), "f4"), (rows[above], ends[above])), matrix.shape)
    shape += size * sparse.eye_array(size, dtype="f4", format="csc")
    # SciPy gives SuperLU's minimum-degree order only with a factor, so this one drops everything.
    rough = spilu(shape, 1e9, 1, permc_spec="MMD_AT_PLUS_A", relax=1, panel_size=1, **_NO_PIVOTING)
    order = order[np.argsort(rough.perm_c)]
    counts, places = np.zeros((2, size), np.int64)
    if not count_fill(*pattern(matrix[order][:, order]), int(budget / columns), counts, places):
        return None
    work = np.square(counts, dtype=np.float64).sum() + columns * counts.sum()
    affordable = work <= budget and memory.fits(_BYTES_PER_ENTRY * counts.sum() + reserve)
    return order[np.argsort(places)] if affordable else None


class Inverse:
    """``scale`` times the inverse of a positive definite matrix that is in a ``thin_order``."""

    def __init__(self, matrix: sparse.csc_array, scale: float) -> None:
        self._factors = splu(matrix, "NATURAL", panel_size=4, **_NO_PIVOTING)
        self._scale = scale

    def solve(self, x: Array) -> Array:
        """Its product with a few columns, in float64."""
        return self._scale * self._factors.solve(x)

    def operator(self) -> Operator:
        """Its product with tables, which is several times quicker per column, and threaded."""
        gains, below = self._scale / self._factors.U.diagonal(), self._factors.L
        below.setdiag(0)
        below.eliminate_zeros()
        lower, size = (*pattern(below), below.data), len(gains)

        def forward(x: Array) -> Array:
            if len(x) != size:
                raise ValueError(f"Cannot solve {size} equations for {x.shape}.")
            out, firsts = empty(*x.shape), range(0, x.shape[1], LANES)
            workers = min(pool.count(), len(firsts))

            def run(worker: int) -> None:
                work = aligned_zeros(size, LANES, np.float64)
                for first in firsts[worker::workers]:
                    substitute(lower, gains, x, out, first, work)

            pool.run(run, workers)
            return out

        return Implicit(below.shape, forward)
