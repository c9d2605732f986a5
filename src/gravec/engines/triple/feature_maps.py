"""ConvE's convolution, batch normalisation, ReLU and dropout in training, fused for a CPU.

The maps are linear in the patches of the pictures. So the patches' moments give the maps' mean and
variance, the normalisation folds into the filters, and the maps are written once.
"""

from typing import Any

import torch
from torch import Tensor

from gravec.kernels import convolution, pool

_PICTURES_AT_ONCE = 128


def feature_maps(pictures: Tensor, filters: Tensor, norm: Any, rate: float) -> Tensor:
    """(count, channels, pixels) from (count, height, width) and (channels, 9). Updates ``norm``."""
    pictures, count = pictures.contiguous(), pictures.numel()
    moments, wide = _Moments.apply(pictures) / count, filters.double()
    mean = wide @ moments[9, :9]
    variance = ((wide @ moments[:9, :9]) * wide).sum(1) - mean.square()
    mean, variance = mean.float(), variance.float().clamp(min=0)
    with torch.no_grad():
        norm.running_mean.lerp_(mean, norm.momentum)
        norm.running_var.lerp_(variance * (count / (count - 1)), norm.momentum)
    scale = norm.weight * (variance + norm.eps).rsqrt()
    folded = torch.column_stack([filters * scale[:, None], norm.bias - mean * scale])
    cut = int(rate * convolution.CHANCES)
    return _Rectified.apply(pictures, folded / (1 - cut / convolution.CHANCES), cut)


class _Moments(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, pictures: Tensor) -> Tensor:
        context.save_for_backward(pictures)
        return torch.from_numpy(sum(_in_blocks(convolution.moments, [pictures])))

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> Tensor:
        (pictures,), weights = context.saved_tensors, (gradient + gradient.T).float().contiguous()
        by_picture = torch.empty_like(pictures)
        _in_blocks(convolution.moments_gradient, [pictures, by_picture], weights.numpy())
        return by_picture


class _Rectified(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, pictures: Tensor, filters: Tensor, cut: int) -> Tensor:
        maps = pictures.new_empty(len(pictures), len(filters), pictures[0].numel())
        seeds, context.filters = torch.randint(2**32, (len(pictures),)), filters.detach().numpy()
        _in_blocks(convolution.rectified, [pictures, maps, seeds], context.filters, cut)
        context.save_for_backward(pictures, maps)
        return maps

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Any, ...]:
        pictures, maps = context.saved_tensors
        rows = [pictures, maps, gradient.contiguous(), by_picture := torch.empty_like(pictures)]
        by_filter = sum(_in_blocks(convolution.rectified_gradients, rows, context.filters))
        return by_picture, torch.from_numpy(by_filter).float(), None


def _in_blocks(kernel: Any, rows: list[Tensor], *shared: Any) -> Any:
    """What the kernel gives for each block of the rows, in order."""
    arrays = [part.detach().numpy() for part in rows]

    def work(start: int, stop: int) -> Any:
        return kernel(*(array[start:stop] for array in arrays), *shared)

    return pool.map_ranges(work, len(arrays[0]), _PICTURES_AT_ONCE)
