"""Exact node2vec and node2vec+ walks, by rejection sampling on the CSR graph alone.

After a step t -> v, neighbour x of v has the weight ``share(v, x) * bias``. The bias is 1/p for
x = t, and otherwise lies between 1/q and 1 according to how closely t links to x. A trial draws
from an envelope of three parts:

- the way back, which is always accepted;
- every neighbour at a bias of 1/q, which needs no look-up of t -> x unless q < 1;
- for q > 1, the extra 1 - 1/q of the neighbours that t shares. They are proposed from the list
  of t or of v, whichever wastes less, so a hub next to a leaf costs no more than the leaf.

Each trial is exact by itself, so after about as many failures as v has neighbours the step can
switch to a direct scan of them. No p or q makes a step cost more than that.
"""

from typing import NamedTuple

import numpy as np

from gravec.arrays import Array
from gravec.kernels.alias import draw
from gravec.kernels.jit import inline, kernel
from gravec.kernels.random import stream, uniform
from gravec.kernels.simd import prefetch
from gravec.kernels.walks import TOGETHER, step


class Terrain(NamedTuple):
    """A graph with sorted rows, and the biases of the walk.

    ``peak`` is the largest share in each row, empty without weights. For node2vec+,
    ``tight`` is the weight from which an edge of each node counts as tight and ``weights`` holds
    the edge weights; for node2vec both are empty.
    """

    indptr: Array
    indices: Array
    table: Array
    peak: Array
    weights: Array
    tight: Array
    symmetric: bool
    back: float
    away: float


@inline
def _find(g: Terrain, node: int, target: int) -> int:
    """The position of the edge from a node that has some, or -1. The search has no branches."""
    at = g.indptr[node]
    size = g.indptr[node + 1] - at
    while size > 1:
        half = size >> 1
        at += half * (g.indices[np.uint64(at + half)] <= target)
        size -= half
    return at if g.indices[at] == target else -1


@inline
def _share(g: Terrain, edge: int, degree: int) -> float:
    return g.table[edge].share if len(g.table) else 1 / degree


@inline
def _bias(g: Terrain, v: int, edge: int, link: int) -> float:
    """The bias of v -> x at ``edge``, where t -> x is at ``link`` and x is not t."""
    if not len(g.tight):
        return g.away if link < 0 else 1.0
    closeness = 0.0 if link < 0 else g.weights[link] / g.tight[g.indices[edge]]
    if closeness >= 1:
        return 1.0
    if g.weights[edge] < g.tight[v]:
        return min(1.0, g.away)
    return g.away * (1 - closeness) + closeness


@inline
def _scan(g: Terrain, t: int, v: int, u: float) -> int:
    """Draw by the formula itself: one pass sums the weights, and a second finds ``u``."""
    start, stop, link_stop = g.indptr[v], g.indptr[v + 1], g.indptr[t + 1]
    goal, x = np.inf, t
    for _ in range(2):
        total, link = 0.0, g.indptr[t]
        for edge in range(start, stop):
            x = g.indices[edge]
            while link < link_stop - 1 and g.indices[link] < x:
                link += 1
            bias = g.back if x == t else _bias(g, v, edge, link if g.indices[link] == x else -1)
            total += _share(g, edge, stop - start) * bias
            if total > goal:
                return x
        goal = u * total
    return x


@inline
def _have_common_neighbour(g: Terrain, t: int, v: int) -> bool:
    for link in range(g.indptr[t], g.indptr[t + 1]):
        if g.indices[link] != t and _find(g, v, g.indices[link]) >= 0:
            return True
    return False


@inline
def _biased_step(g: Terrain, t: int, v: int, random: int) -> int:
    start, stop = g.indptr[v], g.indptr[v + 1]
    degree, t_degree = stop - start, g.indptr[t + 1] - g.indptr[t]
    if degree <= 1:
        return g.indices[start] if degree else -1
    if g.symmetric and not len(g.table):
        back = g.back / degree
    else:
        edge = _find(g, v, t)
        back = 0.0 if edge < 0 else g.back * _share(g, edge, degree)
    peak = g.peak[v] if len(g.table) else 1 / degree
    from_t = t_degree * peak < 1
    extra = max(1 - g.away, 0.0) * min(t_degree * peak, 1.0)

    for trial in range(8 + degree // 4):
        if from_t and trial == 4 + t_degree and not _have_common_neighbour(g, t, v):
            extra = 0.0
        part = uniform(random, 3 * trial) * (back + g.away + extra)
        if part < back:
            return t
        u, chance = uniform(random, 3 * trial + 1), uniform(random, 3 * trial + 2)
        shared = part >= back + g.away
        if shared and from_t:
            link = g.indptr[t] + int(u * t_degree)
            edge = _find(g, v, g.indices[link])
            if edge < 0 or g.indices[link] == t:
                continue
            chance *= peak / _share(g, edge, degree)
        else:
            edge = draw(g.table, start, stop, u)
            if g.indices[edge] == t:
                continue
            if not shared and chance * g.away < 1:  # No bias is below both 1 and 1/q.
                return g.indices[edge]
            link = _find(g, t, g.indices[edge])
        needed = g.away + chance * (1 - g.away) if shared else chance * g.away
        if needed < _bias(g, v, edge, link):
            return g.indices[edge]
    return _scan(g, t, v, uniform(random, -1))


@kernel
def second_order(g: Terrain, seed: int, first: int, walks: Array) -> None:
    """Continue ``walks`` (count x length) from their first column."""
    count, length = walks.shape
    for base in range(0, count, TOGETHER):
        for at in range(1, length):
            for i in range(base, min(base + TOGETHER, count)):
                node, random = walks[i, at - 1], stream(stream(seed, first + i), at)
                if at == 1 or node < 0:
                    node = step(g.indptr, g.indices, g.table, node, uniform(random, 0))
                else:
                    node = _biased_step(g, walks[i, at - 2], node, random)
                walks[i, at] = node
                prefetch(g.indices, g.indptr[max(node, 0)])
