"""Node features as layers take them, dense or sparse, and the dropout that keeps them so."""

from typing import Any

import torch
from scipy import sparse
from torch import Tensor
from torch.nn import functional

from gravec.engines.neural.sparse import (
    Csr,
    Pattern,
)
from gravec.engines.neural.tensors import tensor


class SparseRows(Tensor):
    """Sparse features that any layer takes for a dense tensor.

    Linear maps, dropout and a slice of the first rows keep them sparse. Anything else gets them
    dense, so the result is right whatever the layer does.
    """

    matrix: Csr

    @classmethod
    def of(cls, matrix: Csr) -> SparseRows:
        rows = matrix.values.new_zeros(()).expand(matrix.shape).as_subclass(cls)
        rows.matrix = matrix
        return rows

    def dense(self) -> Tensor:
        matrix = self.matrix
        place = matrix.pattern.rows, matrix.pattern.columns
        return matrix.values.new_zeros(matrix.shape).index_put(place, matrix.values)

    def first(self, count: int) -> SparseRows:
        pattern = self.matrix.pattern
        end, shape = pattern.indptr[count], (count, pattern.shape[1])
        top = Pattern(pattern.indptr[: count + 1], pattern.indices[:end], shape, pattern.device)
        return self.of(Csr(top, self.matrix.values[:end]))

    @classmethod
    def __torch_function__(
        cls, function: Any, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        kwargs = kwargs or {}
        if function in _ABOUT_SHAPE:
            return super().__torch_function__(function, types, args, kwargs)
        if function is functional.linear and isinstance(args[0], cls):
            rows, weight, bias = (*args, kwargs.get("bias"))[:3]
            return rows.matrix @ weight.T if bias is None else rows.matrix @ weight.T + bias
        if function is functional.dropout:
            return dropout(args[0], kwargs["p"], kwargs["training"])
        return function(*_densified(args), **{k: _densified(v) for k, v in kwargs.items()})


_ABOUT_SHAPE = {Tensor.dim, Tensor.size, Tensor.__len__} | {
    getattr(Tensor, name).__get__ for name in ("shape", "ndim", "dtype", "device", "requires_grad")
}


def _densified(value: Any) -> Any:
    if type(value) in (list, tuple):
        return type(value)(map(_densified, value))
    return value.dense() if isinstance(value, SparseRows) else value


def feature_rows(table: Any, device: Any) -> Tensor:
    """A dense or SciPy table as the input of an encoder."""
    return SparseRows.of(Csr.of(table, device)) if sparse.issparse(table) else tensor(table, device)


def first_rows(x: Tensor, count: int) -> Tensor:
    """The rows of the nodes that receive in a block, which come before those that only send."""
    if count == len(x):
        return x
    return x.first(count) if isinstance(x, SparseRows) else x[:count]


def dropout(x: Tensor, rate: float, training: bool = True) -> Tensor:
    """Dropout at the nearest rate in 256ths. A random byte a value is 15 times PyTorch's speed."""
    if not (training and rate):
        return x
    if isinstance(x, SparseRows):
        return x.of(x.matrix.with_values(dropout(x.matrix.values, rate)))
    cut = min(round(256 * rate), 255)
    words = torch.empty(-(-x.numel() // 8), dtype=torch.int64, device=x.device)
    draws = words.random_(-(2**63), None).view(torch.uint8)[: x.numel()].view(x.shape)
    return x * draws.to(x.dtype).ge_(cut).mul_(256 / (256 - cut))
