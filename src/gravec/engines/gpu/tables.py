"""The factor engine's products on the card.

A table that ``Sparse.hold`` has sent stays there until it is ``fetched``. Any other goes there
and back for each sparse product, and is left to the CPU otherwise.
"""

from collections.abc import Callable
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import torch
import triton

from gravec.arrays import Array
from gravec.engines.backend import original
from gravec.engines.factor import tables
from gravec.engines.factor.operators import Sparse
from gravec.engines.gpu.tensors import fetched, filled, sent
from gravec.kernels.gpu.launch import launch
from gravec.kernels.gpu.product import product

# Rows per program and entries per turn: for rows of up to _LONG entries, and for longer ones.
SHORT_ROWS, LONG_ROWS, _LONG = (4, 4), (1, 32), 256
_ROWS_AT_ONCE = 2**16
_matrices: WeakKeyDictionary[Sparse, Any] = WeakKeyDictionary()


def _matrix(operator: Sparse) -> tuple[list[Any], list[Any]]:
    """The CSR arrays, and the long and the short rows, each from the longest down."""
    if operator not in _matrices:
        lengths = np.diff(operator.arrays[0])
        groups = np.split(np.argsort(-lengths, kind="stable"), [(lengths > _LONG).sum()])
        _matrices[operator] = [*map(sent, operator.arrays)], [*map(sent, groups)]
    return _matrices[operator]


def _zeros(rows: int, width: int) -> Any:
    return filled((rows, width), 0, torch.float32)


def _apply(
    operator: Sparse,
    x: Any,
    out: Any = None,
    *,
    scale: float = 1,
    shift: float = 0,
    keep: float = 0,
    plus: tuple[float, Any] | None = None,
    unit: bool = False,
) -> Any:
    held, (arrays, groups), width = torch.is_tensor(x), _matrix(operator), x.shape[1]
    target, weight, y = operator.operands(x, out, plus, shift, _zeros)
    result = sent(target, np.float32) if out is None or held or keep else _zeros(*target.shape)
    x, y = sent(x, np.float32), sent(y, np.float32) if plus else result
    columns = min(triton.next_power_of_2(width), 128)
    for order, (rows, entries) in zip(groups, (LONG_ROWS, SHORT_ROWS), strict=True):
        launch(
            product, len(order), rows,
            *arrays, order, len(order), x, y, result, *map(float, (scale, shift, weight, keep)),
            WIDTH=width, COLUMNS=columns, ROWS=rows, ENTRIES=entries,
        )  # fmt: skip
    if unit:
        _add_unit_rows(result, result, 1, keep=False)
    result = result if held else fetched(result)
    if out is not None and out is not result:
        out[:] = result
    return result if out is None else out


def _gram(left: Any, right: Any = None, dtype: Any = np.float32) -> Array:
    """In float64 whatever is asked for, which also keeps clear of a user's TF32 setting."""
    right = left if right is None else right
    pairs = zip(left.split(_ROWS_AT_ONCE), right.split(_ROWS_AT_ONCE), strict=True)
    return fetched(sum(a.double().T @ b.double() for a, b in pairs))


def _transform(table: Any, matrix: Array, out: Any = None) -> Any:
    out = _zeros(len(table), matrix.shape[1]) if out is None else out
    factor = sent(matrix, np.float64)
    for rows, target in zip(table.split(_ROWS_AT_ONCE), out.split(_ROWS_AT_ONCE), strict=True):
        target.copy_(rows.double() @ factor)
    return out


def _add_unit_rows(out: Any, table: Any, weight: float, *, keep: bool) -> Any:
    lengths = table.norm(dim=1, keepdim=True)
    scales = torch.where(lengths > 0, float(weight) / lengths, 0)
    return out.addcmul_(table, scales) if keep else torch.mul(table, scales, out=out)


def _if_held(function: Any, on_card: Callable[..., Any]) -> Callable[..., Any]:
    def call(table: Any, *arguments: Any, **keywords: Any) -> Any:
        chosen = on_card if torch.is_tensor(table) else original(function)
        return chosen(table, *arguments, **keywords)

    return call


_ON_HELD: dict[Any, Any] = {
    tables.gram: _gram,
    tables.transform: _transform,
    tables.add_unit_rows: _add_unit_rows,
    tables.centre: lambda table: table.sub_(table.mean(dim=0)),
    tables.overwrite: lambda table, values: table.copy_(sent(values)),
}
STAND_INS: dict[Any, Any] = {
    Sparse.apply: _apply,
    Sparse.hold: lambda operator, table: sent(table, np.float32),
    tables.fetched: fetched,
    **{function: _if_held(function, on_card) for function, on_card in _ON_HELD.items()},
}
