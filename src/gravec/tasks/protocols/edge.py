"""What an edge is like, given that it exists: its relation, weight, sign or direction."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gravec.arrays import Array
from gravec.embedding import Embedding
from gravec.errors import InputError
from gravec.graph import Graph
from gravec.graph.parts import Edges
from gravec.parameters import Fraction
from gravec.tasks.scoring.baselines import degree_features, past_signs
from gravec.tasks.scoring.operators import OPERATORS, Operator
from gravec.tasks.scoring.splits import pair_keys, split_edges
from gravec.tasks.scoring.supervised import Classes, Numbers
from gravec.tasks.task import Scores, Task, Trial

MOST_EXAMPLES = 100_000
PAST_SIGNS = "past signs"


class _Examples(NamedTuple):
    """Pairs of rows, and a number or a boolean row of labels for each."""

    sources: Array
    targets: Array
    truth: Array


class _EdgeTask(Task):
    """Hide edges, embed the rest, and fit a linear model to the edges that were embedded.

    Parameters
    ----------
    train_share
        The share of edges that is embedded.
    operator
        How the vectors of two ends make an edge's; several stand side by side. The default is
        their concatenation in a directed graph and their Hadamard product in an undirected one.
        Signs have the product beside the concatenation or the average.
    """

    hides = "edges"

    train_share: Fraction = 0.8
    operator: Operator | Sequence[Operator] | None = None

    def trial(self, graph: Graph, rng: np.random.Generator) -> Trial:
        return _EdgeTrial(self, graph, rng)

    def operators_for(self, graph: Graph) -> Sequence[str]:
        given = [self.operator] if isinstance(self.operator, str) else self.operator
        return given or self._usual_operators(graph)

    def _usual_operators(self, graph: Graph) -> Sequence[str]:
        return ["concatenation" if graph.directed else "hadamard"]

    @abstractmethod
    def examples(self, graph: Graph, edges: Edges, rng: np.random.Generator) -> _Examples:
        """What is to be predicted about some of the graph's edges."""


class Edge(_EdgeTask):
    """Predict the relations between two linked nodes or, if there are none, the edge's weight."""

    name = "edge"

    def examples(self, graph: Graph, edges: Edges, rng: np.random.Generator) -> _Examples:
        if edges.relations is None or len(edges.relations.names) < 2:
            if not graph.weighted or graph.edge_list().weights is None:
                raise InputError(
                    "The task 'edge' needs relations or weights; name their column with "
                    "`relation=` (--relation) or `weight=` (--weight)."
                )
            weights = np.ones(len(edges)) if edges.weights is None else edges.weights
            return _Examples(edges.sources, edges.targets, weights)
        keys = pair_keys(edges, graph.n_nodes, graph.directed)
        _, first, pair = np.unique(keys, return_index=True, return_inverse=True)
        truth = np.zeros((len(first), len(edges.relations.names)), bool)
        truth[pair, edges.relations.codes] = True
        return _Examples(edges.sources[first], edges.targets[first], truth)


class Sign(_EdgeTask):
    """Predict whether an edge is positive or negative."""

    name = "sign"

    def trial(self, graph: Graph, rng: np.random.Generator) -> Trial:
        return _SignTrial(self, graph, rng)

    def _usual_operators(self, graph: Graph) -> Sequence[str]:
        """A linear model sees standing only in the first, and opposed camps only in the second."""
        return [_additive(graph), "hadamard"]

    def examples(self, graph: Graph, edges: Edges, rng: np.random.Generator) -> _Examples:
        if not graph.signed:
            raise InputError("The task 'sign' needs negative weights; see `weight=` (--weight).")
        positive = np.ones(len(edges), bool) if edges.weights is None else edges.weights > 0
        return _Examples(edges.sources, edges.targets, np.column_stack([~positive, positive]))


class Direction(_EdgeTask):
    """Predict which way a one-way edge points."""

    name = "direction"

    def examples(self, graph: Graph, edges: Edges, rng: np.random.Generator) -> _Examples:
        if not graph.directed:
            raise InputError("The task 'direction' needs a directed graph (--directed).")
        edges = edges[graph.adjacency[edges.targets, edges.sources] == 0]
        ends, right = np.stack([edges.sources, edges.targets]), rng.permutation(len(edges)) % 2 == 0
        sources, targets = np.where(right, ends, ends[::-1])
        return _Examples(sources, targets, np.column_stack([~right, right]))


def _additive(graph: Graph) -> str:
    return "concatenation" if graph.directed else "average"


def joined(table: Array, sources: Array, targets: Array, operators: Sequence[str]) -> Array:
    """A row for each pair, with the results of the operators side by side."""
    table = table[:, table.any(axis=0)] if table.any() else table  # Padding tells nothing.
    ends = table[sources], table[targets]
    return np.hstack([OPERATORS[name](*ends) for name in operators])


class _EdgeTrial(Trial):
    def __init__(self, task: _EdgeTask, graph: Graph, rng: np.random.Generator) -> None:
        split = split_edges(graph, task.train_share, rng)
        self.graph, self.notes = split.train, split.notes
        self._operators = task.operators_for(graph)
        self._parts = []
        for edges in (split.train.edge_list(), split.test):
            examples = task.examples(graph, edges, rng)
            some = rng.permutation(len(examples.truth))[:MOST_EXAMPLES]
            self._parts.append(_Examples(*(column[some] for column in examples)))
        train, test = (part.truth for part in self._parts)
        self._truth: Classes | Numbers
        if train.ndim == 1:
            self._truth, self.headline = Numbers(train, test), ("r2",)
        elif len(train) and test.any(axis=0).sum() > 1:
            multiple = bool(train.sum() + test.sum() > len(train) + len(test))
            self._truth = Classes(train, test, multiple)
            self.headline = ("micro_f1" if task.name == "edge" else "auc", "macro_f1")
        else:
            raise InputError(
                f"The task {task.name!r} needs hidden edges of two kinds, and this split has "
                "fewer. Lower `train_share`."
            )
        if graph.times is not None and not graph.edge_list().split and np.ptp(graph.times) > 0:
            self.notes += (
                "The latest edges are harder than the random ones that most papers hide; "
                "`time=False` (--no-time) gives that split.",
            )
        self.protocol = (
            f"{split.protocol} The model learns from the {' and '.join(self._operators)} vectors "
            f"of {len(train):,} embedded edges and is scored on {len(test):,}. "
            f"{self._truth.protocol}"
        )

    def score(self, embedding: Embedding) -> Scores:
        return self._learn(embedding.vectors, self._operators)

    def baselines(self) -> dict[str, Scores]:
        return {
            self._truth.guess: Scores(self._truth.average()),
            "degree": self._learn(degree_features(self.graph), [_additive(self.graph)]),
        }

    def _learn(self, table: Array, operators: Sequence[str]) -> Scores:
        train, test = (joined(table, u, v, operators) for u, v, _ in self._parts)
        return Scores(self._truth.learn(train, test, "columns"))


class _SignTrial(_EdgeTrial):
    def baselines(self) -> dict[str, Scores]:
        assert isinstance(self._truth, Classes)
        odds = past_signs(self.graph, *self._parts[1][:2])
        scores = Scores(self._truth.score(np.column_stack([-odds, odds])))
        return super().baselines() | {PAST_SIGNS: scores}
