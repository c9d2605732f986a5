"""Networks that weigh neighbours by attention."""

from abc import abstractmethod
from typing import Any, ClassVar, Literal

from torch import nn
from torch.nn import functional

from gravec.engines.neural import layers, operators, pyg_layers
from gravec.engines.neural.reader import Reader
from gravec.parameters import NonNegative, Rate
from gravec.recipes.neural.base import CITATION_SETTINGS, Batches, Headed


class _Attentive(Headed):
    """Hidden layers join their heads, and the last layer has one."""

    mini_batches: ClassVar[Batches] = "neighbours"
    layered: ClassVar[bool] = True
    tables: ClassVar = (6, 1)

    dropout: Rate = 0.6

    @abstractmethod
    def _layer(self, *sizes: int, **options: Any) -> nn.Module: ...

    def _operator(self, ties: Any) -> Any:
        return operators.with_loops(ties)

    def _encoder(self, reader: Reader) -> nn.Module:
        heads = [self.heads] * (self.layers - 1) + [1]
        stack = [
            self._layer(inputs, outputs // h, heads=h, rate=self.dropout, add_self_loops=False)
            for (inputs, outputs), h in zip(self._widths(reader.width), heads, strict=True)
        ]
        return layers.Stack(stack, self.dropout, functional.elu)


class GAT(_Attentive):
    """Graph attention: a softmax of ``LeakyReLU(aᵀ[W h_i, W h_j])`` weighs neighbours and self.

    Pick it where some edges matter more than others. A step takes time
    ``O(edges · hidden + nodes · hidden²)`` a layer, about twice GCN's.

    Veličković et al. 2018. Departures: the last layer gives ``dim`` columns, of which the first
    score the classes. Projected features are not dropped a second time.

    Examples
    --------
    >>> from gravec.datasets import karate
    >>> GAT(dim=8, epochs=5).fit(karate()).embedding_
    Embedding(34 x 8, gat)
    """

    presets: ClassVar = {
        "paper": {**CITATION_SETTINGS, "learning_rate": 0.005, "patience": 100, "epochs": 1000}
    }

    def _layer(self, *sizes: int, **options: Any) -> nn.Module:
        return pyg_layers.Attention(*sizes, **options)


class GATv2(_Attentive):
    """GAT with the score ``aᵀ LeakyReLU(W [h_i, h_j])``, so each node ranks neighbours its own way.

    It keeps ``hidden`` numbers per edge, where GAT keeps ``heads``.

    Brody, Alon and Yahav 2022. Departures: those of ``GAT``.

    Examples
    --------
    >>> from gravec.datasets import karate
    >>> GATv2(dim=8, epochs=5).fit(karate()).embedding_
    Embedding(34 x 8, gatv2)
    """

    tables: ClassVar = (8, 5)

    def _layer(self, *sizes: int, **options: Any) -> nn.Module:
        return pyg_layers.DynamicAttention(*sizes, **options)


class SuperGAT(_Attentive):
    """GAT whose attention also learns to tell edges from non-edges, with the weight ``edge_loss``.

    ``attention`` is ``"MX"``, GAT's score times the sigmoid of the inner product, or ``"SD"``,
    the scaled inner product. The paper finds MX better where neighbours are alike and few.

    Kim and Oh 2021. Departures: every edge is a positive, and random pairs are not checked
    against the edges. Otherwise those of ``GAT``.

    Examples
    --------
    >>> from gravec.datasets import karate
    >>> SuperGAT(dim=8, epochs=5).fit(karate()).embedding_
    Embedding(34 x 8, supergat)
    """

    layered: ClassVar[bool] = False
    tables: ClassVar = (8, 3)

    attention: Literal["MX", "SD"] = "MX"
    edge_loss: NonNegative = 1

    def _layer(self, *sizes: int, **options: Any) -> nn.Module:
        kind = self.attention
        return pyg_layers.EdgeAttention(
            *sizes, share=self.edge_loss, attention_type=kind, **options
        )
