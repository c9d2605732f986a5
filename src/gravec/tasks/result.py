"""The result of an evaluation, as numbers and in words."""

import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from gravec import memory
from gravec.arrays import Array
from gravec.markup import Block, Shown, Table
from gravec.tasks.scoring.metrics import Metrics, averaged, merit
from gravec.tasks.task import Scores

_WIDTH = 100
_TERSE = frozenset({"hits@100", "precision@10", "recall@10", "mean_rank", "mse"})


@dataclass(frozen=True)
class Runs:
    """The scores of one method or baseline, once for each repeat."""

    scores: Sequence[Scores]

    def values(self, metric: str) -> Array:
        return np.array([run.metrics.get(metric, np.nan) for run in self.scores])

    @property
    def means(self) -> Metrics:
        return averaged(run.metrics for run in self.scores)

    @property
    def spread(self) -> dict[str, float | None]:
        several = len(self.scores) > 1
        return {
            name: float(self.values(name).std(ddof=1)) if several else None for name in self.means
        }

    @property
    def groups(self) -> dict[str, Metrics]:
        names = dict.fromkeys(name for run in self.scores for name in run.groups)
        return {n: averaged(run.groups[n] for run in self.scores if n in run.groups) for n in names}

    def cell(self, metric: str) -> str:
        """The mean and its spread, as text."""
        spread = self.spread[metric]
        return number(self.means[metric]) + ("" if spread is None else f" ±{number(spread)}")

    def lead(self, other: Runs, metric: str) -> int:
        """1 if these runs are better beyond the noise, -1 if worse, and else 0.

        The noise is twice the standard error of the differences on the same splits.
        """
        gaps = merit(metric, self.values(metric) - other.values(metric))
        noise = 2 * gaps.std(ddof=1) / np.sqrt(len(gaps)) if len(gaps) > 1 else 0
        return int(np.sign(gaps.mean())) if abs(gaps.mean()) > max(noise, 5e-4) else 0


@dataclass(frozen=True, repr=False, kw_only=True)
class Result(Shown):
    """How good a method's vectors are at one task. Print it for a report.

    Attributes
    ----------
    metrics, spread
        The mean of each metric over the repeats, and its standard deviation (None for one).
    baselines
        The same means for each rule that needs no embedding.
    groups
        The metrics within groups of the test part, such as nodes of like degree.
    verdict, protocol, notes
        In words: whether the baselines were beaten, what was done, and what was left out.
    seconds, peak_bytes
        The time and the added memory of one fit. None for vectors made elsewhere.
    """

    method: str
    params: dict[str, Any]
    task: str
    headline: tuple[str, ...]
    protocol: str
    notes: tuple[str, ...]
    runs: Runs
    baseline_runs: dict[str, Runs]
    seconds: float | None
    peak_bytes: int | None

    @property
    def metrics(self) -> Metrics:
        return self.runs.means

    @property
    def spread(self) -> dict[str, float | None]:
        return self.runs.spread

    @property
    def baselines(self) -> dict[str, Metrics]:
        return {name: runs.means for name, runs in self.baseline_runs.items()}

    @property
    def groups(self) -> dict[str, Metrics]:
        return self.runs.groups

    @property
    def verdict(self) -> str:
        return " ".join(self._verdict(metric) for metric in self.headline if self.baseline_runs)

    def best_baseline(self, metric: str) -> str:
        return max(self.baselines, key=lambda name: merit(metric, self.baselines[name][metric]))

    def to_dict(self) -> dict[str, Any]:
        """Everything, as values that JSON can hold."""
        names = "method params task protocol metrics spread baselines groups verdict notes"
        return {name: getattr(self, name) for name in [*names.split(), "seconds", "peak_bytes"]}

    def table(self, most: int = 6) -> Table:
        """The method's main metrics above those of the baselines."""
        shown = columns(self.metrics, self.headline, most)
        rows = [[self.method, *map(self.runs.cell, shown)]]
        for name, means in self.baselines.items():
            rows.append([name, *(number(means[metric]) for metric in shown)])
        return Table([f"task: {self.task}", *shown], rows)

    def blocks(self) -> list[Block]:
        parts = [self.table()]
        if self.groups:
            metric = self.headline[0]
            rival = self.best_baseline(metric)
            theirs = self.baseline_runs[rival].groups
            rows = [
                [name, f"{ours['count']:,.0f}", number(ours[metric]), number(theirs[name][metric])]
                for name, ours in self.groups.items()
            ]
            parts.append(Table([f"{metric} by group", "tested", self.method, rival], rows))
        cost: tuple[str, ...] = ()
        if self.seconds is not None:
            cost = (
                f"A fit took {self.seconds:.2f} s and {memory.size_text(self.peak_bytes or 0)}.",
            )
        return [*parts, prose(self.verdict), prose(self.protocol, *cost, *self.notes)]

    def _verdict(self, metric: str) -> str:
        rival = self.best_baseline(metric)
        ours, theirs = number(self.metrics[metric]), number(self.baselines[rival][metric])
        return {
            1: f"In {metric}, {self.method} beats every baseline: {ours} against {theirs} for "
            f"{rival}.",
            0: f"In {metric}, {self.method} is level with a baseline, within the noise: {ours} "
            f"against {theirs} for {rival}.",
            -1: f"In {metric}, a baseline wins: {rival} reaches {theirs} with no embedding, "
            f"against {ours} for {self.method}.",
        }[self.runs.lead(self.baseline_runs[rival], metric)]


def columns(metrics: Iterable[str], headline: Sequence[str], most: int = 6) -> list[str]:
    """The metrics that a table has room for."""
    return list(dict.fromkeys([*headline, *(m for m in metrics if m not in _TERSE)]))[:most]


def number(value: float) -> str:
    return f"{value:.3f}" if abs(value) < 100 else f"{value:,.0f}"


def prose(*sentences: str) -> str:
    return textwrap.fill(" ".join(sentences), _WIDTH, break_on_hyphens=False)
