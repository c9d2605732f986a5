"""Networks whose layers apply a fixed filter."""

from typing import Any, ClassVar

import torch
from torch import Tensor, nn

from gravec.engines.neural import layers, operators
from gravec.engines.neural.features import dropout
from gravec.engines.neural.objectives import Objective
from gravec.engines.neural.reader import Reader
from gravec.engines.neural.sparse import Csr
from gravec.engines.neural.supervision import Supervised
from gravec.graph import Graph
from gravec.parameters import Count, Fraction, NonNegative, Positive, Rate
from gravec.recipes.neural.base import CITATION_SETTINGS, Batches, Network


class GCN(Network):
    """Graph convolutions, ``H' = ReLU(Ŝ H W)``: the one to try first where neighbours are alike.

    A step takes time ``O(edges · hidden + nodes · hidden²)`` a layer.

    Kipf and Welling 2017. Departures: the last layer gives ``dim`` columns, of which the first
    score the classes. The paper decays only the first layer; the preset has its other settings.

    Examples
    --------
    >>> from gravec.datasets import karate
    >>> GCN(dim=8, epochs=5).fit(karate()).embedding_
    Embedding(34 x 8, gcn)
    """

    presets: ClassVar = {"paper": {**CITATION_SETTINGS, "hidden": 16, "epochs": 200}}
    mini_batches: ClassVar[Batches] = "neighbours"
    layered: ClassVar[bool] = True

    def _encoder(self, reader: Reader) -> nn.Module:
        return layers.convolutions(self._widths(reader.width), self.dropout)

    def _samples_layers(self) -> bool:
        return self.encoder is None


class ChebNet(Network):
    """Each layer is a learned Chebyshev polynomial of the Laplacian, with ``terms`` terms.

    A node's own features have weights of their own, which helps where neighbours differ. A step
    takes about ``terms`` times as long as GCN's.

    Defferrard, Bresson and Vandergheynst 2016. Departures: the largest eigenvalue is taken as 2,
    nothing is pooled, and the last layer gives ``dim`` columns, as in ``GCN``.

    Examples
    --------
    >>> from gravec.datasets import karate
    >>> ChebNet(dim=8, epochs=5).fit(karate()).embedding_
    Embedding(34 x 8, chebnet)
    """

    tables: ClassVar = (9, 0)

    terms: Count = 3

    def _operator(self, ties: Any) -> Any:
        return operators.scaled_laplacian(ties)

    def _encoder(self, reader: Reader) -> nn.Module:
        widths = self._widths(reader.width)
        return layers.Stack([layers.Chebyshev(*pair, self.terms) for pair in widths], self.dropout)


class _Smoothed(nn.Module):
    """``last`` after steps of ``Z <- (1 - alpha) Ŝ Z + alpha H``, with which it commutes."""

    def __init__(self, first: nn.Module, steps: int, alpha: float, last: nn.Module) -> None:
        super().__init__()
        self.first, self.steps, self.alpha, self.last = first, steps, alpha, last

    def forward(self, x: Tensor, links: Csr) -> Tensor:
        x = self.first(x, links)
        early = self.last.out_features < self.last.in_features or type(x) is not Tensor
        x = own = self.last(x) if early else x
        for _ in range(self.steps):
            x = torch.lerp(links @ x, own, self.alpha) if self.alpha else links @ x
        return x if early else self.last(x)


class SGC(Network):
    """A linear map of ``Ŝ^layers X``: GCN without its activations, and the quickest network.

    Wu et al. 2019. Departures: the map comes before the products, to which it is equal and which
    keeps features sparse. It gives ``dim`` columns, as in ``GCN``.

    Examples
    --------
    >>> from gravec.datasets import karate
    >>> SGC(dim=8, epochs=5).fit(karate()).embedding_
    Embedding(34 x 8, sgc)
    """

    mini_batches: ClassVar[Batches] = "neighbours"

    dropout: Rate = 0
    learning_rate: Positive = 0.05
    weight_decay: NonNegative = 5e-4

    def _encoder(self, reader: Reader) -> nn.Module:
        first = layers.Stack([layers.Unchanged()], self.dropout)
        return _Smoothed(first, self.layers, 0, nn.Linear(reader.width, self.dim, bias=False))


