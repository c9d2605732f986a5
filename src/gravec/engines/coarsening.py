"""HARP's hierarchy of ever smaller undirected graphs."""

import numpy as np
from scipy import sparse

from gravec.arrays import Array
from gravec.kernels.matching import greedy_matching


def hierarchy(
    adjacency: sparse.csr_array, smallest: int, seed: int
) -> tuple[list[sparse.csr_array], list[Array]]:
    """The graph and its coarser forms, and for each step the parent of every node.

    A step is star collapsing and then edge collapsing. Steps end at ``smallest`` nodes, or when
    one would leave no edge or remove under a tenth of the nodes.
    """
    rng = np.random.default_rng(seed)
    levels, parents = [adjacency], []
    while (n := levels[-1].shape[0]) > smallest:
        starless, first = _merge(levels[-1], star_partners(levels[-1], rng))
        coarse, second = _merge(starless, edge_partners(starless, rng))
        if coarse.nnz == 0 or coarse.shape[0] > 0.9 * n:
            break
        levels.append(coarse)
        parents.append(second[first])
    return levels, parents


def star_partners(adjacency: sparse.csr_array, rng: np.random.Generator) -> Array:
    """Pair off nodes that have the same neighbours. An unpaired node is its own partner."""
    n, linked = adjacency.shape[0], np.flatnonzero(np.diff(adjacency.indptr))
    marks = rng.integers(2**64, size=n, dtype=np.uint64)
    prints = np.add.reduceat(marks[adjacency.indices], adjacency.indptr[linked])
    order = np.argsort(prints, kind="stable")
    same = np.flatnonzero(np.diff(prints[order]) == 0)
    return greedy_matching(linked[order[same]], linked[order[same + 1]], n)


def edge_partners(adjacency: sparse.csr_array, rng: np.random.Generator) -> Array:
    """A random maximal matching. An unmatched node is its own partner."""
    edges = sparse.triu(adjacency, 1)
    order = rng.permutation(edges.nnz)
    return greedy_matching(edges.row[order], edges.col[order], adjacency.shape[0])


def _merge(adjacency: sparse.csr_array, partners: Array) -> tuple[sparse.csr_array, Array]:
    """Join partners into one node. Parallel edges add up and inner edges vanish."""
    kept, parent = np.unique(np.minimum(partners, np.arange(len(partners))), return_inverse=True)
    edges = adjacency.tocoo()
    u, v = parent[edges.row], parent[edges.col]
    shape = len(kept), len(kept)
    return sparse.csr_array((edges.data[u != v], (u[u != v], v[u != v])), shape=shape), parent
