"""The degrees of the nodes at each distance from a node, and how far two nodes differ in them."""

from dataclasses import dataclass

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from scipy import sparse

from gravec.arrays import Array, pattern
from gravec.kernels import pool
from gravec.kernels.jit import inline, kernel
from gravec.messages import progress

# How far, along each list, a warping path may stray from the path that pairs equal degrees.
_BAND = 3
_WORD, _NODES_AT_ONCE = 64, 1024
_PAIRS_AT_ONCE = 2048


@dataclass(frozen=True)
class Rings:
    """For each node and each distance below ``layers``, a sorted list of (degree, count).

    The ring of ``node`` at ``hops`` starts at ``starts[node * layers + hops]``.
    """

    layers: int
    starts: Array
    runs: Array

    def distances(self, left: Array, right: Array) -> Array:
        """A row per pair and a column per layer: the warping distances summed up to that layer.

        A distance is infinite from the first layer in which either node has an empty ring.
        """
        left, right = np.array(left, np.int64), np.array(right, np.int64)
        result = np.full((len(left), self.layers), np.inf, np.float32)
        longest = int(np.diff(self.starts).max())

        def compare(start: int, stop: int) -> None:
            part = slice(start, stop)
            _compare(self.starts, self.runs, longest, left[part], right[part], result[part])
            advance(stop - start)

        with progress("comparing rings", len(left)) as advance:
            pool.for_ranges(compare, len(left), _PAIRS_AT_ONCE)
        return result


def degree_rings(adjacency: sparse.csr_array, layers: int) -> Rings:
    """The rings at 0 to ``layers - 1`` hops in a symmetric matrix without loops.

    A few hops past a hub cover most of the graph, so 64 searches run as one, each in a bit of a
    word (Then et al., "The More the Merrier: Efficient Multi-Source Graph Traversal", 2014).
    """
    offsets, columns = pattern(adjacency)
    degrees, ranks = np.unique(np.diff(offsets), return_inverse=True)
    n = len(ranks)
    sizes = np.zeros((n, layers), np.int64)

    def search(start: int, stop: int) -> Array:
        words, found = np.zeros((n, 2), np.uint64), []
        for first in range(start, stop, _WORD):
            counts = np.zeros((min(_WORD, stop - first), layers, len(degrees)), np.int32)
            _count_rings(offsets, columns, ranks, first, words, counts)
            cells = np.flatnonzero(counts != 0)
            runs = degrees[cells % len(degrees)], counts.ravel()[cells]
            found.append(np.stack(runs, axis=1, dtype=np.float32))
            sizes[first : first + _WORD] = np.count_nonzero(counts, axis=2)
        advance(stop - start)
        return np.concatenate(found)

    with progress("finding rings", n) as advance:
        runs = np.concatenate(pool.map_ranges(search, n, _NODES_AT_ONCE))
    return Rings(layers, np.concatenate([[0], np.cumsum(sizes)]), runs)


@kernel
def _count_rings(
    offsets: Array, columns: Array, ranks: Array, first: int, words: Array, counts: Array
) -> None:
    """``counts[k, hops, rank]`` gets the nodes of that rank so many hops from node ``first + k``.

    ``words`` is zero before and after. It holds the searches that have seen each node, and those
    that are arriving there.
    """
    n, one = len(ranks), np.uint64(1)
    ring, bits = np.empty(n + 1, np.int32), np.empty(n, np.uint64)
    touched, size, used = np.empty(n + 1, np.int32), len(counts), 0
    # For each rank, 64 counters side by side: word d holds binary digit d of them all.
    digits = np.zeros((counts.shape[2], 32), np.uint64)
    for k in range(size):
        ring[k], words[first + k, 1] = first + k, one << np.uint64(k)
    for hops in range(counts.shape[1]):
        for place, node in enumerate(ring[:size]):
            seen, new = words[node, 0], words[node, 1]
            touched[used], bits[place] = node, new
            used += seen == 0
            words[node, 0], words[node, 1] = seen | new, 0
            _increment(digits[ranks[node]], new)
        for rank in range(len(digits)):
            for digit in range(32):
                word, digits[rank, digit] = digits[rank, digit], 0
                while word:
                    search: int = trailing_zeros(word)  # type: ignore[call-arg]
                    counts[search, hops, rank] += 1 << digit
                    word &= word - one
        leaving, size = ring[: size * (hops + 1 < counts.shape[1])].copy(), 0
        for place, node in enumerate(leaving):
            for other in columns[offsets[node] : offsets[node + 1]]:
                at = np.uint32(other)
                new, before = bits[place] & ~words[at, 0], words[at, 1]
                ring[size], words[at, 1] = other, before | new
                size += (before == 0) & (new != 0)
    for node in touched[:used]:
        words[node, 0] = 0


@inline
def _increment(digits: Array, carry: np.uint64) -> None:
    """Add 1 to the counters that have a bit in ``carry``."""
    digit = 0
    while carry:
        digits[digit], carry = digits[digit] ^ carry, digits[digit] & carry
        digit += 1


@kernel
def _compare(
    starts: Array, runs: Array, longest: int, left: Array, right: Array, result: Array
) -> None:
    layers, costs = result.shape[1], np.empty(longest, np.float32)
    for pair in range(len(left)):
        total = 0.0
        for hops in range(layers):
            u, v = left[pair] * layers + hops, right[pair] * layers + hops
            a, b = runs[starts[u] : starts[u + 1]], runs[starts[v] : starts[v + 1]]
            if len(a) == 0 or len(b) == 0:
                break
            total += _warp(a, b, costs)
            result[pair, hops] = total


@inline
def _warp(a: Array, b: Array, costs: Array) -> float:
    """Dynamic time warping in a band. A match costs (max / min - 1) x the larger count."""
    never = np.float32(np.inf)
    for j in range(len(b)):
        costs[j] = never
    behind, ahead, low = 0, 0, 0
    for i in range(len(a)):
        degree, count = a[i, 0], a[i, 1]
        while i >= _BAND and behind < len(b) and b[behind, 0] < a[i - _BAND, 0]:
            behind += 1
        while ahead < len(b) and (i + _BAND >= len(a) or b[ahead, 0] < a[i + _BAND, 0]):
            ahead += 1
        before, low = low, max(behind - _BAND, 0)
        corner = np.float32(0) if i == 0 else costs[low - 1] if low > before else never
        last = never
        for j in range(np.uint64(low), np.uint64(min(ahead + _BAND, len(b)))):
            cost = abs(degree - b[j, 0]) / min(degree, b[j, 0]) * max(count, b[j, 1])
            above = costs[j]
            last = cost + min(last, min(above, corner))
            corner, costs[j] = above, last
    return costs[len(b) - 1]
