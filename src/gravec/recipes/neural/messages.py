"""Networks with learned messages or a learned way to gather them."""

from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor, nn

from gravec.arrays import pattern
from gravec.engines.neural import layers, operators, pyg_layers
from gravec.engines.neural.features import dropout
from gravec.engines.neural.reader import Reader
from gravec.engines.neural.sparse import Csr
from gravec.engines.neural.tensors import tensor, to_numpy
from gravec.graph import Graph
from gravec.kernels import pool
from gravec.kernels.subgraphs import largest_neighbours
from gravec.parameters import Count, Positive
from gravec.recipes.neural.base import Batches, Network
from gravec.recipes.neural.readout import Pooling, Readout

_EDGE_UNITS = 4


class GIN(Readout):
    """``h' = MLP(h + Σ neighbours)``, which tells apart whatever the Weisfeiler–Lehman test does.

    Sums keep counts, so pick it where structure matters more than who the neighbours are. Time
    is about twice GCN's. On a collection, a graph's vector comes from the sums of every layer.

    Xu et al. 2019. Departures: ε is 0, as in the paper's best model. A node's vector is its last
    layer, and the perceptron is normalised inside only.

    Examples
    --------
    >>> from gravec.datasets import karate
    >>> GIN(dim=8, epochs=5).fit(karate()).embedding_
    Embedding(34 x 8, gin)
    """

    tables: ClassVar = (8, 0)
    readout: ClassVar = "layers"

    def _operator(self, ties: Any) -> Any:
        return ties

    def _encoder(self, reader: Reader) -> nn.Module:
        widths = self._widths(reader.width)
        return layers.Stack([pyg_layers.Isomorphism(*pair) for pair in widths], self.dropout)


class _PreActivated(nn.Module):
    def __init__(self, net: DeeperGCN, reader: Reader) -> None:
        super().__init__()
        width, self.rate = net.hidden, net.dropout
        self.first, self.last = nn.Linear(reader.width, width), nn.Linear(width, net.dim)
        self.edges = nn.Linear(reader.edge_width, width) if net._reads_edges(reader) else None
        options = {"learn_t": True, "msg_norm": True, "learn_msg_scale": True, "norm": "layer"}
        self.layers = nn.ModuleList(
            pyg_layers.SoftmaxAggregation(width, width, **options) for _ in range(net.layers)
        )
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in range(net.layers + 1))

    def forward(self, x: Tensor, links: Csr) -> Tensor:
        def activated(depth: int, table: Tensor) -> Tensor:
            return dropout(self.norms[depth](table).relu(), self.rate, self.training)

        x = self.first(dropout(x, self.rate, self.training))
        if self.edges is not None:
            links = Csr(links.pattern, links.values, self.edges(links.features))
        for depth, layer in enumerate(self.layers):
            x = x + layer(activated(depth, x), links)
        return self.last(activated(-1, x))


class DeeperGCN(Readout):
    """Residual blocks that gather messages by a softmax with a learned temperature.

    That spans the mean and the maximum, and the blocks train at depths of a hundred. Edge
    features and relations enter the messages. Without them a layer takes about four times as
    long as GCN's, and keeps nothing per edge.

    Li et al. 2020. Departures: there is no power-mean aggregator, and the default is shallow.

    Examples
    --------
    >>> from gravec.datasets import karate
    >>> DeeperGCN(dim=8, epochs=5).fit(karate()).embedding_
    Embedding(34 x 8, deepergcn)
    """

    tables: ClassVar = (26, 1)

    layers: Count = 3
    learning_rate: Positive = 0.005

    def _operator(self, ties: Any) -> Any:
        return ties

    def _encoder(self, reader: Reader) -> nn.Module:
        return _PreActivated(self, reader)


class _Recurrent(nn.Module):
    """``layers`` steps of ``h <- GRU(h, Σ A(e) h_j)`` with the same weights."""

    def __init__(self, net: _Gated, reader: Reader, edges: nn.Module, terms: int) -> None:
        super().__init__()
        self.steps, self.rate, self.edges = net.layers, net.dropout, edges
        self.first, self.last = nn.Linear(reader.width, net.hidden), nn.Linear(net.hidden, net.dim)
        self.messages = layers.TypedMessages(net.hidden, terms)
        self.update = nn.GRUCell(net.hidden, net.hidden)

    def forward(self, x: Tensor, links: Csr) -> Tensor:
        x = self.first(dropout(x, self.rate, self.training))
        edges = self.edges(links.features) * links.values[:, None]
        for _ in range(self.steps):
            x = self.update(self.messages(dropout(x, self.rate, self.training), links, edges), x)
        return self.last(dropout(x, self.rate, self.training))


class _Gated(Readout):
    tables: ClassVar = (24, 1)
    readout: ClassVar[Pooling] = "gated"

    learning_rate: Positive = 0.005

    def _operator(self, ties: Any) -> Any:
        return operators.pattern(ties)

    def _reads_edges(self, reader: Reader) -> bool:
        return True


