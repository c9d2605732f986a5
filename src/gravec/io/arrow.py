"""NumPy to and from Arrow.

PyArrow's own converters import pandas when it is installed, which takes a quarter of a second.
So do ``pa.array``, ``pa.scalar`` and any compute function that is given a Python value.
"""

from collections.abc import Iterable
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa

from gravec.arrays import Array

type Column = pa.Array | pa.ChunkedArray


def whole(column: Column) -> pa.Array:
    """The column in one piece."""
    if not isinstance(column, pa.ChunkedArray):
        return column
    if column.num_chunks == 1:
        return column.chunk(0)
    return pa.concat_arrays(column.chunks or [pa.nulls(0, column.type)])


def to_numpy(column: Column) -> Array:
    """Numbers and booleans with no nulls as such, often read-only; all else as objects."""
    array = whole(column)
    if array.type == pa.bool_() and not array.null_count:
        return to_numpy(array.cast(pa.uint8())).view(bool)
    if is_numeric(array) and not array.null_count:
        return np.from_dlpack(array)
    return np.fromiter(array.to_pylist(), object, len(array))


def from_numpy(values: Array) -> pa.Array:
    """A flat array of numbers or booleans."""
    if values.dtype == bool:
        return from_numpy(values.view(np.uint8)).cast(pa.bool_())
    values = np.ascontiguousarray(values, values.dtype.newbyteorder("=")).ravel()
    buffers = [None, pa.py_buffer(values)]
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), buffers)


def from_texts(texts: Iterable[str]) -> pa.Array:
    texts = list(texts)
    joined = "".join(texts)
    sizes = map(len, texts if joined.isascii() else map(str.encode, texts))
    offsets = np.fromiter(chain([0], sizes), np.int64, len(texts) + 1).cumsum()
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(joined.encode())]
    array = pa.Array.from_buffers(pa.large_string(), len(texts), buffers)
    return array.cast(pa.string()) if offsets[-1] < 2**31 else array


def own_copy(data: Any) -> pa.Buffer:
    """Bytes in Arrow's memory, for a reader that uses threads.

    Those threads may drop their input after the read has returned. To free a Python object they
    need the interpreter, and if that is shutting down the process aborts or hangs.
    """
    copy = pa.allocate_buffer(len(data))
    pa.FixedSizeBufferWriter(copy).write(data)
    return copy


def end_to_end(columns: Iterable[Column], dtype: Any) -> Array:
    """The bytes of columns of numbers as one array. Each is let go before the next is made."""
    joined = bytearray()
    for column in columns:
        joined.extend(to_numpy(column).data)
    return np.frombuffer(joined, dtype)


def is_numeric(column: Column) -> bool:
    return pa.types.is_integer(column.type) or pa.types.is_floating(column.type)


def is_text(column: Column) -> bool:
    return column.type in (pa.string(), pa.large_string())
