"""A collection as the plain arrays that the loops read.

A label is a 64-bit hash of its text, called a colour, and a substructure is a hash of colours. No
dictionary ties one batch to another, so unseen graphs and labels need no special case.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from hashlib import blake2b
from typing import Any, Literal, Self

import numpy as np
from scipy import sparse

from gravec.arrays import Array, as_dense, pattern
from gravec.graph import Collection, Graph
from gravec.kernels import pool
from gravec.kernels.jit import inline
from gravec.kernels.random import stream

type LabelBy = Literal["label", "degree", "none"]

_STEPS_AT_ONCE = 2**18


@dataclass(frozen=True)
class Batch:
    """Undirected graphs side by side.

    Attributes
    ----------
    offsets
        Graph ``k`` has the rows from ``offsets[k]`` up to ``offsets[k + 1]``.
    colours, bonds
        An int64 hash of the label of each node, and of each entry of the adjacency.
    features
        A dense row per node, of no width if there are none.
    """

    adjacency: sparse.csr_array
    offsets: Array
    colours: Array
    bonds: Array
    features: Array

    @classmethod
    def of(cls, graphs: Collection, label_by: LabelBy = "none", edge_labels: bool = False) -> Self:
        packed = graphs.packed
        colours = np.zeros(packed.n_nodes, np.int64)
        if label_by == "degree":
            degrees = np.diff(packed.adjacency.indptr)
            colours = hashes(range(degrees.max(initial=0) + 1))[degrees]
        elif label_by == "label" and packed.types is not None:
            colours = hashes(packed.types.names)[packed.types.codes]
        labelled = edge_labels and packed.relations is not None
        bonds = _bonds(packed) if labelled else np.zeros(packed.adjacency.nnz, np.int64)
        features = np.empty((packed.n_nodes, 0)) if packed.features is None else packed.features
        offsets = graphs.offsets.astype(np.int64)
        return cls(packed.adjacency, offsets, colours, bonds, as_dense(features))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @cached_property
    def sizes(self) -> Array:
        return np.diff(self.offsets)

    @cached_property
    def entries(self) -> Array:
        """The number of stored edges of each graph."""
        return np.diff(self.adjacency.indptr[self.offsets]).astype(np.int64)

    @cached_property
    def degrees(self) -> Array:
        return np.diff(self.adjacency.indptr)

    @cached_property
    def layout(self) -> tuple[Array, Array, Array]:
        """The offsets of graphs and of rows, and columns that count from 0 in each graph."""
        indptr, columns = pattern(self.adjacency)
        shift = np.repeat(self.offsets[:-1].astype(np.int32), self.entries)
        return self.offsets, indptr, columns - shift

    @cached_property
    def weights(self) -> Array:
        return np.require(self.adjacency.data, np.float64, ("C", "W"))

    def summing(self, weights: Array | None = None) -> sparse.csr_array:
        """The matrix that adds up each graph's rows, each times its weight."""
        n = len(self.colours)
        data = np.ones(n) if weights is None else weights
        return sparse.csr_array((data, np.arange(n), self.offsets), (len(self), n))

    def to_arrays(self) -> dict[str, Array]:
        matrix = {name: getattr(self.adjacency, name) for name in ("data", "indices", "indptr")}
        return matrix | {n: getattr(self, n) for n in ("offsets", "colours", "bonds", "features")}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> Self:
        """The reverse of ``to_arrays``. A file may be damaged, and the loops check no bounds."""
        offsets, n = arrays["offsets"].astype(np.int64), len(arrays["colours"])
        matrix = sparse.csr_array((arrays["data"], arrays["indices"], arrays["indptr"]), (n, n))
        matrix.check_format()
        owner = np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))
        if offsets[0] or len(owner) != n or np.not_equal(*owner[np.array(matrix.nonzero())]).any():
            raise ValueError("its graphs overlap")
        return cls(
            matrix, offsets, *(np.array(arrays[n]) for n in ("colours", "bonds", "features"))
        )


def in_parts[T](work: Callable[[int, int], T], steps: Array) -> list[T]:
    """``work(start, stop)`` on the pool, for runs of items that take about equally many steps."""
    running = np.cumsum(steps, dtype=np.float64)
    run = running // max(_STEPS_AT_ONCE, running.max(initial=0) / 512)
    cuts = [0, *(np.flatnonzero(np.diff(run)) + 1).tolist(), len(steps)]
    done: list[Any] = [None] * (len(cuts) - 1)

    def part(k: int, _: int) -> None:
        done[k] = work(cuts[k], cuts[k + 1])

    pool.for_ranges(part, len(done), 1)
    return done


def hashes(labels: Iterable[Any]) -> Array:
    """The colour of each label. The number 7 and the text "7" are one label."""
    digests = (blake2b(str(label).encode(), digest_size=8).digest() for label in labels)
    return np.frombuffer(b"".join(digests), "<i8").astype(np.int64)


@inline
def mix(first: int, second: int) -> np.int64:
    """A hash of an ordered pair."""
    return np.int64(stream(np.int64(stream(first, 0)), second))


def _bonds(packed: Graph) -> Array:
    """Edges between the same two nodes share an entry, whose colour is the sum of theirs."""
    edges, entries, n = packed.edge_list().mirrored(), packed.adjacency.tocoo(), packed.n_nodes
    assert edges.relations is not None
    keys = entries.row * np.int64(n) + entries.col, edges.sources * np.int64(n) + edges.targets
    bonds = np.zeros(entries.nnz, np.int64)
    np.add.at(bonds, np.searchsorted(*keys), hashes(edges.relations.names)[edges.relations.codes])
    return bonds
