"""MagNet: convolutions that feel direction."""

from dataclasses import replace
from typing import Annotated, Any, ClassVar

import numpy as np
import torch
from torch import Tensor, nn

from gravec.engines import factor
from gravec.engines.neural import layers, operators
from gravec.engines.neural.batches import Inputs
from gravec.engines.neural.features import dropout
from gravec.engines.neural.reader import Reader
from gravec.engines.neural.sparse import Csr
from gravec.graph import Graph
from gravec.parameters import Count, between
from gravec.recipes.neural.base import Network

Charge = Annotated[float, between(0, 0.25)]


class _ComplexChebyshev(layers.Chebyshev):
    """A table is (nodes, 2, width): the real and the imaginary part. The weights are real."""

    def project(self, linear: nn.Module, x: Tensor) -> Tensor:
        table = linear(x)
        return table if table.ndim == 3 else torch.stack([table, torch.zeros_like(table)], 1)

    def step(self, links: Csr, table: Tensor) -> Tensor:
        assert links.features is not None
        real, imaginary = (
            (links.with_values(links.values * part) @ table.flatten(1)).view_as(table)
            for part in (links.features[:, 0].cos(), links.features[:, 0].sin())
        )
        return real + torch.stack([-imaginary[:, 1], imaginary[:, 0]], 1)


class _Unwound(nn.Module):
    def __init__(self, net: MagNet, reader: Reader) -> None:
        super().__init__()
        widths, self.rate = [reader.width] + [net.hidden] * (net.layers - 1), net.dropout
        self.layers = nn.ModuleList(_ComplexChebyshev(w, net.hidden, net.terms) for w in widths)
        self.last = nn.Linear(2 * net.hidden, net.dim)

    def forward(self, x: Tensor, links: Csr) -> Tensor:
        x = dropout(x, self.rate, self.training)
        for layer in self.layers:
            x = layer(x, links)
            x = x * (x[:, :1] >= 0)
        return self.last(dropout(x.flatten(1), self.rate, self.training))


class MagNet(Network):
    """Chebyshev filters of the magnetic Laplacian, in which an edge's direction is a phase.

    The phase is ``2π q (A - Aᵀ)``, so ``q = 0`` ignores direction. Pick it for a directed graph
    whose classes show in who points at whom. Time is about four times GCN's.

    Zhang et al. 2021. Departures: the largest eigenvalue is taken as 2, weights are relative to
    their mean, features are dropped too, and the last map gives ``dim`` columns, as in ``GCN``.

    Examples
    --------
    >>> from gravec.datasets import karate
    >>> MagNet(dim=8, epochs=5).fit(karate()).embedding_
    Embedding(34 x 8, magnet)
    """

    tables: ClassVar = (24, 0)

    hidden: Count = 32
    terms: Count = 2
    q: Charge = 0.1

    def _operator(self, ties: Any) -> Any:
        return operators.scaled_laplacian(ties)

    def _inputs(self, graph: Graph, reader: Reader, features: Any) -> Inputs:
        # Read as weighted, so that an edge in both directions is twice as strong as in one.
        edges = factor.unit_weights(graph.adjacency)
        inputs = super()._inputs(
            replace(graph, adjacency=(edges + edges.T).tocsr(), directed=False), reader, features
        )
        entries = inputs.operator.tocoo()
        net = (edges - edges.T)[entries.row, entries.col] if entries.nnz else np.zeros(0)
        return replace(inputs, edge_features=2 * np.pi * self.q * net[:, None])

    def _encoder(self, reader: Reader) -> nn.Module:
        return _Unwound(self, reader)
