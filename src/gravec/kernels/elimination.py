"""Gaussian elimination of a sparse symmetric matrix: its cost beforehand, and solves afterwards."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types

from gravec.arrays import Array
from gravec.kernels.jit import intrinsic, kernel
from gravec.kernels.simd import LANES, prefetch

_AHEAD = 16


@kernel
def count_fill(offsets: Array, columns: Array, most: int, counts: Array, places: Array) -> bool:
    """Count the entries under the diagonal in each column of the factor, unless over ``most``.

    ``counts`` starts at zero. ``places`` gets a numbering with the same fill in which each
    subtree of the elimination tree is contiguous, so that solves stay in cache.
    """
    n = len(counts)
    parents, visited = np.full(n, n, np.int32), np.full(n, -1, np.int32)
    for row in range(n):
        for node in columns[offsets[row] : offsets[row + 1]]:
            while node < row and visited[node] != row:
                visited[node], parents[node] = row, min(parents[node], row)
                counts[node] += 1
                most -= 1
                node = parents[node]
        if most < 0:
            return False
    sizes, free = np.ones(n + 1, np.int32), np.full(n + 1, n, np.int32)
    for node in range(n):
        sizes[parents[node]] += sizes[node]
    for node in range(n - 1, -1, -1):
        places[node] = free[node] = free[parents[node]] - 1
        free[parents[node]] -= sizes[node]
    return True


@intrinsic
def _subtract(typing: Any, work: Any, target: Any, source: Any, factor: Any) -> Any:
    """``work[target] -= factor * work[source]`` for rows of LANES doubles, as one vector."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        kind = ir.VectorType(ir.DoubleType(), LANES)
        data = context.make_array(work)(context, builder, values[0]).data
        to, of = (builder.gep(builder.bitcast(data, kind.as_pointer()), [v]) for v in values[1:3])
        one = builder.insert_element(kind(None), values[3], ir.IntType(32)(0))
        factors = builder.shuffle_vector(one, one, ir.VectorType(ir.IntType(32), LANES)(None))
        term = builder.fmul(factors, builder.load(of, align=8))
        builder.store(builder.fsub(builder.load(to, align=8), term), to, align=8)

    return types.void(work, types.int64, types.int64, types.float64), generate


@kernel
def substitute(lower: Any, gains: Array, x: Array, out: Array, first: int, work: Array) -> None:
    """``out = L⁻ᵀ diag(gains) L⁻¹ x`` for up to LANES columns from ``first``.

    ``lower`` is the ``(indptr, indices, data)`` of L by columns, without its unit diagonal.
    ``work`` is a contiguous float64 array of LANES columns and as many rows.
    """
    indptr, indices, data = lower
    n, width = len(gains), min(LANES, x.shape[1] - first)
    for node in range(n):
        prefetch(x, (node + _AHEAD) * x.shape[1] + first)
        given, row = x[node, first:], work[node]
        for k in range(width):
            row[k] = given[k]
    for node in range(n):
        for entry in range(np.uint64(indptr[node]), np.uint64(indptr[node + 1])):
            _subtract(work, indices[entry], node, data[entry])
        gain, row = gains[node], work[node]
        for k in range(width):
            row[k] *= gain
    for node in range(n - 1, -1, -1):
        prefetch(out, (node - _AHEAD) * x.shape[1] + first)
        for entry in range(np.uint64(indptr[node]), np.uint64(indptr[node + 1])):
            _subtract(work, node, indices[entry], data[entry])
        result, row = out[node, first:], work[node]
        for k in range(width):
            result[k] = row[k]