class GGNN(_Gated):
    """Steps of ``h <- GRU(h, Σ W_kind h_j)``, with a matrix for each relation and direction.

    A step takes time ``O(kinds · (edges · hidden + nodes · hidden²))``.

    Li et al. 2016. Departures: features enter by a linear map rather than by padding, messages
    have no bias, and there is no sequence output. Edge features and weights each get a matrix.

    Examples
    --------
    >>> from gravec.datasets import karate
    >>> GGNN(dim=8, epochs=5).fit(karate()).embedding_
    Embedding(34 x 8, ggnn)
    """

    def memory(self, graph: Graph) -> float:
        return super().memory(graph) + self._message_bytes(graph)

    def _step_bytes(self, graph: Graph) -> float:
        return super()._step_bytes(graph) + self.layers * self._message_bytes(graph)

    def _message_bytes(self, graph: Graph) -> float:
        """What each node sends and hears in one step, for every kind of edge past the first."""
        kinds = 1 if graph.relations is None else len(graph.relations.names)
        return 8.0 * graph.n_nodes * self.hidden * (kinds * (1 + graph.directed) - 1)

    def _encoder(self, reader: Reader) -> nn.Module:
        return _Recurrent(self, reader, nn.Identity(), reader.edge_width)


class MPNN(_Gated):
    """Steps of ``h <- GRU(h, Σ A(e) h_j)``, where a network makes a matrix of each edge's features.

    An edge is described by its features, relation, weight and direction. A step takes about five
    times as long as GGNN's with one kind of edge.

    Gilmer et al. 2017. Departures: features enter by a linear map rather than by padding, and
    the edge network has four hidden units, so no matrix per edge is formed.

    Examples
    --------
    >>> from gravec.datasets import karate
    >>> MPNN(dim=8, epochs=5).fit(karate()).embedding_
    Embedding(34 x 8, mpnn)
    """

    tables: ClassVar = (36, 1)
    readout: ClassVar = "set2set"

    def _encoder(self, reader: Reader) -> nn.Module:
        # The constant term is the bias of the edge network's last layer.
        edges = nn.Sequential(
            nn.Linear(reader.edge_width, _EDGE_UNITS), nn.Tanh(), nn.ConstantPad1d((0, 1), 1.0)
        )
        return _Recurrent(self, reader, edges, _EDGE_UNITS + 1)


class _Largest(nn.Module):
    """LGCN's layer: two 1-D convolutions over a node and each channel's ``k`` largest."""

    def __init__(self, inputs: int, outputs: int, k: int) -> None:
        super().__init__()
        middle, self.k = (inputs + outputs) // 2, k
        self.first = nn.Conv1d(inputs, middle, k // 2 + 1)
        self.second = nn.Conv1d(middle, outputs, k - k // 2 + 1)
        self.norm = layers.Norm(outputs)

    def grid(self, x: Tensor, links: Csr) -> Tensor:
        padded, matrix = torch.cat([x, torch.zeros_like(x[:1])]), pattern(links.pattern)
        table, found = to_numpy(padded), np.empty((*x.shape, self.k), np.int64)
        pool.for_ranges(lambda a, b: largest_neighbours(matrix, table, found, a, b), len(x), 4096)
        largest = padded[..., None].expand(-1, -1, self.k).gather(0, tensor(found, x.device, "i8"))
        return torch.cat([x[..., None], largest], 2)

    def forward(self, x: Tensor, links: Csr) -> Tensor:
        return self.norm(self.second(self.first(self.grid(x, links)))[..., 0])


class _Dense(nn.Module):
    def __init__(self, net: LGCN, reader: Reader) -> None:
        super().__init__()
        widths, self.rate = [net.hidden + 8 * depth for depth in range(net.layers + 1)], net.dropout
        self.first = layers.Convolution(reader.width, net.hidden)
        self.layers = nn.ModuleList(_Largest(width, 8, net.k) for width in widths[:-1])
        self.last = nn.Linear(widths[-1], net.dim)

    def forward(self, x: Tensor, links: Csr) -> Tensor:
        x = self.first(dropout(x, self.rate, self.training), links)
        for layer in self.layers:
            x = torch.cat([x, layer(dropout(x, self.rate, self.training), links)], 1)
        return self.last(links @ dropout(x, self.rate, self.training))


class LGCN(Network):
    """Keeps the ``k`` largest neighbour values of each channel, and runs a 1-D CNN over them.

    A graph convolution narrows the features first, each layer adds 8 columns, and a last
    convolution gives the vectors. A layer takes time ``O(edges · hidden + nodes · k² · hidden²)``.

    Gao, Wang and Ji 2018. Departures: edges are not dropped, a node counts among its own
    neighbours, and batches are ours in place of subgraphs grown breadth first.

    Examples
    --------
    >>> from gravec.datasets import karate
    >>> LGCN(dim=8, epochs=5).fit(karate()).embedding_
    Embedding(34 x 8, lgcl)
    """

    mini_batches: ClassVar[Batches] = "graphsaint"
    tables: ClassVar = (50, 0)

    hidden: Count = 32
    k: Count = 8

    def _encoder(self, reader: Reader) -> nn.Module:
        return _Dense(self, reader)
