"""Tables of results, as CSV or TSV."""

import csv
import io
from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from gravec.errors import ParameterError
from gravec.io.output import atomic, check_writable
from gravec.io.vectors.id_coding import defuse

_DELIMITERS = {".csv": ",", ".tsv": "\t"}


def check_output(path: str | PathLike[str]) -> None:
    """Raise now if ``save`` would refuse this path."""
    if Path(path).suffix.lower() not in _DELIMITERS:
        raise ParameterError(f"Cannot write {path}: results are saved as .csv or .tsv.")
    check_writable(path)


def save(path: str | PathLike[str], header: Sequence[str], rows: Iterable[Mapping]) -> None:
    """Write atomically. No cell runs as a formula in a spreadsheet."""
    check_output(path)
    text = io.StringIO()
    writer = csv.writer(text, delimiter=_DELIMITERS[Path(path).suffix.lower()])
    lines: list[Any] = [header, *(row.values() for row in rows)]
    writer.writerows([defuse(c) if isinstance(c, str) else c for c in line] for line in lines)
    with atomic(path) as file:
        file.write(text.getvalue().encode())
