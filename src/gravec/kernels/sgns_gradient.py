"""The gradient of skip-gram with negative sampling over one task: a few sequences of tokens.

A task's items are its n centres, then its n contexts, then its negatives. Each has a row in the
table and a slot in the task's gradient.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from gravec.arrays import Array
from gravec.kernels import simd
from gravec.kernels.alias import draw
from gravec.kernels.jit import inline
from gravec.kernels.random import uniform
from gravec.kernels.simd import LANES, if_less
from gravec.kernels.tiles import logistic, scores, spread

# Blocks of SHARED negatives serve SHARERS centres each. A centre with c contexts weighs each by
# ``negatives * c / SHARED``, so the expected gradient is that of ordinary negative sampling.
SHARED, SHARERS = 16, 32
# A slot's row; and, once published, the unit of its int8 gradient and that gradient's square.
SLOT = np.dtype([("row", np.int32), ("unit", np.float32), ("square", np.float32)])
_RECENT = 4096
_OTHER_OF_LANE, _CENTRE_OF_LANE = np.divmod(np.arange(LANES, dtype=np.float32), 4)


class Objective(NamedTuple):
    """The table, and the loss that is to be minimised over it."""

    table: Array  # rows x width; a token's context row is ``context_offset`` after its own
    context_offset: int
    noise: Array  # an alias table over the tokens, with a segment for each kind of token
    kinds: Array  # the bounds of those segments
    negatives: float
    positive_shift: float
    negative_shift: float
    near: int
    far: int
    thinning: int = 1  # One centre in so many draws negatives, with the weight of them all.


class Task(NamedTuple):
    """One thread's working space."""

    gradient: Array  # slots x width, all zero between tasks
    rows: Array  # per item, its offset in the table
    slots: Array  # per item, its offset in the gradient
    recent: Array  # for each value of a row's low bits, the last such row and its slot
    contexts: Array  # per centre, how many contexts it has
    terms: Array  # as in ``tiles``
    weights: Array  # of the pairs, laid out as ``terms``
    factors: Array  # two numbers per slot, for the update


def new_task(sequences: int, length: int, width: int) -> Task:
    tokens, pairs = sequences * length, 4 * (length + SHARED)
    items = 2 * tokens + math.ceil(tokens / SHARERS) * SHARED
    return Task(
        gradient=simd.aligned_zeros(items, width),
        rows=np.zeros(items, np.int64),
        slots=np.zeros(items, np.int64),
        recent=np.zeros((_RECENT, 2), np.int32),
        contexts=np.zeros(tokens, np.int32),
        terms=simd.aligned_zeros(1, pairs),
        weights=simd.aligned_zeros(1, pairs),
        factors=np.zeros((items, 2), np.float32),
    )


@inline
def _length(sequences: Array, sequence: int) -> int:
    length = sequences.shape[1]
    while length and sequences[sequence, length - 1] < 0:
        length -= 1
    return length


@inline
def _blocks(o: Objective, n: int) -> int:
    """How many blocks of negatives ``n`` centres draw."""
    return (n + SHARERS * o.thinning - 1) // (SHARERS * o.thinning)


@inline
def _assign(t: Task, slots: Array, first: int, stop: int, used: int) -> int:
    """Give slots to some items, whose row numbers are in ``t.rows``. Return the slots in use.

    Items with the same row share a slot, unless ``t.recent`` has lost track of it.
    """
    for item in range(first, stop):
        t.recent[t.rows[item] & (_RECENT - 1), 0] = -1
    for item in range(first, stop):
        row = t.rows[item]
        entry = row & (_RECENT - 1)
        new = t.recent[entry, 0] != row
        t.slots[item] = slot = simd.choose(new, used, t.recent[entry, 1])
        t.recent[entry, 0], t.recent[entry, 1] = row, slot
        slots[np.uint64(used)].row = row
        used += new
    return used


@inline
def lay_out(
    o: Objective, t: Task, slots: Array, centres: Array, contexts: Array, random: int
) -> tuple[int, int]:
    """List a task's items, drawing its negatives. Return n and the number of slots in use."""
    for slot in range(0, len(slots), 5):
        simd.prefetch_to_write(slots, slot)
    n = item = kind = 0
    for sequence in range(len(centres)):
        n += _length(centres, sequence)
    mirrored = True
    for sequence in range(len(centres)):
        for at in range(_length(centres, sequence)):
            t.rows[item] = centres[sequence, at]
            t.rows[n + item] = contexts[sequence, at] + o.context_offset
            mirrored &= centres[sequence, at] == contexts[sequence, at]
            item += 1
    while contexts[0, 0] >= o.kinds[kind + 1]:
        kind += 1
    stop = 2 * n + _blocks(o, n) * SHARED
    for item in range(2 * n, stop):
        token = draw(o.noise, o.kinds[kind], o.kinds[kind + 1], uniform(random, item))
        t.rows[item] = token + o.context_offset

    used = _assign(t, slots, 0, n, 0)
    if mirrored:  # As in walks: the contexts repeat exactly where the centres do.
        for slot in range(used):
            slots[used + slot].row = slots[slot].row + o.context_offset
        for item in range(n):
            t.slots[n + item] = t.slots[item] + used
        used *= 2
    used = _assign(t, slots, 2 * n if mirrored else n, stop, used)
    for item in range(stop):
        t.rows[item] *= o.table.shape[1]
        t.slots[item] *= o.table.shape[1]
    return n, used


