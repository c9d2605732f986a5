"""Skip-gram with negative sampling, in synchronous rounds that no thread count can change.

A task is a few sequences. In the first phase of a round, each task sums its gradient against the
frozen table, into one slot per row that it touches. In the second, the rows are shared out among
the threads, and each row takes the steps of its slots in task order. ``tiles`` has the arithmetic.
"""

from typing import NamedTuple

import numpy as np

from gravec.arrays import Array
from gravec.kernels import simd
from gravec.kernels.jit import inline, kernel
from gravec.kernels.random import stream
from gravec.kernels.schedule import FINISHED, claim, claim_share, finish
from gravec.kernels.sgns_gradient import SLOT, Objective, Task, add_gradient, lay_out
from gravec.kernels.simd import LANES

MEMORY = 0.9  # How much of a row's past squared gradients survives a step.
FLOOR = 1e-4  # Keeps a vanishing gradient from being blown up into a full step.
_AHEAD = 12  # Rows between a prefetch and its use.
_LAG = 4  # Slots between finding a scale and using it, which hides the wait for it.


class Steps(NamedTuple):
    """RMSProp with one scale per row."""

    squares: Array  # per row, the fading sum of its squared gradients
    pace: Array  # per row, a factor on the learning rate
    weight_decay: float


class Round(NamedTuple):
    """What passes from the first phase of a round to the second."""

    gradient: Array  # (tasks * slots) x width, in int8 to spare the traffic between cores
    slots: Array  # tasks x slots
    used: Array  # per task, the number of slots in use
    task_size: int  # in sequences


def new_round(tasks: int, task_size: int, task: Task) -> Round:
    slots, width = task.gradient.shape
    gradient = simd.aligned_zeros(tasks * slots, width, np.int8)
    return Round(
        gradient, np.zeros((tasks, slots), SLOT), np.zeros(tasks, np.int64), int(task_size)
    )


@inline
def _publish(t: Task, slots: Array, out: Array) -> None:
    """Move the gradient of a task's slots into the round, and leave zeros behind."""
    width, zero = t.gradient.shape[1], simd.zeros(LANES)
    for slot in range(len(slots) + _LAG):
        if slot < len(slots):
            square = peak = zero
            for k in range(slot * width, (slot + 1) * width, LANES):
                size = simd.magnitude(simd.load(t.gradient, k, zero))
                square, peak = simd.fma(size, size, square), simd.if_less(peak, size, size, peak)
            slots[slot].unit = (simd.largest(peak) + np.float32(1e-18)) * np.float32(1 / 127)
            slots[slot].square = simd.total(square)
        if slot >= _LAG:
            scale = np.float32(1) / slots[slot - _LAG].unit
            for k in range((slot - _LAG) * width, (slot - _LAG + 1) * width, LANES):
                simd.prefetch_to_write(out, k + 2 * _AHEAD * width)
                simd.store_bytes(out, k, simd.load(t.gradient, k, zero) * scale)
                simd.store(t.gradient, k, zero)


@inline
def _update(
    table: Array, steps: Steps, r: Round, t: Task, place: int, share: int, shares: int, rate: float
) -> None:
    """Take the steps of one task for one share of the rows. ``t`` is only working space."""
    width, slots, count, zero = table.shape[1], r.slots[place], 0, simd.zeros(LANES)
    for slot in range(r.used[place]):
        simd.prefetch(slots, len(slots) + slot)
        t.slots[np.uint64(count)] = slot
        # Runs of 16 rows stay together, because their squares lie in one cache line.
        count += ((slots[slot].row >> 4) * 40503 & 0xFFFF) * shares >> 16 == share
    for i in range(count):
        later = slots[np.uint64(t.slots[min(i + 2 * _AHEAD, count - 1)])]
        simd.prefetch_to_write(steps.squares, later.row)
        entry = slots[np.uint64(t.slots[i])]
        index = np.uint64(entry.row)
        steps.squares[index] = steps.squares[index] * np.float32(MEMORY) + entry.square
        pace = np.float32(rate) * steps.pace[index]
        t.factors[i, 0] = entry.unit * pace / np.sqrt(steps.squares[index] + np.float32(FLOOR))
        t.factors[i, 1] = np.float32(1) - pace * np.float32(steps.weight_decay)
        t.rows[i], t.slots[i] = entry.row * width, (place * len(slots) + t.slots[i]) * width
    for i in range(count):
        ahead = min(i + _AHEAD, count - 1)
        row, slot, next_row, next_slot = t.rows[i], t.slots[i], t.rows[ahead], t.slots[ahead]
        size, shrink = t.factors[i, 0], t.factors[i, 1]
        for k in range(0, width, LANES):
            simd.prefetch_to_write(table, next_row + k)
            simd.prefetch(r.gradient, next_slot + k)
            kept = simd.load(table, row + k, zero) * shrink
            step = simd.load_bytes(r.gradient, slot + k, zero)
            simd.store(table, row + k, simd.fma(step, size, kept))


@kernel
def train(
    o: Objective,
    steps: Steps,
    r: Round,
    centres: Array,
    contexts: Array,
    seed: int,
    rates: Array,
    tally: Array,
    t: Task,
    worker: int,
    workers: int,
    counters: Array,
) -> bool:
    """Help with the rounds over ``centres`` and ``contexts`` (sequences x length, int32).

    ``rates`` has each task's learning rate, and ``tally`` (tasks x 2) receives its loss and its
    number of pairs. Returns true when all is done, and false when blocked by another thread.
    """
    tasks, (per_round, capacity) = len(rates), r.slots.shape
    tickets = (tasks + per_round - 1) // per_round * (per_round + workers)
    while True:
        ticket = claim(counters, tickets, per_round, workers)
        if ticket < 0:
            return ticket == FINISHED
        turn, place = divmod(ticket, per_round + workers)
        first = turn * per_round
        if place >= per_round:
            share = claim_share(counters, turn, worker, workers)
            for task in range(first, min(first + per_round, tasks)):
                _update(o.table, steps, r, t, task - first, share, workers, rates[task])
        elif first + place < tasks:
            task = first + place
            a, b, random = task * r.task_size, (task + 1) * r.task_size, stream(seed, task)
            n, used = lay_out(o, t, r.slots[place], centres[a:b], contexts[a:b], random)
            tally[task, 0], tally[task, 1] = add_gradient(o, t, centres[a:b], n, random)
            _publish(t, r.slots[place, :used], r.gradient[place * capacity :])
            r.used[place] = used
        finish(counters)
