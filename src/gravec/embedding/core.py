"""The ``Embedding`` class."""

from collections.abc import Hashable, Iterable
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property
from os import PathLike
from typing import Any

import numpy as np

from gravec.arrays import Array
from gravec.embedding.scorers import SCORERS, Geometry
from gravec.errors import InputError, ParameterError
from gravec.ids import HasIds, id_array
from gravec.messages import warn
from gravec.parameters import Count, check

_PAIRS_AT_ONCE = 2**16


@dataclass(eq=False, repr=False)
class Embedding(HasIds):
    """Vectors under the user's own ids.

    Attributes
    ----------
    ids, vectors
        The ids in row order, and a float32 array with one row for each.
    scorer
        The name of the geometry that ``score`` uses.
    arrays
        Whatever else the method learned, such as ``"source"`` and ``"target"`` vectors.
    flags
        Boolean masks over the rows. ``"untrained"`` marks rows that the method could learn
        nothing about; their vectors are zero.
    types, attributes
        What the graph knew of its nodes: the type of each row, or None, and an array for each
        other fact, such as a name. None in an array is a missing value.
    method, params
        The method's name and its parameters, seed included.
    info
        Facts about the fit that JSON can hold, such as the mean ``"loss"`` of each pass.
    """

    ids: Array
    vectors: Array
    _: KW_ONLY
    scorer: str = "cosine"
    arrays: dict[str, Array] = field(default_factory=dict)
    flags: dict[str, Array] = field(default_factory=dict)
    types: Array | None = None
    attributes: dict[str, Array] = field(default_factory=dict)
    method: str | None = None
    params: dict[str, Any] = field(default_factory=dict)
    info: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.ids = id_array(self.ids)
        self.vectors = np.ascontiguousarray(self.vectors, np.float32)
        if self.vectors.ndim != 2 or len(self.vectors) != len(self.ids):
            raise InputError(
                f"An embedding needs one row per id, but there are {len(self.ids):,} ids "
                f"and vectors of shape {self.vectors.shape}."
            )
        self.types = None if self.types is None else id_array(self.types)
        self.attributes = {name: id_array(values) for name, values in self.attributes.items()}
        for name, values in [("types", self.types), *self.attributes.items()]:
            if values is not None and len(values) != len(self.ids):
                raise InputError(f"{name!r} has {len(values):,} values for {len(self):,} ids.")
        if self.scorer not in SCORERS:
            raise ParameterError(f"Unknown scorer {self.scorer!r}. Use one of {list(SCORERS)}.")

    @property
    def dim(self) -> int:
        return self.vectors.shape[1]

    @property
    def untrained(self) -> Array:
        """A mask of the rows that the method could learn nothing about."""
        return self.flags.get("untrained", np.zeros(len(self), bool))

    @cached_property
    def geometry(self) -> Geometry:
        """The scorer bound to these vectors. It takes rows, where ``score`` takes ids."""
        return SCORERS[self.scorer](self.vectors, self.arrays)

    @cached_property
    def _likeness(self) -> Geometry:
        # An inner product says how likely a link is; it does not say how alike two nodes are.
        if self.scorer in ("cosine", "euclidean"):
            return self.geometry
        return SCORERS["cosine"](self.vectors, self.arrays)

    def __len__(self) -> int:
        return len(self.ids)

    def __iter__(self) -> Any:
        return iter(self.ids.tolist())

    def __getitem__(self, node: Any) -> Array:
        """The vector of an id, or a row for each id of a list. An id is never a row number."""
        if isinstance(node, Hashable):
            return self.vectors[self.rows([node])[0]]
        return self.vectors[self.rows(node)]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self.vectors, dtype=dtype, copy=copy)

    def score(self, sources: Any, targets: Any, relation: Hashable = None) -> Array:
        """One score per pair of ids, in the method's own geometry. Higher is a likelier link.

        A single id on either side is paired with every id on the other.
        """
        if relation is not None:
            raise ParameterError(f"{self.method or 'This embedding'} has no relations to score.")
        left, right = self._one_or_many(sources), self._one_or_many(targets)
        if len(left) != len(right) and 1 not in (len(left), len(right)):
            raise InputError(f"There are {len(left):,} sources but {len(right):,} targets.")
        left, right = np.broadcast_arrays(left, right)
        scores = np.empty(len(left), np.float32)
        for start in range(0, len(left), _PAIRS_AT_ONCE):
            part = slice(start, start + _PAIRS_AT_ONCE)
            scores[part] = self.geometry.pairs(left[part], right[part])
        return scores

    def similar(self, node: Hashable, k: Count = 10) -> list[tuple[Any, float]]:
        """The ``k`` most alike ids with their scores, best first and ties in row order.

        Likeness is the cosine, or minus the distance for methods that preserve distances.
        The query and untrained rows are left out.
        """
        check(Embedding.similar, {"k": k}, "similar")
        row = self.rows([node])
        if self.untrained[row[0]]:
            warn(f"Nothing was learned about {node!r}, so it has no neighbours.")
            return []
        scores = self._likeness.against_all(row)[0]
        others = np.flatnonzero(~self.untrained & (np.arange(len(self)) != row[0]))
        if k < len(others):
            others = others[scores[others] >= np.partition(scores[others], -k)[-k]]
        best = others[np.argsort(-scores[others], kind="stable")[:k]]
        return list(zip(self.ids[best].tolist(), scores[best].tolist(), strict=True))

    def save(self, path: str | PathLike[str], format: str | None = None) -> None:
        """Write to ``path`` atomically; ``gravec.load`` reads it back.

        The extension gives the format: ``.parquet`` keeps everything, while ``.csv``, ``.tsv``,
        ``.npz``, ``.emb`` and ``.bin`` (word2vec) and ``.projector`` hold the ids and vectors.
        """
        from gravec.io import save

        save(self, path, format)

    def to_pandas(self) -> Any:
        """A DataFrame indexed by id, with the columns ``d0``, ``d1``, ..."""
        import pandas as pd

        index = pd.Index(self.ids.tolist(), name="id", tupleize_cols=False)
        return pd.DataFrame(self.vectors, index, [f"d{i}" for i in range(self.dim)], copy=True)

    def to_arrow(self) -> Any:
        """An Arrow table with the columns ``id`` and ``vector``, and one for each flag."""
        from gravec.io import to_table

        return to_table(self)

    def _one_or_many(self, nodes: Any) -> Array:
        one = nodes in self or isinstance(nodes, str) or not isinstance(nodes, Iterable)
        return self.rows([nodes] if one else nodes)

    def __repr__(self) -> str:
        method = f", {self.method}" if self.method else ""
        return f"Embedding({len(self):,} x {self.dim}{method})"
