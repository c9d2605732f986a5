"""Delimited text to a ``Table`` of text cells."""

import csv
import re
from collections.abc import Container, Iterator
from contextlib import suppress
from io import BytesIO, TextIOWrapper
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as pacsv

from gravec.errors import InputError
from gravec.io import arrow, files
from gravec.io.options import Log, Options, hint
from gravec.io.tables.dialect import COMMENT, SEPARATORS, Dialect, sniff
from gravec.io.tables.table import Table, distinct
from gravec.messages import listed, plural

_HEAD_LINES = 200
_PIECE_BYTES = 2**25
_BEFORE_A_LINE = re.compile(rb"\n.")


class RaggedError(InputError):
    """A line has too few or too many fields."""


def as_text(data: bytes, name: str, options: Options, log: Log) -> bytes:
    """UTF-8 with ``\\n`` line ends."""
    data, encoding = files.as_utf8(data, options.encoding)
    log.facts["encoding"] = encoding
    if options.encoding is None and not encoding.startswith("utf"):
        log.note(f"{name} is not UTF-8, so it was read as {encoding}. encoding= names another.")
    if b"\0" in data:
        raise InputError(
            f"{name} has NUL bytes, so it is not plain text. If it is UTF-16 with no "
            f"byte-order mark, pass {hint('encoding', 'utf-16-le')}."
        )
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data


def read_delimited(
    text: bytes, name: str, options: Options, log: Log, ids: Container[str] | None = None
) -> Table:
    """``ids`` are the graph's nodes, if this is a table about nodes and not about edges."""
    if options.delimiter == "::" or (options.delimiter is None and re.match(rb"\d+::\d+::", text)):
        text, options = text.replace(b"::", b"\t"), options.but(delimiter="\t")  # MovieLens
    head = _head(text)
    dialect = sniff([line.decode() for line in head], options.delimiter, options.header, ids)
    if dialect is None:
        raise InputError(f"{name} is empty: it has no line of data.")
    titles = _titles(dialect, head, name)
    table = _parse(
        text, dialect, titles, name, sum(len(line) + 1 for line in head[: dialect.start])
    )
    table = _tidy(table, text, dialect)

    log.facts["delimiter"] = SEPARATORS.get(dialect.delimiter, dialect.delimiter)
    log.facts["header"] = dialect.header is not None
    header_lines = int(dialect.header is not None and not head[dialect.start - 1].startswith(b"# "))
    log.count("header", header_lines)
    log.count("title", len(dialect.titles))
    lines = _count_lines(text)
    log.count("comment or blank", lines - header_lines - len(dialect.titles) - len(table))
    if dialect.titles:
        skipped = plural(len(dialect.titles), "line")
        log.note(f"{name}: skipped {skipped} above the table: {listed(dialect.titles, 2)}.")
    if dialect.doubt and ids is None and len(table):
        first = head[dialect.start - header_lines].decode().strip()[:80]
        verdict = "the header" if dialect.header else "data, not a header"
        change = hint("header", not dialect.header)
        log.note(f"{name}: took {first!r} for {verdict}. {change} changes that.")
    return table


