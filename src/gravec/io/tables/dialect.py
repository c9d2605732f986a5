"""How a delimited file is laid out: its separator, what precedes the data, and its header.

General sniffers do not serve here. They know neither runs of spaces nor ``%`` comments, and
they take the first edge of an all-text file for a header.
"""

import csv
import re
from collections import Counter
from collections.abc import Container
from dataclasses import dataclass
from itertools import pairwise, product

from gravec.errors import ParameterError
from gravec.io.tables import names

SEPARATORS = {"\t": "tab", ";": "semicolon", ",": "comma", "|": "pipe", " ": "space"}
# A comment has a space after its mark. "#python" may be a node.
COMMENT = r"^\s*([#%]+(\s|$)|##|%%|//\s)"
_NUMBER = re.compile(r"[+\-−]?(\d[\d,.:/ T+\-Z]*|\.\d+)([eE][+-]?\d+)?")
_SAMPLE_LINES = 60
_TITLE_LINES = 12

type Row = list[str]


@dataclass(frozen=True)
class Dialect:
    """``start`` is the number of lines before the data: comments, titles and the header."""

    delimiter: str
    quoted: bool
    width: int
    start: int
    header: Row | None
    comments: list[str]
    titles: list[str]
    doubt: bool


def is_number(cell: str) -> bool:
    """Whether a cell looks like a number or a date."""
    return _NUMBER.fullmatch(cell) is not None


def split_line(line: str, delimiter: str, quoted: bool = True) -> Row:
    if delimiter == " ":
        line = line.partition(" # ")[0].replace("\t", " ").strip()
    if quoted and '"' in line:
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    else:
        cells = line.split() if delimiter == " " else line.split(delimiter)
    return [cell.strip() for cell in cells]


def sniff(
    lines: list[str], delimiter: str | None, header: bool | None, ids: Container[str] | None
) -> Dialect | None:
    """The layout of a file that starts with ``lines``, or None if it has no data.

    ``ids`` are the graph's nodes, if this is a table about nodes and not about edges.
    """
    is_comment = re.compile(COMMENT).match
    content = {}
    for number, line in enumerate(lines):
        if declared := re.fullmatch(r'"?sep=(.)"?', line, re.IGNORECASE):
            delimiter = delimiter or declared[1]
        elif line.strip(' \t,;|"') and not is_comment(line):
            content[number] = line
            if len(content) == _SAMPLE_LINES:
                break
    if not content:
        return None
    sample = list(content.values())
    delimiter = named_separator(delimiter) if delimiter else _vote(sample, ids is not None)
    quoted = _well_quoted(sample, delimiter)
    rows = {number: split_line(line, delimiter, quoted) for number, line in content.items()}
    width = _usual_width([row for row in rows.values() if not _marked(row)] or [*rows.values()])
    _drop_marked_comments(rows, width, delimiter)
    first = _first_row(rows, width, lines)
    top, *rest = [row for number, row in rows.items() if number >= first]
    guessed = header is None
    header = _is_header(top, rest, ids) if guessed else header
    comments = [line for number, line in enumerate(lines[:first]) if number not in rows]
    comments = [line for line in comments if line.strip(" \t,;|")]
    titles = [content[number] for number in rows if number < first]
    if header:
        named: Row | None = [top[0].lstrip("#% "), *top[1:]]
        width = _usual_width(rest) if rest and len(top) != width else width
    else:
        named = _commented_header(comments[-1], delimiter, width) if comments and guessed else None
    usual = names.ends(top) or all(map(names.is_usual, top))
    sure = bool(usual) if header else named is not None or any(map(is_number, top))
    start = first + bool(header)
    return Dialect(delimiter, quoted, width, start, named, comments, titles, guessed and not sure)


def named_separator(delimiter: str) -> str:
    by_name = {name: mark for mark, name in SEPARATORS.items()} | {"\\t": "\t"}
    mark = by_name.get(delimiter, delimiter)
    if len(mark.encode()) != 1 or mark in '\r\n"':
        raise ParameterError(
            f"delimiter must be one character or one of {', '.join(SEPARATORS.values())}, "
            f"not {delimiter!r}."
        )
    return mark


