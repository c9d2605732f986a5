"""Numbering ids that are small whole numbers, which need neither hashing nor sorting."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gravec.arrays import Array
from gravec.io import arrow
from gravec.io.tables.interning import renumber
from gravec.kernels import pool

_BLOCK, _FEWEST, _MOST_DIGITS = 2**16, 2**12, 9
# The range of the ids may be this many times the length of a column.
_SPARSEST = 4


def by_value(columns: Sequence[arrow.Column]) -> tuple[Array, list[Array]] | None:
    """As ``encode``, for integers or their usual spelling. None if the cells are anything else."""
    kind, text = columns[0].type, arrow.is_text(columns[0])
    if len(columns[0]) < _FEWEST or not (text or pa.types.is_integer(kind)):
        return None
    limit = min(_SPARSEST * len(columns[0]), 10**_MOST_DIGITS)
    if _numbers(columns[0][:64], limit) is None:
        return None
    codes, present = [np.empty(len(column), np.int32) for column in columns], np.zeros(limit, bool)
    blocks = [(i, at) for i, column in enumerate(columns) for at in range(0, len(column), _BLOCK)]
    unfit: list[int] = []

    def convert(block: int, _: int) -> None:
        i, at = blocks[block]
        if unfit or (numbers := _numbers(columns[i][at : at + _BLOCK], limit)) is None:
            unfit.append(block)
        else:
            codes[i][at : at + _BLOCK], present[numbers] = numbers, True

    pool.for_ranges(convert, len(blocks), 1)
    if unfit:
        return None
    values = np.flatnonzero(present)
    if values[-1] >= len(values):
        rank = np.cumsum(present[: values[-1] + 1], dtype=np.int32) - 1
        for column in codes:
            renumber(column, rank)
    return arrow.to_numpy(arrow.from_numpy(values).cast(kind)).copy(), codes


def _numbers(cells: arrow.Column, limit: int) -> Array | None:
    """The cells as numbers from 0 to below ``limit``, if they are such. "007" is not 7."""
    if cells.null_count:
        return None
    if arrow.is_text(cells):
        lengths = pc.binary_length(cells)
        if pc.max(lengths).as_py() > _MOST_DIGITS or not pc.all(pc.ascii_is_decimal(cells)).as_py():
            return None
        if (arrow.to_numpy(lengths.filter(pc.starts_with(cells, "0"))) > 1).any():
            return None
        cells = cells.cast(pa.int32())
    numbers = arrow.to_numpy(cells)
    return numbers if numbers.min() >= 0 and numbers.max() < limit else None
