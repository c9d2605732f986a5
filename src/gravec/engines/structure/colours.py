"""Weisfeiler–Lehman colour refinement."""

import numpy as np
from scipy import sparse

from gravec.arrays import Array

_SEED = 0x57A7E


def colours_of(table: Array) -> Array:
    """A number from 0 for each row, the same for equal rows, in the rows' sorted order."""
    order = np.lexsort(table.T[::-1])
    ordered, colours = table[order], np.zeros(len(table), np.int64)
    colours[order[1:]] = np.cumsum((ordered[1:] != ordered[:-1]).any(axis=1))
    return colours


def refine(adjacency: sparse.csr_array, colours: Array) -> Array:
    """One round: two nodes keep a common colour only if their neighbours' colours are the same.

    A multiset of colours is compared by the sum of a random 64-bit key for each, so the time is
    linear in the edges. For one dictionary over many graphs, pass their disjoint union.
    """
    keys = np.random.default_rng(_SEED).integers(2**64, size=colours.max() + 1, dtype=np.uint64)
    running = np.zeros(adjacency.nnz + 1, np.uint64)
    np.cumsum(keys[colours][adjacency.indices], out=running[1:])
    return colours_of(np.column_stack([colours, np.diff(running[adjacency.indptr]).view(np.int64)]))
