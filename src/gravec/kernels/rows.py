"""Small loops over the rows of tables, for the projection methods."""

import numpy as np

from gravec.arrays import Array
from gravec.kernels.jit import kernel
from gravec.kernels.random import stream
from gravec.kernels.simd import LANES, fma, load, store, total, zeros


@kernel
def hash_texts(codes: Array, lengths: Array, seed: int, out: Array) -> None:
    """63 bits for each text. ``codes`` holds the texts end to end."""
    at = 0
    for text in range(len(lengths)):
        state = stream(seed, lengths[text])
        for code in codes[at : at + lengths[text]]:
            state = stream(state, np.int64(code))
        out[text] = state >> np.uint64(1)
        at += lengths[text]


@kernel
def fill_from_keys(out: Array, keys: Array, scales: Array, density: float) -> None:
    """Random rows that depend on their key alone, each times its scale.

    Values are uniform from -1 to 1 if ``density`` is 0. Otherwise that share is ±1 and the rest 0.
    """
    edge, one, zero = np.float32(density), np.float32(1), np.float32(0)
    for row in range(len(out)):
        key, scale = keys[row], scales[row]
        for column in range(out.shape[1]):
            value = np.float32(np.int32(stream(key, column))) * np.float32(2.0**-31)
            if density:
                value = (one if value > 0 else -one) if abs(value) < edge else zero
            out[row, column] = scale * value


@kernel
def row_minima(out: Array, indptr: Array, indices: Array, table: Array) -> None:
    """Lower each row of ``out`` to the minima of the rows of ``table`` that a CSR pattern names."""
    for row in range(len(out)):
        for other in indices[indptr[row] : indptr[row + 1]]:
            for column in range(out.shape[1]):
                out[row, column] = min(out[row, column], table[other, column])


@kernel
def add_unit_rows(out: Array, table: Array, weight: float, keep: bool) -> None:
    """``out = weight * (rows of table at length 1) + keep * out``. ``out`` may be ``table``."""
    width = table.shape[1]
    whole, factor = width - width % LANES, np.float32(weight)
    for row in range(len(table)):
        sums, base = zeros(16), row * width
        for at in range(base, base + whole, LANES):
            sums = fma(load(table, at, sums), load(table, at, sums), sums)
        square = total(sums)
        for column in range(whole, width):
            square += table[row, column] * table[row, column]
        scale = factor / np.sqrt(square) if square else square
        for at in range(base, base + whole, LANES):
            scaled = load(table, at, sums) * scale
            store(out, at, scaled + load(out, at, sums) if keep else scaled)
        for column in range(whole, width):
            out[row, column] = scale * table[row, column] + (out[row, column] if keep else 0)
