"""Shortest paths."""

import numpy as np
from scipy import sparse

from gravec.arrays import Array, pattern
from gravec.kernels import pool
from gravec.kernels.jit import inline, kernel


def shortest_paths(lengths: sparse.csr_array, sources: Array) -> Array:
    """The float32 distance from each source to every node; infinite where no path leads.

    ``lengths`` holds the length of each edge. A stored zero is an edge of length zero.
    """
    distances = np.full((len(sources), lengths.shape[0]), np.inf, np.float32)
    if (lengths.data == 1).all():
        edges, rows = pattern(lengths), np.array(sources, np.int64)

        def fill(start: int, stop: int) -> None:
            _hops(*edges, rows[start:stop], distances[start:stop])
    else:
        from scipy.sparse.csgraph import dijkstra

        def fill(start: int, stop: int) -> None:
            distances[start:stop] = dijkstra(lengths, indices=sources[start:stop])

    pool.for_ranges(fill, len(sources), max(1, 2**21 // (lengths.nnz + lengths.shape[0])))
    return distances


@inline
def next_ring(
    offsets: Array, columns: Array, queue: Array, start: int, stop: int, seen: Array
) -> int:
    """Append the unseen neighbours of ``queue[start:stop]`` to it, and return its new length.

    ``queue`` has a spare place at its end, so that the loop needs no branch.
    """
    end = stop
    for node in queue[start:stop]:
        for other in columns[offsets[node] : offsets[node + 1]]:
            queue[end] = other
            end += 1 - seen[np.uint32(other)]
            seen[np.uint32(other)] = 1
        if end == len(seen):
            break
    return end


@kernel
def _hops(offsets: Array, columns: Array, sources: Array, distances: Array) -> None:
    """Breadth-first search from each source, into its row of ``distances``."""
    n = len(offsets) - 1
    queue, seen = np.empty(n + 1, np.int32), np.empty(n, np.int8)
    for row, source in enumerate(sources):
        seen[:] = 0
        queue[0], seen[source] = source, 1
        start, stop, hops = 0, 1, 0
        while start < stop:
            for node in queue[start:stop]:
                distances[row, node] = hops
            start, stop = stop, next_ring(offsets, columns, queue, start, stop, seen)
            hops += 1


def sweep(matrix: sparse.csr_array) -> tuple[Array, int]:
    """The nodes of a symmetric matrix in breadth-first order, and the most junctions in a ring.

    A junction has three neighbours or more, once the trees that hang from the graph are cut off.
    """
    queue = np.empty(matrix.shape[0] + 1, np.int32)
    widest = _sweep(*pattern(matrix), queue)
    return queue[:-1], widest


@kernel
def _sweep(offsets: Array, columns: Array, queue: Array) -> int:
    n = len(offsets) - 1
    seen, rings, stop, ring = np.zeros(n, np.int8), np.empty(n, np.int32), 0, 0
    for source in range(n):
        if not seen[source]:
            queue[stop], seen[source] = source, 1
            start, stop = stop, stop + 1
            while start < stop:
                rings[start:stop], ring = ring, ring + 1
                start, stop = stop, next_ring(offsets, columns, queue, start, stop, seen)
    junctions, kept = np.zeros(ring, np.int32), seen
    for place in range(n - 1, -1, -1):
        node, neighbours = queue[place], 0
        for other in columns[offsets[node] : offsets[node + 1]]:
            neighbours += other != node and kept[other] == 1
        kept[node] = neighbours > 1
        junctions[rings[place]] += neighbours > 2
    return int(junctions.max())