def _count_lines(text: bytes) -> int:
    blocks = np.array_split(np.frombuffer(text, np.uint8), len(text) // 2**18 + 1)
    return int(sum(np.count_nonzero(block == 10) for block in blocks)) + (text[-1] != 10)


def _head(text: bytes) -> list[bytes]:
    """The first lines, reaching past any number of comments."""
    lines, content = [], 0
    for line in BytesIO(text):
        lines.append(line.removesuffix(b"\n"))
        content += not line.startswith((b"#", b"%", b"\n"))
        if content == _HEAD_LINES or len(lines) > 500 * _HEAD_LINES:
            break
    return lines


def _titles(dialect: Dialect, head: list[bytes], name: str) -> list[str]:
    if (header := dialect.header) is None:
        return [str(column) for column in range(dialect.width)]
    if len(header) == dialect.width - 1:
        # Lines may end in a separator. Otherwise, R has left its row names without a title.
        trailing = head[dialect.start].rstrip(b" ").endswith(dialect.delimiter.encode())
        header = [*header, ""] if trailing else ["", *header]
    if len(header) < dialect.width or any(header[dialect.width :]):
        raise RaggedError(
            f"{name}: the header on line {dialect.start} has {len(header)} fields, but line "
            f"{dialect.start + 1} ({head[dialect.start].decode()[:80]!r}) has {dialect.width}."
        )
    return distinct(header[: dialect.width])


def _parse(text: bytes, dialect: Dialect, titles: list[str], name: str, offset: int) -> Table:
    def locate(row: int) -> str:
        whole = (record for record in _records(text, dialect) if len(record[2]) == dialect.width)
        number, line, _ = next(islice(whole, row, None))
        return f"line {number} ({line[:80]!r})"

    def read(piece: pa.Buffer, threads: bool) -> pa.Table:
        """Arrow's threads are given no Python object; see ``arrow.own_copy``."""
        return pacsv.read_csv(
            arrow.own_copy(piece) if threads else piece,
            pacsv.ReadOptions(
                column_names=titles, block_size=max(2**20, 400 * len(titles)), use_threads=threads
            ),
            pacsv.ParseOptions(
                delimiter=dialect.delimiter,
                quote_char=dialect.quoted and '"',
                newlines_in_values=quotes,
                invalid_row_handler=None if threads else _on_odd_line,
            ),
            pacsv.ConvertOptions(column_types=dict.fromkeys(titles, pa.string()), check_utf8=False),
        )

    def parse(piece: pa.Buffer) -> pa.Table:
        if piece.size > 2**20:
            with suppress(pa.ArrowInvalid):  # A line of another width may be only a comment.
                return read(piece, threads=True)
        return read(piece, threads=False)

    body, quotes = _regular(text, offset, dialect), dialect.quoted and b'"' in text
    columns = [arrow.from_texts([])] * len(titles)
    try:
        if body.size > 1:
            columns = pa.concat_tables(map(parse, [body] if quotes else _pieces(body))).columns
    except pa.ArrowInvalid as error:
        raise _ragged(text, dialect, name) or InputError(f"Cannot read {name}: {error}") from None
    named = dict(zip(titles, columns, strict=True))
    header = dialect.header is not None
    return Table(name, named, header, dialect.delimiter, locate, comments=dialect.comments)


def _pieces(body: pa.Buffer) -> Iterator[pa.Buffer]:
    """Runs of whole lines, so that only one at a time is copied, or parsed without threads."""
    start, view = 0, memoryview(body)
    while cut := _BEFORE_A_LINE.search(view, start + _PIECE_BYTES):
        yield body[start : cut.start()]
        start = cut.start()
    yield body[start:]


def _regular(text: bytes, offset: int, dialect: Dialect) -> pa.Buffer:
    """The data, with one separator between fields and none of the padding that Arrow trips on."""
    quotes = dialect.quoted and b'"' in text
    if dialect.delimiter == " ":
        body = b"\n" + text[offset:].replace(b"\t", b" ") + b"\n"
        if b"#" in body:
            body = re.sub(rb'("[^"\n]*")| +# [^\n]*', rb"\1", body)
        if quotes:
            body = re.sub(rb'("[^"\n]*")| +', lambda match: match[1] or b" ", body)
        while not quotes and b"  " in body:
            body = body.replace(b"  ", b" ")
        return pa.py_buffer(body.replace(b" \n", b"\n").replace(b"\n ", b"\n"))
    separator = dialect.delimiter.encode()
    if quotes and separator + b' "' in text:
        padding = rb'("[^"]*")|(?<=%b) +(?=")' % re.escape(separator)
        return pa.py_buffer(re.sub(padding, rb"\1", text[offset:]))
    return pa.py_buffer(text)[min(offset, len(text)) :]


def _tidy(table: Table, text: bytes, dialect: Dialect) -> Table:
    """Trim the cells. Drop empty rows and columns, comments, and repeats of the header."""
    padded = dialect.delimiter != " " and b" " in text
    if padded or b"\xc2" in text or (dialect.delimiter not in "\t " and b"\t" in text):
        table.columns = {name: pc.utf8_trim_whitespace(c) for name, c in table.columns.items()}
    if not len(table):
        return table
    for name in reversed(table.names):
        unnamed = dialect.header is None or not name.partition(" #")[0]
        if unnamed and not table.head(name, 1)[0] and _is(table[name], "").all():
            del table.columns[name]
    if dialect.header is None:
        table.columns = {str(i): cells for i, cells in enumerate(table.columns.values())}
    first, *others = table.columns.values()
    drop = _is(first, "").copy()
    for cells in others if drop.any() else ():
        drop &= _is(cells, "")
    offset = sum(len(line) + 1 for line in islice(BytesIO(text), dialect.start)) - dialect.start
    if any(text.find(mark, offset) >= 0 for mark in (b"#", b"%", b"/")):
        drop |= arrow.to_numpy(pc.match_substring_regex(first, COMMENT))
    if dialect.header and others and (again := _is(first, table.names[0])).any():
        drop |= again & _is(others[0], table.names[1])  # Files that were joined end to end.
    return table.keep(~drop) if drop.any() else table


def _is(cells: Any, text: str) -> np.ndarray:
    return arrow.to_numpy(pc.equal(cells, arrow.from_texts([text])[0]))


def _on_odd_line(row: Any) -> str:
    return "skip" if _is_filler(row.text) else "error"


def _is_filler(line: str) -> bool:
    """Whether a line with the wrong number of fields is blank or a comment."""
    return not line.strip(" \t,;|\x1a\xa0") or line.lstrip().startswith(("#", "%", "//"))


def _records(text: bytes, dialect: Dialect) -> Iterator[tuple[int, str, list[str]]]:
    """The line number, text and fields of each record. Slow, and used only to word an error."""
    current = ""

    def lines() -> Iterator[str]:
        nonlocal current
        for current in islice(TextIOWrapper(BytesIO(text), "utf-8"), dialect.start, None):
            spaced = dialect.delimiter == " "
            yield " ".join(current.partition(" # ")[0].split()) if spaced else current

    quoting: Any = csv.QUOTE_MINIMAL if dialect.quoted else csv.QUOTE_NONE
    reader = csv.reader(
        lines(), delimiter=dialect.delimiter, skipinitialspace=True, quoting=quoting
    )
    number = dialect.start + 1
    try:
        for fields in reader:
            spans = dialect.start + reader.line_num > number
            yield number, dialect.delimiter.join(fields) if spans else current.rstrip("\n"), fields
            number = dialect.start + reader.line_num + 1
    except csv.Error:
        raise InputError(f"A quote that opens on line {number} is never closed.") from None


def _ragged(text: bytes, dialect: Dialect, name: str) -> RaggedError | None:
    for number, line, fields in _records(text, dialect):
        if len(fields) != dialect.width and not _is_filler(line):
            separator = SEPARATORS.get(dialect.delimiter, dialect.delimiter)
            way_out = f"If the separator is not a {separator}, pass delimiter= (--delimiter)."
            if len(fields) > 2 and dialect.header is None:
                way_out += f" For a node and its neighbours, pass {hint('format', 'adjlist')}."
            return RaggedError(
                f"{name}, line {number} ({line[:80]!r}): it has {plural(len(fields), 'field')} "
                f"where other lines have {dialect.width}. {way_out}"
            )
    return None
