"""Future links: embed the past, and rank the events that came after it."""

from typing import Any

import numpy as np
from scipy import sparse

from gravec.arrays import Array
from gravec.embedding import Embedding
from gravec.graph import Graph
from gravec.parameters import Count, Fraction
from gravec.tasks.scoring import metrics
from gravec.tasks.scoring.baselines import future_baselines
from gravec.tasks.scoring.ranking import Queries, Scorer, pair_matrix, sample_non_edges, type_codes
from gravec.tasks.scoring.splits import split_time
from gravec.tasks.task import Scores, Task, Trial

_MOST_EVENTS = 20_000


class Future(Task):
    """Embed the earliest events, and rank the later ones, be they repeats or new pairs.

    Parameters
    ----------
    train_share
        The share of events that is embedded. Events of one time stay on one side.
    queries
        The most nodes whose later partners are ranked against all nodes.
    """

    name = "future"
    hides = "edges"

    train_share: Fraction = 0.85
    queries: Count = 2000

    def trial(self, graph: Graph, rng: np.random.Generator) -> FutureTrial:
        return FutureTrial(self, graph, rng)


class FutureTrial(Trial):
    headline = ("ap", "mrr")

    def __init__(self, task: Future, graph: Graph, rng: np.random.Generator) -> None:
        split, n = split_time(graph, task.train_share), graph.n_nodes
        self.graph, self.notes, types = split.train, split.notes, type_codes(split.train)
        past, coming = (
            pair_matrix(part.sources, part.targets, n, directed=graph.directed)
            for part in (split.train.edge_list(), split.test)
        )
        events = split.test[rng.permutation(len(split.test))[:_MOST_EVENTS]]
        # In an undirected graph either end may stay, whichever way the file listed them.
        flip = rng.random(len(events)) < (0 if graph.directed else 0.5)
        ends = np.stack([events.sources, events.targets])
        sources, targets = self._true = tuple(np.where(flip, ends[::-1], ends))
        self._random = sample_non_edges(coming, types, self._true, rng, False, anchored=True)
        self._historical = _lapsed(past > coming, sources, rng)
        self._repeats = past[sources, targets] != 0
        self._queries = Queries.sample(coming, sparse.csr_array((n, n)), types, task.queries, rng)
        self.protocol = (
            f"{split.protocol} AUC and AP set {len(events):,} events, {self._repeats.mean():.0%} "
            "of them repeats, each against a random target of the same source; the historical "
            "ones against a past partner that did not come back. The other metrics rank the later "
            f"partners of {len(self._queries.sources):,} nodes against all nodes, past partners "
            "included, with ties at their mean rank."
        )

    def score(self, embedding: Embedding) -> Scores:
        return self.rank(embedding.geometry)

    def baselines(self) -> dict[str, Scores]:
        return {name: self.rank(rule) for name, rule in future_baselines(self.graph).items()}

    def rank(self, scorer: Scorer) -> Scores:
        """The scores of anything that scores pairs of rows."""
        true, false = scorer.pairs(*self._true), scorer.pairs(*self._random)
        overall, (has_one, *lapsed) = metrics.separation(true, false), self._historical
        if has_one.any():
            hard = metrics.separation(true[has_one], scorer.pairs(*lapsed))
            overall |= {f"historical_{name}": value for name, value in hard.items()}
        # AP depends on the balance of the two sides, so each group gets its share of negatives.
        groups = {
            name: {"count": count} | metrics.separation(true[part], false[:count])
            for name, part in {"repeats": self._repeats, "new pairs": ~self._repeats}.items()
            if (count := int(part.sum()))
        }
        return Scores(overall | metrics.retrieval(self._queries.ranks(scorer)), groups)


def _lapsed(pairs: Any, sources: Array, rng: np.random.Generator) -> tuple[Array, Array, Array]:
    """A mask of the sources that have one of these pairs, and one such pair for each of them."""
    has_one = np.diff(pairs.indptr)[sources] > 0
    rows = sources[has_one]
    return has_one, rows, pairs.indices[rng.integers(pairs.indptr[rows], pairs.indptr[rows + 1])]
