"""Link scores that need no embedding. They count edges and take no notice of weights."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import sparse

from gravec.arrays import Array, pattern, reciprocal
from gravec.embedding.scorers import Geometry
from gravec.engines.factor.operators import Sparse
from gravec.graph import Graph
from gravec.graph.timeline import faded, freshness
from gravec.kernels import pool
from gravec.kernels.path_sums import path_sums
from gravec.kernels.simd import LANES
from gravec.tasks.scoring.ranking import Scorer, links, pair_matrix

_PAIRS_AT_ONCE, _ROWS_IN_CACHE = 4096, 256
_HALF_LIFE, _SIGN_HALF_LIFE = 0.02, 0.1
# For one source, a dense product costs this many paths of a sparse one: per entry, and per node.
_DENSE_COST = 1 / 24, 1 / 2


@dataclass(frozen=True)
class Paths:
    """Sums over the paths from u to v: the entry (u, v) of ``steps[0] @ ... @ last.T``.

    There are one or two ``steps``.
    """

    steps: tuple[Any, ...]
    last: Any
    last_transposed: Any
    symmetric: bool

    def pairs(self, sources: Array, targets: Array) -> Array:
        ends, n = np.column_stack([sources, targets]).astype(np.int64), self.last.shape[0]
        if len(ends) and not 0 <= ends.min() <= ends.max() < n:
            raise IndexError(f"Pairs must join rows from 0 to {n - 1}.")
        if self.symmetric:  # Far fewer paths leave the end with fewer edges.
            degree = np.diff(self.last.indptr)[ends]
            ends = np.where(degree[:, :1] <= degree[:, 1:], ends, ends[:, ::-1])
        scores, arrays = np.empty(len(ends), np.float32), list(self._arrays())

        def run(start: int, stop: int) -> None:
            part, found = order[start:stop], np.empty(stop - start, np.float32)
            path_sums(*arrays, ends[part], np.zeros((3, n)), found)
            scores[part] = found

        order = np.argsort(ends[:, 1])
        pool.for_ranges(run, len(ends), _PAIRS_AT_ONCE)
        return scores

    def against_all(self, sources: Array) -> Array:
        """Past a hub, paths cover most of the graph, and a dense table is quicker from there on."""
        reached, onward = self.steps[0][sources], (*self.steps[1:], self.last_transposed)
        for number, step in enumerate(onward):
            paths = (step.indptr[reached.indices + 1] - step.indptr[reached.indices]).sum()
            if paths > max(len(sources), LANES) * np.dot(_DENSE_COST, (step.nnz, step.shape[0])):
                table = _dense(reached.T.tocsr())
                with pool.threads(1):  # Callers share their sources out among the threads.
                    for operator in self._operators[number:]:
                        table = operator @ table
                return _transposed(table)
            reached = reached @ step
        return _dense(reached)

    def among(self, targets: Array) -> Self:
        """For ``against_all``: the scores of only these targets, which are numbered anew."""
        last, transposed = self.last[targets], self.last_transposed[:, targets]
        return replace(self, last=last, last_transposed=transposed, symmetric=False)

    @cached_property
    def _operators(self) -> list[Sparse]:
        return [*(Sparse(step.T) for step in self.steps[1:]), Sparse(self.last)]

    def _arrays(self) -> Iterator[tuple[Array, ...]]:
        stay = sparse.eye_array(self.last.shape[0], format="csr")
        for matrix in (stay, *self.steps, self.last)[-3:]:
            matrix = matrix if matrix.has_sorted_indices else matrix.sorted_indices()
            yield *pattern(matrix), np.require(matrix.data, np.float64, ("C", "W"))


def _dense(matrix: Any) -> Array:
    """As float32. SciPy's own ``astype`` would sort the rows first, which takes far longer."""
    parts = matrix.data.astype(np.float32), matrix.indices, matrix.indptr
    return sparse.csr_array(parts, matrix.shape).toarray()


