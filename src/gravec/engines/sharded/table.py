"""A table whose rows lie on a cluster, with as much of NumPy's interface as the recipes use."""

import tempfile
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from gravec.arrays import Array
from gravec.engines.sharded.cluster import Cluster, Ref

_ROW_BY_ROW = (np.any, np.all, np.count_nonzero, np.einsum, np.pad)
_SAMPLE_ROWS = 512


class Sharded(NDArrayOperatorsMixin):
    """A 2-D array in ``cluster.parts`` blocks of consecutive rows.

    What treats each row on its own runs on the cluster, and a result with one number per row
    comes back as a NumPy array. Indexing makes a copy. Anything else raises ``TypeError``, so
    that no recipe can bring a whole table to one process by accident.
    """

    sharded, ndim = True, 2

    def __init__(self, cluster: Cluster, blocks: Sequence[Ref], shape: tuple[int, int]) -> None:
        self.cluster, self.blocks, self.shape = cluster, list(blocks), shape

    def __len__(self) -> int:
        return self.shape[0]

    def select(self, groups: Sequence[Array]) -> list[Ref]:
        """A new block for each group of row numbers."""
        return regroup(self.cluster, self.blocks, ranges(self.cluster, len(self)), groups)

    def __getitem__(self, key: Any) -> Sharded:
        rows, columns = key if isinstance(key, tuple) else (key, slice(None))
        table = self
        if columns != slice(None):
            table = map_rows(self.cluster, lambda block: block[:, columns].copy(), self)
        if isinstance(rows, slice) and rows == slice(None):
            return table
        rows = np.arange(len(self))[rows]
        groups = [rows[cut] for cut in cuts(self.cluster, len(rows))]
        return Sharded(self.cluster, table.select(groups), (len(rows), table.shape[1]))

    def __setitem__(self, key: Any, value: Any) -> None:
        rows, columns = key if isinstance(key, tuple) else (key, slice(None))
        rows, spans = np.arange(len(self))[rows], cuts(self.cluster, len(self))
        groups = [np.flatnonzero((rows >= cut.start) & (rows < cut.stop)) for cut in spans]
        if isinstance(value, Sharded):
            values = value.select(groups)
        else:
            values = [value[group] if np.ndim(value) == 2 else value for group in groups]
        for part, (cut, group, new) in enumerate(zip(spans, groups, values, strict=True)):
            if len(group):
                place = rows[group] - cut.start, columns
                self.blocks[part] = self.cluster.run(_assigned, self.blocks[part], place, new)

    def __array_ufunc__(
        self, ufunc: np.ufunc, method: str, *args: Any, out: Any = None, **options: Any
    ) -> Any:
        if method != "__call__":
            return NotImplemented
        result = self._row_by_row(ufunc, args, options)
        if out is None:
            return result
        out[0].blocks = result.blocks
        return out[0]

    def __array_function__(self, function: Any, types: Any, args: Any, options: Any) -> Any:
        if function in _ROW_BY_ROW:
            return self._row_by_row(function, args, options)
        if function is np.hstack:
            return map_rows(self.cluster, lambda *blocks: np.hstack(blocks), *args[0])
        if function is np.split:
            return [self[rows] for rows in np.split(np.arange(len(self)), *args[1:])]
        if function is np.zeros:
            (rows, width), *dtype = args
            numbers = np.empty((rows, 0))
            return map_rows(
                self.cluster, lambda part: np.zeros((len(part), width), *dtype), numbers
            )
        if function is np.shape:
            return self.shape
        if function is np.may_share_memory:
            return args[0] is args[1]
        return NotImplemented

    def _row_by_row(self, function: Any, args: Sequence[Any], options: dict[str, Any]) -> Any:
        places = [
            i for i, arg in enumerate(args) if getattr(arg, "shape", ())[-2:-1] == (len(self),)
        ]
        others = {i: arg for i, arg in enumerate(args) if i not in places}

        def call(*blocks: Array) -> Any:
            given = others | dict(zip(places, blocks, strict=True))
            return function(*(given[i] for i in sorted(given)), **options)

        return map_rows(self.cluster, call, *(args[i] for i in places))

    def copy(self) -> Sharded:
        return Sharded(self.cluster, self.blocks, self.shape)  # Blocks never change.

    def any(self, axis: int) -> Array:
        return self._row_by_row(np.any, [self], {"axis": axis})

    def all(self) -> bool:
        return bool(self._row_by_row(np.all, [self], {"axis": 1}).all())

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        if len(self) > _SAMPLE_ROWS:
            raise TypeError("Only a small sample of a sharded table can become an array.")
        return np.concatenate(self.cluster.get(self.blocks), dtype=dtype)

    def mapped(self) -> Array:
        """The table in a temporary file, mapped into memory. It arrives a block at a time."""
        with tempfile.TemporaryFile() as file:
            for block in self.blocks:
                file.write(np.ascontiguousarray(self.cluster.get([block])[0], np.float32).data)
            file.flush()
            return np.asarray(np.memmap(file, np.float32, "r+", shape=self.shape))


