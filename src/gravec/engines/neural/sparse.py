"""Sparse matrices with gradients, on any device.

Products are ``embedding_bag`` calls, which PyTorch vectorises better than its sparse tensors. The
transposed pattern that a gradient needs is found once, where PyTorch would sort at every step.
"""

import math
import warnings
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import torch
from scipy import sparse
from torch import Tensor
from torch.nn import functional

from gravec.arrays import Array
from gravec.engines.neural.tensors import tensor


@dataclass(frozen=True, eq=False)
class Pattern:
    """Where the entries of a CSR matrix lie."""

    indptr: Array
    indices: Array
    shape: tuple[int, int]
    device: Any
    _repeats: dict[int, Pattern] = field(default_factory=dict)

    @cached_property
    def starts(self) -> Tensor:
        return tensor(self.indptr, self.device, np.int64)

    @cached_property
    def columns(self) -> Tensor:
        return tensor(self.indices, self.device, np.int64)

    @cached_property
    def rows(self) -> Tensor:
        rows = np.repeat(np.arange(self.shape[0]), np.diff(self.indptr))
        return tensor(rows, self.device, np.int64)

    @cached_property
    def transposed(self) -> tuple[Pattern, Tensor]:
        """The pattern of the transpose, and which entry here each of its entries is."""
        entries = np.arange(len(self.indices))
        other = sparse.csr_array((entries, self.indices, self.indptr), self.shape).tocsc()
        pattern = Pattern(other.indptr, other.indices, self.shape[::-1], self.device)
        return pattern, tensor(other.data, self.device, np.int64)

    def repeated(self, copies: int) -> Pattern:
        """This pattern ``copies`` times along a diagonal."""
        if copies > 1 and copies not in self._repeats:
            (rows, columns), copy = self.shape, np.arange(copies)[:, None]
            indptr = np.append(0, self.indptr[1:] + copy * len(self.indices))
            indices, shape = (
                (self.indices + copy * columns).ravel(),
                (rows * copies, columns * copies),
            )
            self._repeats[copies] = Pattern(indptr, indices, shape, self.device)
        return self._repeats.get(copies, self)

    def times(self, values: Tensor, table: Tensor) -> Tensor:
        return functional.embedding_bag(
            self.columns,
            table.detach().contiguous(),
            self.starts,
            mode="sum",
            per_sample_weights=values.detach().contiguous(),
            include_last_offset=True,
        )

    def transposed_times(self, values: Tensor, table: Tensor) -> Tensor:
        pattern, entries = self.transposed
        return pattern.times(values.index_select(0, entries), table)

    @cached_property
    def _entries(self) -> Tensor:
        return torch.arange(len(self.indices), device=self.device)

    def sums(self, table: Tensor, entries: Tensor | None = None) -> Tensor:
        """For each row, the sum of a table with a row per entry, taken in the order ``entries``."""
        flat = table.detach().reshape(len(table), math.prod(table.shape[1:])).contiguous()
        entries = self._entries if entries is None else entries
        sums = functional.embedding_bag(
            entries, flat, self.starts, mode="sum", include_last_offset=True
        )
        return sums.view(len(sums), *table.shape[1:])

    @cached_property
    def _blank(self) -> Tensor:
        zeros = torch.zeros(len(self.indices), device=self.device)
        with warnings.catch_warnings(action="ignore"):  # That sparse tensors are in beta.
            return torch.sparse_csr_tensor(self.starts, self.columns, zeros, self.shape)

    def dots(self, left: Tensor, right: Tensor) -> Tensor:
        return torch.sparse.sampled_addmm(self._blank, left.contiguous(), right.T, beta=0).values()


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, pattern: Pattern, values: Tensor, table: Tensor) -> Tensor:
        context.pattern = pattern
        context.save_for_backward(values, table if values.requires_grad else None)
        return pattern.times(values, table)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Any, ...]:
        (values, table), (_, of_values, of_table) = context.saved_tensors, context.needs_input_grad
        return (
            None,
            context.pattern.dots(gradient, table) if of_values else None,
            context.pattern.transposed_times(values, gradient) if of_table else None,
        )


class _Dots(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, pattern: Pattern, left: Tensor, right: Tensor) -> Tensor:
        context.pattern = pattern
        context.save_for_backward(left, right)
        return pattern.dots(left, right).clone()

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Any, ...]:
        pattern, (left, right) = context.pattern, context.saved_tensors
        return None, pattern.times(gradient, right), pattern.transposed_times(gradient, left)


