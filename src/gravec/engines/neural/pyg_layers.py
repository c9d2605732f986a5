"""PyG's layers, with their parameters and formulas, passing messages through ``Csr`` products.

PyG forms a message for every edge and then adds them up. These form none.
"""

from types import SimpleNamespace
from typing import Any, get_type_hints

import torch
import torch_geometric.nn as pyg
from torch import Tensor, nn
from torch.nn import functional
from torch_geometric import inspector

from gravec.engines.neural.features import dropout, first_rows
from gravec.engines.neural.layers import Norm
from gravec.engines.neural.sparse import Csr


def _evaluated(hint: Any, names: dict[str, Any]) -> Any:
    return get_type_hints(SimpleNamespace(__annotations__={"": hint}), names)[""]


# Every layer of PyG 2.8 reads its annotations with a private call that Python 3.15 refuses.
inspector.eval_type = _evaluated


class OnCsr:
    """Put before a PyG layer among the bases, this makes it take a ``Csr`` for ``edge_index``."""

    def __init_subclass__(cls) -> None:
        # PyG replaces these with generated code unless the class itself defines them.
        for name in ("propagate", "edge_updater"):
            setattr(cls, name, getattr(cls, name))

    def propagate(self, links: Csr, x: Any, **_: Any) -> Tensor:
        return links @ (x[0] if isinstance(x, tuple) else x)

    def edge_updater(self, links: Csr, **_: Any) -> Tensor:
        raise NotImplementedError


class InitialResidual(OnCsr, pyg.GCN2Conv):
    """GCNII's layer."""


class Isomorphism(OnCsr, pyg.GINConv):
    """GIN's layer with a two-layer MLP. Its first map commutes with the sum, and goes first."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(nn.Sequential(Norm(outputs), nn.ReLU(), nn.Linear(outputs, outputs)))
        self.first = nn.Linear(inputs, outputs, bias=False)

    def forward(self, x: Tensor, links: Csr) -> Tensor:
        return super().forward(self.first(x), links)


class Sage(OnCsr, pyg.SAGEConv):
    """GraphSAGE's layer with the mean, which ``links`` holds."""

    def forward(self, x: Tensor, links: Csr) -> Tensor:
        own = self.lin_r(first_rows(x, links.shape[0]))
        if type(x) is Tensor and (self.in_channels <= self.out_channels or len(own) < len(x)):
            return self.lin_l(links @ x) + own
        return links @ functional.linear(x, self.lin_l.weight) + self.lin_l.bias + own


class PooledSage(pyg.SAGEConv):
    """GraphSAGE's layer with the largest of each unit of a one-layer network."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__((outputs, inputs), outputs, aggr="max")
        self.pool = nn.Linear(inputs, outputs)

    def forward(self, x: Tensor, links: Csr) -> Tensor:
        both = self.pool(x).relu(), first_rows(x, links.shape[0])
        return super().forward(both, links.edge_index, links.shape[::-1])


class Attending(OnCsr):
    """For PyG's attention layers. ``rate`` is the dropout on the weights."""

    training: bool

    def __init__(self, *sizes: int, rate: float = 0, **options: Any) -> None:
        super().__init__(*sizes, **options)
        self.rate = rate

    def weights(self, links: Csr, scores: Tensor) -> Tensor:
        return dropout(links.softmax(scores), self.rate, self.training)

    def propagate(self, links: Csr, x: Any, alpha: Any = None, **_: Any) -> Tensor:
        return links.mix(alpha, x[0])


class Attention(Attending, pyg.GATConv):
    def edge_updater(self, links: Csr, alpha: Any = None, **_: Any) -> Tensor:
        scores = links.at_senders(alpha[0]) + links.at_receivers(alpha[1])
        return self.weights(links, functional.leaky_relu(scores, self.negative_slope))


class DynamicAttention(Attending, pyg.GATv2Conv):
    def edge_updater(self, links: Csr, x: Any = None, **_: Any) -> Tensor:
        joined = links.at_senders(x[0]).add_(links.at_receivers(x[1]))
        joined = functional.leaky_relu_(joined, self.negative_slope).flatten(1)
        return self.weights(links, joined @ torch.block_diag(*self.att[0]).T)


class EdgeAttention(Attending, pyg.SuperGATConv):
    """SuperGAT's layer. ``penalty`` is ``share`` times its loss at telling edges from non-edges."""

    def __init__(self, *sizes: int, share: float, **options: Any) -> None:
        super().__init__(*sizes, **options)
        self.share, self.penalty = share, 0

    def forward(self, x: Tensor, links: Csr) -> Tensor:
        x, mixed = self.lin(x).view(-1, self.heads, self.out_channels), self.attention_type == "MX"
        scale = 1 if mixed else self.out_channels**-0.5
        scores = dots = links.dots(x, x) * scale
        if mixed:
            sent, received = (x * self.att_l).sum(-1), (x * self.att_r).sum(-1)
            scores = (links.at_senders(sent) + links.at_receivers(received)) * dots.sigmoid()
        weights = self.weights(links, functional.leaky_relu(scores, self.negative_slope))
        if self.training:
            count = int(self.neg_sample_ratio * len(dots)) + 1
            left, right = torch.randint(len(x), (2, count), device=x.device)
            apart = (x.index_select(0, left) * x.index_select(0, right)).sum(-1) * scale
            signed = torch.cat([-dots.mean(1), apart.mean(1)])
            self.penalty = self.share * functional.softplus(signed).mean()
        return links.mix(weights, x).flatten(1) + self.bias


class Transformer(Attending, pyg.TransformerConv):
    """UniMP's layer."""

    def forward(self, x: Tensor, links: Csr) -> Tensor:
        return super().forward(x, links)

    def propagate(self, links: Csr, **parts: Any) -> Tensor:  # type: ignore[override]
        query, key, value = (parts[name] for name in ("query", "key", "value"))
        scale = self.out_channels**-0.5
        if self.lin_edge is None:
            return links.mix(self.weights(links, links.dots(query, key) * scale), value)
        edges = self.lin_edge(links.features).view(-1, self.heads, self.out_channels)
        scores = links.dots(query, key) + (links.at_receivers(query) * edges).sum(-1)
        weights = self.weights(links, scores * scale)
        return links.mix(weights, value) + links.row_sums(weights[..., None] * edges)


class SoftmaxAggregation(OnCsr, pyg.GENConv):
    """DeeperGCN's layer: each channel takes a softmax-weighted mean of its messages."""

    def propagate(self, links: Csr, x: Any, **_: Any) -> Tensor:
        heat = self.aggr_module.t
        if links.features is not None:
            messages = self.message(links.at_senders(x[0]), links.features)
            return links.row_sums(links.softmax(heat * messages) * messages)
        # A message then depends on its sender alone. Layer norm keeps the powers in range.
        messages = x[0].relu() + self.eps
        scores = heat * messages
        powers = (scores - scores.detach().amax(0)).clamp(min=-40).exp()
        return (links @ (powers * messages)) / (links @ powers).clamp(min=1e-18)