def _transposed(table: Array) -> Array:
    """A few rows at a time, since NumPy's own copy would leave the cache for every number."""
    out = np.empty(table.shape[::-1], table.dtype)
    for start in range(0, len(table), _ROWS_IN_CACHE):
        out[:, start : start + _ROWS_IN_CACHE] = table[start : start + _ROWS_IN_CACHE].T
    return out


def link_baselines(graph: Graph) -> dict[str, Scorer]:
    """The classic heuristics, by name.

    Three-step paths are those of Kovács et al. (2019), each divided by the root of its two inner
    degrees. With direction they run u → a ← b → v, and the neighbour counts ignore it.
    """
    both = forward = backward = links(graph)
    if graph.directed:
        edges = graph.edge_list()
        forward = pair_matrix(edges.sources, edges.targets, graph.n_nodes, directed=True)
        backward = forward.T.tocsr()
    degree, leaving, entering = (np.diff(m.indptr) * 1.0 for m in (both, forward, backward))

    def scaled(matrix: Any, columns: Array) -> Any:
        return sparse.csr_array(
            (columns[matrix.indices], matrix.indices, matrix.indptr), both.shape
        )

    def neighbours(worth: Array) -> Paths:
        return Paths((scaled(both, worth),), both, both, symmetric=True)

    inner = scaled(forward, reciprocal(entering, 0.5)), scaled(backward, reciprocal(leaving, 0.5))
    return {
        "degree": Geometry(leaving[:, None].astype("f4"), entering[:, None].astype("f4")),
        "common neighbours": neighbours(np.ones(len(degree))),
        "Adamic-Adar": neighbours(reciprocal(np.log(np.maximum(degree, 1)))),
        "resource allocation": neighbours(reciprocal(degree)),
        "three-step paths": Paths(inner, backward, forward, symmetric=not graph.directed),
    }


def recent_activity(graph: Graph) -> Scorer:
    """The product of two nodes' numbers of events, in which old events have faded."""
    recent = faded(graph, _HALF_LIFE)
    activity = np.sqrt(recent.sum(axis=0) + recent.sum(axis=1)).astype("f4")[:, None]
    return Geometry(activity, activity)


def future_baselines(graph: Graph) -> dict[str, Scorer]:
    """Rules for what happens next, by name. ``"past edges"`` is EdgeBank (Poursafaei et al. 2022).

    ``"recent edges"`` counts a pair's events in both directions, and lets old ones fade.
    """
    recent, paths = faded(graph, _HALF_LIFE), link_baselines(graph)
    stay = sparse.eye_array(graph.n_nodes, format="csr")
    return {
        "past edges": Paths(((recent > 0) * 1.0,), stay, stay, symmetric=False),
        "recent edges": Paths(((recent + recent.T).tocsr(),), stay, stay, symmetric=False),
        "recent activity": recent_activity(graph),
        **{name: paths[name] for name in ("resource allocation", "three-step paths")},
    }


def past_signs(graph: Graph, sources: Array, targets: Array) -> Array:
    """The log odds of a positive edge, from the signs that each end has given or received.

    The two shares count as independent evidence. Each includes one average edge, and old edges
    fade if there are times.
    """
    edges = graph.edge_list() if graph.directed else graph.edge_list().mirrored()
    size = np.ones(len(edges)) if edges.times is None else freshness(edges.times, _SIGN_HALF_LIFE)
    negative = size * (False if edges.weights is None else edges.weights < 0)
    usual = (negative.sum() + 0.5) / (size.sum() + 1)

    def odds(ends: Array) -> Array:
        bad, every = (np.bincount(ends, part, graph.n_nodes) for part in (negative, size))
        return np.log((every - bad + 1 - usual) / (bad + usual))

    return odds(edges.sources)[sources] + odds(edges.targets)[targets] - np.log(1 / usual - 1)


def degree_features(graph: Graph) -> Array:
    """The logarithm of each node's number of edges, apart by direction and by sign."""
    matrix = graph.adjacency
    parts = [matrix > 0, matrix < 0] if graph.signed else [matrix != 0]
    axes = (1, 0) if graph.directed else (1,)
    return np.log1p(np.column_stack([part.sum(axis=axis) for part in parts for axis in axes]))
