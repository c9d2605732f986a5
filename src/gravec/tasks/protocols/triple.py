"""Completing a knowledge graph: filtered ranks of heads and tails."""

from dataclasses import replace
from typing import Any

import numpy as np

from gravec.arrays import Array, among, distinct
from gravec.embedding import Embedding
from gravec.embedding.relational import relation_numbers
from gravec.engines.triple.ranking import Answers, Known, filtered_ranks
from gravec.engines.triple.triples import Triples
from gravec.errors import InputError
from gravec.estimator import Estimator
from gravec.graph import Graph
from gravec.graph.parts import pair_keys
from gravec.graph.schema import require_relations
from gravec.parameters import Count, Fraction
from gravec.tasks.scoring.metrics import Metrics
from gravec.tasks.scoring.splits import hidden_edges
from gravec.tasks.scoring.triple_rules import triple_baselines
from gravec.tasks.task import Scores, Task, Trial

_MOST_VALIDATED, _VALIDATED_SHARE = 1000, 0.05


class Triple(Task):
    """Hide triples, embed the rest, and rank each one's head and tail among all entities.

    Parameters
    ----------
    train_share
        The share of triples that is embedded, unless the graph has a split of its own.
    queries
        The most test triples that are ranked.
    """

    name = "triple"
    hides = "edges"

    train_share: Fraction = 0.9
    queries: Count = 25_000

    def trial(self, graph: Graph, rng: np.random.Generator) -> TripleTrial:
        return TripleTrial(self, graph, rng)


class TripleTrial(Trial):
    headline = ("mrr", "hits@10")

    def __init__(self, task: Triple, graph: Graph, rng: np.random.Generator) -> None:
        require_relations(graph)
        edges, n = graph.edge_list(), graph.n_nodes
        kept, hidden, how = hidden_edges(graph, task.train_share, rng)
        every, fact = Triples.of(edges, directed=True), _facts(graph)
        valid = edges.split.get("valid", hidden) & ~hidden & ~kept & ("train" in edges.split)
        repeated = hidden & among(fact, fact[kept | valid])
        split = {"train": kept, "valid": valid} if valid.any() else {}
        self.graph = graph.with_edges(replace(edges, split=split)[kept | valid])
        self._train = Triples.of(edges[kept], graph.directed)
        self._known = Known([Triples.of(edges, graph.directed)], n)
        self._unseen = np.flatnonzero(self._train.degrees(n) == 0)

        test = every[rng.permutation(np.flatnonzero(hidden & ~repeated))[: task.queries]]
        covered = self._train.covers(test, n)
        if not covered.any():
            raise InputError(
                f"No triple can be held out: each of the {hidden.sum():,} hidden ones repeats a "
                "training triple or has an entity or relation that no training triple has."
            )
        self._asked, self._lost = test[covered].both_ways(), int((~covered).sum())
        self.protocol = (
            f"{hidden.sum():,} of {len(edges):,} triples ({hidden.mean():.1%}, {how}) were hidden "
            f"before embedding. The heads and tails of {len(test):,} are ranked among all "
            "entities seen in training, with every other true triple left out and ties at their "
            "mean rank."
        )
        notes = {
            f"{self._lost:,} test triples have an entity or relation that no training triple has. "
            "They count in every figure at the middle rank, as a guess would.": self._lost,
            f"{repeated.sum():,} hidden triples repeat a training triple, and are not "
            "tested.": repeated.any(),
        }
        self.notes = tuple(text for text, applies in notes.items() if applies)

    def score(self, embedding: Embedding) -> Scores:
        assert self.graph.relations is not None
        return self._rank(answers_of(embedding, self.graph.relations.names))

    def baselines(self) -> dict[str, Scores]:
        rules = triple_baselines(self._train, self.graph.n_nodes)
        return {name: self._rank(rule) for name, rule in rules.items()}

    def _rank(self, answers: Answers) -> Scores:
        seen = filtered_ranks(answers, self._asked, self._known, self._unseen).reshape(2, -1)
        lost = np.full((2, self._lost), (self.graph.n_nodes + 1) / 2)
        ranks = np.hstack([seen, lost])
        parts = {"tails": ranks[0], "heads": ranks[1]}
        parts |= {"seen in training": seen, "unseen": lost} if self._lost else {}
        groups = {
            name: {"count": part.shape[-1]} | rank_metrics(part) for name, part in parts.items()
        }
        return Scores(rank_metrics(ranks), groups)


def _facts(graph: Graph) -> Array:
    """A number for each edge, which the repeats of a triple share."""
    edges = graph.edge_list()
    assert edges.relations is not None
    pair = np.unique(pair_keys(edges, graph.n_nodes, graph.directed), return_inverse=True)[1]
    return pair * len(edges.relations.names) + edges.relations.codes


def rank_metrics(ranks: Array) -> Metrics:
    hits = {f"hits@{k}": float(np.mean(ranks <= k)) for k in (1, 3, 10)}
    return {"mrr": float(np.mean(1 / ranks)), **hits, "mean_rank": float(ranks.mean())}


def answers_of(embedding: Embedding, names: Array) -> Answers:
    """An embedding's answers, for relations numbered by ``names`` and then their inverses.

    One that has no relations gives the same answers whatever the relation.
    """
    geometry = embedding.geometry
    if (own := embedding.relations) is None:
        turned = replace(geometry, left=geometry.right, right=geometry.left)

        def blind(entities: Array, relations: Array) -> Array:
            scores, back = geometry.against_all(entities), relations >= len(names)
            if back.any() and geometry.left is not geometry.right:
                scores[back] = turned.against_all(entities[back])
            return scores

        return blind

    def answers(entities: Array, relations: Array) -> Array:
        back, relations = np.divmod(relations, len(names))
        numbers = relation_numbers(own, names[relations].tolist())
        return geometry.answers(entities, numbers + back * len(own))

    return answers


def scores_relations(subject: Any) -> bool:
    if isinstance(subject, Embedding):
        return subject.relations is not None
    return isinstance(subject, Estimator) and subject.method.family == "knowledge"


def with_validation(
    graph: Graph, rng: np.random.Generator, spare: Array | None = None, singly: bool = False
) -> Graph:
    """The graph with a new split into train and a small valid part, none of it at ``spare`` rows.

    All that joins two entities stays together, or with ``singly`` only the repeats of a triple.
    No entity or relation loses its last triple.
    """
    edges, n = graph.edge_list(), graph.n_nodes
    pair, triples = _facts(graph) if singly else pair_keys(edges, n), Triples.of(edges, True)
    share = min(_VALIDATED_SHARE, _MOST_VALIDATED / len(edges))
    pairs = distinct(pair)
    valid = among(pair, rng.choice(pairs, int(share * len(pairs)), replace=False))
    needed = ~triples[~valid].covers(triples, n)
    if spare is not None:
        needed |= np.isin(edges.sources, spare) | np.isin(edges.targets, spare)
    valid &= ~among(pair, pair[needed])
    return graph.with_edges(replace(edges, split={"train": ~valid, "valid": valid}))
