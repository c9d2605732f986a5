"""Skip-gram with negative sampling, in synchronous rounds that no thread count can change.

A task is a few sequences. In the first phase of a round, each task sums its gradient against the
frozen table, into one slot per row that it touches. In the second, the rows are shared out among
the threads, and each row takes its slots' steps in task order.
"""

from typing import Any, NamedTuple

import numpy as np

from gravec.arrays import Array
from gravec.kernels.alias import draw
from gravec.kernels.jit import inline, kernel
from gravec.kernels.random import stream, uniform
from gravec.kernels.schedule import FINISHED, claim, finish
from gravec.kernels.simd import LANES, fma, if_less, load, magnitude, prefetch, store, total, zeros
from gravec.kernels.tiles import logistic, scores, spread

SHARED_NEGATIVES = 16
SHARERS = 16
MEMORY = 0.9
FLOOR = 1e-4
RECENT_ROWS = 8192
_OTHER_OF_LANE = np.arange(LANES, dtype=np.float32) // 4
_CENTRE_OF_LANE = np.arange(LANES, dtype=np.float32) % 4


class Model(NamedTuple):
    """What is learned, and by which rule."""

    table: Array  # rows x width; a token's context row is ``context_offset`` after its own
    squares: Array  # per row, its squared gradients so far, each fading by MEMORY at a step
    pace: Array  # per row, a factor on the learning rate
    context_offset: int
    noise: Array  # an alias table over the tokens, with a segment for each kind of token
    kinds: Array  # the bounds of those segments
    negatives: float
    positive_shift: float
    negative_shift: float
    near: int
    far: int
    seed: int
    weight_decay: float


class Round(NamedTuple):
    """What passes from the first phase of a round to the second."""

    gradient: Array  # (tasks * slots) x width
    row_of_slot: Array  # tasks x slots
    used: Array  # per task, the number of slots in use
    task_size: int  # in sequences


class Scratch(NamedTuple):
    """One thread's working space. An item is a centre, a context or a negative of a task."""

    rows: Array  # per item, its offset in the table
    slots: Array  # per item, its offset in the gradient
    recent: Array  # the slot last given to a row, by the row's low bits
    contexts: Array  # per centre, how many contexts it had
    terms: Array
    weights: Array


@inline
def _items(offsets: Array, first: int, stride: int, last: int) -> Any:
    """Four items' offsets. Those past ``last`` repeat it, and the caller gives them no weight."""
    return (
        offsets[np.uint64(first)],
        offsets[np.uint64(min(first + stride, last))],
        offsets[np.uint64(min(first + 2 * stride, last))],
        offsets[np.uint64(min(first + 3 * stride, last))],
    )


@inline
def _fetch(table: Array, offset: int) -> None:
    for k in range(0, table.shape[1], LANES):
        prefetch(table, offset + k)


@inline
def _assign_slots(m: Model, r: Round, s: Scratch, place: int, n_items: int) -> None:
    """Turn the row numbers in ``s.rows`` into offsets, and give each row a zeroed slot."""
    width, base, used = m.table.shape[1], place * r.row_of_slot.shape[1], 0
    for item in range(n_items):
        row = s.rows[item]
        slot = min(s.recent[row & (RECENT_ROWS - 1)], used)
        r.row_of_slot[place, used] = row
        slot = slot if r.row_of_slot[place, slot] == row else used
        used += slot == used
        s.recent[row & (RECENT_ROWS - 1)] = slot
        s.rows[item], s.slots[item] = row * width, (base + slot) * width
    r.used[place] = used
    for k in range(base * width, (base + used) * width, LANES):
        store(r.gradient, k, zeros(LANES))


@inline
def _learn(
    m: Model,
    r: Round,
    s: Scratch,
    centre: int,
    stride: int,
    last: int,
    first: int,
    count: int,
    sign: float,
) -> Any:
    """Add the gradient of four centres against ``count`` items from ``first``; return the loss.

    ``sign`` is 1 for contexts and -1 for negatives, and ``s.weights`` weighs the pairs.
    """
    width, loss = m.table.shape[1], zeros(LANES)
    shift = m.positive_shift if sign > 0 else m.negative_shift
    centres = _items(s.rows, centre, stride, last)
    for j in range(0, count, 4):
        others = _items(s.rows, first + j, 1, first + count - 1)
        store(s.terms, 4 * j, scores(m.table, width, centres, others))
    for j in range(0, count, 4):
        error, surprise = logistic((shift - load(s.terms, 4 * j, loss)) * sign)
        weight = load(s.weights, 4 * j, loss)
        store(s.terms, 4 * j, error * (weight * sign))
        loss = fma(surprise, weight, loss)
    slots = _items(s.slots, centre, stride, last)
    spread(m.table, r.gradient, width, centres, slots, s.rows, s.slots, first, count, s.terms)
    return loss


