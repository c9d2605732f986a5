"""Choices made on a validation part: among embeddings, and of the weights in a link score."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from gravec.arrays import Array
from gravec.embedding import Embedding
from gravec.embedding.scorers import Geometry
from gravec.errors import InputError
from gravec.graph import Graph
from gravec.kernels import pool
from gravec.tasks.protocols.node import Node
from gravec.tasks.result import Runs
from gravec.tasks.scoring.ranking import Queries, Scorer, links, pair_matrix, type_codes
from gravec.tasks.scoring.splits import split_edges, split_time, with_labels_of

_FEWEST_LABELS, _MOST_LABELS, _FOLDS = 50, 10_000, 5
_FEWEST_EDGES, _MOST_EDGES = 30, 1500
_HARD, _RANDOM = 48, 256


def best_for_labels[T](
    graph: Graph, options: Sequence[T], embed: Callable[[T], Embedding], seed: int
) -> tuple[T, str] | None:
    """The option that predicts labels best, and a phrase on how that was found.

    The first option stays unless another leads it beyond the noise. Where the graph has a
    split, only its training and validation labels are read. None if there are too few labels.
    """
    if graph.labels is None:
        return None
    rng, usable = np.random.default_rng([seed, 0x1AB]), np.diff(graph.labels.matrix.indptr) > 0
    if graph.split:
        none = np.zeros_like(usable)
        usable &= graph.split.get("train", none) | graph.split.get("valid", none)
    usable[rng.permutation(np.flatnonzero(usable))[_MOST_LABELS:]] = False
    if usable.sum() < _FEWEST_LABELS:
        return None
    known, task = replace(with_labels_of(graph, usable), split={}), Node(train_share=0.7)
    try:
        trials = [task.trial(known, rng) for _ in range(_FOLDS)]
    except InputError:  # One class alone favours no option.
        return None
    metric = trials[0].headline[0]
    runs = [Runs([trial.score(each) for trial in trials]) for each in map(embed, options)]
    ahead = [i for i, each in enumerate(runs) if each.lead(runs[0], metric) > 0]
    best = max(ahead, key=lambda i: runs[i].means[metric], default=0)
    return options[best], f"validated on {usable.sum():,} labels"


@dataclass(frozen=True)
class LinkValidation:
    """A few hidden edges, and the graph without them."""

    graph: Graph
    queries: Queries
    rng: np.random.Generator

    @classmethod
    def of(cls, graph: Graph, seed: int, repeats: bool = False) -> Self | None:
        """None if too few edges can be hidden. With ``repeats`` they are any later events."""
        rng = np.random.default_rng([seed, 0x11C])
        share = np.clip(_MOST_EDGES / max(graph.n_edges, 1), 0.02, 0.1)
        try:
            split = split_time(graph, 1 - share) if repeats else split_edges(graph, 1 - share, rng)
        except InputError:
            return None
        test = split.test[rng.permutation(len(split.test))[:_MOST_EDGES]]
        if len(test) < _FEWEST_EDGES:
            return None
        hidden = pair_matrix(test.sources, test.targets, graph.n_nodes, directed=graph.directed)
        known = hidden if repeats else links(graph)
        queries = Queries.sample(hidden, known, type_codes(split.train), _MOST_EDGES, rng)
        return cls(split.train, queries, rng)

    @pool.serial_blas()
    def fit(
        self, rough: Scorer, options: Iterable[Sequence[Geometry]], usual: Sequence[float]
    ) -> list[tuple[float, Array]]:
        """For each list of scores, the loss and the weights of its best weighted sum.

        The loss is that of a softmax over all nodes. It is summed over those that ``rough``
        ranks highest and estimated on a sample of the others. Weights are drawn towards
        ``usual`` as far as the edges leave them open.
        """
        queries, degree = self.queries, np.diff(links(self.graph).indptr)
        chance = np.where(degree > 0, degree + degree.mean(), 0)
        chance /= chance.sum()
        sample = self.rng.choice(len(degree), _RANDOM, p=chance)
        stands_for = -np.log(_RANDOM * chance[sample])

        def rivals(query: int, true: Array, scores: Array) -> tuple[Array, Array]:
            hard = _highest(scores, _HARD)
            counted = np.where(np.isinf(scores[hard]), -np.inf, 0)
            scores[hard] = -np.inf
            return hard, np.r_[counted, np.where(np.isinf(scores[sample]), -np.inf, stands_for)]

        hard, offsets = map(np.array, zip(*queries.each(rough, rivals), strict=True))
        query, answer = queries.answers.nonzero()

        def margins(term: Geometry) -> Array:
            left = term.left[queries.sources]
            wrong = np.einsum("qd,qcd->qc", left, term.right[hard]), left @ term.right[sample].T
            return np.hstack(wrong)[query] - term.pairs(queries.sources[query], answer)[:, None]

        offsets = offsets[query].astype(np.float32)
        return [_softmax_fit(np.stack([*map(margins, terms)]), offsets, usual) for terms in options]


def _highest(scores: Array, count: int) -> Array:
    """The places of the highest scores. A sample's threshold spares a partition of them all."""
    if len(scores) <= count:
        return np.arange(len(scores))
    some = scores[:: max(len(scores) // (64 * count), 1)]
    high = np.flatnonzero(scores >= np.partition(some, -count)[-count])
    return high[np.argpartition(scores[high], -count)[-count:]]


def _softmax_fit(margins: Array, offsets: Array, usual: Sequence[float]) -> tuple[float, Array]:
    """``margins`` is terms x answers x rivals: by how much each rival outscores the answer."""
    from scipy.optimize import minimize

    unit = np.array(usual)

    def loss(ratios: Array) -> tuple[float, Array]:
        logits = np.einsum("t,tar->ar", (ratios * unit).astype(np.float32), margins) + offsets
        top = np.maximum(logits.max(axis=1, keepdims=True), 0)
        shares = np.exp(logits - top)
        total = shares.sum(axis=1, keepdims=True) + np.exp(-top)
        slope = np.einsum("tar,ar->t", margins, shares / total) * unit
        value = (top + np.log(total)).sum(dtype=np.float64) + ((ratios - 1) ** 2).sum() / 2
        return value / len(top), (slope + ratios - 1) / len(top)

    bounds = [(-30, 30)] * len(unit)
    best = minimize(loss, np.ones(len(unit)), jac=True, bounds=bounds, options={"ftol": 1e-6})
    return best.fun, best.x * unit