def cuts(cluster: Cluster, rows: int) -> list[slice]:
    """The rows of each block. Tables of one length are cut alike."""
    return [slice(*ends) for ends in pairwise(np.arange(cluster.parts + 1) * rows // cluster.parts)]


def ranges(cluster: Cluster, rows: int) -> list[Array]:
    return [np.arange(cut.start, cut.stop) for cut in cuts(cluster, rows)]


def blocks_of(cluster: Cluster, tables: Sequence[Any]) -> list[list[Any]]:
    """For each partition, its rows of every table: sharded, local or None."""
    return [
        [
            table.blocks[part]
            if isinstance(table, Sharded)
            else None
            if table is None
            else table[cut]
            for table in tables
        ]
        for part, cut in enumerate(cuts(cluster, len(tables[0])))
    ]


def map_rows(cluster: Cluster, function: Callable[..., Array], *tables: Any) -> Any:
    """``function(*tables)``, for a function that makes each row from the same row of each table."""
    tasks = [
        cluster.run(_mapped, function, *each, returns=2) for each in blocks_of(cluster, tables)
    ]
    summaries = cluster.get([summary for summary, _ in tasks])
    if summaries[0].ndim == 1:
        return np.concatenate(summaries)
    return Sharded(cluster, [block for _, block in tasks], (len(tables[0]), summaries[0].shape[1]))


def regroup(
    cluster: Cluster, blocks: Sequence[Ref], held: Sequence[Array], wanted: Sequence[Array]
) -> list[Ref]:
    """Blocks with the ``wanted`` rows, from blocks that have the ``held`` ones."""
    owner, place = seats(held)
    pieces = []
    orders = [np.argsort(owner[rows], kind="stable") for rows in wanted]
    asked = [
        np.split(place[rows[order]], np.bincount(owner[rows], minlength=len(held)).cumsum()[:-1])
        for rows, order in zip(wanted, orders, strict=True)
    ]
    for block, *places in zip(blocks, *asked, strict=True):
        pieces.append(cluster.run(_picked, block, places, returns=len(wanted)))
    return [cluster.run(merged, *each) for each in zip(orders, *pieces, strict=True)]


def seats(members: Sequence[Array]) -> Array:
    """For each row, the block that has it and its place there, as 2 x rows. -1 is no row."""
    found = np.empty((2, sum(np.count_nonzero(rows >= 0) for rows in members)), np.int32)
    for part, rows in enumerate(members):
        places = np.flatnonzero(rows >= 0)
        found[0, rows[places]], found[1, rows[places]] = part, places
    return found


def _mapped(function: Callable[..., Array], *blocks: Any) -> tuple[Array, Array | None]:
    result = function(*blocks)
    if result.shape[:1] != blocks[0].shape[:1]:
        raise TypeError("A sharded table takes only operations that keep its rows.")
    return (result, None) if result.ndim == 1 else (result[:0], result)


def _assigned(block: Array, place: Any, value: Any) -> Array:
    block = block.copy()
    block[place] = value
    return block


def _picked(block: Array, places: list[Array]) -> list[Array]:
    return [block[rows] for rows in places]


def merged(order: Array, *pieces: Array) -> Array:
    """The pieces' rows, each in the place that ``order`` gives it."""
    block = np.empty((len(order), *pieces[0].shape[1:]), pieces[0].dtype)
    block[order] = np.concatenate(pieces)
    return block