class _AtEntries(torch.autograd.Function):
    """A row of the table for each entry. PyTorch's own gradient adds them up one by one."""

    @staticmethod
    def forward(context: Any, pattern: Pattern, table: Tensor, by_column: bool) -> Tensor:
        context.pattern, context.by_column = pattern, by_column
        return table.index_select(0, pattern.columns if by_column else pattern.rows)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Any, ...]:
        pattern, order = (
            context.pattern.transposed if context.by_column else (context.pattern, None)
        )
        return None, pattern.sums(gradient, order), None


class _Softmax(torch.autograd.Function):
    """Over the entries of each row, in half the passes that autograd would make."""

    @staticmethod
    def forward(context: Any, pattern: Pattern, scores: Tensor) -> Tensor:
        peak = torch.segment_reduce(scores, "max", offsets=pattern.starts, unsafe=True)
        shares = peak.neg_().index_select(0, pattern.rows).add_(scores).exp_()
        shares.mul_(pattern.sums(shares).reciprocal_().index_select(0, pattern.rows))
        context.pattern = pattern
        context.save_for_backward(shares)
        return shares

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Any, ...]:
        pattern, (shares,) = context.pattern, context.saved_tensors
        means = pattern.sums(shares * gradient).neg_()
        return None, means.index_select(0, pattern.rows).add_(gradient).mul_(shares)


@dataclass(frozen=True, eq=False)
class Csr:
    """A sparse matrix. As a graph, row ``i`` lists the nodes that send to ``i``.

    ``features`` has a row for each entry, or is None.
    """

    pattern: Pattern
    values: Tensor
    features: Tensor | None = None

    @classmethod
    def of(cls, matrix: Any, device: Any, features: Array | None = None) -> Self:
        """From a SciPy matrix."""
        matrix = matrix.tocsr()
        pattern = Pattern(matrix.indptr, matrix.indices, matrix.shape, device)
        described = None if features is None else tensor(features, device)
        return cls(pattern, tensor(matrix.data, device), described)

    @property
    def shape(self) -> tuple[int, int]:
        return self.pattern.shape

    @property
    def edge_index(self) -> Tensor:
        """The senders over the receivers, as PyG takes them."""
        return torch.stack([self.pattern.columns, self.pattern.rows])

    @property
    def T(self) -> Self:
        pattern, entries = self.pattern.transposed
        features = None if self.features is None else self.features[entries]
        return type(self)(pattern, self.values.index_select(0, entries), features)

    def with_values(self, values: Tensor) -> Self:
        return replace(self, values=values)

    def __matmul__(self, table: Tensor) -> Tensor:
        return _Product.apply(self.pattern, self.values, table)

    def mix(self, weights: Tensor, table: Tensor) -> Tensor:
        """A product per head: (entries, heads) and (columns, heads, w) give (rows, heads, w)."""
        heads, width = table.shape[1:]
        flat = _Product.apply(self.pattern.repeated(heads), weights.T.flatten(), _by_head(table))
        return flat.view(heads, self.shape[0], width).transpose(0, 1).contiguous()

    def dots(self, receivers: Tensor, senders: Tensor) -> Tensor:
        """Each entry's inner products, (entries, heads), from tables of (nodes, heads, width)."""
        heads = senders.shape[1]
        flat = _Dots.apply(self.pattern.repeated(heads), _by_head(receivers), _by_head(senders))
        return flat.view(heads, len(self.values)).T

    def scores(self, receivers: Tensor, senders: Tensor) -> Tensor:
        """``receivers @ senders.T`` at the entries."""
        return _Dots.apply(self.pattern, receivers, senders)

    def at_receivers(self, table: Tensor) -> Tensor:
        """For each entry, its receiver's row of ``table``. In a sample, receivers come first."""
        extra = len(table) > self.shape[0]
        return _AtEntries.apply(self.pattern, table[: self.shape[0]] if extra else table, False)

    def at_senders(self, table: Tensor) -> Tensor:
        return _AtEntries.apply(self.pattern, table, True)

    def row_sums(self, messages: Tensor) -> Tensor:
        """For each receiver, the sum of a table with a row per entry."""
        total = messages.new_zeros(self.shape[0], *messages.shape[1:])
        return total.index_add(0, self.pattern.rows, messages)

    def softmax(self, scores: Tensor) -> Tensor:
        """A softmax over the entries of each row, for each column of ``scores``."""
        return _Softmax.apply(self.pattern, scores)


def _by_head(table: Tensor) -> Tensor:
    return table.transpose(0, 1).reshape(-1, table.shape[2])