@inline
def _four(offsets: Array, first: int, stride: int, last: int) -> Any:
    """Four items' offsets. Those past ``last`` repeat it, and the caller gives them no weight."""
    return (
        simd.scalar(offsets, first),
        simd.scalar(offsets, min(first + stride, last)),
        simd.scalar(offsets, min(first + 2 * stride, last)),
        simd.scalar(offsets, min(first + 3 * stride, last)),
    )


@inline
def _fetch(table: Array, t: Task, first: int, stop: int) -> None:
    for item in range(first, stop):
        row = simd.scalar(t.rows, item)
        for k in range(0, table.shape[1], LANES):
            simd.prefetch(table, row + k)


@inline
def _learn(
    o: Objective, t: Task, centre: int, stride: int, last: int, first: int, count: int, sign: float
) -> Any:
    """Add the gradient of four centres against ``count`` items from ``first``; return the loss.

    ``sign`` is 1 for contexts and -1 for negatives, and ``t.weights`` weighs the pairs.
    """
    width, loss = o.table.shape[1], simd.zeros(LANES)
    shift = o.positive_shift if sign > 0 else o.negative_shift
    centres = _four(t.rows, centre, stride, last)
    for j in range(0, count, 4):
        others = _four(t.rows, first + j, 1, first + count - 1)
        scores(o.table, width, centres, others, t.terms, 4 * j)
    for j in range(0, count, 4):
        error, surprise = logistic((shift - simd.load(t.terms, 4 * j, loss)) * sign)
        weight = simd.load(t.weights, 4 * j, loss)
        simd.store(t.terms, 4 * j, error * (weight * sign))
        loss = simd.fma(surprise, weight, loss)
    slots = _four(t.slots, centre, stride, last)
    spread(o.table, t.gradient, width, centres, slots, t.rows, t.slots, first, count, t.terms)
    return loss


@inline
def _learn_contexts(o: Objective, t: Task, n: int, start: int, stop: int, random: int) -> Any:
    """The pairs of the sequence whose centres are the items from ``start`` to ``stop``."""
    loss = simd.zeros(LANES)
    other_of, centre_of = simd.load(_OTHER_OF_LANE, 0, loss), simd.load(_CENTRE_OF_LANE, 0, loss)
    for i in range(start, stop, 4):
        _fetch(o.table, t, i + 4, min(i + 8, n))
        _fetch(o.table, t, n + i + o.far + 4, min(n + i + o.far + 8, 2 * n))
        # Sixteen centres in a row have the same reach, so the loops below repeat predictably.
        reach = o.near + int(uniform(random, i - (i - start) % 16) * (o.far - o.near + 1))
        first = max(start, i - reach)
        count = min(stop, i + 4 + reach) - first
        for j in range(0, count, 4):
            gap = simd.magnitude(other_of - centre_of + (first + j - i))
            weight = if_less(gap, o.near, 0, if_less(reach, gap, 0, 1))
            weight = if_less(other_of, count - j, if_less(centre_of, stop - i, weight, 0), 0)
            simd.store(t.weights, 4 * j, weight)
        loss += _learn(o, t, i, 1, stop - 1, n + first, count, 1.0)
        for c in range(i, min(i + 4, stop)):
            before = max(min(reach, c - start) - o.near + 1, 0)
            after = max(min(reach, stop - 1 - c) - max(o.near, 1) + 1, 0)
            t.contexts[np.uint64(c)] = before + after
    return loss


@inline
def _learn_negatives(o: Objective, t: Task, n: int) -> Any:
    """The centres that share a block lie far apart, so that their errors are unrelated."""
    loss = zero = simd.zeros(LANES)
    centre_of, blocks = simd.load(_CENTRE_OF_LANE, 0, zero), _blocks(o, n)
    item, stop, per_tile = 2 * n + SHARED, 2 * n + blocks * SHARED, 4 * SHARED // SHARERS
    apart = blocks * o.thinning
    for block in range(blocks):
        for i in range(block * o.thinning, n, 4 * apart):
            _fetch(o.table, t, item, min(item + per_tile, stop))
            item, weight = item + per_tile, zero
            for c in range(4):
                count = 0
                for centre in range(i + c * apart, min(i + c * apart + o.thinning, n)):
                    count += t.contexts[np.uint64(centre)]
                weight = if_less(centre_of, c, weight, count)
            for j in range(0, SHARED, 4):
                simd.store(t.weights, 4 * j, weight * (o.negatives / SHARED))
            loss += _learn(o, t, i, apart, n - 1, 2 * n + block * SHARED, SHARED, -1.0)
    return loss


@inline
def add_gradient(o: Objective, t: Task, centres: Array, n: int, random: int) -> tuple[float, float]:
    """Fill the slots with the way downhill. Return the summed loss and the number of pairs."""
    loss, stop, pairs = 0.0, 0, 0
    for sequence in range(len(centres)):
        start, stop = stop, stop + _length(centres, sequence)
        loss += simd.total(_learn_contexts(o, t, n, start, stop, random))
    for centre in range(n):
        pairs += t.contexts[centre]
    return loss + simd.total(_learn_negatives(o, t, n)), float(pairs)
