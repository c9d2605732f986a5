"""Array types and the small operations that every layer shares."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

type Array = NDArray[Any]

# The longest that a point of the Poincaré ball is made, as in Nickel and Kiela's paper.
RIM = 1 - 1e-5


def contiguous(table: Any) -> Array:
    """The table as float32 in one piece. A table that is sharded over a cluster stays there."""
    return table if getattr(table, "sharded", None) is True else np.ascontiguousarray(table, "f4")


def unit_rows(matrix: Array) -> Array:
    """A copy with rows of length 1. Rows of zeros stay zero."""
    norms = np.sqrt(np.einsum("ij,ij->i", matrix, matrix))
    return matrix / np.where(norms > 0, norms, 1)[:, None]


def split_evenly(total: int, parts: int) -> list[int]:
    """Sizes that sum to ``total`` and differ by one at most, the larger first."""
    return [total // parts + (part < total % parts) for part in range(parts)]


def byte_blocks(array: Array) -> Iterator[memoryview]:
    """The bytes of a contiguous array as short views, so that nothing copies it whole."""
    view = array.reshape(-1).view(np.uint8).data
    return (view[start : start + 2**22] for start in range(0, len(view), 2**22))


def largest(table: Array) -> float:
    """The largest magnitude, or NaN if there is one. It reads the table once and copies nothing."""
    rows = max(2**18 // max(table.shape[1], 1), 1)
    blocks = (table[start : start + rows] for start in range(0, len(table), rows))
    return float(np.max([(b.max(initial=0), -b.min(initial=0)) for b in blocks], initial=0))


def as_dense(table: Any) -> Array:
    """A NumPy array from a sparse or a dense one."""
    return table.toarray() if hasattr(table, "toarray") else table


def mostly_zero(matrix: Any) -> bool:
    """Whether a dense or sparse table is one of counts or indicators, not of measurements."""
    return bool(4 * (matrix != 0).sum() < np.prod(matrix.shape))


def rows_differ(matrix: Any) -> bool:
    """Whether a dense or sparse table has two rows that are not the same."""
    parts = matrix[:64], matrix  # The first rows usually settle it.
    return any(as_dense(part.max(axis=0) - part.min(axis=0)).any() for part in parts)


def pattern(matrix: Any) -> tuple[Array, Array]:
    """The offsets and columns of a CSR array, in the types that the kernels are compiled for."""
    return matrix.indptr.astype(np.int64), np.require(matrix.indices, np.int32, ("C", "W"))


def reciprocal(values: Array, power: float = 1) -> Array:
    """``values ** -power``, and zero where a value is zero."""
    return np.power(values, -float(power), out=np.zeros(np.shape(values)), where=values != 0)


def sample_rows(total: int, count: int, seed: int) -> Array:
    """``count`` random rows in order, or all of them."""
    return np.sort(np.random.default_rng(seed).permutation(total)[:count])


def from_tensor(tensor: Any) -> Any:
    """A NumPy array from a PyTorch tensor of any layout, on any device."""
    return tensor.detach().cpu().to_dense().numpy()


def distinct(values: Array) -> Array:
    """``np.unique`` by sorting. NumPy's own hashes, and is many times slower if most differ."""
    values = np.sort(values, axis=None)
    return values[np.r_[True, values[1:] != values[:-1]][: len(values)]]


def among(values: Array, known: Array) -> Array:
    """``np.isin`` for millions of large keys, such as those of pairs, with no hashing."""
    known = np.sort(known)
    return np.searchsorted(known, values, "right") > np.searchsorted(known, values, "left")
