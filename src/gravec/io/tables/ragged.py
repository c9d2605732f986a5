"""Text whose lines have different numbers of fields."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from gravec.errors import InputError
from gravec.io import files
from gravec.io.options import Log, Options
from gravec.io.tables.delimited import as_text
from gravec.io.tables.dialect import COMMENT, SEPARATORS, named_separator, split_line
from gravec.io.tables.table import Table, columns_of


class Lines:
    """Yields the fields of each line, and gathers the rows that a reader makes of them.

    The separator is the first of ``separators`` that the file uses, or else runs of spaces.
    """

    def __init__(
        self, file: files.File, options: Options, log: Log, separators: str, comment: str = COMMENT
    ) -> None:
        options.refuse(file.name, "header")
        files.check_size(16 * len(file.data), file.name)
        text = as_text(file.data, file.name, options, log).decode().split("\n")
        is_comment = re.compile(comment).match
        self._lines = {i: s for i, s in enumerate(text, 1) if s.strip() and not is_comment(s)}
        sample = "".join(map(str.strip, list(self._lines.values())[:200]))
        usual = next((mark for mark in separators if mark in sample), " ")
        self._separator = named_separator(options.delimiter or usual)
        log.facts["delimiter"] = SEPARATORS.get(self._separator, self._separator)
        self._name, self._number = file.name, 0
        self._rows: list[dict[str, Any]] = []
        self._origins: list[int] = []

    def __iter__(self) -> Iterator[list[str]]:
        for number, line in self._lines.items():
            self._number = number
            if cells := [cell for cell in split_line(line, self._separator) if cell]:
                yield cells

    @property
    def line(self) -> str:
        return self._lines[self._number]

    def add(self, **row: Any) -> None:
        self._rows.append(row)
        self._origins.append(self._number)

    def error(self, problem: str) -> InputError:
        return InputError(f"{self._name}, {self._place(self._number)}: {problem}")

    def table(self) -> Table:
        if not self._rows:
            raise InputError(f"{self._name} has no line of data.")
        table = Table.of(self._name, columns_of(self._rows))
        return replace(table, locate=lambda row: self._place(self._origins[row]))

    def _place(self, number: int) -> str:
        return f"line {number} ({self._lines[number][:80]!r})"
