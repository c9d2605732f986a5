"""Edge lists to CSR arrays. Sorting packed integers is several times faster than SciPy's way."""

import numpy as np
from scipy import sparse

from gravec import memory
from gravec.arrays import Array
from gravec.graph.parts import Edges

_BLOCK = 2**16


def adjacency_of(edges: Edges, n: int, directed: bool) -> sparse.csr_array:
    """Repeats of an unweighted edge are one entry; repeats of a weighted edge add up."""
    sources, targets, weights = edges.sources, edges.targets, edges.weights
    bits, m = max(n - 1, 1).bit_length(), len(edges)
    keys: Array = np.empty(m if directed else 2 * m, np.uint32 if bits <= 16 else np.uint64)
    _pack(sources, targets, bits, keys[:m])
    if not directed:
        _pack(targets, sources, bits, keys[m:])
    if weights is None:
        keys.sort()
    else:
        if not directed:
            weights = np.concatenate([weights, np.where(sources == targets, 0, weights)])
        order, keys = stable_sort(keys)
        weights = weights[order]
    first = run_starts(keys)
    repeats = np.flatnonzero(~first)
    index = np.int32 if len(keys) < 2**31 else np.int64
    starts = np.append(np.searchsorted(keys, np.arange(n, dtype=keys.dtype) << bits), len(keys))
    indptr = (starts - np.searchsorted(repeats, starts)).astype(index)
    indices = np.empty(indptr[-1], index)
    filled = 0
    for start in range(0, len(keys), _BLOCK):  # In blocks, to keep the peak of memory down.
        block = keys[start : start + _BLOCK][first[start : start + _BLOCK]]
        indices[filled : filled + len(block)] = block & ((1 << bits) - 1)
        filled += len(block)
    if weights is not None:
        data = np.add.reduceat(weights, np.flatnonzero(first)) if len(repeats) else weights
    else:
        reusable = keys.itemsize == 8 and 10 * len(repeats) < len(keys)
        data = keys.view(np.float64)[:filled] if reusable else np.empty(filled)
        data[:] = 1
    matrix = sparse.csr_array((data, indices, indptr), shape=(n, n))
    if weights is not None:
        matrix.eliminate_zeros()
    matrix.has_canonical_format = True
    return matrix


def _pack(high: Array, low: Array, bits: int, out: Array) -> None:
    out[:] = high
    out <<= bits
    np.bitwise_or(out, low, out=out, dtype=out.dtype, casting="unsafe")


def run_starts(values: Array) -> Array:
    """A mask of the first of each run of equal values."""
    first = np.ones(len(values), bool)
    np.not_equal(values[1:], values[:-1], out=first[1:])
    return first


def stable_sort(keys: Array) -> tuple[Array, Array]:
    """The stable order of non-negative integers, and the sorted integers."""
    bits = len(keys).bit_length()
    if int(keys.max(initial=0)).bit_length() + bits > 64:
        order = np.argsort(keys, kind="stable")
        return order, keys[order]
    packed = keys.astype(np.uint64)
    packed <<= bits
    packed |= np.arange(len(keys), dtype=np.uint64)
    packed.sort()
    order = (packed & ((1 << bits) - 1)).view(np.int64)
    packed >>= bits
    return order, packed.astype(keys.dtype, copy=False)


def clique_expansion(incidence: sparse.csr_array) -> sparse.csr_array:
    """The unweighted graph that links every two nodes that share a hyperedge."""
    sizes = np.diff(incidence.indptr).astype(np.float64)
    memory.require(
        36 * min((sizes**2).sum(), float(incidence.shape[1]) ** 2),
        f"Linking the members of hyperedges of up to {sizes.max(initial=0):,.0f} nodes",
        'Read the table as a graph of groups and members: format="edges", bipartite=True.',
    )
    linked = without_loops((incidence.T @ incidence).tocsr())
    linked.sort_indices()
    linked.data[:] = 1
    return linked


def without_loops(matrix: sparse.csr_array) -> sparse.csr_array:
    diagonal = matrix.diagonal()
    return (matrix - sparse.diags_array(diagonal)).tocsr() if diagonal.any() else matrix


def symmetric(matrix: sparse.csr_array) -> sparse.csr_array:
    """The sum of both directions, with each self-loop once."""
    return (matrix + matrix.T - sparse.diags_array(matrix.diagonal())).tocsr()
