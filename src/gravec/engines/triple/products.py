"""The table of scores of each group's questions against its negatives."""

from functools import cache
from typing import Any

import torch
from llvmlite.binding import get_host_cpu_features

from gravec.embedding.comparisons import Columnwise, Comparison, Distance
from gravec.kernels import pairwise, pool
from gravec.kernels.softmax import NEAREST

_PRODUCTS_FOR_BFLOAT16 = 2**24


def score_table(comparison: Comparison, queries: torch.Tensor, keys: torch.Tensor) -> torch.Tensor:
    """The first axis of all three is the group."""
    if isinstance(comparison, Columnwise) and not on_cpu(queries):
        return comparison.pairs(queries[:, :, None], keys[:, None])
    left, right = comparison.left(queries), comparison.right(keys)
    if isinstance(comparison, Columnwise):
        return comparison.factor * _Sums.apply(getattr(pairwise, comparison.kind), left, right)
    left, right = narrowed(left, right)
    products = left @ right.mT
    return _MinusRoot.apply(products) if isinstance(comparison, Distance) else products


def narrowed(left: torch.Tensor, right: torch.Tensor, *more: torch.Tensor) -> list[torch.Tensor]:
    """All in bfloat16, if the product of the first two is large enough to repay the conversion."""
    narrow = on_cpu(left) and left.numel() * right.shape[1] >= _PRODUCTS_FOR_BFLOAT16
    return [part.bfloat16() if narrow and has_bfloat16() else part for part in (left, right, *more)]


def on_cpu(tensor: torch.Tensor) -> bool:
    return tensor.device.type == "cpu"


@cache
def has_bfloat16() -> bool:
    """Whether the CPU multiplies bfloat16 itself, which is four times as fast as float32."""
    return bool(get_host_cpu_features().get("avx512bf16"))


class _MinusRoot(torch.autograd.Function):
    """Minus the square root, in a third of the passes that autograd would make."""

    @staticmethod
    def forward(context: Any, squares: torch.Tensor) -> torch.Tensor:
        squares = squares.clamp(min=NEAREST)
        context.slopes = squares.rsqrt().neg_()
        return squares.mul_(context.slopes)

    @staticmethod
    def backward(context: Any, gradient: torch.Tensor) -> torch.Tensor:
        return context.slopes.mul_(gradient).mul_(0.5)


class _Sums(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, kind: int, left: torch.Tensor, right: torch.Tensor) -> torch.Tensor:
        context.kind, context.sides = kind, (left.detach(), right.detach())
        out = left.new_empty(*left.shape[:2], right.shape[1])
        _each_group(pairwise.sums, kind, *context.sides, out)
        return out

    @staticmethod
    def backward(context: Any, weights: torch.Tensor) -> tuple[Any, ...]:
        gradients = [side.new_zeros(side.shape) for side in context.sides]
        _each_group(pairwise.gradients, context.kind, *context.sides, weights, *gradients)
        return None, *gradients


def _each_group(kernel: Any, kind: int, *tensors: torch.Tensor) -> None:
    arrays = [tensor.contiguous().numpy() for tensor in tensors]
    pool.for_ranges(lambda group, _: kernel(kind, *(a[group] for a in arrays)), len(arrays[0]), 1)
