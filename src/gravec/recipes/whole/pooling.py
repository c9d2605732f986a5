"""Networks that shrink a graph step by step."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from gravec.engines.neural.layers import Norm
from gravec.engines.neural.packs import Pack
from gravec.engines.neural.reader import Reader
from gravec.engines.neural.sparse import Csr
from gravec.parameters import Count, PositiveShare
from gravec.recipes.whole.network import GraphNetwork

_PENALTY_WEIGHT, _TIE = 0.1, 1e-5


class _Means(nn.Module):
    """GraphSAGE layers on sparse or dense links. It returns all their outputs side by side."""

    def __init__(self, inputs: int, width: int, layers: int) -> None:
        super().__init__()
        self.maps = nn.ModuleList(
            nn.Linear(2 * (width if k else inputs), width) for k in range(layers)
        )
        self.norms = nn.ModuleList(Norm(width) for _ in range(layers))

    def forward(self, x: Tensor, links: Csr | Tensor) -> Tensor:
        degrees, states = (links @ torch.ones_like(x[..., :1])).clamp(min=1), []
        for linear, norm in zip(self.maps, self.norms, strict=True):
            x = functional.normalize(linear(torch.cat([x, (links @ x) / degrees], -1)), dim=-1)
            x = norm(x.relu().flatten(0, -2)).view_as(x)
            states.append(x)
        return torch.cat(states, -1)


class _Coarsening(nn.Module):
    def __init__(self, net: DiffPool, reader: Reader) -> None:
        super().__init__()
        wide = net.hidden * net.layers
        self.embed, self.assign = (_Means(reader.width, net.hidden, net.layers) for _ in range(2))
        self.clusters, self.coarse = (
            nn.Linear(wide, net.clusters),
            _Means(wide, net.hidden, net.layers),
        )
        self.last = nn.Sequential(nn.Linear(2 * wide, net.dim), nn.ReLU())

    def pooled(self, pack: Pack, nodes: Tensor, shares: Tensor) -> tuple[Tensor, ...]:
        """SᵀZ, SᵀAS, and each graph's ‖A - SSᵀ‖ and mean entropy, with no table of node pairs."""
        links, each = pack.batch.links, pack.padded(shares)
        coarse = each.mT @ pack.padded(links @ shares)
        edges = pack.sum(links.row_sums(links.values[:, None] ** 2))[:, 0]
        squares = edges - 2 * coarse.diagonal(0, 1, 2).sum(1) + ((each.mT @ each) ** 2).sum((1, 2))
        entropy = pack.mean(-shares * (shares + 1e-15).log()).sum(1)
        return each.mT @ pack.padded(nodes), coarse, squares.clamp(min=1e-12).sqrt(), entropy

    def forward(self, pack: Pack) -> Tensor:
        x, links = pack.batch.x, pack.batch.links
        nodes, shares = self.embed(x, links), self.clusters(self.assign(x, links)).softmax(1)
        clusters, coarse, misfit, entropy = self.pooled(pack, nodes, shares)
        self.penalty = (misfit / pack.tensor(pack.sizes) + entropy).mean() * _PENALTY_WEIGHT
        return self.last(torch.cat([pack.max(nodes), self.coarse(clusters, coarse).amax(1)], 1))


class DiffPool(GraphNetwork):
    """DiffPool: one network sorts the nodes softly into clusters, and another embeds the graph
    of those clusters.

    Pick it where parts of a graph, such as a protein's domains, decide its label. Linked nodes
    are drawn into one cluster by ‖A - SSᵀ‖, and each node into one cluster by its entropy. An
    epoch takes ``layers`` x (edges x ``hidden`` + nodes x ``hidden``²); nothing is nodes².

    Ying et al., "Hierarchical graph representation learning with differentiable pooling", NeurIPS
    2018. Departures: there is one pooling layer, as in the paper for small graphs, with a fixed
    number of clusters; both extra losses weigh 0.1; and the first is divided by the size.

    Parameters
    ----------
    clusters
        The nodes of the coarse graph.

    Examples
    --------
    >>> DiffPool(dim=4, epochs=2).fit([[(0, 1)], [(0, 1), (1, 2)]], [0, 1]).embedding_
    Embedding(2 x 4, diffpool)
    """

    layers: Count = 2
    clusters: Count = 8

    def _pooler(self, reader: Reader, mean_size: int) -> nn.Module:
        return _Coarsening(self, reader)


class _Selecting(nn.Module):
    """Dropped nodes stay in the tables with a mask of 0, so the links need no rebuilding."""

    def __init__(self, net: SAGPool, reader: Reader) -> None:
        super().__init__()
        widths, self.ratio = [reader.width, *[net.hidden] * (net.layers - 1)], net.ratio
        self.maps = nn.ModuleList(nn.Linear(width, net.hidden) for width in widths)
        self.judges = nn.ModuleList(nn.Linear(net.hidden, 1) for _ in widths)
        self.last = nn.Sequential(
            Norm(2 * net.hidden), nn.Linear(2 * net.hidden, net.dim), nn.ReLU()
        )

    def pooled(self, pack: Pack) -> Tensor:
        x, links, total = pack.batch.x, pack.batch.links, 0
        kept = torch.ones_like(x[:, :1])
        for linear, judge in zip(self.maps, self.judges, strict=True):
            scale = kept * (1 + links @ kept).rsqrt()
            x = _convolved(linear, x, links, scale).relu()
            scores = _convolved(judge, x, links, scale)
            kept = self._best(pack, scores.detach().masked_fill(kept == 0, -np.inf), kept)
            x = x * scores.tanh() * kept
            largest = pack.max(x.masked_fill(kept == 0, -np.inf))
            total = total + torch.cat([pack.sum(x) / pack.sum(kept), largest], 1)
        return total

    def _best(self, pack: Pack, scores: Tensor, kept: Tensor) -> Tensor:
        ranked = pack.padded(scores, -np.inf)[..., 0].sort(descending=True).values
        least = ranked.gather(1, (self.ratio * pack.sum(kept)).ceil().long() - 1)
        return (scores >= least[pack.owner] - _TIE).float()

    def forward(self, pack: Pack) -> Tensor:
        return self.last(self.pooled(pack))


def _convolved(linear: nn.Linear, x: Tensor, links: Csr, scale: Tensor) -> Tensor:
    x = scale * functional.linear(x, linear.weight)
    return scale * (x + links @ x) + linear.bias


class SAGPool(GraphNetwork):
    """SAGPool: after each graph convolution, a second one scores the nodes and the best stay.

    The vector comes from the mean and the maximum of the nodes that are left at each level. It
    has few weights, and suits labels that a small part of a graph decides. An epoch takes
    ``layers`` x (edges x ``hidden`` + nodes x ``hidden``²).

    Lee, Lee and Kang, "Self-attention graph pooling", ICML 2019. Departures: it is the
    hierarchical form, with one normalised layer before the head. Nodes that tie with the last to
    stay all stay, so that their numbering does not matter.

    Parameters
    ----------
    ratio
        The share of the nodes that each level keeps.

    Examples
    --------
    >>> SAGPool(dim=4, epochs=2).fit([[(0, 1)], [(0, 1), (1, 2)]], [0, 1]).embedding_
    Embedding(2 x 4, sagpool)
    """

    ratio: PositiveShare = 0.5
    # Its gates start nearly shut, so it needs more steps than the others, and no early stop.
    hidden: Count = 64
    batch_size: Count | None = 32
    patience: Count = 1000

    def _pooler(self, reader: Reader, mean_size: int) -> nn.Module:
        return _Selecting(self, reader)
