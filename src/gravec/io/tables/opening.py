"""A ``Table`` from a file or from any object with rows and columns."""

import csv
import re
from collections.abc import Container, Iterable, Mapping
from io import BytesIO, StringIO
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa

from gravec import memory
from gravec.errors import InputError, ParameterError
from gravec.io import arrow, files
from gravec.io.options import Log, Options
from gravec.io.tables import names
from gravec.io.tables.delimited import as_text, read_delimited
from gravec.io.tables.table import Table, columns_of
from gravec.messages import listed

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


def table_of(
    data: Any, name: str, options: Options, log: Log, ids: Container[str] | None = None
) -> Table:
    """``name`` stands for an object in messages. ``ids`` mark a table about nodes."""
    if hasattr(data, "iloc"):
        return _from_pandas(data, name, keyed=ids is not None)
    if hasattr(data, "collect") and hasattr(data, "lazy"):
        data = data.collect()
    if hasattr(data, "__arrow_c_stream__"):
        table = pa.table(data)
        return Table.of(name, zip(table.column_names, table.columns, strict=True))
    if isinstance(data, np.ndarray) and data.dtype.names:
        return Table.of(name, {title: data[title] for title in data.dtype.names})
    if isinstance(data, np.ndarray) and data.ndim == 2:
        return Table.of(name, enumerate(data.T), header=False)
    if isinstance(data, Mapping):
        return Table.of(name, data)
    if not isinstance(data, Iterable) or isinstance(data, bytes):
        raise InputError(f"Cannot read {name} from an object of type {type(data).__name__}.")
    return _from_rows(list(data), name)


def file_table(
    file: files.File, options: Options, log: Log, ids: Container[str] | None = None
) -> Table:
    if file.data.startswith(b"PAR1") or file.suffix in (".parquet", ".pq"):
        log.facts["format"] = "parquet"
        return _from_parquet(file)
    if file.data.startswith(b"ARROW1\0"):
        log.facts["format"] = "arrow"
        with files.parsing(file.name, "an Arrow file"):
            table = pa.ipc.open_file(arrow.own_copy(file.data)).read_all()
            return table_of(table, file.name, options, log)
    if file.data.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")) or file.suffix in WORKBOOKS:
        log.facts["format"] = "workbook"
        text = _sheet_as_text(file, options, log, about_nodes=ids is not None)
        return read_delimited(text, file.name, options.but(delimiter=","), log, ids)
    log.facts["format"] = "delimited text"
    return read_delimited(as_text(file.data, file.name, options, log), file.name, options, log, ids)


def _from_parquet(file: files.File) -> Table:
    import pyarrow.parquet as pq

    from gravec.io.vectors.parquet import read_checked

    with files.parsing(file.name, "Parquet"):
        table = read_checked(pq.ParquetFile(pa.BufferReader(arrow.own_copy(file.data))), file.name)
    if b"gravec" in (table.schema.metadata or {}) and "vector" in table.column_names:
        table = table.select(["id", "vector"])  # Attributes may be the labels; arrays are no rows.
    return Table.of(file.name, zip(table.column_names, table.columns, strict=True))


