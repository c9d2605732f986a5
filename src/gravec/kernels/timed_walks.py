"""Walks that take events in strictly increasing time.

A contact is an event seen from one end. ``hops`` has a word for each: the node that it leads to
and, in the lowest ``bits``, the number of later contacts of that node. They are the last before
``ends[node]``. Walking waits for this table, so it is kept as small as it can be.
"""

import math

import numpy as np

from gravec.arrays import Array
from gravec.kernels.alias import draw
from gravec.kernels.jit import inline, kernel
from gravec.kernels.random import below, stream, uniform
from gravec.kernels.simd import choose, scalar

BIASES = ("uniform", "linear", "exponential")
# Walks that advance together. Most end early, so it takes many to keep cache misses overlapping.
_TOGETHER, _VECTORS = 256, 8


@kernel
def log_tails(logs: Array, indptr: Array) -> None:
    """Turn log weights into the log of the sum from each to the end of its segment."""
    for node in range(len(indptr) - 1):
        for at in range(indptr[node + 1] - 2, indptr[node] - 1, -1):
            logs[at] = np.logaddexp(logs[at], logs[at + 1])


@inline
def _pick(
    bias: int,
    tails: Array,
    random: int,
    first: int,
    lanes: Array,
    firsts: Array,
    counts: Array,
    draws: Array,
    n: int,
) -> None:
    """Move each of ``firsts`` to one of its ``counts`` contacts. A bias favours the soonest."""
    if bias == 0:
        for i in range(n + -n % _VECTORS):  # Spare lanes cost less than a scalar remainder.
            firsts[i] += below(random, first + lanes[i], counts[i])
        return
    for i in range(n):  # A loop of its own, so that it is vectorised.
        draws[i] = uniform(random, first + lanes[i])
    if bias == 1:
        for i in range(n):
            from_last = int((math.sqrt(4.0 * draws[i] * counts[i] * (counts[i] + 1) + 1) - 1) / 2)
            firsts[i] += max(counts[i] - 1 - from_last, 0)
    else:
        most = 0
        for i in range(n):
            draws[i], most = tails[firsts[i]] + math.log(1 - draws[i]), max(most, counts[i])
        while most > 1:  # The binary searches advance together, so their cache misses overlap.
            for i in range(n):
                half = counts[i] >> 1
                firsts[i] += choose(tails[np.uint64(firsts[i] + half)] >= draws[i], half, 0)
                counts[i] -= half
            most -= most >> 1


@kernel
def timed_walks(
    owners: Array,
    hops: Array,
    bits: int,
    ends: Array,
    starts: Array,
    bias: int,
    tails: Array,
    stride: np.uint64,
    seed: int,
    first: int,
    walks: Array,
    shortest: int,
) -> None:
    """Fill ``walks`` (count x length), and blank those with fewer than ``shortest`` nodes.

    ``starts`` is an alias table over the contacts. Walk i reads it ``i · stride / 2**64`` of the
    way round from the middle of a random slot.
    """
    origin = np.uint64(stream(seed, -1) % np.uint64(len(hops))) * np.uint64(2) + np.uint64(1)
    origin *= np.uint64(2**63) // np.uint64(len(hops))
    lanes, contacts = np.zeros(_TOGETHER, np.int64), np.zeros(_TOGETHER, np.int64)
    counts, draws = np.zeros(_TOGETHER, np.int64), np.empty(_TOGETHER)
    for base in range(0, len(walks), _TOGETHER):
        block = walks[base : base + _TOGETHER]
        alive, length = block.shape
        cells = block.reshape(block.size)
        for cell in range(len(cells)):
            cells[cell] = -1
        for lane in range(alive):
            place = origin + np.uint64(first + base + lane) * stride
            draws[lane] = float(np.int64(place >> np.uint64(12))) * 2.0**-52
            lanes[lane], contacts[lane] = lane, int(draws[lane] * len(hops))
        if len(starts):  # Within the loop above, this would keep it from being vectorised.
            for lane in range(alive):
                contacts[lane] = draw(starts, 0, len(hops), draws[lane])
        for lane in range(alive):
            block[lane, 0] = owners[np.uint64(contacts[lane])]
        for at in range(1, length):
            for lane in range(alive):  # Only loads, so that many cache misses overlap.
                contacts[lane] = scalar(hops, contacts[lane])
            kept, column = np.uint64(0), cells[at:]
            for lane in range(alive):  # Filters with no branch, which could not be predicted.
                walk, hop = lanes[lane], contacts[lane]
                node, choices = hop >> bits, hop & ((1 << bits) - 1)
                later = scalar(ends, node) - choices
                column[np.uint64(walk * length)] = node
                lanes[kept], contacts[kept], counts[kept] = walk, later, choices
                kept += np.uint64(choices > 0)
            alive = np.int64(kept)
            if not alive:
                break
            _pick(
                bias, tails, stream(seed, at), first + base, lanes, contacts, counts, draws, alive
            )
        if shortest > 2:
            for lane in range(len(block)):
                if block[lane, shortest - 1] < 0:
                    block[lane, :shortest] = -1
