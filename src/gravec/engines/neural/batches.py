"""What an encoder sees in one step, cut from the whole graph."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from torch import Tensor, nn

from gravec.arrays import Array, pattern
from gravec.engines.neural.features import feature_rows
from gravec.engines.neural.sparse import Csr
from gravec.engines.neural.tensors import take, tensor
from gravec.engines.walk import Walker
from gravec.kernels.subgraphs import submatrix


class Part(NamedTuple):
    """Some entries of the operator as a CSR matrix, and the factor on each that undoes a bias."""

    indptr: Array
    columns: Array
    entries: Array
    shape: tuple[int, int]
    factors: Array | float = 1.0


@dataclass(frozen=True, eq=False)
class Inputs:
    """A whole graph as an encoder takes it, in main memory.

    Attributes
    ----------
    features, extra
        A dense or CSR table with a row per node, and a dense one for encoders that take two.
    operator, edge_features
        The CSR matrix that carries messages, with sorted rows, and a row for each of its entries.
    ties
        The symmetric adjacency, which walks follow.
    """

    features: Any
    operator: sparse.csr_array
    ties: sparse.csr_array
    device: str
    edge_features: Array | None = None
    extra: Array | None = None

    def __len__(self) -> int:
        return self.operator.shape[0]

    @cached_property
    def whole(self) -> Batch:
        nodes = np.arange(len(self))
        x = feature_rows(self.features, self.device)
        return Batch(self, nodes, nodes, x, Csr.of(self.operator, self.device, self.edge_features))

    @cached_property
    def walker(self) -> Walker:
        return Walker(self.ties, symmetric=True)

    @cached_property
    def structure(self) -> tuple[Array, Array]:
        """The operator's pattern as the kernels take it."""
        return pattern(self.operator)

    @cached_property
    def scratch(self) -> Array:
        return np.full(len(self), -1, np.int32)

    def part(self, rows: Array, columns: Array) -> Part:
        """The operator at these rows and distinct columns."""
        rows, columns, indptr = rows.astype(np.int64), columns.astype(np.int64), self.structure[0]
        starts, found, entries = room(len(rows), (indptr[rows + 1] - indptr[rows]).sum())
        submatrix(self.structure, rows, columns, self.scratch, (starts, found, entries))
        return Part(starts, found[: starts[-1]], entries[: starts[-1]], (len(rows), len(columns)))

    def batch(self, nodes: Array, rows: Array, parts: Any, weights: Array | None = None) -> Batch:
        """``parts`` is one square ``Part``, or a list with one for each layer."""
        links = self._links(parts) if isinstance(parts, Part) else [*map(self._links, parts)]
        x = feature_rows(self.features[nodes], self.device)
        return Batch(self, nodes, rows, x, links, weights)

    def _links(self, part: Part) -> Csr:
        order = np.arange(len(part.entries))
        matrix = sparse.csr_array((order, part.columns.copy(), part.indptr), part.shape)
        matrix.sort_indices()
        order, described = matrix.data, self.edge_features
        matrix.data = (self.operator.data[part.entries] * part.factors)[order]
        features = None if described is None else described[part.entries[order]]
        return Csr.of(matrix, self.device, features)


def room(rows: int, entries: int) -> tuple[Array, Array, Array]:
    """Arrays for a kernel to write a ``Part`` into."""
    return np.empty(rows + 1, np.int64), np.empty(entries, np.int32), np.empty(entries, np.int64)


@dataclass(frozen=True, eq=False)
class Batch:
    """One step's input.

    Attributes
    ----------
    nodes, rows
        The graph's rows that go in, and those that come out.
    x, links
        The features of ``nodes``, and one square matrix or a list with one for each layer.
    weights
        How much the loss of each of ``rows`` counts, or None for equally.
    """

    inputs: Inputs
    nodes: Array
    rows: Array
    x: Tensor
    links: Any
    weights: Array | None = None

    @cached_property
    def ties(self) -> sparse.csr_array:
        """The edges among ``rows``."""
        ties = self.inputs.ties
        return ties if self is self.inputs.__dict__.get("whole") else ties[self.rows][:, self.rows]

    @cached_property
    def walker(self) -> Walker:
        """Walks that stay among ``rows``, as places in them."""
        return Walker(self.ties, symmetric=True)

    def encode(
        self, encoder: nn.Module, x: Any = None, links: Any = None, extra: Any = None
    ) -> Any:
        """A vector for each of ``rows``. The other arguments replace the batch's own."""
        vectors = self._called(encoder, x, links, extra)
        return vectors if len(vectors) == len(self.rows) else vectors[: len(self.rows)]

    def encode_at(self, encoder: nn.Module, places: Array, extra: Any = None) -> Tensor:
        """The vectors at some places in ``rows``. An encoder with ``at`` computes no others."""
        if at := getattr(encoder, "at", None):
            return self._called(partial(at, places), extra=extra)
        return take(self.encode(encoder, extra=extra), places)

    def _called(self, function: Any, x: Any = None, links: Any = None, extra: Any = None) -> Any:
        parts = [self.x if x is None else x, self.links if links is None else links]
        if self.inputs.extra is not None:
            extra = self.inputs.extra[self.nodes] if extra is None else extra
            parts.append(tensor(extra, self.inputs.device))
        return function(*parts)