def _sheet_as_text(file: files.File, options: Options, log: Log, about_nodes: bool) -> bytes:
    """The sheet as CSV, whose reader knows about title rows, blank rows and headers."""
    from python_calamine import CalamineWorkbook

    with files.parsing(file.name, "a workbook"):
        if file.data.startswith(b"PK"):
            _check_extent(file)
        book = CalamineWorkbook.from_filelike(BytesIO(file.data))
        if options.sheet is not None and options.sheet not in book.sheet_names:
            raise ParameterError(f"sheet: {file.name} has only {listed(book.sheet_names)}.")
        sheets = {
            name: book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names
        }
        filled = [name for name, sheet in sheets.items() if sheet.height] or book.sheet_names

        def merit(name: str) -> tuple[bool, ...]:
            top = [[str(cell) for cell in row] for row in sheets[name].to_python(nrows=12)]
            edges = "edge" in name.lower(), any(map(names.ends, top))
            return sheets[name].width > 1, *(sign != about_nodes for sign in edges)

        chosen = options.sheet or max(filled, key=merit)
        rows = sheets[chosen].to_python(skip_empty_area=False)
    if options.sheet is None and len(filled) > 1:
        log.note(f"{file.name}: read the sheet {chosen!r} of {listed(filled)}. sheet= picks one.")
    log.facts["sheet"] = chosen
    text = StringIO()
    # A workbook holds the id 7 as the float 7.0.
    cells = ([int(c) if type(c) is float and c.is_integer() else c for c in row] for row in rows)
    csv.writer(text, lineterminator="\n").writerows(cells)
    return text.getvalue().encode()


def _check_extent(file: files.File) -> None:
    """A sheet is loaded as a full rectangle, however few of its cells are filled."""
    archive = files.archive(BytesIO(file.data), file.name)
    for member in archive.namelist():
        if extent := re.search(
            rb'<dimension ref="\w+:([A-Z]+)(\d+)', archive.open(member).read(4096)
        ):
            columns = sum((letter - 64) * 26**i for i, letter in enumerate(reversed(extent[1])))
            job = f"{file.name}, with cells as far as {extent[1].decode()}{int(extent[2])},"
            memory.require(64 * columns * int(extent[2]), job, "Delete the stray cells.")


def _from_pandas(frame: Any, name: str, keyed: bool) -> Table:
    """A named index is a column. So is any index of a table about nodes, as its last resort."""
    frame = frame.to_frame(frame.name or "value") if frame.ndim == 1 else frame
    header, pairs = list(frame.columns) != list(range(frame.shape[1])), list(frame.items())
    index = frame.index
    square = header and len(index) == frame.shape[1] and set(index) == set(frame.columns)
    if any(index.names) or index.nlevels > 1 or square or (keyed and index.dtype.kind != "i"):
        levels = [(title or "id", index.get_level_values(i)) for i, title in enumerate(index.names)]
        pairs, header = [*levels, *pairs], True
    table = Table.of(name, [(title, _pandas_cells(cells)) for title, cells in pairs], header)
    table.index = None if len(pairs) > frame.shape[1] else np.asarray(index)
    return table


def _pandas_cells(cells: Any) -> Any:
    try:
        if cells.dtype != object or all(type(cell) is str for cell in cells[:100]):
            return pa.array(cells, from_pandas=True)
    except pa.ArrowException, TypeError:
        pass
    return cells.to_numpy(object, copy=True, na_value=None)


def _from_rows(rows: list[Any], name: str) -> Table:
    """Tuples, mappings, or NetworkX's ``(source, target, attributes)``."""
    if not rows:
        return Table.of(name, {})
    if all(isinstance(row, Mapping) for row in rows):
        return Table.of(name, columns_of(rows))
    width = len(rows[0]) if hasattr(rows[0], "__len__") else 0
    if not (set(map(type, rows)) <= {tuple, list} and set(map(len, rows)) == {width}):
        for at, row in enumerate(rows):
            if isinstance(row, str | bytes) or not hasattr(row, "__len__") or len(row) != width:
                problem = f"Item {at} of {name} is {row!r}; each must be a tuple of one length."
                raise InputError(problem)
    # zip(*rows) would make an iterator for every row, and keep the garbage collector busy.
    cells = list(chain.from_iterable(rows))
    columns = [cells[at::width] for at in range(width)]
    if width == 3 and isinstance(columns[2][0], Mapping):
        return Table.of(
            name, {**columns_of(columns[2]), "source": columns[0], "target": columns[1]}
        )
    titles = getattr(rows[0], "_fields", None)
    return Table.of(name, zip(titles or range(width), columns, strict=True), bool(titles))
