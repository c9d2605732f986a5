"""node2vec and node2vec+ walks, one to a lane. They are the walks of ``kernels.second_order``.

Each turn of the loop is one trial for every lane, so a lane whose trial fails holds up no other.
"""

import triton
import triton.language as tl

from gravec.kernels import second_order as cpu
from gravec.kernels.gpu.launch import items, kernel
from gravec.kernels.gpu.random import draw, field, stream, uniform
from gravec.kernels.gpu.walks import anywhere, edges_of, step

_PATIENCE = tl.constexpr(cpu.PATIENCE)


@triton.jit
def _find(indices, at, size, target, mask):
    """The position of ``target`` among ``size`` edges from ``at``, or -1."""
    size = tl.where(mask, size, 0)
    while tl.max(size, 0) > 1:
        half = size >> 1
        at = tl.where(tl.load(indices + at + half, half > 0, other=0) <= target, at + half, at)
        size -= half
    return tl.where(mask & (tl.load(indices + at, mask, other=0) == target), at, -1)


@triton.jit
def _relative(table, edge, degree, mask, WEIGHTED: tl.constexpr):
    relative = tl.full(edge.shape, 1, tl.float64)
    if WEIGHTED:
        relative = field(table, edge, 2, mask) * degree
    return relative


@triton.jit
def _bias(weights, tight, away, v, x, edge, link, mask, PLUS: tl.constexpr):
    one = tl.full(edge.shape, 1, tl.float64)
    bias = tl.where(link < 0, away, one)
    if PLUS:
        linked = mask & (link >= 0)
        closeness = tl.load(weights + link, linked, other=0) / tl.load(tight + x, linked, other=1)
        loose = tl.load(weights + edge, mask, other=0) < tl.load(tight + v, mask, other=0)
        closeness = tl.minimum(closeness, one)
        bias = tl.where(loose, tl.minimum(one, away), away * (1 - closeness) + closeness)
        bias = tl.where(closeness >= 1, one, bias)
    return bias


@triton.jit
def _scan(
    indptr, indices, table, weights, tight, back, away, t, v, goal, mask,
    WEIGHTED: tl.constexpr, PLUS: tl.constexpr,
):  # fmt: skip
    """The neighbour at which the running sum of the weights passes ``goal``, and that sum."""
    start, degree = edges_of(indptr, v, mask)
    t_start, t_degree = edges_of(indptr, t, mask)
    total, edge, x = tl.zeros(v.shape, tl.float64), start, t
    while anywhere(mask):
        x = tl.where(mask, tl.load(indices + edge, mask, other=0), x)
        link = _find(indices, t_start, t_degree, x, mask)
        bias = tl.where(x == t, back, _bias(weights, tight, away, v, x, edge, link, mask, PLUS))
        total = tl.where(mask, total + _relative(table, edge, degree, mask, WEIGHTED) * bias, total)
        edge += 1
        mask = mask & (total <= goal) & (edge < start + degree)
    return x, total


@triton.jit
def _have_common_neighbour(indices, t, t_start, t_degree, start, degree, mask):
    link, common = t_start, t < -1
    while anywhere(mask):
        x = tl.load(indices + link, mask, other=0)
        common = common | ((_find(indices, start, degree, x, mask) >= 0) & (x != t))
        link += 1
        mask = mask & ~common & (link < t_start + t_degree)
    return common


