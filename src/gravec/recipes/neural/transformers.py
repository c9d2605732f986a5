"""Transformers that attend along edges."""

from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor, nn

from gravec.arrays import Array
from gravec.embedding import Embedding
from gravec.engines import factor
from gravec.engines.neural import operators, pyg_layers
from gravec.engines.neural.batches import Inputs
from gravec.engines.neural.features import dropout
from gravec.engines.neural.objectives import Objective
from gravec.engines.neural.reader import Reader
from gravec.engines.neural.sparse import Csr
from gravec.engines.neural.supervision import Supervised, shown_labels
from gravec.engines.neural.tensors import to_numpy
from gravec.graph import Graph
from gravec.parameters import Count, Fraction, Positive
from gravec.recipes.neural.base import Headed
from gravec.recipes.neural.readout import Readout

_FOLDS = 4


class _Residual(nn.Module):
    """What follows attention: a map and a perceptron, each added and normalised."""

    def __init__(self, width: int, rate: float) -> None:
        super().__init__()
        self.rate, self.out = rate, nn.Linear(width, width)
        self.up, self.down = nn.Linear(width, 2 * width), nn.Linear(2 * width, width)
        self.first, self.second = nn.LayerNorm(width), nn.LayerNorm(width)

    def forward(self, x: Tensor, attended: Tensor) -> Tensor:
        x = self.first(x + self.out(dropout(attended, self.rate, self.training)))
        return self.second(x + self.down(dropout(self.up(x).relu(), self.rate, self.training)))


class _Block(nn.Module):
    def __init__(self, width: int, heads: int, rate: float, *, edges: bool, last: bool) -> None:
        super().__init__()
        self.heads, self.nodes = heads, _Residual(width, rate)
        self.project = nn.Linear(width, 3 * width, bias=False)
        self.gate = nn.Linear(width, width, bias=False) if edges else None
        self.edges = _Residual(width, rate) if edges and not last else None

    def forward(self, x: Tensor, links: Csr, edges: Any) -> tuple[Tensor, Any]:
        query, key, value = self.project(x).view(len(x), 3, self.heads, -1).unbind(1)
        query = query * query.shape[2] ** -0.5
        if self.gate is None:
            scores = links.dots(query, key)
        else:
            terms = links.at_receivers(query) * links.at_senders(key)
            terms = terms * self.gate(edges).view_as(terms)
            scores, edges = terms.sum(2), self.edges and self.edges(edges, terms.flatten(1))
        return self.nodes(x, links.mix(links.softmax(scores.clamp(-5, 5)), value).flatten(1)), edges


class _Positioned(nn.Module):
    def __init__(self, net: GraphTransformer, reader: Reader) -> None:
        super().__init__()
        edges, width, self.rate = net._reads_edges(reader), net.hidden, net.dropout
        self.first, self.last = nn.Linear(reader.width, width), nn.Linear(width, net.dim)
        self.position = nn.Linear(net.positions, width, bias=False)
        self.edges = nn.Linear(reader.edge_width, width) if edges else None
        self.blocks = nn.ModuleList(
            _Block(width, net.heads, self.rate, edges=edges, last=depth == net.layers - 1)
            for depth in range(net.layers)
        )

    def forward(self, x: Tensor, links: Csr, positions: Tensor) -> Tensor:
        if self.training:  # An eigenvector's sign means nothing.
            positions = positions * torch.randn_like(positions[0]).sign()
        x = self.first(dropout(x, self.rate, self.training)) + self.position(positions)
        edges = self.edges and self.edges(links.features)
        for block in self.blocks:
            x, edges = block(x, links, edges)
        return self.last(x)


class GraphTransformer(Headed, Readout):
    """Transformer blocks over each node's neighbours, with Laplacian eigenvectors as positions.

    Edge features and relations multiply the scores and are updated too. It needs more labels
    than GCN. A step takes time ``O(edges · hidden + nodes · hidden²)`` a layer, or
    ``O(edges · hidden²)`` with edge features.

    Dwivedi and Bresson 2021. Departures: of the paper's two norms it has layer norm, and its
    head is linear.

    Examples
    --------
    >>> from gravec.datasets import karate
    >>> GraphTransformer(dim=8, epochs=5).fit(karate()).embedding_
    Embedding(34 x 8, graph-transformer)
    """

    tables: ClassVar = (22, 3)

    heads: Count = 4
    positions: Count = 8
    learning_rate: Positive = 0.005

    def _operator(self, ties: Any) -> Any:
        return ties

    def _inputs(self, graph: Graph, reader: Reader, features: Any) -> Inputs:
        inputs = super()._inputs(graph, reader, features)
        return replace(inputs, extra=self._positions(inputs.ties))

    def _positions(self, ties: Any) -> Array:
        """The smoothest eigenvectors, in rows of length 1."""
        count, table = self.positions, np.zeros((ties.shape[0], self.positions), np.float32)
        if ties.nnz:
            found = factor.on_large_components(
                lambda part: factor.laplacian_eigenpairs(part, count).vectors, ties, count, seed=0
            )
            table[:, : found.shape[1]] = factor.tables.normalize_rows(found)
        return table

    def _encoder(self, reader: Reader) -> nn.Module:
        return _Positioned(self, reader)


