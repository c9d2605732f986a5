"""The hyperbolic graph convolutional network."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, ClassVar, Literal

import numpy as np
import torch
from geoopt import PoincareBall
from torch import Tensor, nn
from torch.nn import functional

from gravec.arrays import Array
from gravec.embedding import Embedding
from gravec.embedding.curved import Hyperbolic
from gravec.engines.neural.batches import Batch, Inputs
from gravec.engines.neural.layers import Stack
from gravec.engines.neural.objectives import Objective
from gravec.engines.neural.reader import Reader
from gravec.engines.neural.sparse import Csr
from gravec.engines.neural.tensors import tensor
from gravec.graph import Graph
from gravec.parameters import Count, Positive
from gravec.recipes.neural.base import Network

_PAIRS_PER_NODE = 4
# From the centre. Further out, float32 could not tell points apart.
_FARTHEST = 10


class Layer(nn.Module):
    """Möbius linear map, Möbius bias and attention, from and to the tangent space at the centre.

    The maps onto the ball and back that the paper has between those steps cancel, except around
    the bias.
    """

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.ball, self.linear = (
            PoincareBall(learnable=True),
            nn.Linear(inputs, outputs, bias=False),
        )
        self.bias, self.attention = nn.Parameter(torch.zeros(outputs)), nn.Linear(outputs, 2)
        nn.init.xavier_uniform_(self.linear.weight, gain=2**0.5)

    def forward(self, x: Tensor, links: Csr) -> Tensor:
        ball = self.ball
        x = ball.logmap0(ball.mobius_add(ball.expmap0(self.linear(x)), ball.expmap0(self.bias)))
        receiving, sending = self.attention(x).unbind(1)
        scores = functional.leaky_relu(
            links.at_receivers(receiving) + links.at_senders(sending), 0.2
        )
        return links.with_values(links.softmax(scores + links.values.log())) @ x


class Encoder(Stack):
    """Its output is ``Hyperbolic.to_flat`` of the points, in units of the last curvature."""

    def __init__(self, widths: list[tuple[int, int]], rate: float) -> None:
        super().__init__([Layer(*sizes) for sizes in widths], rate)
        self.ball = PoincareBall(learnable=True)

    def forward(self, x: Tensor, links: Any) -> Tensor:
        flat = 2 * self.ball.c.sqrt() * super().forward(x, links)
        return flat * (_FARTHEST / flat.norm(dim=1, keepdim=True).clamp(min=_FARTHEST))


def distances(flat: Tensor, sources: Tensor, targets: Tensor) -> Tensor:
    """Between rows of an encoder's output, in half the passes that a Möbius difference takes."""
    half = flat.norm(dim=1, keepdim=True).clamp(min=1e-6) / 2
    points, scales = flat * (half.tanh() / (2 * half)), half.cosh()[:, 0]
    gaps = (points.index_select(0, sources) - points.index_select(0, targets)).norm(dim=1)
    return 2 * (gaps * scales.index_select(0, sources) * scales.index_select(0, targets)).asinh()


class FermiDirac(Objective):
    """Tells edges from random pairs by the chance 1 / (exp((d² - r) / t) + 1)."""

    reach = 1
    steps = 200

    def __init__(self, rng: np.random.Generator, r: float, t: float) -> None:
        super().__init__(0, rng)
        self.r, self.t = r, t

    def loss(self, encoder: nn.Module, batch: Batch) -> Tensor | None:
        ties, n = batch.ties, len(batch.rows)
        if not ties.nnz:
            return None
        entries = self.rng.integers(ties.nnz, size=min(ties.nnz // 2, _PAIRS_PER_NODE * n))
        sources = np.searchsorted(ties.indptr, entries, "right") - 1
        pairs = np.hstack(
            [[sources, ties.indices[entries]], self.rng.integers(n, size=(2, len(entries)))]
        )
        apart = distances(batch.encode(encoder), *tensor(pairs, batch.inputs.device, np.int64))
        true, false = ((self.r - apart.square() / encoder.ball.c) / self.t).chunk(2)
        return functional.softplus(-true).mean() + functional.softplus(false).mean()


class HGCN(Network):
    """A graph convolution in the Poincaré ball, with attention and a learned curvature per layer.

    Pick it for tree-like graphs with node features, in few dimensions. Without labels it learns to
    put linked nodes near each other. The result is scaled to curvature -1, and is scored, searched
    and drawn like that of ``Poincare``. An epoch takes time O((edges + features) x hidden), and
    memory is O(edges + nodes x hidden).

    Chami, Ying, Ré and Leskovec, "Hyperbolic Graph Convolutional Neural Networks", NeurIPS 2019.

    Departures: it works in the ball, where the paper has the hyperboloid. Neighbours are averaged
    in the tangent space at the centre and not at each node, with GAT's form of attention on top of
    GCN's weights. Dropout is on the inputs of a layer and not on its weights, and the last layer
    has no activation. Training on links runs for fixed epochs, and training on labels has no link
    loss beside it.

    Parameters
    ----------
    objective
        ``"labels"``, ``"links"``, or ``"auto"`` to choose as the other networks do.
    r, t
        The squared distance at which a link has even odds, and how gently they change.

    Examples
    --------
    >>> from gravec.datasets import karate
    >>> HGCN(dim=2, epochs=5).fit(karate()).embedding_.scorer
    'hyperbolic'
    """

    self_supervised: ClassVar = "links"
    tables: ClassVar = (60, 0.2)

    dim: Count = 16
    hidden: Count = 16
    objective: Literal["auto", "labels", "links"] = "auto"
    encoder: None = None
    r: Positive = 2
    t: Positive = 1

    @contextmanager
    def _running(self) -> Iterator[None]:
        # TorchScript would rewrite geoopt's functions after their first calls, and round otherwise.
        with super()._running(), torch.jit.optimized_execution(False):
            yield

    def _encoder(self, reader: Reader) -> nn.Module:
        return Encoder(self._widths(reader.width), self.dropout)

    def _objective(self, graph: Graph, rng: np.random.Generator) -> Objective:
        if self._supervised(graph):
            return super()._objective(graph, rng)
        return FermiDirac(rng, self.r, self.t)

    def _encode(self, encoder: nn.Module, inputs: Inputs, graph: Graph, scorer: str) -> Embedding:
        points = Hyperbolic.from_flat(super()._encode(encoder, inputs, graph, scorer).vectors)
        return Embedding(graph.ids, points, scorer="hyperbolic", arrays={"coordinates": points})

    def _head_input(self, vectors: Array) -> Array:
        return Hyperbolic.to_flat(vectors)
