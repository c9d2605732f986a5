"""Greedy matching."""

import numpy as np

from gravec.arrays import Array
from gravec.kernels.jit import kernel


def greedy_matching(first: Array, second: Array, n_nodes: int) -> Array:
    """Each node's partner, or itself, after taking in order every pair that is still free."""
    partners = np.arange(n_nodes, dtype=np.int64)
    _match(first.astype(np.int64), second.astype(np.int64), partners)
    return partners


@kernel
def _match(first: Array, second: Array, partners: Array) -> None:
    for i in range(len(first)):
        u, v = first[i], second[i]
        if partners[u] == u and partners[v] == v:
            partners[u], partners[v] = v, u
