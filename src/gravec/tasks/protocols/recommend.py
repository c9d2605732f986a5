"""Recommendation: each user's hidden items, ranked against all items."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from gravec.arrays import Array
from gravec.embedding import Embedding
from gravec.embedding.naming import Names
from gravec.embedding.scorers import Geometry
from gravec.engines.factor import randomized_svd
from gravec.errors import InputError
from gravec.graph import Graph
from gravec.io.tables.names import users_and_items
from gravec.parameters import Count, Fraction
from gravec.tasks.scoring import metrics
from gravec.tasks.scoring.baselines import Paths, link_baselines
from gravec.tasks.scoring.ranking import Queries, Scorer, links, pair_matrix, type_codes
from gravec.tasks.scoring.splits import split_edges
from gravec.tasks.task import Scores, Task, Trial

_RANK = 16


class Recommend(Task):
    """Hide edges between users and items, embed the rest, and rank every item for each user.

    Parameters
    ----------
    train_share
        The share of edges that is embedded.
    items
        The node type that is recommended. In a bipartite graph the default is the second type,
        that of the table's targets, unless names such as movie and user say otherwise.
    top
        The lengths of the lists for recall, NDCG and precision. The first ranks methods.
    queries
        The most users that are tested.
    """

    name = "recommend"
    hides = "edges"

    train_share: Fraction = 0.9
    items: str | int | None = None
    top: Count | Sequence[Count] = (10, 20)
    queries: Count = 10_000

    def trial(self, graph: Graph, rng: np.random.Generator) -> Trial:
        return _RecommendTrial(self, graph, rng)


def item_mask(graph: Graph, items: object) -> Array:
    """A mask of the nodes of the type ``items``, which ``Recommend`` describes."""
    if graph.types is None or (items is None and not graph.bipartite):
        raise InputError(
            "To recommend, gravec must know which nodes are items. Read a table of users and items "
            "with `bipartite=True` (--bipartite), or give node types and name that of the items."
        )
    if items is None:
        first, second = graph.types.names
        items = first if users_and_items(str(second), str(first)) else second
    return Names.of(graph).of_type(items)


class _RecommendTrial(Trial):
    def __init__(self, task: Recommend, graph: Graph, rng: np.random.Generator) -> None:
        self._items = items = item_mask(graph, task.items)
        split = split_edges(graph, task.train_share, rng)
        test = split.test[items[split.test.sources] != items[split.test.targets]]
        if not len(test):
            raise InputError("No hidden edge joins an item to a node of another type.")
        ends = np.stack([test.sources, test.targets])
        users, wanted = np.where(items[test.targets], ends, ends[::-1])
        hidden = pair_matrix(users, wanted, graph.n_nodes, directed=True)
        self.graph, self.notes, self._known = split.train, split.notes, links(split.train)
        self._queries = Queries.sample(
            hidden, self._known, type_codes(self.graph), task.queries, rng
        )
        self._top = np.atleast_1d(task.top).tolist()
        self.headline = f"recall@{self._top[0]}", f"ndcg@{self._top[0]}"
        kind = graph.node_facts()["types"][wanted[0]]
        self.protocol = (
            f"{split.protocol} For each of {len(self._queries.sources):,} users, all "
            f"{(items & ~self.graph.isolated).sum():,} items (the type {kind!r}; `items` changes "
            "it) are ranked, with known ones left out and ties at their mean rank."
        )

    def score(self, embedding: Embedding) -> Scores:
        return self._rank(embedding.geometry)

    def baselines(self) -> dict[str, Scores]:
        rules = link_baselines(self.graph.undirected())
        left, values, right = randomized_svd(self._known.multiply(self._items).tocsr(), _RANK)
        return {
            "popularity": self._rank(rules["degree"]),
            f"SVD of rank {_RANK}": self._rank(Geometry(left * values.astype("f4"), right)),
            "three-step paths": self._rank(rules["three-step paths"]),
        }

    def _rank(self, scorer: Scorer) -> Scores:
        queries, items = self._queries, np.flatnonzero(self._items)
        if isinstance(scorer, Geometry | Paths):  # Users may far outnumber the items.
            queries, scorer = queries.among(items), scorer.among(items)
        ranks = queries.ranks(scorer)
        measure = partial(metrics.top_lists, lengths=self._top)
        return Scores(measure(ranks), self._queries.by_degree(ranks, self._known, measure))
