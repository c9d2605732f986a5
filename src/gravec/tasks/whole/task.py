"""Graph classification and regression, by nested cross-validation."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from gravec import memory
from gravec.arrays import Array
from gravec.embedding import Embedding
from gravec.errors import InputError
from gravec.graph import Collection
from gravec.io.collection.labelling import amounts_of
from gravec.memory import measured
from gravec.parameters import Fraction, Several
from gravec.recipes.whole.base import WholeGraph
from gravec.recipes.whole.kernel import Kernel
from gravec.tasks.result import Result
from gravec.tasks.scoring import metrics
from gravec.tasks.scoring.supervised import require_unseen
from gravec.tasks.study import Study
from gravec.tasks.subjects import Subject
from gravec.tasks.task import Scores, Task, Trial
from gravec.tasks.whole.learning import INNER_FOLDS, MOST_FOR_KERNELS, dealt, learn

_FEWEST_LABELLED = 4


class Graphs(Task):
    """Predict the classes or numbers of some graphs from those of the others.

    Parameters
    ----------
    folds
        The graphs are dealt into so many parts, and each is the test part once.
    train_share
        In place of folds, one split with this share of the labelled graphs for training.
    regression
        Whether the labels are amounts. By default they are if the collection has no classes.
    """

    name = "graph"
    hides = "labels"

    folds: Several = 10
    train_share: Fraction | None = None
    regression: bool | None = None

    def trial(self, graph: Any, rng: np.random.Generator) -> Fold:
        return self.split(Problem.of(graph, self.regression), rng)[0]

    def split(self, problem: Problem, rng: np.random.Generator) -> list[Fold]:
        """Every fold of one round of cross-validation."""
        rows = np.flatnonzero(problem.graphs.labelled)
        if len(rows) < _FEWEST_LABELLED:
            raise InputError(f"Only {len(rows)} graphs have a label: too few to hold some out.")
        if self.train_share is None:
            folds = min(self.folds, len(rows) // 2)
            fold, how = dealt(problem.truth[rows], folds, rng), f"{folds}-fold cross-validation"
            tests = [fold == k for k in range(folds)]
        else:
            place, share = dealt(problem.truth[rows], len(rows), rng), 1 - self.train_share
            share = np.clip(share, 1 / len(rows), 1 - 2 / len(rows)) + 1e-9
            tests = [np.floor((place + 1) * share) > np.floor(place * share)]
            how = f"Training on {self.train_share:.0%}"
        how += f" of {len(rows):,} labelled graphs."
        return [Fold(problem, rows[~test], rows[test], how) for test in tests]


@dataclass
class Problem:
    """Graphs with one kind of label, and the last embedding that all their folds can share."""

    graphs: Collection
    truth: Array
    shared: tuple[Subject, Embedding, list[float]] | None = field(default=None, init=False)

    @classmethod
    def of(cls, graphs: Collection, regression: bool | None) -> Problem:
        if not graphs.labelled.any() and not (regression and graphs.targets is not None):
            raise InputError("The graphs have no labels to predict; pass `labels=` (--labels).")
        if regression and graphs.labels is not None:
            targets = amounts_of(graphs.labels, True) if graphs.targets is None else graphs.targets
            graphs = replace(graphs, labels=None, targets=targets)
        if graphs.labels is None:
            if regression is False:
                raise InputError("The graphs' labels are amounts. Group them into a few classes.")
            return cls(graphs, np.asarray(graphs.targets, np.float64))
        if len(np.unique(graphs.labels.matrix.indices)) < 2:
            raise InputError("Every graph has the same label: there is nothing to predict.")
        count = len(graphs.labels.classes)
        way_out = "Group them, or name another column with `labels=` (--labels)."
        memory.require(32 * len(graphs) * count, f"Predicting {count:,} classes", way_out)
        return cls(graphs, graphs.labels.matrix.toarray().astype(bool))

    def showing(self, rows: Array) -> Collection:
        """All the graphs, with the labels of these rows alone."""
        shown = np.isin(np.arange(len(self.graphs)), rows)[:, None]
        if (labels := self.graphs.labels) is None:
            return replace(self.graphs, targets=np.where(shown, self.truth, np.nan), attributes={})
        labels = replace(labels, matrix=sparse.csr_array(self.truth & shown))
        return replace(self.graphs, labels=labels, targets=None, attributes={})

    def label_free(self, subject: WholeGraph) -> Embedding:
        """A kernel's own matrix where that is affordable, and else the vectors."""
        if self.shared is None or self.shared[0] is not subject:
            graphs, model = self.showing(np.arange(0)), replace(subject)
            with measured() as cost:
                if isinstance(model, Kernel) and len(graphs) <= MOST_FOR_KERNELS:
                    found = Embedding(graphs.ids, np.zeros((len(graphs), 1)))
                    found.arrays, found.params = (
                        {"kernel": model.matrix(graphs)},
                        model.recorded_params(),
                    )
                else:
                    found = model.fit(graphs).embedding_
            self.shared = subject, found, cost
        return self.shared[1]

    @cached_property
    def simple(self) -> dict[str, Embedding]:
        """Descriptions of the graphs that see none of their structure."""
        graphs, packed = self.graphs, self.graphs.packed
        sizes = np.diff(graphs.offsets), np.diff(packed.adjacency.indptr[graphs.offsets])
        tables = {"size": np.column_stack(sizes)}
        if packed.types is not None and len(packed.types.names) > 1:
            ones = np.ones(packed.n_nodes), (graphs.membership, packed.types.codes)
            counts = sparse.csr_array(ones, (len(graphs), len(packed.types.names)))
            tables["node labels alone"] = counts[:, np.argsort(-counts.sum(axis=0))[:128]].toarray()
        return {name: Embedding(graphs.ids, np.log1p(table)) for name, table in tables.items()}


