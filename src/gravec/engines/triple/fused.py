"""The usual loss on a CPU, where autograd's many passes cost more than the matrix products."""

from itertools import chain
from typing import Any

import numpy as np
import torch
from torch import Tensor

from gravec.engines.triple.products import narrowed
from gravec.engines.triple.sampling import Batch
from gravec.kernels.simd import padded
from gravec.kernels.softmax import NEVER, cross_entropy


class FusedSoftmax(torch.autograd.Function):
    """What ``Model.forward`` gives for the softmax loss over inner products, or over distances.

    ``terms`` are the queries, keys and negatives of the first comparison, then of the next.
    """

    @staticmethod
    def forward(
        context: Any, batch: Batch, distance: bool, penalty: float, *terms: Tensor
    ) -> Tensor:
        groups, count = batch.negatives.shape
        parts = [part.detach().contiguous() for part in terms]
        gradients = [torch.empty_like(part) for part in parts]
        queries = [part.view(groups, -1, part.shape[-1]) for part in parts[::3]]
        factors = narrowed(*chain(*zip(queries, parts[2::3], strict=True)))
        lefts, rights = factors[::2], factors[1::2]
        tables = [left @ right.mT for left, right in zip(lefts, rights, strict=True)]
        sides = np.zeros((1 + 2 * len(tables), groups, padded(count)), np.float32)
        sides[0, :, :count], sides[0, :, count:] = batch.corrections, NEVER
        if distance:
            sides[1::2, :, :count] = [part.square().sum(-1).numpy() for part in parts[2::3]]

        word = torch.uint16 if tables[0].itemsize == 2 else torch.uint32
        bits = tuple(table.view(-1, count).view(word).numpy() for table in tables)
        rows = tuple(
            tuple(t.flatten(0, -2).numpy() for t in parts[at : at + 2] + gradients[at : at + 2])
            for at in range(0, len(parts), 3)
        )
        weights = np.tile(batch.shares.ravel(), 2)
        loss = cross_entropy(distance, bits, sides, batch.hits, rows, weights, float(penalty))

        for term, (table, left, right) in enumerate(zip(tables, lefts, rights, strict=True)):
            gradients[3 * term].view_as(left).add_(table @ right)
            by_negative = gradients[3 * term + 2].copy_(table.mT @ left)
            if distance:
                pushes = torch.from_numpy(sides[2 + 2 * term, :, :count, None])
                by_negative.addcmul_(parts[3 * term + 2], pushes, value=-1)
        context.gradients = gradients
        return torch.tensor(loss)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Any, ...]:
        gradients, context.gradients = context.gradients, None  # Or autograd would copy them.
        return None, None, None, *(part if gradient == 1 else part * gradient for part in gradients)
