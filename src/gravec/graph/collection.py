"""The ``Collection`` class."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass

import numpy as np

from gravec.arrays import Array
from gravec.graph.core import Graph
from gravec.graph.parts import Labels
from gravec.ids import HasIds


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Collection(HasIds):
    """Many small graphs, packed into one. Iterate over it, or look a graph up by its id.

    Attributes
    ----------
    ids
        The id of each graph.
    packed
        All the graphs side by side. Node labels are its ``types``, edge labels its ``relations``.
    offsets
        Graph ``k`` has the rows of ``packed`` from ``offsets[k]`` up to ``offsets[k + 1]``.
    labels, targets
        The class of each graph, and a row of numbers to predict for each; or None.
    """

    ids: Array
    packed: Graph
    offsets: Array
    labels: Labels | None = None
    targets: Array | None = None

    def __len__(self) -> int:
        return len(self.ids)

    def __iter__(self) -> Iterator[Graph]:
        return map(self._graph, range(len(self)))

    def __getitem__(self, graph_id: Hashable) -> Graph:
        return self._graph(self.rows([graph_id])[0])

    @property
    def membership(self) -> Array:
        """The number of the graph that each row of ``packed`` belongs to."""
        return np.repeat(np.arange(len(self), dtype=np.int32), np.diff(self.offsets))

    def _graph(self, k: int) -> Graph:
        return self.packed.keep_nodes(np.arange(self.offsets[k], self.offsets[k + 1]))

    def __repr__(self) -> str:
        sizes = f"{self.packed.n_nodes:,} nodes, {self.packed.n_edges:,} edges"
        return f"Collection({len(self):,} graphs, {sizes})"
