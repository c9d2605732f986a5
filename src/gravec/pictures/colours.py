"""What the points of a map can be coloured by."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from numbers import Real
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse

from gravec.arrays import Array
from gravec.errors import InputError, ParameterError, suggestion
from gravec.graph import Labels
from gravec.ids import id_array
from gravec.pictures.nodes import Nodes
from gravec.tasks.predict.groups import communities

PALETTE = (
    *("#3f6fd1", "#f08a24", "#2fa35c", "#dc4550", "#9160cf", "#19aebd", "#e46cb4", "#96603f"),
    *("#b5b32a", "#24408e", "#8fc1f2", "#f5bd6b", "#8fd492", "#f5a09b", "#c6a9ea", "#14705f"),
    *("#9c1f5c", "#5f6b1c", "#5b2a86", "#7fe0dc"),
)
OTHER, BLANK = "#9aa1ab", "#d5d9de"
# Viridis, less its palest part, which is lost on white.
RAMP = ("#dbd92b", "#7ad151", "#22a884", "#2a788e", "#414487", "#440154")


@dataclass(frozen=True)
class Groups:
    """Named groups, the largest first. ``members[row, k]`` is true if a row is in group ``k``."""

    names: list[str]
    members: sparse.csr_array

    @classmethod
    def of(cls, names: Array, members: Any) -> Self:
        sizes = members.sum(axis=0)
        order = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
        return cls([str(name) for name in names[order]], members[:, order].sorted_indices())

    @classmethod
    def of_codes(cls, names: Array, codes: Array) -> Self:
        """From one code per row, where -1 is no group."""
        rows = np.flatnonzero(codes >= 0)
        entries = np.ones(len(rows), bool), (rows, codes[rows])
        return cls.of(names, sparse.csr_array(entries, (len(codes), len(names))))

    @property
    def shared(self) -> bool:
        """Whether a typical group has several rows."""
        return 2 * len(self.names) <= self.members.nnz

    @property
    def legend(self) -> list[tuple[str, str]]:
        """A name and a colour for each of the largest groups, for the others, and for none."""
        named = list(zip(self.names, PALETTE, strict=False))
        return [*named, (f"{len(self.names) - len(named):,} more", OTHER), ("none", BLANK)]

    @property
    def codes(self) -> Array:
        """The entry of ``legend`` for each row: that of its largest group."""
        filled, named = np.diff(self.members.indptr) > 0, min(len(self.names), len(PALETTE))
        codes = np.full(len(filled), named + 1)
        codes[filled] = np.minimum(self.members.indices[self.members.indptr[:-1][filled]], named)
        return codes


@dataclass(frozen=True)
class Amounts:
    """A number for each row, or NaN."""

    values: Array
    logarithmic: bool = False
    shared: ClassVar[bool] = True


type Colouring = Groups | Amounts


def colourings(nodes: Nodes, color: Any, seed: int) -> dict[str, Callable[[], Colouring]]:
    """What these nodes can be coloured by, the choice of ``color`` first.

    Each is a function, because communities take time to find.
    """
    graph, count = nodes.graph, len(nodes.embedding)
    offered: dict[str, Callable[[], Colouring]] = {}
    if (labels := graph.labels) is not None:
        offered["label"] = partial(_of_labels, replace(labels, matrix=labels.matrix[:count]))
    types = graph.node_facts()["types"] if graph.types else nodes.embedding.types
    if types is not None:
        offered["type"] = partial(_of_values, types[:count].tolist())
    offered["community"] = partial(_communities, nodes, seed)
    if graph.adjacency.nnz:
        offered["degree"] = lambda: Amounts(nodes.degrees[:count].astype(float), logarithmic=True)
    for name, values in graph.attributes.items():
        offered.setdefault(name, partial(_of_values, values[:count].tolist()))
    if color is None:
        return offered
    if not isinstance(color, str):
        return {"color": partial(_of_values, _per_row(nodes, color))} | offered
    if color not in offered:
        raise ParameterError(
            f"Cannot colour by {color!r}.{suggestion(color, offered)} There is: "
            f"{', '.join(offered)}. Others need the graph (--graph) and its labels or nodes."
        )
    return {color: offered[color]} | offered


def _per_row(nodes: Nodes, color: Any) -> list[Any]:
    embedding = nodes.embedding
    if hasattr(color, "dropna"):  # A pandas Series maps its index to its values.
        color = color.dropna().to_dict()
    if isinstance(color, Mapping):
        keys = id_array(color.keys())
        by_row = dict(zip(embedding.match_rows(keys).tolist(), color.values(), strict=True))
        if not by_row.keys() - {-1}:
            raise InputError(f"No key of color is an id, such as {embedding.ids[:3].tolist()}.")
        return [by_row.get(row) for row in range(len(embedding))]
    if np.shape(color) != (len(embedding),):
        raise ParameterError(
            f"color must be a name, a mapping from ids, or {len(embedding):,} values in row order."
        )
    return list(color)


def _of_values(values: list[Any]) -> Colouring:
    """Numbers are amounts, unless they are a few whole ones. None and NaN are blank."""
    distinct = [value for value in dict.fromkeys(values) if value is not None and value == value]
    numbers = all(isinstance(value, Real) for value in distinct)
    if numbers and (len(distinct) > len(PALETTE) or any(value % 1 for value in distinct)):
        amounts = np.array(values, float)
        return Amounts(np.where(np.isfinite(amounts), amounts, np.nan))
    code = {value: number for number, value in enumerate(distinct)}
    return Groups.of_codes(id_array(distinct), np.array([code.get(v, -1) for v in values]))


def _of_labels(labels: Labels) -> Colouring:
    if (amounts := labels.guess_amounts()) is None:
        return Groups.of(labels.classes, labels.matrix)
    return Amounts(np.where(np.diff(labels.matrix.indptr), labels.matrix @ amounts, np.nan))


def _communities(nodes: Nodes, seed: int) -> Groups:
    """Those of ``gravec.predict``. Too few distinct vectors to part are one community."""
    embedding = nodes.embedding
    codes, trained = np.where(embedding.untrained, -1, 0), ~embedding.untrained
    with suppress(InputError):
        codes[trained] = communities(nodes.graph, embedding, trained, None, seed)["community"]
    return Groups.of_codes(np.arange(codes.max() + 1), codes)
