"""Phases of tasks inside a kernel, for phases too short to be worth a return to Python.

Tasks are numbered in order, and any thread claims the next one once every task of the earlier
phases is done. There is no fixed team, so a thread that is late, descheduled or interrupted
between tasks holds nobody up.
"""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
from numba import types

from gravec.arrays import Array
from gravec.kernels import pool
from gravec.kernels.jit import inline, intrinsic

FINISHED, BLOCKED = -1, -2
_CLAIMED, _DONE, _SHARES = 0, 16, 32  # On separate cache lines.
_PATIENCE = 100_000


def run_phases(work: Callable[[int, Array], bool], workers: int) -> None:
    """Call ``work(worker, counters)`` on each thread until it returns true for finished."""
    counters = np.zeros(_SHARES + workers, np.int64)

    def persist(worker: int) -> None:
        while not work(worker, counters):
            time.sleep(1e-6)  # Gives the CPU to whichever thread is holding the phase open.

    pool.run(persist, workers)


@inline
def claim(counters: Array, total: int, first_phase: int, second_phase: int) -> int:
    """The next of ``total`` tasks, in phases of the two sizes by turns; or FINISHED or BLOCKED."""
    for _ in range(_PATIENCE):
        task = _read(counters, _CLAIMED)
        if task >= total:
            return FINISHED
        place = task % (first_phase + second_phase)
        phase_start = task - (place if place < first_phase else place - first_phase)
        if _read(counters, _DONE) >= phase_start and _advance(counters, _CLAIMED, task):
            return task
    return BLOCKED


@inline
def claim_share(counters: Array, turn: int, worker: int, workers: int) -> int:
    """One of the ``workers`` shares of a phase that has as many tasks, on its ``turn``-th run.

    A thread gets its own share if that is still free, and so keeps the same data in its cache.
    """
    share = worker
    while not _advance(counters, _SHARES + share, turn):
        share = (share + 1) % workers
    return share


@inline
def finish(counters: Array) -> None:
    """Report a claimed task as done, which publishes its writes to the other threads."""
    while not _advance(counters, _DONE, _read(counters, _DONE)):
        pass


def _counter(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, values[0])
    return builder.gep(array.data, [values[1]])


@intrinsic
def _read(typing: Any, counters: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load_atomic(_counter(context, builder, signature, values), "acquire", 8)

    return types.int64(counters, types.int64), generate


@intrinsic
def _advance(typing: Any, counters: Any, index: Any, seen: Any) -> Any:
    """Add one to a counter if it still holds ``seen``, and say whether it did."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address, seen = _counter(context, builder, signature, values), values[2]
        result = builder.cmpxchg(address, seen, builder.add(seen, seen.type(1)), "seq_cst")
        return builder.extract_value(result, 1)

    return types.boolean(counters, types.int64, types.int64), generate
