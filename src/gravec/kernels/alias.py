"""Walker's alias method: constant-time draws from each segment of an array of weights."""

import numpy as np

from gravec.arrays import Array
from gravec.kernels import pool
from gravec.kernels.jit import inline, kernel
from gravec.kernels.random import uniform
from gravec.kernels.simd import choose

# A slot keeps its own item with probability ``keep`` and otherwise gives item ``other`` of its
# segment. ``share`` is the probability of the slot's own item within the segment.
SLOT = np.dtype([("keep", np.float32), ("other", np.int32), ("share", np.float32)])
UNIFORM = np.empty(0, SLOT)


def alias_table(weights: Array, bounds: Array | None = None) -> Array:
    """One slot per weight. ``bounds`` cuts the weights into segments, as a CSR ``indptr`` does."""
    weights = np.require(weights, np.float64, ("C", "W"))
    bounds = np.array([0, len(weights)] if bounds is None else bounds, np.int64)
    table, segments = np.empty(len(weights), SLOT), len(bounds) - 1
    pool.for_ranges(lambda a, b: _build(weights, bounds[a : b + 1], table), segments, 4096)
    return table


def sample(table: Array, seed: int, start: int, stop: int) -> Array:
    """Draws ``start`` to ``stop`` of the endless series that ``seed`` gives from one segment."""
    out = np.empty(stop - start, np.int64)
    pool.for_ranges(lambda a, b: _sample(table, seed, start + a, out[a:b]), len(out), 2**16)
    return out


@inline
def draw(table: Array, start: int, stop: int, u: float) -> int:
    """The item of a non-empty segment that ``u`` in [0, 1) picks. ``UNIFORM`` weighs all alike."""
    scaled = u * (stop - start)
    slot = int(scaled)
    if len(table):
        entry = table[np.uint64(start + slot)]
        slot = choose(scaled - slot < entry.keep, slot, entry.other)
    return start + slot


@kernel
def _sample(table: Array, seed: int, first: int, out: Array) -> None:
    for i in range(len(out)):
        out[i] = draw(table, 0, len(table), uniform(seed, first + i))


@kernel
def _build(weights: Array, bounds: Array, table: Array) -> None:
    """Fill the slots by one sweep that pairs each light item with the current heavy one."""
    for segment in range(len(bounds) - 1):
        start, stop = bounds[segment], bounds[segment + 1]
        size, total, rounded = stop - start, 0.0, 0.0
        for i in range(start, stop):
            total += weights[i]
        # Rounding the shares first makes the table the same whatever the weights' scale.
        for i in range(start, stop):
            table[i].share = weights[i] / total if total > 0 else 1 / size
            table[i].keep, table[i].other = 1, i - start
            rounded += table[i].share
        scale = size / rounded
        light, heavy, spent, left = start, start - 1, -1, 0.0
        while True:
            if left < 1:  # The heavy item has become light, and the next one fills it up.
                spent, heavy = heavy, heavy + 1
                while heavy < stop and table[heavy].share * scale < 1:
                    heavy += 1
                if heavy == stop:
                    break
                if spent >= start:
                    table[spent].keep, table[spent].other = left, heavy - start
                left = table[heavy].share * scale - (1 - left if spent >= start else 0)
                continue
            while light < stop and table[light].share * scale >= 1:
                light += 1
            if light == stop:
                break
            table[light].keep, table[light].other = table[light].share * scale, heavy - start
            left -= 1 - table[light].share * scale
            light += 1
