"""Numbers and dates as people write them. An ambiguous spelling is an error, never a guess."""

import re
import unicodedata
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, date, datetime
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gravec.arrays import Array
from gravec.io import arrow
from gravec.io.options import Options, hint
from gravec.io.tables.coding import encode
from gravec.io.tables.table import Table

_SPELLINGS = {
    mark: re.compile(
        rf"[+-]?(\d*|[1-9]\d{{0,2}}([{group} ']\d{{3}})+)([{mark}]\d*)?([eE][+-]?\d+)?"
    )
    for mark, group in (".,", ",.")
}
_GROUPED = r"^[+-]?[1-9]\d{0,2}(\.\d{3})*$"
_YEAR_LAST = re.compile(r"(\d{1,2})([/.-])(\d{1,2})\2(\d{4}|\d{2})\b(.*)")
_DAY_AND_CLOCK = (
    r"^(?P<day>\d+[/.-]\w+[/.-]\d+|\d+ [A-Za-z]+ \d+|[A-Za-z]+ \d+, \d+) "
    r"(?P<clock>(?:[01]?\d|2[0-3]):[0-5]\d(?::[0-5]\d(?:\.\d+)?)?(?: ?[AaPp][Mm])?)$"
)
_PER_SECOND = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}


def numbers(table: Table, name: str, options: Options) -> Array:
    """A column as float64, with NaN for each cell that is empty or no number."""
    cells = table[name]
    if not isinstance(cells, np.ndarray) and not _may_group_with_points(table, cells, options):
        with suppress(pa.ArrowException):
            return _floats(cells.cast(pa.float64(), safe=False))
    values, (codes,) = encode(cells)
    texts = [_plain(value) if isinstance(value, str) else None for value in values.tolist()]
    marks = [options.decimal] if options.decimal else [".", ","]
    readings = [
        np.array([*(_number(v, t, mark) for v, t in zip(values, texts, strict=True)), np.nan])
        for mark in marks
    ]
    failures = [np.isnan(reading).sum() for reading in readings]
    differ = (readings[0] < readings[-1]) | (readings[0] > readings[-1])  # Never for NaN.
    if failures[1:] == failures[:1] and differ.any():
        code = int(np.argmax(differ))
        raise table.error(
            int(np.argmax(codes == code)),
            f"{values[code]!r} may mean {readings[0][code]:g} or {readings[1][code]:g}. "
            f"Give the decimal mark: {hint('decimal', '.')} or {hint('decimal', ',')}.",
        )
    return readings[int(np.argmin(failures))][codes]


def finite(table: Table, name: str, values: Array, what: str, way_out: str = "") -> Array:
    """``values``, unless one is missing or infinite."""
    if not (good := np.isfinite(values)).all():
        row = int(np.argmin(good))
        cell = table[name][row]
        cell = cell.as_py() if isinstance(cell, pa.Scalar) else cell
        problem = "is missing" if cell in (None, "") else f"is {cell!r}, not a {what}"
        raise table.error(row, f"column {name!r} {problem}. {way_out}".strip())
    return values


