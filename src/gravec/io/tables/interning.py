"""Numbering millions of short texts.

Arrow's hash table looks up one text at a time, and waits for memory on each once it outgrows the
cache. This one looks up a block per step, so the waits overlap. It is NumPy and not a kernel,
because loading Numba would take as long as the work.
"""

from collections.abc import Sequence
from functools import reduce

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gravec.arrays import Array
from gravec.io import arrow
from gravec.kernels import pool

_BLOCK = 2**16
_LONGEST = 64
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def intern(columns: Sequence[arrow.Column], apart: bool) -> tuple[pa.Array, list[Array]] | None:
    """The distinct texts, empty ones aside, and the codes. None if any is null, long or has NUL.

    With ``apart`` each column has a table and a thread of its own.
    """
    if any(column.null_count for column in columns):
        return None
    blocks = [
        [
            part[i : i + _BLOCK]
            for part in getattr(c, "chunks", [c])
            for i in range(0, len(part), _BLOCK)
        ]
        for c in columns
    ]
    longest = max(int(np.diff(_offsets(block)).max()) for each in blocks for block in each)
    if longest > _LONGEST:
        return None
    tables = [_Table(max(-(-longest // 8), 1)) for _ in range(len(columns) if apart else 1)]
    codes = [np.empty(len(column), np.int32) for column in columns]

    def number(first: int, stop: int) -> None:
        for i in range(first, stop):
            start = 0
            for block in blocks[i]:
                codes[i][start : start + len(block)] = tables[first].add_texts(block)
                start += len(block)

    pool.for_ranges(number, len(columns), 1 if apart else len(columns))
    if any(table.saw_nul for table in tables):
        return None
    for table, column in zip(tables[1:], codes[1:], strict=False):
        renumber(column, tables[0].add(table.keys[: table.count]))
    return tables[0].texts(), codes


def renumber(codes: Array, new: Array) -> None:
    """``codes[:] = new[codes]`` with no large temporary."""

    def change(start: int, stop: int) -> None:
        codes[start:stop] = new.take(codes[start:stop])

    pool.for_ranges(change, len(codes), _BLOCK)


def _offsets(texts: pa.Array) -> Array:
    kind = np.int32 if texts.type == pa.string() else np.int64
    return np.frombuffer(texts.buffers()[1], kind, texts.offset + len(texts) + 1)[texts.offset :]


class _Table:
    """Open addressing over texts padded with NULs to ``width`` words. Code 0 is no text."""

    def __init__(self, width: int) -> None:
        self.keys = np.zeros((1, width), np.uint64)
        self.slots = np.zeros(2, np.int32)
        self.count, self.saw_nul = 1, False

    def add_texts(self, texts: pa.Array) -> Array:
        width = self.keys.shape[1]
        padded = pc.ascii_rpad(texts, 8 * width, "\0").buffers()[2]
        keys = np.frombuffer(padded, np.uint64, width * len(texts)).reshape(-1, width)
        length = np.subtract(*_offsets(texts)[[-1, 0]])
        self.saw_nul |= bool(np.count_nonzero(keys.view(np.uint8)) != length)
        return self.add(keys)

    def add(self, keys: Array) -> Array:
        """The code of each key, old or new."""
        self._reserve(self.count + len(keys))
        codes, rows, slots = np.zeros(len(keys), np.int32), np.arange(len(keys)), self._home(keys)
        while len(rows):
            found = self.slots.take(slots)
            if len(free := np.flatnonzero(found == 0)):
                # All write their claim, and the one that reads it back has the slot.
                self.slots[slots[free]] = ~free
                won = free[self.slots[slots[free]] == ~free]
                self.slots[slots[won]] = np.arange(self.count, self.count + len(won))
                self.keys[self.count : self.count + len(won)] = keys.take(won, axis=0)
                self.count += len(won)
                found[free] = self.slots[slots[free]]
            codes[rows] = found
            differences = self.keys.take(found, axis=0) ^ keys
            other = np.flatnonzero(reduce(np.bitwise_or, differences.T) != 0)
            rows, keys, slots = rows[other], keys.take(other, axis=0), self._next(slots[other])
        return codes

    def texts(self) -> pa.Array:
        keys = self.keys[: self.count]
        offsets = pa.py_buffer(np.arange(self.count + 1) * keys[0].nbytes)
        padded = pa.Array.from_buffers(
            pa.large_string(), self.count, [None, offsets, pa.py_buffer(keys)]
        )
        return pc.ascii_rtrim(padded, "\0")

    def _home(self, keys: Array) -> Array:
        mixed = np.zeros(len(keys), np.uint64)
        for word in keys.T:
            mixed ^= word
            mixed *= _MULTIPLIER
            mixed ^= mixed >> 32
        mixed *= _MULTIPLIER
        return (mixed >> (65 - len(self.slots).bit_length())).view(np.int64)

    def _next(self, slots: Array) -> Array:
        return (slots + 1) & (len(self.slots) - 1)

    def _reserve(self, count: int) -> None:
        if count <= len(self.keys):
            return
        size = 2 ** count.bit_length()
        old, self.keys = self.keys[: self.count], np.zeros((size, self.keys.shape[1]), np.uint64)
        self.keys[: self.count], self.slots = old, np.zeros(4 * size, np.int32)
        codes, slots = np.arange(1, self.count, dtype=np.int32), self._home(old[1:])
        while len(codes):
            free = self.slots.take(slots) == 0
            self.slots[slots[free]] = codes[free]
            lost = self.slots.take(slots) != codes
            codes, slots = codes[lost], self._next(slots[lost])
