"""Cells to integer codes, in an order that does not depend on the order of the rows."""

import unicodedata
from collections.abc import Hashable, Sequence
from numbers import Real
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gravec.arrays import Array
from gravec.errors import InputError
from gravec.graph import Categories
from gravec.graph.adjacency import run_starts
from gravec.ids import id_array
from gravec.io import arrow
from gravec.io.options import Log
from gravec.io.tables.interning import intern, renumber
from gravec.io.tables.numbering import by_value
from gravec.io.tables.table import Cells, Table
from gravec.kernels import pool

_ROWS_FOR_THREADS = 2**18


def encode(*columns: Cells) -> tuple[Array, list[Array]]:
    """The sorted distinct values of all columns, and each column as codes. Empty cells are -1."""
    typed = [cells for cells in columns if not isinstance(cells, np.ndarray)]
    if len(typed) == len(columns):
        if len({cells.type for cells in typed}) == 1 and typed[0].type != pa.null():
            return _encode_arrow(typed)
        if all(map(arrow.is_text, typed)):
            return _encode_arrow([cells.cast(pa.large_string()) for cells in typed])
        if all(pa.types.is_signed_integer(cells.type) for cells in typed):
            return _encode_arrow([cells.cast(pa.int64()) for cells in typed])
    lists = [c.tolist() if isinstance(c, np.ndarray) else c.to_pylist() for c in columns]
    try:
        found = {value for values in lists for value in values if not is_empty(value)}
    except TypeError as error:
        raise InputError(f"Ids must be text, numbers or tuples of them: {error}.") from None
    values = sorted(found, key=sort_key)
    code = {value: i for i, value in enumerate(values)}
    return id_array(values), [np.array([code.get(v, -1) for v in vs], np.int32) for vs in lists]


def categories(table: Table, name: str, what: str) -> Categories:
    """A column in which no cell may be empty."""
    values, (codes,) = encode(table[name])
    require_filled(table, codes, what)
    return Categories(values, codes)


def require_filled(table: Table, codes: Array, what: str) -> None:
    if codes.min(initial=0) < 0:
        raise table.error(int(np.argmin(codes)), f"the {what} is empty.")


def note_lookalikes(values: Array, name: str, log: Log, loosely: bool = True) -> None:
    """Point out texts that differ only in Unicode form or, ``loosely``, in case or a full stop."""
    seen: dict[str, str] = {}
    for text in (value for value in values.tolist() if isinstance(value, str)):
        plain = unicodedata.normalize("NFKC", text)
        if (
            twin := seen.setdefault(plain.casefold().rstrip(".") if loosely else plain, text)
        ) != text:
            log.note(f"{name}: {twin!a} and {text!a} look alike, but are kept apart.")
            return


def is_empty(value: Any) -> bool:
    return value is None or (value == "" if isinstance(value, str) else value != value)


def sort_key(value: Hashable) -> tuple[Any, ...]:
    """An order for ids of any mix of types."""
    if isinstance(value, tuple):
        return 2, tuple(map(sort_key, value))
    if isinstance(value, Real):
        return 0, value
    return 1, str(value), type(value).__name__


def _encode_arrow(columns: Sequence[arrow.Column]) -> tuple[Array, list[Array]]:
    if found := by_value(columns):
        return found
    many = arrow.is_text(columns[0]) and any(map(_many_distinct, columns))
    # A table for each column lets threads share the work, but the tables must then be merged.
    apart = pool.count() > 1 and len(columns[0]) > _ROWS_FOR_THREADS
    distinct, codes = (many and intern(columns, apart)) or _dictionary(columns, apart)
    order = _order(distinct)
    rank = np.full(len(distinct), -1, np.int32)
    rank[order] = np.arange(len(order), dtype=np.int32)
    for column in codes:
        renumber(column, rank)
    return arrow.to_numpy(distinct.take(arrow.from_numpy(order))).copy(), codes


def _many_distinct(cells: arrow.Column) -> bool:
    return len(cells) > 2**16 and len(pc.unique(cells[: 2**13])) > 2**12


def _dictionary(columns: Sequence[arrow.Column], apart: bool) -> tuple[pa.Array, list[Array]]:
    if not apart:
        chunks = [chunk for column in columns for chunk in getattr(column, "chunks", [column])]
        coded = pc.dictionary_encode(pa.chunked_array(chunks, columns[0].type), "encode")
        parts = coded.chunks or [pc.dictionary_encode(arrow.whole(columns[0]))]
        codes = np.concatenate([arrow.to_numpy(part.indices) for part in parts])
        return parts[-1].dictionary, np.split(
            codes, np.cumsum([*map(len, columns[:-1])], dtype=int)
        )
    found: list[Any] = [None] * len(columns)

    def encode_one(i: int, _: int) -> None:
        found[i] = _dictionary([columns[i]], False)

    pool.for_ranges(encode_one, len(columns), 1)
    distinct, shared = _dictionary([own for own, _ in found], False)
    return distinct, [new.take(old) for new, (_, (old,)) in zip(shared, found, strict=True)]


def _order(values: pa.Array) -> Array:
    """The positions of the values that are not empty, in sorted order. Digits sort as numbers."""
    filled = ~arrow.to_numpy(pc.is_null(values, nan_is_null=True))
    if arrow.is_text(values):
        filled[filled] = arrow.to_numpy(pc.binary_length(values.drop_null())) > 0
    values, keys = values.filter(arrow.from_numpy(filled)), {}
    if arrow.is_text(values) and pc.all(pc.ascii_is_decimal(values)).as_py():
        digits = pc.ascii_ltrim(values, "0")
        keys = {"length": pc.binary_length(digits), "digits": digits}
        if pc.max(keys["length"]).as_py() < 19:
            numbers = arrow.to_numpy(values.cast(pa.int64()))
            order = np.argsort(numbers)
            if np.diff(numbers[order]).all():
                return np.flatnonzero(filled)[order]
    elif arrow.is_text(values) and len(values) > 2**12:
        return np.flatnonzero(filled)[_text_order(values)]
    return np.flatnonzero(filled)[_sorted_by(**keys, value=values)]


def _text_order(texts: pa.Array) -> Array:
    """Sorts by the eight bytes after the common prefix, and compares texts only to break ties."""
    least, most = (bound.as_py().encode() for bound in pc.min_max(texts).values())
    skip = next(
        (i for i, (a, b) in enumerate(zip(least, most, strict=False)) if a != b), len(least)
    )
    heads = pc.binary_slice(texts.cast(pa.large_binary()), skip, skip + 8).view(pa.large_string())
    keys = np.frombuffer(pc.ascii_rpad(heads, 8, "\0").buffers()[2], ">u8", len(texts)).astype(
        np.uint64
    )
    order = np.argsort(keys)
    alone = run_starts(keys[order])
    alone[:-1] &= alone[1:].copy()
    tied = order[~alone]
    order[~alone] = tied[_sorted_by(value=texts.take(arrow.from_numpy(tied)))]
    return order


def _sorted_by(**columns: pa.Array) -> Array:
    keys = [(name, "ascending") for name in columns]
    return arrow.to_numpy(pc.sort_indices(pa.table(columns), keys))
