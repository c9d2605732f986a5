"""Single entries of a product of three sparse matrices."""

from typing import Any

import numpy as np

from gravec.kernels.jit import inline, kernel

# A binary search takes about as long as reading this many entries in order.
_SEARCH = 16


@inline
def _entry(matrix: Any, row: int, column: int) -> float:
    indptr, indices, data = matrix
    low, high = indptr[row], indptr[row + 1]
    while low < high:
        middle = (low + high) >> 1
        if indices[middle] < column:
            low = middle + 1
        else:
            high = middle
    return data[low] if low < indptr[row + 1] and indices[low] == column else 0.0


@kernel
def path_sums(first: Any, middle: Any, last: Any, pairs: Any, scratch: Any, out: Any) -> None:
    """``out[k] = (first @ middle @ last.T)[pairs[k, 0], pairs[k, 1]]``, with no product formed.

    Each matrix is ``(indptr, indices, data)``, and ``middle`` has sorted rows. A run of pairs
    with the same target shares its work, which spares most of that at a hub. ``scratch`` starts
    as zeros, with three rows and a column for each node.
    """
    marks, sums, owners, v = scratch[0], scratch[1], scratch[2], -1
    start = stop = 0
    for k in range(len(out)):
        if pairs[k, 1] != v:
            for end in range(start, stop):
                marks[last[1][end]] = 0
            v = pairs[k, 1]
            start, stop = last[0][v], last[0][v + 1]
            for end in range(start, stop):
                marks[last[1][end]] = last[2][end]
        u, total = pairs[k, 0], 0.0
        for step in range(first[0][u], first[0][u + 1]):
            row, onward = first[1][step], 0.0
            if owners[row] == v + 1:
                onward = sums[row]
            elif middle[0][row + 1] - middle[0][row] > _SEARCH * (stop - start):
                for end in range(start, stop):
                    onward += _entry(middle, row, last[1][end]) * last[2][end]
            else:
                for at in range(np.uint64(middle[0][row]), np.uint64(middle[0][row + 1])):
                    onward += middle[2][at] * marks[np.uint32(middle[1][at])]
            owners[row], sums[row] = v + 1, onward
            total += first[2][step] * onward
        out[k] = total
