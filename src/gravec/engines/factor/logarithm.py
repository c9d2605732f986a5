"""Truncated logarithms of walk proximities: the one step that needs every pair of nodes.

The matrix is made a block of columns at a time, and only its positive logarithms are kept.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy import sparse

from gravec import memory
from gravec.arrays import Array, pattern
from gravec.engines.factor.filters import polynomial_filter
from gravec.engines.factor.operators import Implicit, Operator, Sparse, degrees, dense, transition
from gravec.kernels import alias, pool
from gravec.kernels.visits import count_visits
from gravec.messages import progress

_BLOCK = 64
_ONE = 1 + 1e-5  # Regular graphs have many entries of exactly 1, which rounding must not keep.
_SPARSE_COST = 100  # A multiplication in a sparse x sparse product, against one in a table.
_DENSE_ABOVE = 0.2  # The share of entries above which BLAS multiplies faster.
_WAY_OUT = "netsmf and prone need far less."


def log_walk_matrix(
    adjacency: Any, weights: Sequence[float], right: Array, *, symmetric: bool
) -> Operator:
    """log max(1, Σ_k weights[k - 1] Pᵏ diag(right)) of an undirected graph, for k from 1."""
    size, step = adjacency.shape[0], transition(adjacency)
    back = step.T.matrix

    def start(columns: Array) -> Any:
        """Those columns of P diag(right), as rows."""
        return sparse.diags_array(right[columns].astype(np.float32)) @ back[columns]

    def by_tables(columns: Array) -> Array:
        return polynomial_filter(step, start(columns).T.toarray(order="C"), weights)

    def by_sparse_products(columns: Array) -> Any:
        first = start(columns)
        total = first * np.float32(weights[-1])
        for weight in weights[-2::-1]:
            total = total @ back + first * np.float32(weight) if weight else total @ back
        return total

    # Following the walks edge by edge wins for as long as they reach few nodes.
    sample = _sample(size)
    reached, work = back[sample], 0
    budget = len(sample) * len(weights) * (back.nnz + 8 * size) / _SPARSE_COST
    for _ in weights[1:]:
        work += np.diff(back.indptr)[reached.indices].sum()
        if work > budget:
            return truncated_log(by_tables, size, symmetric=symmetric)
        reached = reached @ back
    _require(16 * size * _logs(by_sparse_products(sample)).nnz / len(sample), size)
    block = int(np.clip(2**20 * len(sample) // (work + 1), _BLOCK, max(size // 8, _BLOCK)))
    return _joined(_in_blocks(lambda at: _logs(by_sparse_products(at)), size, block), symmetric)


def truncated_log(columns_of: Callable[[Array], Array], size: int, *, symmetric: bool) -> Operator:
    """log max(1, M) for the square M whose columns ``columns_of(numbers)`` gives as a table."""
    density = (columns_of(_sample(size)) > _ONE).mean()
    if density > _DENSE_ABOVE and (density > 0.25 or memory.fits(4 * size**2)):
        _require(4 * size**2, size)
        matrix = np.empty((size, size), np.float32)

        def fill(columns: Array) -> None:
            table = columns_of(columns)
            table[table <= _ONE] = 1
            matrix[:, columns[0] : columns[-1] + 1] = np.log(table, out=table)

        _in_blocks(fill, size, _BLOCK)
        return dense(matrix, symmetric=symmetric)

    def compressed(columns: Array) -> Any:
        table = columns_of(columns)
        kept = np.flatnonzero(table > _ONE)
        rows, places = (part.astype(np.int32) for part in np.divmod(kept, len(columns)))
        return sparse.csr_array((np.log(table.ravel()[kept]), (places, rows)), table.shape[::-1])

    _require(16 * density * size**2, size)
    return _joined(_in_blocks(compressed, size, _BLOCK), symmetric)


def sampled_log_walk_matrix(
    adjacency: Any, steps: int, walks_per_edge: int, scale: float, seed: int
) -> Operator:
    """log max(1, scale Σ_{k=1..steps} Pᵏ D⁻¹), with the sum estimated from random walks."""
    size, degree = adjacency.shape[0], degrees(adjacency).astype(np.float32)
    indptr, indices = pattern(adjacency)
    walks = walks_per_edge * np.maximum(np.diff(indptr), adjacency.nnz // size)
    tries = walks.astype(np.float32)
    most = np.minimum(walks * steps, size).sum()
    memory.require(16 * most + 8 * min(2 * most, size**2), "Counting the walks", "Use fewer walks.")
    uniform = (adjacency.data == 1).all()
    table = alias.UNIFORM if uniform else alias.alias_table(adjacency.data, indptr)

    def visits(rows: Array) -> Any:
        counts, columns, bounds = count_visits(
            indptr, indices, table, int(rows[0]), walks[rows], steps, seed
        )
        # Both ends of a pair estimate it, and each counts by the visits that it can expect.
        own_tries, own_degree = (np.repeat(each[rows], np.diff(bounds)) for each in (tries, degree))
        counts = (
            counts * np.float32(scale) / (own_tries * degree[columns] + own_degree * tries[columns])
        )
        return sparse.csr_array(
            (counts, columns.copy(), bounds.astype(np.int32)), (len(rows), size)
        )

    block = int(np.clip(2**22 / (steps * walks.mean()), 1, max(size // 8, 1)))
    half = sparse.vstack(_in_blocks(visits, size, block), format="csr")
    return Sparse(_logs(half + half.T), symmetric=True)


def _sample(size: int) -> Array:
    return np.sort(np.random.default_rng(0).choice(size, min(size, _BLOCK), replace=False))


def _require(n_bytes: float, size: int) -> None:
    memory.require(n_bytes, f"The proximity matrix of {size:,} nodes", _WAY_OUT)


def _logs(matrix: Any) -> Any:
    matrix.data = np.log(np.where(matrix.data > _ONE, matrix.data, 1))
    matrix.eliminate_zeros()
    return matrix


def _in_blocks(work: Callable[[Array], Any], size: int, block: int) -> list[Any]:
    """``work`` on each block of numbers below ``size``, one block to a thread."""
    with progress("Proximities", size) as advance, pool.serial_blas():

        def run(start: int, stop: int) -> Any:
            with pool.threads(1):
                result = work(np.arange(start, stop))
            advance(stop - start)
            return result

        return pool.map_ranges(run, size, block)


def _joined(columns: list[Any], symmetric: bool) -> Operator:
    """The operator whose columns are the rows of these sparse blocks, which are let go."""
    transposed = Sparse(sparse.vstack(columns, format="csr"), symmetric=symmetric)
    columns.clear()
    if symmetric:
        return transposed
    return Implicit(transposed.shape, transposed.T.apply, transposed.apply)