class _Informed(nn.Module):
    def __init__(self, net: UniMP, reader: Reader) -> None:
        super().__init__()
        self.rate, self.first = net.dropout, nn.Linear(reader.width, net.hidden)
        self.labels = nn.Linear(max(len(reader.classes), 1), net.hidden, bias=False)
        edge_dim = reader.edge_width if net._reads_edges(reader) else None
        heads = [net.heads] * (net.layers - 1) + [1]
        self.layers = nn.ModuleList(
            pyg_layers.Transformer(i, o // h, heads=h, rate=self.rate, beta=True, edge_dim=edge_dim)
            for (i, o), h in zip(net._widths(net.hidden), heads, strict=True)
        )
        self.norms = nn.ModuleList(nn.LayerNorm(net.hidden) for _ in heads[1:])

    def forward(self, x: Tensor, links: Csr, labels: Tensor) -> Tensor:
        x = self.first(dropout(x, self.rate, self.training)) + self.labels(labels)
        for layer, norm in zip(self.layers, self.norms, strict=False):
            x = dropout(norm(layer(x, links)).relu(), self.rate, self.training)
        return self.layers[-1](x, links)


class UniMP(Headed):
    """Attention over neighbours with a gated residual, which also passes on the known labels.

    Each step shows ``shown`` of the training labels and predicts the others. Pick it where most
    nodes are labelled. A step takes time ``O(edges · hidden + nodes · hidden²)`` a layer.

    Shi et al. 2021. Departures: labels are added after a linear map of the features, which keeps
    those sparse. A training node's vector is computed with its own label hidden, along with a
    quarter of the others, so that it is like any other node's. The last layer has one head.

    Examples
    --------
    >>> from gravec.datasets import karate
    >>> UniMP(dim=8, epochs=5, objective="labels").fit(karate()).embedding_
    Embedding(34 x 8, unimp)
    """

    tables: ClassVar = (16, 1)

    heads: Count = 2
    shown: Fraction = 0.625
    learning_rate: Positive = 0.005

    def _operator(self, ties: Any) -> Any:
        return operators.with_loops(ties)

    def _reader(self, graph: Graph) -> tuple[Reader, Any]:
        reader, features = super()._reader(graph)
        if self._supervised(graph):
            reader = replace(reader, classes=shown_labels(graph, self.seed)[0])
        return reader, features

    def _inputs(self, graph: Graph, reader: Reader, features: Any) -> Inputs:
        table = np.zeros((graph.n_nodes, max(len(reader.classes), 1)), np.float32)
        if reader.classes and graph.labels is not None:
            names, matrix = shown_labels(graph, self.seed)
            for column, name in enumerate(names):
                if name in reader.classes:
                    table[:, reader.classes.index(name)] = matrix[:, column]
        return replace(super()._inputs(graph, reader, features), extra=table)

    def _objective(self, graph: Graph, rng: np.random.Generator) -> Objective:
        objective = super()._objective(graph, rng)
        if isinstance(objective, Supervised):
            objective.shown = self.shown
        return objective

    def _encoder(self, reader: Reader) -> nn.Module:
        return _Informed(self, reader)

    def _encode(self, encoder: nn.Module, inputs: Inputs, graph: Graph, scorer: str) -> Embedding:
        result = super()._encode(encoder, inputs, graph, scorer)
        assert inputs.extra is not None
        known = np.random.default_rng(self.seed).permutation(np.flatnonzero(inputs.extra.any(1)))
        for rows in filter(len, np.array_split(known, _FOLDS)):
            others = inputs.extra.copy()
            others[rows] = 0
            with torch.no_grad():
                result.vectors[rows] = to_numpy(inputs.whole.encode(encoder, extra=others))[rows]
        return result
