"""Networks that pass no messages, and read a graph as a sequence of nodes."""

from dataclasses import replace
from typing import ClassVar

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from gravec import memory
from gravec.engines.neural.batches import Inputs
from gravec.engines.neural.packs import Pack
from gravec.engines.neural.reader import Reader
from gravec.engines.whole.batch import Batch
from gravec.engines.whole.surroundings import ranking, receptive_fields, shortest_routes
from gravec.graph import Collection
from gravec.parameters import Count, Positive
from gravec.recipes.trained import check_heads
from gravec.recipes.whole.network import GraphNetwork

_FIRST_CHANNELS, _SECOND_CHANNELS, _SECOND_SPAN = 16, 8, 10
_FARTHEST, _HIGHEST_DEGREE = 20, 64


class _Patches(nn.Module):
    def __init__(self, net: PatchySAN, reader: Reader, width: int) -> None:
        super().__init__()
        self.shape, span = (width, net.field), min(_SECOND_SPAN, width)
        self.first = nn.Linear(net.field * reader.width, _FIRST_CHANNELS)
        self.rest = nn.Sequential(
            nn.ReLU(),
            nn.Conv1d(_FIRST_CHANNELS, _SECOND_CHANNELS, span),
            nn.ReLU(),
            nn.Flatten(),
            nn.Linear(_SECOND_CHANNELS * (width - span + 1), net.dim),
            nn.ReLU(),
        )

    def forward(self, pack: Pack) -> Tensor:
        fields = receptive_fields(pack.structure, pack.graphs, pack.inputs.extra, *self.shape)
        patches = pack.inputs.features[fields] * (fields >= 0)[..., None]
        return self.rest(self.first(pack.tensor(patches).flatten(2)).mT)


class PatchySAN(GraphNetwork):
    """PATCHY-SAN: a 1-D convolutional network over the ordered neighbourhoods of a graph's top
    nodes.

    Its input has one size whatever the graph, so an epoch takes graphs x ``width`` x ``field``.
    It suits graphs of about equal size.

    Niepert, Ahmed and Kutzkov, "Learning convolutional neural networks for graphs", ICML 2016.
    Departures: nodes rank by degree and then by Weisfeiler–Lehman colour in the whole graph, what
    ties remain go by node order and not by nauty, and edge labels are not read.

    Parameters
    ----------
    width
        How many nodes get a neighbourhood. The default is the mean size of the graphs.
    field
        The nodes in a neighbourhood.

    Examples
    --------
    >>> PatchySAN(dim=4, epochs=2).fit([[(0, 1)], [(0, 1), (1, 2)]], [0, 1]).embedding_
    Embedding(2 x 4, patchy-san)
    """

    width: Count | None = None
    field: Count = 10
    learning_rate: Positive = 0.002

    def _graph_inputs(self, graphs: Collection, reader: Reader) -> Inputs:
        inputs = super()._graph_inputs(graphs, reader)
        return replace(inputs, extra=ranking(Batch.of(graphs, "label")))

    def _pooler(self, reader: Reader, mean_size: int) -> nn.Module:
        return _Patches(self, reader, self.width or mean_size)


