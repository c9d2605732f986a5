"""The sums of each of GIN's layers over whole graphs, by fused kernels on the CPU."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
import torch
from torch import Tensor

from gravec.arrays import Array, as_dense, pattern
from gravec.engines.neural.packs import Pack
from gravec.kernels import isomorphism
from gravec.kernels.simd import aligned_zeros

# The kernels take one thread. Wider layers give PyTorch's threads enough to share.
_WIDTHS = isomorphism.STRIP, 2 * isomorphism.STRIP
_NOTHING = np.empty((0, 0), np.float32)


class LayerSums:
    """For the packs of one collection, whose graphs are read where they lie."""

    def __init__(self, pack: Pack) -> None:
        self.inputs, ties, graphs = pack.inputs, pack.inputs.operator, pack.structure
        (indptr, indices), x = pattern(ties), as_dense(pack.inputs.features)
        columns = indices - np.repeat(graphs.offsets[:-1], np.diff(indptr[graphs.offsets]))
        self._links = indptr, columns.astype(np.int32), ties.data.astype(np.float32)
        self._gathered = np.require(x + ties @ x, np.float32, "C")
        self._sums = graphs.summing(np.ones(len(x), np.float32)) @ x.astype(np.float32, copy=False)

    @staticmethod
    def suits(pack: Pack, width: int) -> bool:
        return pack.inputs.device == "cpu" and width in _WIDTHS and pack.sizes.sum() > 1

    def __call__(self, layers: Iterable[Any], pack: Pack) -> Tensor:
        """A row per graph: the sums of its features and of each ``Isomorphism``'s output."""
        stack = [_Layer(layer, pack, self._links) for layer in layers]
        weights = (each for layer in stack for each in layer.parameters)
        return _Sums.apply(stack, self._gathered, self._sums[pack.graphs], *weights)


class _Sums(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, stack: list[_Layer], x: Array, own: Array, *_: Tensor) -> Tensor:
        context.stack, sums = stack, [own]
        for layer in stack:
            pooled, x = layer.forward(x, layer is stack[0], layer is stack[-1])
            sums.append(pooled)
        return torch.from_numpy(np.concatenate(sums, axis=1))

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Any, ...]:
        of_sums, of_x, found = gradient.numpy(), _NOTHING, list[Array]()
        stack, context.stack = context.stack, None  # A second pass would read overwritten tables.
        for layer in reversed(stack):
            of_sums, own = of_sums[:, : -layer.width], of_sums[:, -layer.width :].copy()
            of_x, *of_parameters = layer.backward(own, of_x, layer is stack[0])
            found = of_parameters + found
        return None, None, None, *map(torch.from_numpy, found)


class _Layer:
    """One pass of some graphs through a layer, and what its gradient needs."""

    def __init__(self, layer: Any, pack: Pack, links: tuple[Array, Array, Array]) -> None:
        norm, _, second = layer.nn
        self.module, self.width, self.sizes = norm.module, second.out_features, pack.sizes
        maps = layer.first.weight, second.weight, second.bias
        self.parameters = *maps, self.module.weight, self.module.bias
        self.bounds = np.concatenate([[0], pack.sizes.cumsum()])
        self.firsts = pack.structure.offsets[pack.graphs].astype(np.int64)
        self.graphs = self.bounds, self.firsts, links, _table(2, pack.sizes.max(), self.width)

    def forward(self, x: Array, first: bool, last: bool) -> tuple[Array, Array]:
        """From the nodes' gathered inputs to the graphs' sums, and the next layer's inputs."""
        self.first, self.second, bias, gain, shift = (p.detach().numpy() for p in self.parameters)
        self.x, self.starts = x, self.firsts if first else self.bounds[:-1]
        self.z, self.states, onward = _table(3, self.bounds[-1], self.width)
        means, squares, sums = _table(3, len(self.sizes), self.width)
        weights, onward = _aligned(self.first.T), _NOTHING if last else onward
        isomorphism.first_map(self.bounds, self.starts, x, weights, self.z, means, squares)
        self.mean, variance = self._moments(means, squares)
        self.unit = (variance + self.module.eps) ** -0.5
        self.norm = np.array([gain * self.unit, shift - self.mean * gain * self.unit])
        weights, results = _aligned(self.second.T), (self.states, sums, onward)
        isomorphism.second_map(*self.graphs, self.z, self.norm, weights, bias, *results)
        return sums, onward

    def _moments(self, means: Array, squares: Array) -> tuple[Array, Array]:
        """The mean and variance to normalise by. In training, the running ones move to them."""
        running = self.module.running_mean.numpy(), self.module.running_var.numpy()
        if not self.module.training:
            return running
        shares = self.sizes.astype(np.float32) / (n := len(self.z))
        mean = shares @ means
        variance = shares @ (means - mean) ** 2 + squares.sum(axis=0) / n
        for kept, new in zip(running, (mean, variance * (n / (n - 1))), strict=True):
            kept += self.module.momentum * (new - kept)
        return mean, variance

    def backward(self, of_sums: Array, of_onward: Array, first: bool) -> tuple[Array, ...]:
        """The gradients of the inputs and of ``parameters``. It overwrites the tables."""
        rows = self.x.shape[1], self.width, 3
        of_first, of_second, of_columns = (aligned_zeros(n, self.width) for n in rows)
        known = self.z, self.norm, _aligned(self.second), self.states, of_sums, of_onward
        isomorphism.second_gradient(*self.graphs, *known, of_second, of_columns)
        of_factor, of_shift, of_bias = of_columns
        of_gain = (of_factor - self.mean * of_shift) * self.unit
        through_moments = self.norm[0] * (self.module.training / -len(self.z))
        slope = through_moments * of_gain * self.unit
        terms = np.array([self.norm[0], slope, through_moments * of_shift - slope * self.mean])
        of_x = _NOTHING if first else self.x
        read = self.x, _aligned(self.first), self.z, self.states, terms
        isomorphism.first_gradient(self.bounds, self.starts, *read, of_first, of_x)
        return of_x, of_first.T.copy(), of_second, of_bias, of_gain, of_shift


def _table(*shape: int) -> Array:
    """Unfilled memory that starts on a cache line, as PyTorch's does."""
    return torch.empty(math.prod(shape), dtype=torch.float32).numpy().reshape(shape)


def _aligned(matrix: Array) -> Array:
    (copy := _table(*matrix.shape))[:] = matrix
    return copy
