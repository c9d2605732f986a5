"""First-order random walks on a CSR graph.

``indptr`` is int64, ``indices`` int32 and ``table`` an alias table with a segment per node. Walk
``i`` of a call takes the stream ``first + i``. Walks advance together, a step at a time, so that
their cache misses overlap.
"""

import numpy as np

from gravec.arrays import Array
from gravec.kernels.alias import draw
from gravec.kernels.jit import inline, kernel
from gravec.kernels.random import stream, uniform
from gravec.kernels.simd import scalar

TOGETHER = 64


@inline
def step(indptr: Array, indices: Array, table: Array, node: int, u: float) -> int:
    """A neighbour drawn in proportion to its weight, or -1 at or after a dead end."""
    if node < 0:
        return -1
    start, stop = scalar(indptr, node), scalar(indptr, node + 1)
    return scalar(indices, draw(table, start, stop, u)) if start < stop else -1


@kernel
def first_order(
    indptr: Array, indices: Array, table: Array, seed: int, first: int, walks: Array
) -> None:
    """Continue ``walks`` (count x length) from their first column."""
    count, length = walks.shape
    streams, draws = np.empty(TOGETHER, np.uint64), np.empty(TOGETHER)
    nodes = np.empty(TOGETHER, np.int32)
    for base in range(0, count, TOGETHER):
        block = walks[base : base + TOGETHER]
        for lane in range(len(block)):
            streams[lane], nodes[lane] = stream(seed, first + base + lane), block[lane, 0]
        for at in range(1, length):
            for lane in range(len(block)):  # A loop of its own, so that it is vectorised.
                draws[lane] = uniform(streams[lane], at)
            for lane in range(len(block)):
                nodes[lane] = step(indptr, indices, table, nodes[lane], draws[lane])
                block[lane, np.uint64(at)] = nodes[lane]


@kernel
def wander(
    indptr: Array, indices: Array, table: Array, seed: int, first: int, alpha: float, nodes: Array
) -> None:
    """Move each of ``nodes`` on with probability ``alpha`` until it stops or is at a dead end."""
    moving = np.empty(len(nodes), np.int64)
    for i in range(len(nodes)):
        moving[i] = i
    count, at = len(nodes), 0
    while count:
        kept = 0
        for j in range(count):  # Filters with no branch, which could not be predicted.
            moving[kept] = i = moving[j]
            kept += uniform(stream(seed, first + i), at) < alpha
        count = 0
        for j in range(kept):
            moving[count] = i = moving[j]
            node = step(indptr, indices, table, nodes[i], uniform(stream(seed, first + i), at + 1))
            if node >= 0:
                nodes[i] = node
                count += 1
        at += 2
