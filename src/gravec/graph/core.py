"""The ``Graph`` class."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import sparse

from gravec.arrays import Array
from gravec.ids import HasIds, id_array


@dataclass(frozen=True, eq=False)
class Labels:
    """Node labels: ``matrix[row, k]`` is true if that node has ``classes[k]``."""

    classes: Array
    matrix: sparse.csr_array


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Graph(HasIds):
    """A graph whose nodes keep the user's ids.

    Attributes
    ----------
    ids
        The node ids in row order.
    adjacency
        A float64 CSR array with sorted indices and no stored zeros. It is symmetric unless the
        graph is directed. A self-loop is one entry on the diagonal.
    features
        A float32 array or CSR array with a row per node, or None.
    split
        A boolean mask over the rows for each part: ``"train"``, ``"valid"``, ``"test"``.
    """

    ids: Array
    adjacency: sparse.csr_array
    directed: bool = False
    features: Any = None
    labels: Labels | None = None
    split: dict[str, Array] = field(default_factory=dict)

    @classmethod
    def from_rows(
        cls,
        sources: Array,
        targets: Array,
        weights: Array | None = None,
        *,
        ids: Iterable[Hashable],
        directed: bool = False,
    ) -> Self:
        """A graph from edges given as rows of ``ids``, each undirected edge in one direction.

        Repeats of an unweighted edge are one edge; repeats of a weighted edge add up.
        """
        ids = id_array(ids)
        data = np.ones(len(sources)) if weights is None else np.asarray(weights, np.float64)
        rows = np.asarray(sources, np.int32), np.asarray(targets, np.int32)
        adjacency = sparse.csr_array((data, rows), shape=(len(ids), len(ids)))
        if not directed:
            adjacency = _symmetric(adjacency)
        if weights is None:
            adjacency.data[:] = 1
        adjacency.eliminate_zeros()
        return cls(ids=ids, adjacency=adjacency, directed=directed)

    @property
    def n_nodes(self) -> int:
        return len(self.ids)

    @cached_property
    def n_edges(self) -> int:
        """The number of edges after merging, an undirected edge counted once."""
        if self.directed:
            return self.adjacency.nnz
        return int(self.adjacency.nnz + np.count_nonzero(self.adjacency.diagonal())) // 2

    @cached_property
    def weighted(self) -> bool:
        return bool((self.adjacency.data != 1).any())

    @cached_property
    def signed(self) -> bool:
        return bool((self.adjacency.data < 0).any())

    @cached_property
    def isolated(self) -> Array:
        """A mask of the nodes with no edge to or from another node."""
        matrix = self.adjacency
        loops = matrix.diagonal() != 0
        alone = np.diff(matrix.indptr) == loops
        if self.directed:
            alone &= np.bincount(matrix.indices, minlength=self.n_nodes) == loops
        return alone

    def undirected(self) -> Self:
        """This graph without direction. The weights of opposite edges add up."""
        if not self.directed:
            return self
        graph = replace(self, adjacency=_symmetric(self.adjacency), directed=False)
        return graph if self.weighted else graph.unweighted()

    def unweighted(self) -> Self:
        """This graph with every weight set to 1."""
        matrix = self.adjacency
        ones = sparse.csr_array((np.ones(matrix.nnz), matrix.indices, matrix.indptr), matrix.shape)
        return replace(self, adjacency=ones)

    def __repr__(self) -> str:
        kind = ["directed" if self.directed else "undirected"] + ["weighted"] * self.weighted
        return f"Graph({self.n_nodes:,} nodes, {self.n_edges:,} edges, {', '.join(kind)})"


def _symmetric(matrix: sparse.csr_array) -> sparse.csr_array:
    return (matrix + matrix.T - sparse.diags_array(matrix.diagonal())).tocsr()
