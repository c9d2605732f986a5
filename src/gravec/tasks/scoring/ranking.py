"""True links set against the pairs that have none: a sample of those, or all of them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Protocol, Self

import numpy as np
from scipy import sparse

from gravec.arrays import Array
from gravec.errors import InputError
from gravec.graph import Graph
from gravec.kernels import pool
from gravec.tasks.scoring.metrics import Metrics, require_numbers

_SCORES_AT_ONCE = 2**24
_MOST_DRAWS = 100
# Up to here, two passes over the scores for each answer are quicker than a sort.
_FEW_ANSWERS = 8
_DEGREE_GROUPS = {"1": 1, "2-4": 4, "5-16": 16, "17-64": 64, "65+": np.inf}


class Scorer(Protocol):
    """What scores links between rows: an embedding's geometry, a baseline or a classifier."""

    def pairs(self, sources: Array, targets: Array) -> Array: ...

    def against_all(self, sources: Array) -> Array: ...


def type_codes(graph: Graph) -> Array:
    """Each node's type as a number, or -1 if it has no edge and so is no candidate."""
    codes = 0 if graph.types is None else graph.types.codes.astype(np.int64)
    return np.where(graph.isolated, -1, codes)


def links(graph: Graph) -> Any:
    """A symmetric CSR array with a 1 for each pair of distinct nodes that an edge joins."""
    edges = graph.edge_list()
    return pair_matrix(edges.sources, edges.targets, graph.n_nodes, directed=False)


def pair_matrix(sources: Array, targets: Array, n: int, *, directed: bool) -> Any:
    """A CSR array with a 1 for each of these pairs, loops left out."""
    keep = sources != targets
    return Graph.from_rows(
        sources[keep], targets[keep], ids=np.arange(n), directed=directed
    ).adjacency


def sample_non_edges(
    taken: Any,
    types: Array,
    like: tuple[Array, Array],
    rng: np.random.Generator,
    matched: bool,
    anchored: bool = False,
) -> tuple[Array, Array]:
    """For each pair of ``like``, one of the same node types that is no loop and not ``taken``.

    Ends are uniform among nodes. If ``matched``, the sources stay and the targets are drawn from
    those of ``like``, so that both have about the same degrees. If ``anchored``, only the
    sources stay. A nearly complete graph gives fewer pairs.
    """

    def draw(ends: Array, missing: Array) -> Array:
        options = ends if matched else np.arange(len(types))
        options = options[np.argsort(types[options], kind="stable")]
        kinds, wanted = types[options], types[ends[missing]]
        return options[rng.integers(kinds.searchsorted(wanted), kinds.searchsorted(wanted + 1))]

    found, missing = [], np.arange(len(like[0]))
    for _ in range(_MOST_DRAWS):
        u = like[0][missing] if matched or anchored else draw(like[0], missing)
        v = draw(like[1], missing)
        free = (u != v) & (taken[u, v] == 0)
        found.append((u[free], v[free]))
        if not len(missing := missing[~free]):
            break
    sources, targets = map(np.concatenate, zip(*found, strict=True))
    if not len(sources):
        raise InputError(
            "Nearly every pair of nodes is linked, so there are no non-edges to rank against. "
            "Keep the strong edges with `where`, or predict weights with the task 'edge'."
        )
    return sources, targets


@dataclass(frozen=True)
class Queries:
    """Nodes whose true targets are ranked against every candidate of the same type.

    ``answers`` and ``known`` have a row per query: its true targets, and the nodes that it is
    not fair to rank them against.
    """

    sources: Array
    answers: Any
    known: Any
    wanted: Array
    types: Array

    @classmethod
    def sample(
        cls, answers: Any, known: Any, types: Array, most: int, rng: np.random.Generator
    ) -> Self:
        """Up to ``most`` queries from square matrices: one per source and type of target."""
        entries, kinds = answers.tocoo(), types.max() + 1
        keys, query = np.unique(entries.row * kinds + types[entries.col], return_inverse=True)
        chosen = np.sort(rng.permutation(len(keys))[:most])
        rows = sparse.csr_array((entries.data, (query, entries.col)), (len(keys), len(types)))
        sources, wanted = np.divmod(keys[chosen], kinds)
        own = sparse.eye_array(len(types), format="csr")[sources]
        return cls(sources, rows[chosen], known[sources] + rows[chosen] + own, wanted, types)

    def among(self, targets: Array) -> Self:
        """The same queries, for a scorer of only these targets. They must hold every candidate."""
        answers, known = self.answers[:, targets], self.known[:, targets]
        return replace(self, answers=answers, known=known, types=self.types[targets])

    def each(self, scorer: Scorer, work: Callable[[int, Array, Array], Any]) -> list[Any]:
        """``work(query, scores of its answers, scores of all nodes)`` for each query.

        Nodes that are no candidates score minus infinity. Memory is bounded by one block of
        queries per thread.
        """
        results: list[Any] = [None] * len(self.sources)
        infinity = np.float32(np.inf)
        caps = {k: np.where(self.types == k, infinity, -infinity) for k in np.unique(self.wanted)}

        def run(start: int, stop: int) -> None:
            block = require_numbers(scorer.against_all(self.sources[start:stop]))
            for query, scores in enumerate(block, start):
                true = scores[_row(self.answers, query)]
                scores[_row(self.known, query)] = -np.inf
                np.minimum(scores, caps[self.wanted[query]], out=scores)
                results[query] = work(query, true, scores)

        with pool.serial_blas():
            grain = int(np.clip(_SCORES_AT_ONCE // len(self.types), 1, 128))
            pool.for_ranges(run, len(self.sources), grain)
        return results

    def ranks(self, scorer: Scorer) -> list[Array]:
        """For each query, the ranks of its answers among the wrong candidates, best first.

        Ties take the mean rank, so constant scores earn nothing.
        """
        return self.each(scorer, lambda query, true, scores: _mean_ranks(true, scores))

    def by_degree(
        self, ranks: list[Array], edges: Any, measure: Callable[[list[Array]], Metrics]
    ) -> dict[str, Metrics]:
        """``measure`` of the ranks within groups of sources that have about as many ``edges``."""
        group = np.searchsorted(list(_DEGREE_GROUPS.values()), np.diff(edges.indptr)[self.sources])
        groups = {}
        for number, name in enumerate(_DEGREE_GROUPS):
            if part := [ranks[query] for query in np.flatnonzero(group == number)]:
                groups[f"degree {name}"] = {"count": sum(map(len, part))} | measure(part)
        return groups


def _row(matrix: Any, row: int) -> Array:
    return matrix.indices[matrix.indptr[row] : matrix.indptr[row + 1]]


def _mean_ranks(true: Array, scores: Array) -> Array:
    true = np.sort(true)[::-1]
    if len(true) <= _FEW_ANSWERS:
        ahead = [np.count_nonzero(scores > t) + np.count_nonzero(scores >= t) for t in true]
        return 1 + np.array(ahead) / 2
    rivals = np.sort(scores[scores > true[-1]])
    left, right = (np.searchsorted(rivals, true, side) for side in ("left", "right"))
    # The lowest score is often a zero that most nodes share: counted, to spare the sort.
    tied = np.where(true == true[-1], np.count_nonzero(scores == true[-1]), right - left)
    return 1 + len(rivals) - right + tied / 2
