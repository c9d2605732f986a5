"""A search for a method's parameters that never sees the test part."""

import time
import warnings
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import partial
from numbers import Real
from typing import Any, Literal, Self, get_args, get_origin, get_type_hints

import numpy as np

from gravec.engines.backend import jobs_at_once, outcomes
from gravec.errors import GravecError, GravecWarning, InputError, ParameterError, import_extra
from gravec.estimator import Estimator
from gravec.markup import Block, Shown, Table
from gravec.messages import muted, progress
from gravec.parameters import check_names, set_flags, unaliased
from gravec.tasks.result import Result, number, prose
from gravec.tasks.scoring.metrics import merit
from gravec.tasks.study import Study
from gravec.tasks.subjects import embed

# A tuple is a range, from low to high. A list holds the choices.
type Space = Mapping[str, tuple[float, float] | list[Any]]

_NEVER_TUNED = frozenset({"dim", "seed", "n_jobs", "device", "tolerance", "purpose"})
_USUAL_RANGES = {"p": (0.25, 4.0), "q": (0.25, 4.0), "window": (1, 15)}


@dataclass(frozen=True, repr=False)
class Tuning(Shown):
    """The best parameters that a search found, and what they are worth on unseen data.

    Attributes
    ----------
    params, estimator
        The tuned values, and the method with them set.
    result, untuned
        The ``Result`` on the test part with those values, and with the ones it started from.
    history
        Each attempt's parameters, and its ``metric`` on the validation part (None if it failed).
    """

    params: dict[str, Any]
    estimator: Estimator
    metric: str
    result: Result
    untuned: Result
    history: tuple[tuple[dict[str, Any], float | None], ...]

    @classmethod
    def run(
        cls,
        study: Study,
        estimator: Estimator,
        space: Space,
        *,
        budget: float,
        trials: int | None = None,
        metric: str | None = None,
    ) -> Self:
        """Search for ``budget`` seconds within the training part of the study's one split."""
        optuna = import_extra("optuna", "tune", "Tuning")
        if study.task.hides is None:
            raise ParameterError(
                f"The task {study.task.name!r} holds nothing out, so a tuned score would flatter. "
                "Tune on 'link' or 'node'."
            )
        ranges = {name: _distribution(optuna, name, values) for name, values in space.items()}
        check_names(ranges, list(estimator.get_params()), estimator.method.name)
        metric = study.checked_metric(metric)
        (outer,) = study.trials
        inner = study.task.trial(outer.graph, np.random.default_rng([study.seed, 0x7E]))
        history: list[tuple[dict[str, Any], float | None]] = []

        def validate(params: dict[str, Any]) -> float:
            with muted():
                tried = replace(estimator, **params)
                own = inner.embed and inner.embed(tried, 0)
                score = inner.score(own or embed(tried, inner.graph)).metrics
            if metric not in score:
                raise InputError(f"The validation part is too small to measure {metric}.")
            return float(score[metric])

        def attempt(batch: list[dict[str, Any]]) -> list[float | None]:
            """The merit of each setting. Any but the very first may be refused, and gets None."""
            found = outcomes([partial(validate, params) for params in batch])
            for params, score in zip(batch, found, strict=True):
                refused = bool(history) and isinstance(score, GravecError)
                history.append((params, None if refused else _value(score)))
            return [None if s is None else merit(metric, s) for _, s in history[-len(batch) :]]

        _search(optuna, attempt, estimator, ranges, budget, trials, study.seed)
        scored = [(merit(metric, score), params) for params, score in history if score is not None]
        best = max(scored, key=lambda pair: pair[0])[1]
        tuned = replace(estimator, **best)
        finalists = [estimator] if best is history[0][0] else [estimator, tuned]
        results = [*map(_value, outcomes([partial(study.run, each) for each in finalists]))]
        return cls(best, tuned, metric, results[-1], results[0], tuple(history))

    @property
    def metrics(self) -> dict[str, float]:
        return self.result.metrics

    def to_dict(self) -> dict[str, Any]:
        """Everything, as values that JSON can hold."""
        return {
            "method": self.result.method,
            "params": self.params,
            "metric": self.metric,
            "result": self.result.to_dict(),
            "untuned": self.untuned.metrics,
            "history": [{"params": params, "validation": score} for params, score in self.history],
        }

    def blocks(self) -> list[Block]:
        metric, scores = self.metric, [score for _, score in self.history if score is not None]
        best = max(scores, key=lambda score: merit(metric, score))
        rows = [
            ["untuned", number(scores[0]), number(self.untuned.metrics[metric])],
            ["tuned", number(best), number(self.metrics[metric])],
        ]
        failed = len(self.history) - len(scores)
        words = (
            f"The best of {len(self.history):,} attempts{f' ({failed:,} failed)' * bool(failed)}, "
            "which saw the validation part and never the test part:"
        )
        found = f"{words}\n  -m {self.result.method}{set_flags(self.params)}"
        summary = Table([metric, "validation", "test"], rows)
        return [summary, found, prose(self.result.verdict), prose(self.result.protocol)]


