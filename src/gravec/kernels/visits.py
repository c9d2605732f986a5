"""Counts of where short random walks go."""

import numpy as np

from gravec.arrays import Array
from gravec.kernels.alias import draw
from gravec.kernels.jit import kernel
from gravec.kernels.random import stream, uniform

_ABREAST = 64  # Walks that advance together, so that their cache misses overlap.


@kernel
def count_visits(
    indptr: Array, indices: Array, alias: Array, first: int, walks: Array, steps: int, seed: int
) -> tuple[Array, Array, Array]:
    """CSR arrays of the visits by walks from the nodes ``first``, ``first + 1`` and so on.

    ``walks`` holds the number of walks from each. Every node must have an edge out. Columns come
    in the order of their first visit.
    """
    size = len(indptr) - 1
    room = 0
    for count in walks:
        room += min(count * steps, size)
    bounds, nodes = np.zeros(len(walks) + 1, np.int64), np.empty(room + 1, np.int32)
    visits, counts = np.empty(room, np.float32), np.zeros(size, np.int32)
    here, end = np.empty(_ABREAST, np.int64), 0
    for row in range(len(walks)):
        key, drawn = stream(seed, first + row), 0
        for started in range(0, walks[row], _ABREAST):
            here[:] = first + row
            for _ in range(steps):
                for walk in range(min(_ABREAST, walks[row] - started)):
                    node = here[walk]
                    node = indices[draw(alias, indptr[node], indptr[node + 1], uniform(key, drawn))]
                    here[walk], nodes[end] = node, node
                    end += counts[node] == 0
                    counts[node] += 1
                    drawn += 1
        for entry in range(bounds[row], end):
            visits[entry] = counts[nodes[entry]]
            counts[nodes[entry]] = 0
        bounds[row + 1] = end
    return visits[:end], nodes[:end], bounds