class _Attention(nn.Module):
    """A transformer block with layer norm first, whose scores take a bias."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads, self.norm = heads, nn.LayerNorm(width)
        self.project, self.out = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.feed = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, width), nn.GELU(), nn.Linear(width, width)
        )

    def forward(self, x: Tensor, bias: Tensor, rows: int) -> Tensor:
        """The first ``rows`` rows of the output."""
        parts = self.project(self.norm(x)).unflatten(2, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        query, key, value = parts[0, :, :, :rows] * parts.shape[-1] ** -0.5, parts[1], parts[2]
        mixed = (query @ key.mT + bias[:, :, :rows]).softmax(-1) @ value
        x = x[:, :rows] + self.out(mixed.transpose(1, 2).flatten(2))
        return x + self.feed(x)


class _Biased(nn.Module):
    def __init__(self, net: Graphormer, reader: Reader) -> None:
        super().__init__()
        width, described = net.hidden, reader.relations or reader.edge_columns
        self.first, self.degrees = (
            nn.Linear(reader.width, width),
            nn.Embedding(_HIGHEST_DEGREE + 1, width),
        )
        nn.init.normal_(self.degrees.weight, std=0.02)
        self.virtual = nn.Parameter(torch.zeros(1, 1, width))
        # A bias for each distance, then for the virtual node, then for pairs with no path.
        hops = functional.pad(torch.arange(_FARTHEST + 1.0), (0, 2))
        self.distances = nn.Parameter(-hops * torch.linspace(0, 2, net.heads)[:, None])
        self.edges = nn.Linear(reader.edge_width, net.heads, bias=False) if described else None
        self.blocks = nn.ModuleList(_Attention(width, net.heads) for _ in range(net.layers))
        self.last = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, net.dim))

    def bias(self, pack: Pack) -> Tensor:
        """Graphs x heads x nodes x nodes, where node 0 is the virtual one."""
        described = pack.inputs.edge_features
        described = np.empty((0, 0), np.float32) if described is None else described
        hops, means = shortest_routes(pack.structure, pack.graphs, described)
        hops = np.where(hops < 0, _FARTHEST + 2, np.minimum(hops, _FARTHEST))
        hops = np.pad(hops, ((0, 0), (1, 0), (1, 0)), constant_values=_FARTHEST + 1)
        index = pack.tensor(hops.ravel(), np.int64).expand(len(self.distances), -1)
        bias = self.distances.gather(1, index).view(-1, *hops.shape).transpose(0, 1)
        if self.edges is not None:
            along = self.edges(pack.tensor(means)).permute(0, 3, 1, 2)
            bias = bias + functional.pad(along, (1, 0, 1, 0))
        # Not -inf, whose exponential is slow on some CPUs.
        padding = -1e4 * (np.arange(hops.shape[1]) > pack.sizes[:, None])
        return bias + pack.tensor(padding)[:, None, None]

    def forward(self, pack: Pack) -> Tensor:
        degrees = np.minimum(pack.structure.degrees[pack.nodes], _HIGHEST_DEGREE)
        x = self.first(pack.tensor(pack.inputs.features[pack.nodes]))
        x = pack.padded(x + self.degrees(pack.tensor(degrees, np.int64)))
        x, bias = torch.cat([self.virtual.expand(len(pack), -1, -1), x], 1), self.bias(pack)
        for block in self.blocks:
            x = block(x, bias, 1 if block is self.blocks[-1] else x.shape[1])
        return self.last(x[:, 0])


class Graphormer(GraphNetwork):
    """Graphormer: a transformer over all pairs of nodes, told their degrees and distances.

    Attention is biased by the length of the shortest path and by the edges along it, and a
    virtual node gathers the graph's vector. It gains most on many thousands of labelled molecules.
    Time and memory for a graph are ``layers`` x ``heads`` x nodes².

    Ying et al., "Do transformers really perform bad for graph representation?", NeurIPS 2021.
    Departures: the edge bias is the mean over all shortest paths, with the same weights at each
    step of a path; distances past 20 share a bias; and the default is small and not pre-trained.

    Parameters
    ----------
    heads
        Attention heads, which share the ``hidden`` columns.

    Examples
    --------
    >>> Graphormer(dim=4, epochs=2).fit([[(0, 1)], [(0, 1), (1, 2)]], [0, 1]).embedding_
    Embedding(2 x 4, graphormer)
    """

    pads_pairs: ClassVar = True

    heads: Count = 4
    layers: Count = 2
    learning_rate: Positive = 0.003

    def check_params(self) -> None:
        super().check_params()
        check_heads(self)

    def _graph_inputs(self, graphs: Collection, reader: Reader) -> Inputs:
        n = int(np.diff(graphs.offsets).max())
        needed = n**2 * (40 + 8 * reader.edge_width + 16 * self.heads * (self.layers + 1))
        memory.require(needed, f"graphormer on a graph of {n:,} nodes", "gin needs far less.")
        return super()._graph_inputs(graphs, reader)

    def _pooler(self, reader: Reader, mean_size: int) -> nn.Module:
        return _Biased(self, reader)
