"""The options of one call of ``read``, and its record of what it did."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from gravec import messages
from gravec.errors import ParameterError
from gravec.graph.merging import MergeRule
from gravec.parameters import Count, check

ColumnName = str | int | None
LAYOUTS = ("edges", "hyperedges", "features", "matrix")


@dataclass(frozen=True, kw_only=True)
class Options:
    """The keywords of ``gravec.read``, which describes them."""

    directed: bool | None = None
    source: ColumnName = None
    target: ColumnName = None
    weight: ColumnName | bool = None
    time: ColumnName | bool = None
    relation: ColumnName | bool = None
    edge_features: str | int | Sequence[str | int] | None = None
    where: str | None = None
    merge: MergeRule | None = None
    bipartite: bool | None = None
    nodes: Any = None
    features: Any = None
    labels: Any = None
    split: Any = None
    largest_component: bool = False
    knn: Count | None = None
    knn_metric: Literal["euclidean", "cosine"] = "euclidean"
    format: str | None = None
    header: bool | None = None
    delimiter: str | None = None
    encoding: str | None = None
    decimal: Literal[".", ","] | None = None
    day_first: bool | None = None
    sheet: str | None = None

    def __post_init__(self) -> None:
        if given := self.given():
            check(Options, given, "read")

    @property
    def layout(self) -> str | None:
        """What the user says that a table or an array holds."""
        if self.format in LAYOUTS:
            return self.format
        return None if self.knn is None else "features"

    @property
    def edge_feature_columns(self) -> Sequence[str | int]:
        wanted = self.edge_features
        return [wanted] if isinstance(wanted, str | int) else wanted or ()

    def refuse(self, subject: str, *names: str) -> None:
        """Raise if any of these options is given, since it would have no effect."""
        if given := self.given(*names):
            raise ParameterError(f"{' and '.join(given)} cannot apply to {subject}.")

    def but(self, **changes: Any) -> Options:
        return replace(self, **changes)

    def given(self, *names: str) -> dict[str, Any]:
        """The options that differ from their defaults, among ``names`` if there are any."""
        values = {name: getattr(self, name) for name in names} or vars(self)
        defaults = {name: getattr(Options, name) for name in values}
        return {
            name: value
            for name, value in values.items()
            if value is not defaults[name] and (defaults[name] is None or value != defaults[name])
        }


@dataclass
class Log:
    """What becomes ``Graph.notes`` and ``Graph.reading``."""

    notes: list[str] = field(default_factory=list)
    facts: dict[str, Any] = field(default_factory=dict)

    def note(self, message: str) -> None:
        self.notes.append(message)
        messages.note(message)

    def count(self, fate: str, rows: int | np.integer) -> None:
        """Account for lines of a file, or rows of a table."""
        if rows:
            lines = self.facts.setdefault("lines", {})
            lines[fate] = lines.get(fate, 0) + int(rows)


def hint(option: str, value: object) -> str:
    """An option as Python and the command line spell it."""
    flag = option.replace("_", "-")
    if isinstance(value, bool):
        return f"{option}={value} (--{'' if value else 'no-'}{flag})"
    return f"{option}={value!r} (--{flag} {value if str(value).isalnum() else repr(value)})"