def times(table: Table, name: str, options: Options) -> Array:
    """Dates as seconds since 1970, in UTC where they name no zone. Numbers stay as they are."""
    cells = table[name]
    if not isinstance(cells, np.ndarray):
        if pa.types.is_timestamp(cells.type):
            counts = cells.cast(pa.int64()).cast(pa.float64(), safe=False)
            return _floats(counts) / _PER_SECOND[cells.type.unit]
        for kind in (pa.float64(), pa.timestamp("us"), pa.timestamp("us", "UTC")):
            with suppress(pa.ArrowException):
                cells[:100].cast(kind, safe=False)  # A failure on the whole column is slow.
                cast = cells.cast(kind, safe=False)
                if kind == pa.float64():
                    return _floats(cast)
                return times(Table(table.name, {name: cast}), name, options)
        if arrow.is_text(cells) and (parts := _days_and_clocks(cells)):
            clocks, (codes,) = encode(parts[1])
            days = times(replace(table, columns={name: parts[0]}), name, options)
            return days + np.array([*map(_seconds_of_day, clocks), np.nan])[codes]
    values, (codes,) = encode(cells)
    if not any(isinstance(v, date) or re.search(r"[/:a-zA-Z]|\d-|\..*\.", str(v)) for v in values):
        return numbers(table, name, options)
    dated = [match for v in values if (match := _YEAR_LAST.match(str(v)))]
    day_first = options.day_first
    if dated and day_first is None:
        proofs = {int(m[1]) > 12 for m in dated if max(int(m[1]), int(m[3])) > 12}
        proofs = proofs or {True for match in dated if match[2] == "."}
        unclear = next((match for match in dated if int(match[1]) != int(match[3])), None)
        if unclear and len(proofs) != 1:
            raise table.error(
                int(np.argmax(codes == values.tolist().index(unclear.string))),
                f"in {unclear.string!r}, does the day or the month come first? "
                f"Pass {hint('day_first', True)} or {hint('day_first', False)}.",
            )
        day_first = True in proofs
    return np.array([*(moment(value, day_first) for value in values), np.nan])[codes]


def _days_and_clocks(cells: arrow.Column) -> list[pa.Array] | None:
    """The two halves of cells such as ``1/2/2024 9:05 PM``. Each has few distinct values."""
    parts = arrow.whole(pc.extract_regex(cells, _DAY_AND_CLOCK))
    return parts.flatten() if parts.null_count == cells.null_count < len(cells) else None


def _seconds_of_day(clock: str) -> float:
    hours, minutes, seconds, *_ = *map(float, clock.rstrip("AaPpMm ").split(":")), 0
    if clock[-1] in "Mm" and hours <= 12:
        hours = hours % 12 + 12 * (clock[-2] in "Pp")
    return 3600 * hours + 60 * minutes + seconds


def moment(value: Any, day_first: bool | None = None) -> float:
    """One date as seconds since 1970, or NaN."""
    if isinstance(value, str):
        if match := _YEAR_LAST.match(value):
            day, month = (match[1], match[3]) if day_first else (match[3], match[1])
            year = match[4] if len(match[4]) == 4 else datetime.strptime(match[4], "%y").year
            value = f"{year}-{month:0>2}-{day:0>2}{match[5]}"
        try:
            value = datetime.fromisoformat(value)
        except ValueError:
            value = _spelled_out(value)
    if not isinstance(value, date):
        return np.nan
    when = value if isinstance(value, datetime) else datetime(value.year, value.month, value.day)
    return (when if when.tzinfo else when.replace(tzinfo=UTC)).timestamp()


def _spelled_out(text: str) -> datetime | None:
    from dateutil import parser

    with suppress(ValueError, OverflowError):
        early, late = (parser.parse(text, default=datetime(year, 1, 1)) for year in (1972, 1976))
        return early if early == late else None  # They differ if the text has no year.
    return None


def _floats(cells: arrow.Column) -> Array:
    if cells.null_count:
        cells = pc.fill_null(cells, arrow.from_numpy(np.array([np.nan]))[0])
    return arrow.to_numpy(cells)


def _may_group_with_points(table: Table, cells: arrow.Column, options: Options) -> bool:
    """Whether 1.234 may mean 1234, as it does where semicolons separate."""
    if not arrow.is_text(cells) or options.decimal == ".":
        return False
    if options.decimal == ",":
        return True
    return table.delimiter == ";" and pc.all(pc.match_substring_regex(cells, _GROUPED)).as_py()


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text).strip().replace("−", "-").replace("’", "'")


def _number(value: Any, text: str | None, mark: str) -> float:
    if text is not None:
        if not _SPELLINGS[mark].fullmatch(text):
            return np.nan
        value = re.sub(r"[ '.]" if mark == "," else r"[ ',]", "", text).replace(",", ".")
    try:
        return float(value)
    except TypeError, ValueError:
        return np.nan