@kernel
def second_order(
    indptr,
    indices,
    table,
    peaks,
    weights,
    tight,
    biases,
    seed: tl.int64,
    first: tl.int64,
    walks,
    count: tl.int64,
    length: tl.int64,
    WEIGHTED: tl.constexpr,
    PLUS: tl.constexpr,
    PLAIN: tl.constexpr,
    BLOCK: tl.constexpr,
):
    """Continue ``walks``, which hold -1 after their first column. ``biases`` is 1/p and 1/q.

    ``PLAIN`` says that the way back exists and weighs as much as the other edges.
    """
    walk = items(BLOCK)
    row, random = walks + walk * length, stream(seed, first + walk)
    at, failures = tl.full([BLOCK], 2, tl.int32), tl.zeros([BLOCK], tl.int32)
    zero = tl.zeros([BLOCK], tl.float64)
    back, away = zero + tl.load(biases), zero + tl.load(biases + 1)
    t = tl.load(row, (walk < count) & (at <= length), other=-1)
    v = step(indptr, indices, table, t, uniform(random, 4), WEIGHTED)
    tl.store(row + 1, v, v >= 0)
    may_share = failures == 0
    start, degree = edges_of(indptr, v, (v >= 0) & (at < length))
    while anywhere(degree > 0):
        live = degree > 0
        t_start, t_degree = edges_of(indptr, t, live)
        back_mass = back
        if not PLAIN:
            way_back = _find(indices, start, degree, t, live)
            back_mass *= _relative(table, way_back, degree, way_back >= 0, WEIGHTED)
            back_mass = tl.where(way_back >= 0, back_mass, 0)
        peak = tl.full([BLOCK], 1, tl.float64)
        if WEIGHTED:
            peak = tl.load(peaks + v, live, other=1)
        reach, size = t_degree * peak, degree.to(tl.float64)
        extra = tl.where(may_share & (away < 1), (1 - away) * tl.minimum(reach, size), 0)

        random = stream(random, 0)
        part = uniform(random, 1) * (back_mass + away * size + extra)
        u, chance = uniform(random, 2), uniform(random, 3)
        returns = (part < back_mass) & (degree > 1)
        shared = (part >= back_mass + away * size) & (degree > 1)
        from_t = shared & (reach < size)
        drawn = draw(table, start, degree, u, live, WEIGHTED)
        drawn = tl.where(from_t, t_start + (u * t_degree).to(tl.int64), drawn)
        x = tl.where(returns, t, tl.load(indices + drawn, live, other=0))
        accepted = returns | (degree == 1) | ((x != t) & ~shared & (chance * away < 1))

        asked = live & (x != t) & ~accepted
        other_start = tl.where(from_t, start, t_start)
        found = _find(indices, other_start, tl.where(from_t, degree, t_degree), x, asked)
        if WEIGHTED:
            edge, link = tl.where(from_t, found, drawn), tl.where(from_t, drawn, found)
            asked = asked & (edge >= 0)
            relative = tl.where(asked, _relative(table, edge, degree, asked, WEIGHTED), 1)
            chance = tl.where(from_t, chance * (peak / relative), chance)
            needed = tl.where(shared, away + chance * (1 - away), chance * away)
            taken = needed < _bias(weights, tight, away, v, x, edge, link, asked, PLUS)
        else:
            taken = ((found >= 0) & (shared | (chance * away < 1))) | ((found < 0) & ~shared)
        accepted = live & (accepted | (asked & taken))

        failing = live & ~accepted & (failures >= _PATIENCE)
        if anywhere(failing):
            scan = failing & (failures >= (degree >> 4) + _PATIENCE)
            goal = tl.full([BLOCK], float("inf"), tl.float64)
            for _ in tl.static_range(2):
                picked, total = _scan(
                    indptr, indices, table, weights, tight, back, away, t, v, goal, scan,
                    WEIGHTED, PLUS,
                )  # fmt: skip
                goal = uniform(random, 4) * total
            x, accepted = tl.where(scan, picked, x), accepted | scan
            doubt = failing & ~scan & (failures == t_degree + _PATIENCE)
            common = _have_common_neighbour(indices, t, t_start, t_degree, start, degree, doubt)
            may_share = (doubt & common) | (~doubt & may_share)

        tl.store(row + at, x, accepted)
        t, v = tl.where(accepted, v, t), tl.where(accepted, x, v)
        at += accepted.to(tl.int32)
        failures = tl.where(accepted, 0, failures + 1)
        may_share = may_share | accepted
        start, degree = edges_of(indptr, v, live & (at < length))