def _vote(sample: list[str], single_column: bool) -> str:
    """The separator of a usual header, or the first of those that split the most lines alike."""
    for line, delimiter in product(sample[:_TITLE_LINES], "\t;,|"):
        used = delimiter in line and delimiter in sample[-1]
        if used and not line[0].isdigit() and names.ends(split_line(line, delimiter)):
            return delimiter
    sample = sample[len(sample) // 3 :]  # Titles and headers have habits of their own.
    text = "\n".join(sample)

    def support(delimiter: str) -> int:
        if delimiter != " " and delimiter not in text:
            return 0
        widths = Counter(len(split_line(line, delimiter)) for line in sample)
        best = max((count for width, count in widths.items() if width > 1), default=0)
        # Names have spaces in them, so spaces separate only where nothing else does.
        return best if delimiter == " " or 2 * best < len(sample) else 2 * best - widths[1]

    votes = {delimiter: support(delimiter) for delimiter in SEPARATORS}
    if all(re.fullmatch(r"[^,\s]+ +[^,\s]+( +-?\d+(,\d+)?)+\s*", line) for line in sample):
        return " "  # Any commas are decimal commas.
    best = max(votes, key=votes.__getitem__)
    return "\t" if single_column and 2 * votes[best] <= len(sample) else best


def _well_quoted(sample: list[str], delimiter: str) -> bool:
    """False where quotes are part of the ids, as in ``"Weird Al" Yankovic``."""
    quoted = [line.strip() for line in sample if '"' in line]
    if delimiter not in "\t ":
        return True
    try:
        lines = (line.replace("\t", delimiter) for line in quoted)
        list(csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error:
        return False
    return True


def _usual_width(rows: list[Row]) -> int:
    widths = Counter(map(len, rows))
    return max(widths, key=lambda width: (width > 1, widths[width], width))


def _marked(row: Row) -> bool:
    return row[0].startswith(("#", "%"))


def _drop_marked_comments(rows: dict[int, Row], width: int, delimiter: str) -> None:
    """Remove the leading lines that start with a mark and can be neither edges nor a header."""
    plain = next((number for number, row in rows.items() if not _marked(row)), None)
    later = [row for number, row in rows.items() if plain is not None and number >= plain]
    hashtags = plain is None or any(cell.startswith(("#", "%")) for row in later for cell in row)
    for number in [number for number in rows if plain is None or number < plain]:
        row = rows[number]
        prose = delimiter == " " and not hashtags and not _marked(row[-1:]) and not names.ends(row)
        if len(row) != width or prose:
            del rows[number]


def _first_row(rows: dict[int, Row], width: int, lines: list[str]) -> int:
    """The line where the header or the data starts, below any title."""
    numbers = list(rows)
    for at, number in enumerate(numbers[:_TITLE_LINES]):
        row, rest = rows[number], [rows[later] for later in numbers[at + 1 :]]
        if names.ends(row) and _is_header(row, rest, None):
            return number
    for number, following in pairwise(numbers[:_TITLE_LINES]):
        filled = [cell for cell in rows[number] if cell]
        rest = [rows[later] for later in numbers if later > following]
        whole = len(rows[number]) == width and len(filled) >= min(width, 2)
        set_apart = not lines[number + 1].strip(" \t,;|")
        above_header = bool(rest) and _is_header(rows[following], rest, None)
        if whole and not (set_apart and above_header):
            return number
        prose = (
            len(filled) == 1 and " " in filled[0] and not any(map(is_number, filled[0].split()[:1]))
        )
        above_numbers = is_number(rows[following][0]) and not is_number(filled[0])
        if abs(len(rows[number]) - width) == 1 and len(filled) > 1 and not set_apart:
            return number  # A header that has no name for a column, or a faulty row.
        if not (prose or set_apart or above_header or above_numbers):
            return number
    return numbers[min(len(numbers), _TITLE_LINES) - 1]


def _is_header(top: Row, rest: list[Row], ids: Container[str] | None) -> bool:
    rest = [row for row in rest if row != top]
    if ids is not None:
        if top[0] in ids:
            return False
        if any(row[0] in ids for row in rest):
            return len(top) > 1 or names.is_usual(top[0])
    pair = names.ends(top)
    if (pair and names.key(pair[0]) == "source") or (not top[0] and len(top) > 2):
        return True
    if names.find(top, "smiles canonicalsmiles graphid"):
        return True
    below = {cell for row in rest for cell in row[:3]}
    if not below.isdisjoint(cell for cell in pair or top[:2] if cell):
        return False  # A node that appears again.
    shapes = {re.sub(r"\d+", "0", cell) for cell in below}
    if any(re.search(r"\d", cell) and re.sub(r"\d+", "0", cell) in shapes for cell in top[:2]):
        return names.key(top[0]) in names.NODE.split()  # user1,user2 above user3,user4.
    if pair or sum(map(names.is_usual, top)) >= min(len(top), 2):
        return True
    columns = zip(top, *(row for row in rest if len(row) == len(top)), strict=True)
    numeric = [name for name, *cells in columns if cells and all(map(is_number, cells))]
    return bool(numeric) and not any(map(is_number, top)) and all(numeric)


def _commented_header(comment: str, delimiter: str, width: int) -> Row | None:
    """Names such as SNAP's ``# FromNodeId ToNodeId``."""
    for separator in (delimiter, " ", ","):
        row = split_line(comment.lstrip("#%/ \t"), separator)
        if len(row) == width and names.ends(row):
            return row
    return None
