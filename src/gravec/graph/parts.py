"""What a graph can hold besides its adjacency. Nodes appear here as rows, never as ids."""

from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any, Self

import numpy as np
from scipy import sparse

from gravec.arrays import Array

MANY_CLASSES = 20


@dataclass(frozen=True, eq=False)
class Labels:
    """Node labels: ``matrix[row, k]`` is true if that node has ``classes[k]``."""

    classes: Array
    matrix: sparse.csr_array

    def trainable(self, split: dict[str, Array]) -> Array:
        """A mask of the rows that have a label which a method may learn from."""
        labelled = np.diff(self.matrix.indptr) > 0
        return labelled & training_part(split, len(labelled))

    def keep_rows(self, index: Array) -> Self:
        """No labels but those of the rows that a mask or row numbers select."""
        visible = np.zeros(self.matrix.shape[0], bool)
        visible[index] = True
        matrix = sparse.csr_array(self.matrix.multiply(visible[:, None]))
        matrix.eliminate_zeros()
        return replace(self, matrix=matrix)

    def amounts(self) -> Array | None:
        """The number that each class stands for, if no row has more than one and all are finite."""
        try:
            amounts = self.classes.astype(np.float64)
        except TypeError, ValueError:
            return None
        single = np.diff(self.matrix.indptr).max() == 1
        return amounts if single and np.isfinite(amounts).all() else None

    def guess_amounts(self) -> Array | None:
        """``amounts``, if there are many and some are not whole or most differ."""
        if len(self.classes) <= MANY_CLASSES or (amounts := self.amounts()) is None:
            return None
        distinct = len(np.unique(self.matrix.indices))
        return amounts if (amounts % 1).any() or distinct > self.matrix.nnz / 2 else None


@dataclass(frozen=True, eq=False)
class Categories:
    """One of a few names for each node or edge: item ``i`` has ``names[codes[i]]``."""

    names: Array
    codes: Array

    def __getitem__(self, index: Any) -> Self:
        return replace(self, codes=self.codes[index])

    def counts(self) -> dict[Any, int]:
        """How many items have each name."""
        counts = np.bincount(self.codes, minlength=len(self.names))
        return dict(zip(self.names.tolist(), counts.tolist(), strict=True))


@dataclass(frozen=True, eq=False)
class Edges:
    """A table with a row per edge, event or triple. Index it with a mask or row numbers.

    Attributes
    ----------
    sources, targets
        Rows of the graph's ids. An undirected edge is listed in one direction.
    weights
        float64, or None where every weight is 1.
    times
        float64: seconds since 1970 for dates, and the user's own numbers otherwise.
    features
        A float32 array or CSR array with a row per edge.
    split
        A boolean mask over the edges for each part, where the data came already split.
    """

    sources: Array
    targets: Array
    weights: Array | None = None
    times: Array | None = None
    relations: Categories | None = None
    features: Any = None
    split: dict[str, Array] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.sources)

    def __getitem__(self, index: Any) -> Self:
        return type(self)(**{name: subset(part, index) for name, part in vars(self).items()})

    def mirrored(self, which: Any = True) -> Self:
        """These edges, then the reverse of each, or of those that a mask selects. Loops once."""
        back = np.flatnonzero(which & (self.sources != self.targets))
        return replace(
            self[np.concatenate([np.arange(len(self)), back])],
            sources=np.concatenate([self.sources, self.targets[back]]),
            targets=np.concatenate([self.targets, self.sources[back]]),
        )

    @property
    def plain(self) -> bool:
        """Whether an adjacency matrix can hold all that this table says."""
        extras = self.times, self.relations, self.features
        return all(extra is None for extra in extras) and not self.split


@dataclass(frozen=True, eq=False)
class Hyperedges:
    """Groups of nodes: ``incidence[k, row]`` is 1 if that node is in the group ``ids[k]``."""

    ids: Array
    incidence: sparse.csr_array

    def __getitem__(self, index: Any) -> Self:
        return type(self)(self.ids[index], self.incidence[index])

    @property
    def sizes(self) -> Array:
        return np.diff(self.incidence.indptr)

    def member_sets(self) -> list[bytes]:
        """The rising int32 rows of each group, as a key that groups with those members share."""
        members = self.incidence.sorted_indices().indices.astype(np.int32).tobytes()
        return [members[a:b] for a, b in pairwise((4 * self.incidence.indptr.astype(int)).tolist())]


def pair_keys(edges: Edges, n: int, directed: bool = False) -> Array:
    """A number for each edge that only edges between the same nodes share."""
    ends = edges.sources, edges.targets
    first, second = ends if directed else (np.minimum(*ends), np.maximum(*ends))
    return first.astype(np.int64) * n + second


def subset(part: Any, index: Array) -> Any:
    """Some rows of an array, of each array of a dict, or of labels. None stays None."""
    if isinstance(part, dict):
        return {name: values[index] for name, values in part.items()}
    if isinstance(part, Labels):
        return replace(part, matrix=part.matrix[np.asarray(index)])
    return None if part is None else part[index]


def padded(part: Any, n: int) -> Any:
    """A part with a row per node, grown to ``n`` rows that say nothing. None stays None."""
    if isinstance(part, dict):
        return {name: padded(values, n) for name, values in part.items()}
    if isinstance(part, Labels):
        return replace(part, matrix=padded(part.matrix, n))
    if isinstance(part, Categories):
        names = list(dict.fromkeys([*part.names.tolist(), "other"]))
        codes = np.pad(part.codes, (0, n - len(part.codes)), constant_values=names.index("other"))
        return Categories(np.fromiter(names, object), codes)
    if sparse.issparse(part):
        empty = sparse.csr_array((n - part.shape[0], part.shape[1]), dtype=part.dtype)
        return sparse.vstack([part, empty], format="csr")
    if part is None:
        return None
    blank = np.zeros if part.dtype == bool or part.ndim > 1 else None
    shape = n - len(part), *part.shape[1:]
    return np.concatenate([part, blank(shape, part.dtype) if blank else np.full(shape, None)])


def training_part(split: dict[str, Array], n: int) -> Array:
    """A mask of the rows to learn from: the train part, or else all that is not held out."""
    nothing = np.zeros(n, bool)
    return split.get("train", ~nothing) & ~split.get("valid", nothing) & ~split.get("test", nothing)
