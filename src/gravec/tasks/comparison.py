"""Several methods on the same splits, ranked, and perhaps over a range of one setting."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, Literal, Self

from gravec import memory
from gravec.engines.backend import outcomes
from gravec.errors import GravecError, InputError, ParameterError
from gravec.estimator import Estimator
from gravec.io import atomic, records
from gravec.markup import Block, Shown, Table
from gravec.messages import note
from gravec.tasks.result import Result, columns, number, prose
from gravec.tasks.scoring.metrics import merit
from gravec.tasks.study import Study
from gravec.tasks.subjects import Subject, name_of

type Sweep = Literal["dim", "train_share"]

SWEEPS = {"dim": (4, 8, 16, 32, 64, 128, 256), "train_share": (0.1, 0.3, 0.5, 0.7, 0.9)}


@dataclass(frozen=True)
class Entry:
    """One method at one value of the swept setting, with its result or why it has none."""

    method: str
    value: float | None
    result: Result | None = None
    error: str | None = None


@dataclass(frozen=True, repr=False)
class Comparison(Shown):
    """Results, best first. Print it for a table; ``comparison["prone"]`` is one ``Result``.

    Attributes
    ----------
    entries
        Every method that was tried, by the value of the sweep and then by rank. Failures last.
    metric
        What ranks them.
    sweep
        The setting that was varied, if any.
    """

    entries: tuple[Entry, ...]
    metric: str
    sweep: Sweep | None = None

    @classmethod
    def run(
        cls,
        study: Study,
        subjects: Sequence[Subject],
        metric: str | None = None,
        sweep: Sweep | None = None,
        values: Sequence[Any] | None = None,
    ) -> Self:
        """Try every subject. One that fails is recorded, and the others go on."""
        rounds = _rounds(study, subjects, sweep, values)
        metric = rounds[0][1].checked_metric(metric)
        names, jobs, entries = _names(subjects), [], []
        for _, each, variants in rounds:
            _ = each.baselines  # Found once, here, and not by each machine of a cluster.
            jobs += [partial(each.run, *pair) for pair in zip(variants, names, strict=True)]
        found = outcomes(jobs)
        for value, *_ in rounds:
            tried = [_entry(name, value, next(found)) for name in names]
            entries += sorted(tried, key=lambda entry: -_merit(entry, metric))
        if not any(entry.result for entry in entries):
            reasons = dict.fromkeys(f"{entry.method}: {entry.error}" for entry in entries)
            raise InputError("Every method failed. " + " ".join(reasons))
        return cls(tuple(entries), metric, sweep)

    @property
    def results(self) -> list[Result]:
        return [entry.result for entry in self.entries if entry.result]

    @property
    def failures(self) -> dict[str, str]:
        return {entry.method: entry.error for entry in self.entries if entry.error}

    @property
    def best(self) -> Result:
        return max(self.results, key=lambda result: merit(self.metric, result.metrics[self.metric]))

    def __iter__(self) -> Iterator[Result]:
        return iter(self.results)

    def __len__(self) -> int:
        return len(self.results)

    def __getitem__(self, key: int | str) -> Result:
        """A result by its place or its method; in a sweep, that method's last."""
        if isinstance(key, str):
            return {result.method: result for result in self.results}[key]
        return self.results[key]

    def rows(self) -> list[dict[str, Any]]:
        """A flat record for each method and baseline, as the CSV has them."""
        rows, seen = [], {}
        for entry in self.entries:
            row = {"method": entry.method, "kind": "method", **self._setting(entry.value)}
            if result := entry.result:
                seen[entry.value if self.sweep == "train_share" else None] = result
                row |= result.metrics | {f"{name}_std": s for name, s in result.spread.items()}
                row |= {"seconds": result.seconds, "peak_bytes": result.peak_bytes}
            rows.append(row | {"error": entry.error})
        for value, result in seen.items():
            for name, means in result.baselines.items():
                rows.append({"method": name, "kind": "baseline", **self._setting(value), **means})
        names = dict.fromkeys(name for row in sorted(rows, key=len, reverse=True) for name in row)
        return [{name: row.get(name) for name in names} for row in rows]

    def to_dict(self) -> dict[str, Any]:
        """Everything, as values that JSON can hold."""
        results = [
            {"method": entry.method, **self._setting(entry.value), "error": entry.error}
            | (entry.result.to_dict() if entry.result else {})
            for entry in self.entries
        ]
        return {"task": self.best.task, "metric": self.metric, "results": results}

    def to_pandas(self) -> Any:
        import pandas as pd

        return pd.DataFrame(self.rows())

    def save(self, path: str | PathLike[str]) -> None:
        """Write ``rows()`` to a ``.csv`` file, or ``to_dict()`` to a ``.json`` file."""
        text = self.to_json() if table_format(path) == ".json" else self.to_csv()
        with atomic(path) as file:
            file.write(text.encode())

    def to_json(self) -> str:
        return json.dumps(self.to_dict(), indent=2) + "\n"

    def to_csv(self) -> str:
        rows = self.rows()
        return records.as_csv(list(rows[0]), rows)

    def plot(self, path: str | PathLike[str] | None = None) -> Any:
        """A Matplotlib figure of the sweep, or of quality against time. Saved if given a path."""
        from gravec.pictures.comparison import plot

        return plot(self, path)

    def blocks(self) -> list[Block]:
        best = self.best
        shown = columns(best.metrics, (self.metric, *best.headline), most=4)
        rows = []
        for entry in self.entries:
            if result := entry.result:
                cost = ["", ""]
                if result.seconds is not None:
                    cost = [f"{result.seconds:.2f} s", memory.size_text(result.peak_bytes or 0)]
                setting = map(str, self._setting(entry.value).values())
                rows.append([entry.method, *setting, *map(result.runs.cell, shown), *cost])
        header = [f"task: {best.task}", *self._setting(None), *shown, "time", "memory"]
        if self.sweep != "train_share":
            ranked = sorted(
                best.baselines.items(), key=lambda b: -merit(self.metric, b[1][self.metric])
            )
            for name, means in ranked:
                cells = (number(means[metric]) for metric in shown)
                rows.append([f"({name})", *[""] * bool(self.sweep), *cells, "", ""])
        failed = [prose(f"{name} failed: {why}") for name, why in self.failures.items()]
        words = prose(*self._close_call(), best.verdict), prose(best.protocol, *best.notes)
        return [Table(header, rows), *failed, *words]

    def _close_call(self) -> list[str]:
        first, *others = self.results
        level = [
            r.method for r in others if not self.sweep and first.runs.lead(r.runs, self.metric) < 1
        ]
        return [f"{first.method} is within the noise of {', '.join(level)}."] if level else []

    def _setting(self, value: float | None) -> dict[str, Any]:
        return {self.sweep: value} if self.sweep else {}


