"""The pairs that any of several scorers ranks highest, with every scorer's score for each."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy import sparse

from gravec.arrays import Array
from gravec.embedding.search import top_k
from gravec.graph import Graph
from gravec.kernels import pool
from gravec.messages import progress
from gravec.tasks.scoring.metrics import require_numbers
from gravec.tasks.scoring.ranking import Scorer, links

_SCORES_AT_ONCE = 2**19
_MOST_PATHS = 2**24


@dataclass(frozen=True)
class Candidates:
    """Which pairs may be proposed.

    Attributes
    ----------
    known
        A square CSR array of the pairs that may not.
    kinds, linkable
        Each row's type as a number, and which types a source of each type can link to.
    usable, wanted
        Masks of the rows that can be an end at all, and of those that can be a target.
    """

    known: Any
    kinds: Array
    linkable: Array
    usable: Array
    wanted: Array
    directed: bool

    @classmethod
    def of(cls, graph: Graph, wanted: Array) -> Self:
        """Pairs with no edge either way, of two types that some edge joins."""
        kinds = np.zeros(graph.n_nodes, int) if graph.types is None else graph.types.codes
        linkable, edges = np.zeros((kinds.max() + 1,) * 2, bool), graph.adjacency.tocoo()
        linkable[kinds[edges.row], kinds[edges.col]] = True
        return cls(links(graph), kinds, linkable, ~graph.isolated, wanted, graph.directed)

    @property
    def sources(self) -> Array:
        """A mask of the rows whose type can link to a wanted target."""
        able = np.flatnonzero(self.linkable[:, np.unique(self.kinds[self.wanted])].any(axis=1))
        return self.usable & np.isin(self.kinds, able)

    def open_to(self, rows: Array) -> Array:
        """A mask of each row's targets."""
        mask = self.linkable[self.kinds[rows]][:, self.kinds] & (self.usable & self.wanted)
        mask[self.known[rows].nonzero()] = mask[np.arange(len(rows)), rows] = False
        return mask


@dataclass(frozen=True)
class Shortlist:
    """Pairs in row order, a column of scores per scorer, and how many pairs were searched."""

    sources: Array
    targets: Array
    scores: Array
    searched: int
    per_node: bool

    @classmethod
    def of(
        cls, scorers: Sequence[Scorer], candidates: Candidates, rows: Array, k: int, per_node: bool
    ) -> Self:
        """Each scorer's best ``k`` pairs for each source in ``rows``, or for all together."""
        n = len(candidates.kinds)
        is_source = np.bincount(rows, minlength=n) > 0
        # For each scorer, a score that k pairs have already reached, and the block that has them.
        floors = [(np.float32(-np.inf), len(rows))] * len(scorers)

        def run(start: int, stop: int) -> tuple[Array, Array, Array, list[np.intp]]:
            block = rows[start:stop]
            is_open = candidates.open_to(block)
            searched = np.count_nonzero(is_open)
            if not (per_node or candidates.directed):  # A pair belongs to the first that has it.
                earlier = is_source & (np.arange(n) < block[:, None])
                is_open &= ~(earlier & candidates.wanted[block, None])
            tables = [require_numbers(scorer.against_all(block)) for scorer in scorers]
            keep = np.zeros_like(is_open)
            for number, table in enumerate(tables):
                if per_node:
                    np.put_along_axis(keep, top_k(np.where(is_open, table, -np.inf), k), True, 1)
                    continue
                # Ties go to the earlier pair, and in a sparse graph nearly all pairs tie at zero.
                floor, block_start = floors[number]
                passing = table > floor if block_start < start else table >= floor
                if len(high := np.flatnonzero(passing & is_open)):
                    best = high[top_k(table.take(high)[None], k)[0]]
                    keep.flat[best] = True
                    if len(best) == k and table.flat[best[-1]] > floors[number][0]:
                        floors[number] = table.flat[best[-1]], start
            at, targets = np.divmod(np.flatnonzero(keep & is_open), n)
            scores = np.column_stack([table[at, targets] for table in tables])
            advance(stop - start)
            return block[at], targets, scores, [searched]

        with pool.serial_blas(), progress("Ranking pairs", len(rows)) as advance:
            parts = pool.map_ranges(run, len(rows), max(_SCORES_AT_ONCE // n, 8))
        empty = rows[:0], rows[:0], np.zeros((0, len(scorers)), np.float32), [0]
        columns = zip(empty, *parts, strict=True)
        sources, targets, scores, searched = map(np.concatenate, columns)
        found = cls(sources, targets, scores, int(searched.sum()), per_node)
        if per_node or not len(sources):
            return found
        # What the floors let through depends on the threads' timing; the best of it does not.
        keep = np.unique(top_k(np.ascontiguousarray(scores.T), k))
        return replace(found, sources=sources[keep], targets=targets[keep], scores=scores[keep])

    def ranked(self, scores: Array) -> tuple[Array, Array]:
        """The pairs with a finite score, best first in each list, and their places from 0."""
        lists = np.cumsum(np.diff(self.sources, prepend=-1) != 0) * self.per_node
        order = np.lexsort((-scores, lists))
        order = order[np.isfinite(scores[order])]
        return order, np.arange(len(order)) - np.searchsorted(lists[order], lists[order])


def promising(graph: Graph, among: Array, count: int) -> Array:
    """The ``count`` rows of a mask that are likeliest to be in the best pairs, in row order.

    They are, in equal numbers, those with the most edges and those with the highest resource
    allocation to a node that they lack an edge to. Paths through the largest hubs, which are
    many and worth little, are not counted.
    """
    if len(rows := np.flatnonzero(among)) <= count:
        return rows
    both = links(graph).astype(np.float32)
    degree = np.diff(both.indptr)
    quiet = np.argsort(degree, kind="stable")
    quiet = quiet[np.cumsum(degree[quiet].astype(np.int64) ** 2) <= _MOST_PATHS]
    inner = both[quiet]
    first = inner.T.tocsr()[rows] @ sparse.diags_array(1 / np.maximum(degree[quiet], 1), dtype="f4")
    shared = first @ inner
    own = sparse.csr_array((np.ones(len(rows), "f4"), rows, np.arange(len(rows) + 1)), shared.shape)
    closest = (shared - shared * (both[rows] + own)).max(axis=1).toarray().ravel()
    places = [np.argsort(np.argsort(-worth, kind="stable")) for worth in (degree[rows], closest)]
    return np.sort(rows[np.argsort(np.minimum(*places), kind="stable")[:count]])
