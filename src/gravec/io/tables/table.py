"""The ``Table`` class."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any, Self

import numpy as np
import pyarrow as pa

from gravec.arrays import Array
from gravec.errors import InputError, ParameterError, suggestion
from gravec.io import arrow
from gravec.io.id_coding import as_column
from gravec.io.tables import names
from gravec.messages import listed

# Python objects only where no Arrow type holds a column unchanged.
type Cells = pa.Array | pa.ChunkedArray | Array


@dataclass
class Table:
    """Named columns that can tell the user where a row came from.

    Attributes
    ----------
    header
        If false, the columns are named "0", "1", ...
    delimiter
        Set where the cells are text from a file, with no types of their own.
    locate
        Describes a row of the input, such as ``line 7 ('a,b')``.
    origin
        The input row of each row, once some have been left out.
    comments
        The comments at the top of the file.
    index
        The index of a DataFrame, which may hold the ids of a table about nodes.
    """

    name: str
    columns: dict[str, Cells]
    header: bool = True
    delimiter: str | None = None
    locate: Callable[[int], str] | None = None
    origin: Array | None = None
    comments: list[str] = field(default_factory=list)
    index: Array | None = None

    @classmethod
    def of(cls, name: str, columns: Mapping[Any, Any] | Iterable[Any], header: bool = True) -> Self:
        """From a mapping or pairs of names and sequences. Values keep their types."""
        pairs = list(columns.items() if isinstance(columns, Mapping) else columns)
        titles = distinct([str(title) for title, _ in pairs])
        table = cls(name, {t: _cells(v) for t, (_, v) in zip(titles, pairs, strict=True)}, header)
        if len({len(cells) for cells in table.columns.values()}) > 1:
            raise InputError(f"The columns of {name} differ in length.")
        return table

    @property
    def names(self) -> list[str]:
        return list(self.columns)

    def __len__(self) -> int:
        return len(next(iter(self.columns.values()), ()))

    def __getitem__(self, name: str) -> Cells:
        return self.columns[name]

    def head(self, name: str, count: int = 2000) -> list[Any]:
        cells = self[name][:count]
        return cells.tolist() if isinstance(cells, np.ndarray) else cells.to_pylist()

    def keep(self, mask: Array) -> Self:
        rows = np.flatnonzero(mask)
        columns = {
            name: cells[rows] if isinstance(cells, np.ndarray) else cells.filter(selection)
            for selection in [arrow.from_numpy(mask)]
            for name, cells in self.columns.items()
        }
        origin = rows if self.origin is None else self.origin[rows]
        return replace(self, columns=columns, origin=origin)

    def find(self, wanted: str | int, option: str) -> str:
        """The column with this name in any letter case, or with this position from 0."""
        text = str(wanted)
        for same in (str, str.casefold, names.key):
            if matches := [name for name in self.columns if same(name) == same(text)]:
                return matches[0]
        if text.isdecimal() and int(text) < len(self.columns):
            return self.names[int(text)]
        has = f"Its columns are {listed(self.names, 30)}, or their positions from 0."
        if not self.header:
            has = f"It has no header, so give a position from 0 to {len(self.columns) - 1}."
        raise ParameterError(
            f"{option}: {self.name} has no column {wanted!r}.{suggestion(text, self.names)} {has}"
        )

    def place(self, row: int) -> str:
        start = int(row if self.origin is None else self.origin[row])
        return self.locate(start) if self.locate else f"row {start} (counting from 0)"

    def brief_place(self, row: int) -> str:
        """``place``, unless finding the line would take longer than reading the file did."""
        start = int(row if self.origin is None else self.origin[row])
        return self.place(row) if start < 10_000 else f"data row {start + 1:,}"

    def error(self, row: int, problem: str) -> InputError:
        return InputError(f"{self.name}, {self.place(row)}: {problem}")


def distinct(titles: list[str]) -> list[str]:
    """The titles, with a repeated one followed by its position."""
    first = {title: i for i, title in reversed(list(enumerate(titles)))}
    return [title if first[title] == i else f"{title} #{i}" for i, title in enumerate(titles)]


def _cells(values: Any) -> Cells:
    if isinstance(values, pa.Array | pa.ChunkedArray):
        if pa.types.is_dictionary(values.type):
            values = values.cast(values.type.value_type)
        if pa.types.is_nested(values.type):
            return arrow.to_numpy(values)
        return values.cast(pa.large_string()) if values.type == pa.string_view() else values
    if not isinstance(values, np.ndarray):
        values = np.fromiter(values, object)
    if values.dtype.kind == "M":
        return pa.array(values)
    values = values if values.dtype.kind in "biuf" else values.astype(object, copy=False)
    column = as_column(values)
    return values if column is None else column


def columns_of(records: Iterable[Mapping[Any, Any]]) -> dict[str, list[Any]]:
    """A list for each key of any record, with None where a record lacks it."""
    records = list(records)
    keys = dict.fromkeys(chain.from_iterable(records))
    return {str(key): [record.get(key) for record in records] for key in keys}