@inline
def _gradient(
    m: Model, r: Round, s: Scratch, centres: Array, contexts: Array, place: int, random: int
) -> tuple[float, float]:
    """Fill the slots of one task. Return its summed loss and its number of pairs."""
    n, kind = 0, 0
    for sequence in range(len(centres)):
        n += _length(centres, sequence)
    item = 0
    for sequence in range(len(centres)):
        for at in range(_length(centres, sequence)):
            s.rows[item] = centres[sequence, at]
            s.rows[n + item] = contexts[sequence, at] + m.context_offset
            item += 1
    while contexts[0, 0] >= m.kinds[kind + 1]:
        kind += 1
    blocks = (n + SHARERS - 1) // SHARERS
    n_items = 2 * n + blocks * SHARED_NEGATIVES
    for item in range(2 * n, n_items):
        token = draw(m.noise, m.kinds[kind], m.kinds[kind + 1], uniform(random, item))
        s.rows[item] = token + m.context_offset
    _assign_slots(m, r, s, place, n_items)

    loss = zero = zeros(LANES)
    other_of, centre_of = load(_OTHER_OF_LANE, 0, zero), load(_CENTRE_OF_LANE, 0, zero)
    stop = pairs = 0
    for sequence in range(len(centres)):
        start, stop = stop, stop + _length(centres, sequence)
        for i in range(start, stop, 4):
            for ahead in range(i + 4, min(i + 8, n)):
                _fetch(m.table, s.rows[ahead])
                _fetch(m.table, s.rows[min(n + ahead + m.far, 2 * n - 1)])
            reach = m.near + int(uniform(random, i) * (m.far - m.near + 1))
            first, count = max(start, i - reach), min(stop, i + 4 + reach) - max(start, i - reach)
            for j in range(0, count, 4):
                gap = magnitude(other_of - centre_of + (first + j - i))
                weight = if_less(gap, m.near, 0, if_less(reach, gap, 0, 1))
                weight = if_less(other_of, count - j, if_less(centre_of, stop - i, weight, 0), 0)
                store(s.weights, 4 * j, weight)
            loss += _learn(m, r, s, i, 1, stop - 1, n + first, count, 1.0)
            for c in range(i, min(i + 4, stop)):
                before = max(min(reach, c - start) - m.near + 1, 0)
                after = max(min(reach, stop - 1 - c) - max(m.near, 1) + 1, 0)
                s.contexts[c] = before + after
                pairs += before + after

    # The centres that share a block of negatives lie far apart, so their errors are unrelated.
    for block in range(blocks):
        first = 2 * n + block * SHARED_NEGATIVES
        for i in range(block, n, 4 * blocks):
            ahead = first + SHARED_NEGATIVES + i // (4 * blocks) * (4 * SHARED_NEGATIVES // SHARERS)
            for item in range(ahead, min(ahead + 4 * SHARED_NEGATIVES // SHARERS, n_items)):
                _fetch(m.table, s.rows[item])
            weight = zero
            for c in range(4):
                share = s.contexts[i + c * blocks] if i + c * blocks < n else 0
                weight = if_less(centre_of, c, weight, share)
            for j in range(0, SHARED_NEGATIVES, 4):
                store(s.weights, 4 * j, weight * (m.negatives / SHARED_NEGATIVES))
            loss += _learn(m, r, s, i, blocks, n - 1, first, SHARED_NEGATIVES, -1.0)
    return total(loss), pairs


@inline
def _length(sequences: Array, sequence: int) -> int:
    length = sequences.shape[1]
    while length and sequences[sequence, length - 1] < 0:
        length -= 1
    return length


@inline
def _update(
    m: Model, r: Round, s: Scratch, place: int, owner: int, owners: int, rate: float
) -> None:
    """Take an RMSProp step, with one scale per row, for the slots of a task that ``owner`` has."""
    width, base, mine = m.table.shape[1], place * r.row_of_slot.shape[1], 0
    for slot in range(r.used[place]):
        row = r.row_of_slot[place, slot]
        s.rows[mine], s.slots[mine] = row, (base + slot) * width
        # Runs of 16 rows have one owner, because their squares share a cache line.
        mine += ((row >> 4) * 40503 & 0xFFFF) * owners >> 16 == owner
    for i in range(mine):
        ahead = min(i + 6, mine - 1)
        _fetch(m.table, s.rows[ahead] * width)
        _fetch(r.gradient, s.slots[ahead])
        prefetch(m.squares, s.rows[ahead])
        prefetch(m.pace, s.rows[ahead])
        row, slot, square = s.rows[i], s.slots[i], zeros(LANES)
        for k in range(0, width, LANES):
            part = load(r.gradient, slot + k, square)
            square = fma(part, part, square)
        m.squares[row] = m.squares[row] * np.float32(MEMORY) + total(square)
        pace = np.float32(rate) * m.pace[row]
        size = pace / np.sqrt(m.squares[row] + np.float32(FLOOR))
        shrink = np.float32(1) - pace * np.float32(m.weight_decay)
        for k in range(0, width, LANES):
            old = load(m.table, row * width + k, square) * shrink
            store(m.table, row * width + k, fma(load(r.gradient, slot + k, square), size, old))


@kernel
def train(
    m: Model,
    r: Round,
    centres: Array,
    contexts: Array,
    first_sequence: int,
    rates: Array,
    tally: Array,
    owners: int,
    s: Scratch,
    counters: Array,
) -> bool:
    """Help with the rounds over ``centres`` and ``contexts`` (sequences x length, int32).

    ``rates`` has each task's learning rate, and ``tally`` (tasks x 2) receives its loss and its
    number of pairs. Returns true when all is done, and false when blocked by another thread.
    """
    tasks, per_round = len(rates), len(r.used)
    rounds = (tasks + per_round - 1) // per_round
    while True:
        ticket = claim(counters, rounds * (per_round + owners), per_round, owners)
        if ticket < 0:
            return ticket == FINISHED
        first, place = ticket // (per_round + owners) * per_round, ticket % (per_round + owners)
        if place >= per_round:
            for task in range(first, min(first + per_round, tasks)):
                _update(m, r, s, task - first, place - per_round, owners, rates[task])
        elif first + place < tasks:
            task = first + place
            a, b = task * r.task_size, (task + 1) * r.task_size
            random = stream(m.seed, first_sequence + a)
            loss, pairs = _gradient(m, r, s, centres[a:b], contexts[a:b], place, random)
            tally[task, 0], tally[task, 1] = loss, pairs
        finish(counters)
