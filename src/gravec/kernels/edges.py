"""Inner products along the edges of a graph."""

from gravec.arrays import Array
from gravec.kernels.jit import kernel
from gravec.kernels.simd import LANES, fma, load, total, zeros


@kernel
def edge_dots(
    indptr: Array, indices: Array, table: Array, out: Array, start: int, stop: int
) -> None:
    """``table[i] @ table[j]`` for the entries in a range of CSR rows. The width is padded."""
    width = table.shape[1]
    for row in range(start, stop):
        for entry in range(indptr[row], indptr[row + 1]):
            sums, here, there = zeros(16), row * width, indices[entry] * width
            for column in range(0, width, LANES):
                sums = fma(
                    load(table, here + column, sums), load(table, there + column, sums), sums
                )
            out[entry] = total(sums)
