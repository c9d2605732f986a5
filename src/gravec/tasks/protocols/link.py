"""Link prediction and reconstruction."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from gravec.arrays import Array
from gravec.embedding import Embedding
from gravec.embedding.scorers import Geometry
from gravec.errors import InputError
from gravec.graph import Edges, Graph
from gravec.graph.schema import Schema
from gravec.parameters import Count, Fraction
from gravec.tasks.scoring import metrics
from gravec.tasks.scoring.baselines import link_baselines, recent_activity
from gravec.tasks.scoring.logistic import fit_logistic
from gravec.tasks.scoring.metrics import Metrics
from gravec.tasks.scoring.operators import OPERATORS, Operator
from gravec.tasks.scoring.ranking import (
    Queries,
    Scorer,
    links,
    pair_matrix,
    sample_non_edges,
    type_codes,
)
from gravec.tasks.scoring.splits import split_edges
from gravec.tasks.scoring.supervised import scaler
from gravec.tasks.task import Scores, Task, Trial

_MOST_PAIRS, _MOST_KINDS = 5000, 12
_MOST_TRAINING_PAIRS = 20_000


class Link(Task):
    """Hide edges, embed the rest, and rank the hidden edges against pairs with no edge.

    Parameters
    ----------
    train_share
        The share of edges that is embedded.
    non_edges
        How the pairs for AUC and AP are drawn: ``"degree"`` matches the degrees of the hidden
        edges, which takes away what popularity alone can earn.
    queries
        The most nodes whose hidden edges are ranked against all nodes.
    operator
        Score pairs by a classifier on these edge vectors, in place of the method's own score.
    """

    name = "link"
    hides = "edges"

    train_share: Fraction = 0.9
    non_edges: Literal["uniform", "degree"] = "uniform"
    queries: Count = 2000
    operator: Operator | None = None

    def trial(self, graph: Graph, rng: np.random.Generator) -> LinkTrial:
        return LinkTrial(self, graph, rng)


@dataclass(frozen=True)
class _Part:
    """Hidden edges as queries to rank, and as true pairs beside false ones."""

    queries: Queries
    true: tuple[Array, Array]
    false: tuple[Array, Array]

    def metrics(self, scorer: Scorer, ranks: list[Array]) -> Metrics:
        apart = metrics.separation(scorer.pairs(*self.true), scorer.pairs(*self.false))
        return apart | metrics.retrieval(ranks)


def _by_kind(hidden: Graph) -> dict[str, Edges]:
    """The edges of the commonest relations and pairs of node types, if there are several."""
    schema = Schema(hidden)
    kinds = sorted(schema.one_way(), key=lambda k: -len(schema.edges_of(k)))[:_MOST_KINDS]
    return {schema.name(k): schema.edges_of(k) for k in kinds if len(kinds) > 1}


class LinkTrial(Trial):
    headline = ("mrr", "auc")

    def __init__(self, task: Link, graph: Graph, rng: np.random.Generator) -> None:
        split = split_edges(graph, task.train_share, rng)
        self.graph, self.notes, self._operator = split.train, split.notes, task.operator
        self._known, taken, types = links(split.train), links(graph), type_codes(split.train)
        matched = task.non_edges == "degree"

        def part(test: Edges, most: int) -> _Part:
            hidden = pair_matrix(test.sources, test.targets, graph.n_nodes, directed=graph.directed)
            queries = Queries.sample(hidden, self._known, types, most, rng)
            entries = hidden.tocoo()
            once = np.flatnonzero(graph.directed | (entries.row < entries.col))
            some = rng.permutation(once)[:_MOST_PAIRS]
            true = entries.row[some], entries.col[some]
            return _Part(queries, true, sample_non_edges(taken, types, true, rng, matched))

        self._all = part(split.test, task.queries)
        self.queries, self._seed = self._all.queries, rng.integers(2**63)
        kinds, self._kinds = _by_kind(graph.with_edges(split.test)), {}
        for name, test in kinds.items():
            with suppress(InputError):  # Every pair of these two types is linked.
                self._kinds[name] = part(test, -(-task.queries // len(kinds)))
        scored = f"a classifier on {task.operator} vectors" if task.operator else "its own score"
        self.protocol = (
            f"{split.protocol} The method ranks pairs by {scored}. AUC and AP set "
            f"{len(self._all.true[0]):,} hidden edges against {len(self._all.false[0]):,} "
            f"{'degree-matched' if matched else 'uniform'} non-edges. The other metrics rank the "
            f"hidden edges of {len(self.queries.sources):,} nodes against all nodes"
            f"{' of the right type' * (graph.types is not None)}, with known edges left out and "
            "ties at their mean rank."
        )

    def score(self, embedding: Embedding) -> Scores:
        if self._operator:
            return self.rank(self.classifier(embedding, self._operator))
        return self.rank(embedding.geometry)

    def baselines(self) -> dict[str, Scores]:
        rules = link_baselines(self.graph)
        if self.graph.times is not None:  # The latest edges go to the nodes that are still there.
            rules["recent activity"] = recent_activity(self.graph)
        return {name: self.rank(rule) for name, rule in rules.items()}

    def rank(self, scorer: Scorer) -> Scores:
        """The scores of anything that scores pairs of rows."""
        ranks = self.queries.ranks(scorer)
        groups = {}
        for name, kind in self._kinds.items():
            count = {"count": kind.queries.answers.nnz}
            groups[name] = count | kind.metrics(scorer, kind.queries.ranks(scorer))
        groups |= self.queries.by_degree(ranks, self._known, metrics.retrieval)
        return Scores(self._all.metrics(scorer, ranks), groups)

    @cached_property
    def _examples(self) -> tuple[Array, Array, Array]:
        """Training edges and non-edges. The latter are drawn in ignorance of the test part."""
        rng, edges = np.random.default_rng(self._seed), self.graph.adjacency.tocoo()
        some = rng.permutation(np.flatnonzero(edges.row != edges.col))[:_MOST_TRAINING_PAIRS]
        true = edges.row[some], edges.col[some]
        false = sample_non_edges(self._known, self.queries.types, true, rng, matched=False)
        sources, targets = np.hstack([true, false])
        return sources, targets, np.arange(len(sources))[:, None] < len(some)

    def classifier(self, embedding: Embedding, operator: str) -> Scorer:
        """Logistic regression on the edge vectors of the training graph."""
        sources, targets, truth = self._examples
        vectors, combine = embedding.vectors, OPERATORS[operator]
        train = combine(vectors[sources], vectors[targets])
        scale = scaler(train, "columns")
        model = fit_logistic(scale(train), truth)
        # Scaling and model are both affine, so they fold into one weight per column.
        corners = model.scores(scale(np.eye(train.shape[1] + 1, train.shape[1])))[:, 0]
        weights = (corners[:-1] - corners[-1]).astype(np.float32)
        if operator == "hadamard":
            return Geometry(vectors * weights, vectors)
        return _Classifier(vectors, operator, weights)


@dataclass(frozen=True)
class _Classifier:
    vectors: Array
    operator: str
    weights: Array

    def pairs(self, sources: Array, targets: Array | slice) -> Array:
        return OPERATORS[self.operator](self.vectors[sources], self.vectors[targets]) @ self.weights

    def against_all(self, sources: Array) -> Array:
        return np.stack([self.pairs(source, slice(None)) for source in sources[:, None]])


class Reconstruct(Task):
    """Embed the whole graph and rank each node's own neighbours against all other nodes.

    Parameters
    ----------
    queries
        The most nodes whose neighbours are ranked.
    """

    name = "reconstruct"

    queries: Count = 2000

    def trial(self, graph: Graph, rng: np.random.Generator) -> Trial:
        return _ReconstructTrial(self, graph, rng)


class _ReconstructTrial(Trial):
    headline = ("map", "precision@10")

    def __init__(self, task: Reconstruct, graph: Graph, rng: np.random.Generator) -> None:
        edges = graph.edge_list()
        answers = pair_matrix(edges.sources, edges.targets, graph.n_nodes, directed=graph.directed)
        if not answers.nnz:
            raise InputError("The graph has no edge between two nodes to reconstruct.")
        self.graph = graph
        self._queries = Queries.sample(answers, answers, type_codes(graph), task.queries, rng)
        self.protocol = (
            f"The whole graph was embedded. The neighbours of {len(self._queries.sources):,} nodes "
            "are ranked against all nodes, with ties at their mean rank. This measures what the "
            "vectors remember, not what they can predict."
        )

    def score(self, embedding: Embedding) -> Scores:
        return self._rank(embedding.geometry)

    def baselines(self) -> dict[str, Scores]:
        # The path counts read the very edges that are to be found, so they are no baselines here.
        return {"degree": self._rank(link_baselines(self.graph)["degree"])}

    def _rank(self, scorer: Scorer) -> Scores:
        scores = metrics.retrieval(self._queries.ranks(scorer))
        return Scores({name: scores[name] for name in self.headline} | scores)