def default_space(estimator: Estimator, fixed: Collection[str] = ()) -> Space:
    """Every choice, and a range around the value of every number, less the ``fixed`` ones."""
    hints, space = get_type_hints(type(estimator)), dict[str, Any]()
    for name, value in estimator.get_params().items():
        if name in _NEVER_TUNED or name in fixed:
            continue
        hint = unaliased(hints[name])
        if isinstance(value, bool):
            space[name] = [False, True]
        elif get_origin(hint) is Literal:
            space[name] = list(get_args(hint))
        elif isinstance(value, int | float) and value:
            whole = int in (hint, *get_args(hint)) and isinstance(value, int)
            near = (max(value // 2, 1), 2 * value) if whole else sorted((value / 4, value * 4.0))
            ends = (_allowed(estimator, name, end) for end in _USUAL_RANGES.get(name, near))
            space[name] = tuple(ends)
    return space


def _allowed(estimator: Estimator, name: str, end: Any) -> Any:
    """``end``, moved towards the parameter's value until the method accepts it."""
    value = getattr(estimator, name)
    for share in np.linspace(1, 0, 17)[:-1]:
        try:
            moved = _rounded(type(end)(value + share * (end - value)))
            replace(estimator, **{name: moved}).check_params()
        except ParameterError:
            continue
        return moved
    return value


def _distribution(optuna: Any, name: str, values: Any) -> Any:
    kinds = optuna.distributions
    if isinstance(values, list) and values:
        return kinds.CategoricalDistribution(values)
    numbers = isinstance(values, tuple) and all(isinstance(end, Real) for end in values)
    if not numbers or len(values) != 2 or not -np.inf < values[0] <= values[1] < np.inf:
        raise ParameterError(
            f"The space of {name} must be a tuple (low, high) or a list of choices, not {values!r}."
        )
    whole = all(isinstance(end, int) for end in values)
    return (kinds.IntDistribution if whole else kinds.FloatDistribution)(*values, log=values[0] > 0)


def _search(
    optuna: Any,
    attempt: Any,
    estimator: Estimator,
    ranges: dict[str, Any],
    budget: float,
    trials: int | None,
    seed: int,
) -> None:
    """Try the estimator as it is, then Optuna's suggestions until time or trials run out."""
    start, verbosity = time.perf_counter(), optuna.logging.get_verbosity()
    attempt([{name: getattr(estimator, name) for name in ranges}])
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        sampler = optuna.samplers.TPESampler(seed=seed % 2**32, n_startup_trials=8)
        search, done, shown = optuna.create_study(direction="maximize", sampler=sampler), 1, 0.0
        batches = 1  # On a cluster a batch fills every machine; otherwise it is one attempt.
        with progress("Tuning", 1) as advance:
            while done != trials:
                spent = time.perf_counter() - start
                if spent + spent / batches > budget:  # One more of average length would overrun.
                    break
                share = max(spent / budget, done / (trials or np.inf))
                advance(share - shown)
                size = jobs_at_once() if trials is None else min(jobs_at_once(), trials - done)
                asked = [search.ask(ranges) for _ in range(size)]
                done, batches, shown = done + size, batches + 1, share
                batch = [{k: _rounded(v) for k, v in trial.params.items()} for trial in asked]
                with warnings.catch_warnings(action="ignore", category=GravecWarning):
                    merits = attempt(batch)
                for trial, found in zip(asked, merits, strict=True):
                    pruned = optuna.trial.TrialState.PRUNED if found is None else None
                    search.tell(trial, found, pruned)
    finally:
        optuna.logging.set_verbosity(verbosity)


def _value(outcome: Any) -> Any:
    if isinstance(outcome, Exception):
        raise outcome
    return outcome


def _rounded(value: Any) -> Any:
    """Three digits, so that the values printed are the ones that were tried."""
    return float(f"{value:.3g}") if isinstance(value, float) else value
