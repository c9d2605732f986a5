"""Matrices known only by what they do to a table."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from gravec.arrays import Array, reciprocal
from gravec.engines.backend import replaceable
from gravec.engines.factor.tables import by_rows, empty, gram, transform
from gravec.kernels import pool
from gravec.kernels.product import product
from gravec.kernels.rows import add_unit_rows
from gravec.kernels.simd import LANES

_ENTRIES_AT_ONCE = 2**15


class Operator(ABC):
    """A linear map on float32 tables: ``operator @ table``."""

    shape: tuple[int, int]

    @property
    @abstractmethod
    def T(self) -> Operator:
        """The transposed map."""

    @abstractmethod
    def apply(
        self,
        x: Array,
        out: Array | None = None,
        *,
        scale: float = 1,
        shift: float = 0,
        keep: float = 0,
        plus: tuple[float, Array] | None = None,
    ) -> Array:
        """``scale * (self @ x) + shift * x + keep * out + plus[0] * plus[1]``, into ``out``.

        ``out`` must not be ``x``.
        """

    def hold(self, table: Array) -> Array:
        """The table where a chain of products is quickest, perhaps on a GPU until ``fetched``."""
        return table

    def __matmul__(self, x: Array) -> Array:
        return self.apply(x)

    def toarray(self) -> Array:
        """The matrix itself, for operators with few columns."""
        return self @ np.eye(self.shape[1], dtype=np.float32)


class Sparse(Operator):
    """A sparse matrix in float32, with rows and columns scaled by ``left`` and ``right``.

    ``symmetric`` is the caller's word that the scaled matrix is its own transpose.
    """

    def __init__(
        self,
        matrix: Any,
        left: Array | None = None,
        right: Array | None = None,
        *,
        symmetric: bool = False,
    ) -> None:
        matrix = sparse.csr_array(matrix)
        data = matrix.data
        if left is not None:
            data = data * np.repeat(left, np.diff(matrix.indptr))
        if right is not None:
            data = data * right[matrix.indices]
        self.shape, self.symmetric = matrix.shape, symmetric
        self.matrix = sparse.csr_array(
            (data.astype(np.float32, copy=False), matrix.indices, matrix.indptr), self.shape
        )
        parts = (
            (matrix.indptr, np.int64),
            (matrix.indices, np.int32),
            (self.matrix.data, np.float32),
        )
        self.arrays = tuple(_plain(*part) for part in parts)
        # Ranges of about equal work, so that a run of hubs does not fall to one thread.
        work = self.arrays[0] + 4 * np.arange(self.shape[0] + 1)
        marks = np.linspace(0, work[-1], 2 * (work[-1] // (2 * _ENTRIES_AT_ONCE)) + 3)
        self._cuts = np.searchsorted(work, marks).tolist()

    @cached_property
    def T(self) -> Sparse:
        return self if self.symmetric else Sparse(self.matrix.T)

    @replaceable
    def hold(self, table: Array) -> Array:
        return table

    def operands(
        self,
        x: Array,
        out: Array | None,
        plus: tuple[float, Array] | None,
        shift: float,
        new: Callable[[int, int], Array] = empty,
    ) -> tuple[Array, float, Array]:
        """For any ``apply``, checked: the result, from ``new`` if need be, and ``plus`` in full."""
        out = new(self.shape[0], x.shape[1]) if out is None else out
        weight, y = plus or (0, out)
        self.check(x, y, out, shift)
        return out, weight, y

    def check(self, x: Array, y: Array, out: Array, shift: float) -> None:
        """Guard the kernels, which check no bounds."""
        fits = len(x) == self.shape[1] and out.shape == y.shape == (self.shape[0], x.shape[1])
        shared = np.may_share_memory(x, out) if isinstance(x, np.ndarray) else x is out
        if not fits or (shift and len(x) != len(out)) or shared:
            raise ValueError(f"Cannot apply {self.shape} to {x.shape} into {out.shape}.")

    @replaceable
    def apply(
        self,
        x: Array,
        out: Array | None = None,
        *,
        scale: float = 1,
        shift: float = 0,
        keep: float = 0,
        plus: tuple[float, Array] | None = None,
        unit: bool = False,
    ) -> Array:
        """As for any operator. ``unit`` gives the rows length 1 while they are still in cache."""
        out, weight, y = self.operands(x, out, plus, shift)
        if (width := x.shape[1]) < LANES:
            tables = tuple(_widened(table) for table in (x, y, out))
        else:
            tables = tuple(_plain(table, np.float32) for table in (x, y, out))
        factors = tuple(map(np.float32, (scale, shift, weight, keep)))
        arrays, cuts = self.arrays, self._cuts

        def run(start: int, stop: int) -> None:
            product(arrays, tables, factors, cuts[start], cuts[stop])
            if unit:
                block = tables[2][cuts[start] : cuts[stop]]
                add_unit_rows(block, block, 1.0, False)

        pool.for_ranges(run, len(cuts) - 1, max(len(cuts) // 256, 1))
        if tables[2] is not out:
            out[:] = tables[2][:, :width]
        return out


def _plain(array: Array, dtype: Any) -> Array:
    """The array in the one form that the kernel is compiled for."""
    return np.require(array, dtype, ["C", "W"])


def _widened(table: Array) -> Array:
    wide = np.zeros((len(table), LANES), np.float32)
    wide[:, : table.shape[1]] = table
    return wide


class Implicit(Operator):
    """An operator from functions that return new tables. It is symmetric without ``backward``."""

    def __init__(
        self,
        shape: tuple[int, int],
        forward: Callable[[Array], Array],
        backward: Callable[[Array], Array] | None = None,
    ) -> None:
        self.shape, self._forward, self._backward = shape, forward, backward or forward

    @property
    def T(self) -> Implicit:
        return Implicit(self.shape[::-1], self._backward, self._forward)

    def apply(
        self,
        x: Array,
        out: Array | None = None,
        *,
        scale: float = 1,
        shift: float = 0,
        keep: float = 0,
        plus: tuple[float, Array] | None = None,
    ) -> Array:
        result = self._forward(np.ascontiguousarray(x, np.float32))
        out = result if out is None else out
        terms = [term for term in ((shift, x), (keep, out), plus) if term and term[0]]

        def combine(total: Array, target: Array, *blocks: Array) -> None:
            total *= np.float32(scale)
            for (factor, _), block in zip(terms, blocks, strict=True):
                total += np.float32(factor) * block
            target[:] = total

        if terms or scale != 1 or out is not result:
            by_rows(combine, result, out, *(table for _, table in terms))
        return out


def dense(matrix: Array, *, symmetric: bool = False) -> Operator:
    """A dense matrix as an operator."""
    matrix = np.asarray(matrix, np.float32)

    def backward(x: Array) -> Array:
        return transform(matrix.T, x)

    return Implicit(matrix.shape, lambda x: transform(matrix, x), None if symmetric else backward)


def as_operator(matrix: Any) -> Operator:
    """An operator from a sparse matrix, a dense one or an operator."""
    if isinstance(matrix, Operator):
        return matrix
    return Sparse(matrix) if sparse.issparse(matrix) else dense(matrix)


class _LowRankUpdate(Operator):
    def __init__(self, base: Operator, left: Array, right: Array) -> None:
        self.shape, self._base, self._left, self._right = base.shape, base, left, right

    @property
    def T(self) -> Operator:
        return _LowRankUpdate(self._base.T, self._right, self._left)

    def apply(self, x: Array, out: Array | None = None, *, scale: float = 1, **terms: Any) -> Array:
        weights = (scale * gram(self._right, x)).astype(np.float32)
        out = self._base.apply(x, out, scale=scale, **terms)
        by_rows(
            lambda block, rows: np.add(block, np.dot(rows, weights), out=block), out, self._left
        )
        return out


def plus_low_rank(base: Operator, left: Array, right: Array) -> Operator:
    """``base + left @ right.T``, never formed. ``left`` and ``right`` are tables or vectors."""
    left, right = (np.asarray(side, np.float32).reshape(len(side), -1) for side in (left, right))
    return _LowRankUpdate(base, left, right)


def degrees(adjacency: Any) -> Array:
    """The weight that leaves each node."""
    return adjacency @ np.ones(adjacency.shape[1])


def unit_weights(adjacency: Any) -> Any:
    """The matrix over its mean weight, so that the unit of the weights cannot matter."""
    if (adjacency.data == 1).all():
        return adjacency
    relative = adjacency.data / np.abs(adjacency.data).max()
    parts = relative / np.abs(relative).mean(), adjacency.indices, adjacency.indptr
    return sparse.csr_array(parts, adjacency.shape)


def transition(adjacency: Any) -> Sparse:
    """P = D⁻¹A, one step of a random walk. A node with no edge out has a row of zeros."""
    return Sparse(adjacency, reciprocal(degrees(adjacency)))


def laplacian_matrix(adjacency: Any) -> Any:
    """L = D - A, as a sparse matrix."""
    return (sparse.diags_array(degrees(adjacency)) - adjacency).tocsr()


def normalized_adjacency(adjacency: Any, regularization: float = 0) -> Sparse:
    """D^-½ A D^-½ of a symmetric matrix, with ``regularization`` added to every degree."""
    scale = reciprocal(degrees(adjacency) + regularization, 0.5)
    return Sparse(adjacency, scale, scale, symmetric=True)