class Fold(Trial):
    """One part of the graphs to test on. ``graph`` has every graph, and the others' labels."""

    def __init__(self, problem: Problem, train: Array, test: Array, how: str = "") -> None:
        self.problem, self.train, self.test = problem, train, test
        self.graph: Any = problem.showing(train)
        classes = problem.truth.dtype == bool
        self.headline = ("accuracy",) if classes else ("r2",)
        model = "A support vector machine" if classes else "Kernel ridge regression"
        model += f", its settings chosen by {INNER_FOLDS} folds within the training part."
        if len(train) > MOST_FOR_KERNELS:
            model = "Ridge regression, its penalty chosen by leaving out training graphs in turn."
        self.protocol = f"{how} {model} The method sees every graph, and no test label."

    def embed(self, subject: Subject, repeat: int) -> Embedding | None:
        free = isinstance(subject, WholeGraph) and not subject.supervised
        return self.problem.label_free(subject) if free else None  # type: ignore[arg-type]

    def predict(self, embedding: Embedding) -> Array:
        """A row of scores for each test graph, by a network's own classifier if it has one."""
        if (trained := embedding.flags.get("supervised")) is not None:
            require_unseen(trained, np.setdiff1d(self.test, self.train))
            labels, own = self.graph.labels, embedding.info.get("classes")
            if labels is not None and own == labels.classes.tolist() and trained[self.train].all():
                head = embedding.arrays["head"]
                return embedding.vectors[self.test] @ head[:-1] + head[-1]
        return learn(embedding, self.train, self.problem.truth[self.train], self.test)

    def score(self, embedding: Embedding) -> Scores:
        return self.measure(self.predict(embedding))

    def baselines(self) -> dict[str, Scores]:
        known = np.ma.masked_invalid(self.problem.truth[self.train] * 1.0)
        guess = np.tile(known.mean(axis=0).filled(0), (len(self.test), 1))
        scores = {"mean" if "r2" in self.headline else "majority class": self.measure(guess)}
        return scores | {name: self.score(table) for name, table in self.problem.simple.items()}

    def measure(self, scores: Array) -> Scores:
        """The metrics of these scores; for several numbers, their means over the columns."""
        if (truth := self.problem.truth[self.test]).dtype == bool:
            return Scores(metrics.single_label(truth, scores))
        columns = zip(truth.T, scores.T, ~np.isnan(truth.T), strict=True)
        each = [metrics.regression(y[known], s[known]) for y, s, known in columns if known.any()]
        return Scores({name: float(np.mean([found[name] for found in each])) for name in each[0]})


@dataclass(frozen=True)
class CrossValidation(Study):
    """A study whose trials are the folds of each repeat."""

    unit = "folds"

    @cached_property
    def problem(self) -> Problem:
        return Problem.of(self.graph, self.task.options["regression"])  # type: ignore[arg-type]

    @cached_property
    def trials(self) -> list[Trial]:
        assert isinstance(self.task, Graphs)
        streams = np.random.default_rng([self.seed, 0x5917]).spawn(self.repeats)
        return [fold for rng in streams for fold in self.task.split(self.problem, rng)]

    def run(self, subject: Subject, name: str | None = None) -> Result:
        result, shared = super().run(subject, name), self.problem.shared
        if shared is None or shared[0] is not subject:
            return result
        return replace(result, seconds=shared[2][0], peak_bytes=int(shared[2][1]))