def table_format(path: str | PathLike[str]) -> str:
    if (suffix := Path(path).suffix.lower()) not in (".csv", ".json"):
        raise ParameterError(f"Cannot write a comparison to {path}: end the name in .csv or .json.")
    return suffix


def _rounds(
    study: Study, subjects: Sequence[Subject], sweep: Sweep | None, values: Sequence[Any] | None
) -> list[tuple[Any, Study, Sequence[Subject]]]:
    """The study and the subjects for each value of the sweep, all checked before any is run."""
    if sweep is None:
        if values is not None:
            raise ParameterError("`values` belongs to a sweep; name one with `sweep`.")
        return [(None, study, subjects)]
    values = SWEEPS[sweep] if values is None else values
    if sweep == "train_share":
        if sweep not in study.task.options:
            raise ParameterError(f"The task {study.task.name!r} has no training share to sweep.")
        tasks = [replace(study.task, **{sweep: share}) for share in values]
        return [(v, replace(study, task=t), subjects) for v, t in zip(values, tasks, strict=True)]
    estimators = [subject for subject in subjects if isinstance(subject, Estimator)]
    if len(estimators) < len(subjects):
        raise ParameterError("Only gravec's methods can be swept over dim.")
    return [
        (dim, study, [replace(each).set_params(dim=dim) for each in estimators]) for dim in values
    ]


def _names(subjects: Sequence[Subject]) -> list[str]:
    """A distinct name for each: methods that appear twice show the parameters that differ."""
    names = []
    for subject in subjects:
        name = name_of(subject)
        if isinstance(subject, Estimator):
            twins = [vars(other) for other in subjects if type(other) is type(subject)]
            params = subject.get_params().items()
            differ = [f"{k}={v}" for k, v in params if any(repr(t[k]) != repr(v) for t in twins)]
            name += f"({', '.join(differ)})" * bool(differ)
        names.append(name)
    counts = Counter(names)
    return [f"{name} #{i}" if counts[name] > 1 else name for i, name in enumerate(names, 1)]


def _entry(name: str, value: Any, outcome: Result | Exception) -> Entry:
    if isinstance(outcome, Result):
        return Entry(name, value, outcome)
    note(f"{name} failed; going on with the others.")
    kind = "" if isinstance(outcome, GravecError) else f"{type(outcome).__name__}: "
    return Entry(name, value, error=f"{kind}{outcome}")


def _merit(entry: Entry, metric: str) -> float:
    return merit(metric, entry.result.metrics[metric]) if entry.result else -float("inf")