class APPNP(Network):
    """A two-layer perceptron, then ``layers`` steps of personalised PageRank, restart ``alpha``.

    It reaches far without washing nodes out, and is strong with few labels. Time is about GCN's.

    Gasteiger, Bojchevski and Günnemann 2019. Departures: edges are not dropped in training, and
    the last map gives ``dim`` columns, as in ``GCN``. It may follow the steps, which is equal.

    Examples
    --------
    >>> from gravec.datasets import karate
    >>> APPNP(dim=8, epochs=5).fit(karate()).embedding_
    Embedding(34 x 8, appnp)
    """

    # Its steps make neighbours alike whatever the weights, so "neighbours" would teach it little.
    self_supervised: ClassVar[str] = "contrast"
    tables: ClassVar = (1, 0)

    layers: Count = 10
    alpha: Fraction = 0.1

    def _step_bytes(self, graph: Graph) -> float:
        """Contrast keeps two views, their projections and the scores among them."""
        contrast = self.objective in ("auto", "contrast") and not self._supervised(graph)
        return super()._step_bytes(graph) + contrast * (7000 + 50 * self.dim) * graph.n_nodes

    def _encoder(self, reader: Reader) -> nn.Module:
        first = [layers.Linear(reader.width, self.hidden), layers.Unchanged()]
        last = nn.Linear(self.hidden, self.dim, bias=False)
        return _Smoothed(layers.Stack(first, self.dropout), self.layers, self.alpha, last)


class _Deep(nn.Module):
    def __init__(self, inputs: int, net: GCNII) -> None:
        from gravec.engines.neural.pyg_layers import InitialResidual  # GCN does without PyG.

        super().__init__()
        self.rate = net.dropout
        self.first, self.last = nn.Linear(inputs, net.hidden), nn.Linear(net.hidden, net.dim)
        self.layers = nn.ModuleList(
            InitialResidual(net.hidden, net.alpha, net.theta, depth + 1, normalize=False)
            for depth in range(net.layers)
        )

    def forward(self, x: Tensor, links: Csr) -> Tensor:
        x = initial = self.first(dropout(x, self.rate, self.training)).relu_()
        for layer in self.layers:
            x = layer(dropout(x, self.rate, self.training), initial, links).relu_()
        return self.last(dropout(x, self.rate, self.training))


class GCNII(Network):
    """A deep GCN: each layer mixes in ``alpha`` of the first, and its weights stay near identity.

    Layer ``l`` applies ``(1 - β) I + β W`` with ``β = log(theta / l + 1)``. It is the most
    accurate with few labels, and a step takes about ``layers / 2`` times as long as GCN's.

    Chen et al. 2020. Departures: the last map gives ``dim`` columns, as in ``GCN``. The preset has
    the paper's 64 layers for cora.

    Parameters
    ----------
    inner_decay
        The weight decay of the convolutions; ``weight_decay`` is that of the first and last map.

    Examples
    --------
    >>> from gravec.datasets import karate
    >>> GCNII(dim=8, layers=4, epochs=5).fit(karate()).embedding_
    Embedding(34 x 8, gcnii)
    """

    presets: ClassVar = {"paper": {**CITATION_SETTINGS, "layers": 64, "epochs": 1500}}

    patience: Count = 100
    layers: Count = 16
    dropout: Rate = 0.6
    alpha: Fraction = 0.1
    theta: Positive = 0.5
    inner_decay: NonNegative = 0.01

    def _encoder(self, reader: Reader) -> nn.Module:
        return _Deep(reader.width, self)

    def _optimizer(self, encoder: nn.Module, objective: Objective) -> Any:
        optimizer = super()._optimizer(encoder, objective)
        if isinstance(encoder, _Deep):
            # Also without labels: unless they stay near identity, so many layers collapse.
            decay = self.inner_decay * (
                objective.scarcity if isinstance(objective, Supervised) else 1
            )
            inner, usual = {*encoder.layers.parameters()}, optimizer.param_groups[0]
            usual["params"] = [p for p in usual["params"] if p not in inner]
            optimizer.add_param_group(
                {"params": encoder.layers.parameters(), "weight_decay": decay}
            )
        return optimizer
