"""Networks that learn by comparing views of a graph."""

from typing import ClassVar

import numpy as np
from torch import nn

from gravec.engines.neural.infomax import Infomax
from gravec.engines.neural.objectives import Objective
from gravec.engines.neural.reader import Reader
from gravec.engines.neural.views import Bootstrap, Contrast, Damage
from gravec.errors import ParameterError
from gravec.graph import Graph
from gravec.parameters import Count, NonNegative, Positive, Rate
from gravec.recipes.autoencoders.base import Convolutions, SelfTaught, without_biases


class DGI(SelfTaught):
    """Deep Graph Infomax: vectors that tell a real neighbourhood from one of shuffled features.

    It keeps what neighbours' features have in common. Pick it for a graph with features and few
    labels or none. A step takes time ``O((feature entries + edges) · dim)``.

    Veličković et al. 2019. Departures: training has a fixed length, where the paper stops when the
    training loss stalls. Except in the preset ``"paper"``, dropout and weight decay are on, and
    rows of sparse features have length 1, not sum 1.

    Examples
    --------
    >>> from gravec.datasets import karate
    >>> DGI(dim=8, epochs=5).fit(karate()).embedding_
    Embedding(34 x 8, dgi)
    """

    presets: ClassVar = {"paper": {"dropout": 0, "weight_decay": 0, "row_norm": 1, "epochs": 300}}

    dim: Count = 512
    hidden: Count = 512
    layers: Count = 1
    dropout: Rate = 0.5
    weight_decay: NonNegative = 4e-3
    learning_rate: Positive = 0.001

    def _encoder(self, reader: Reader) -> nn.Module:
        return Convolutions(self._widths(reader.width), self.dropout)

    def _objective(self, graph: Graph, rng: np.random.Generator) -> Objective:
        return Infomax(self.dim, rng)


class TwoViews(SelfTaught):
    """A network that learns from two damaged views of the graph.

    Parameters
    ----------
    drop_edges, drop_features
        For each view, the chance that it lacks an edge, and that it lacks a column of features.
    """

    tables: ClassVar = (12, 0)

    drop_edges: tuple[Rate, ...] = (0.4, 0.4)
    drop_features: tuple[Rate, ...] = (0.5, 0.5)

    def check_params(self) -> None:
        super().check_params()
        if not len(self.drop_edges) == len(self.drop_features) == 2:
            raise ParameterError("drop_edges and drop_features each take two rates, one per view.")

    def _damages(self) -> list[Damage]:
        return list(map(Damage, self.drop_edges, self.drop_features, strict=True))


class GRACE(TwoViews):
    """Vectors by which a node knows itself again after edges and features are dropped.

    Pick it for a graph with features and few labels or none. A step takes time
    ``O((feature entries + edges) · hidden + nodes · (hidden · dim + negatives · 128))``.

    Zhu et al. 2020. Departures: each step deals the nodes into groups of about ``negatives``, and
    contrasts a node within its group, so nothing is n x n. A view's rows keep their sums, where the
    paper normalises by the new degrees. The activation is always PReLU, no layer has a bias, and
    the projector is at most 128 wide. Dropout, more damage and more decay make 50 steps enough.

    Parameters
    ----------
    temperature
        What cosines are divided by.
    negatives
        The size of a group. At the number of nodes, the loss is the paper's.

    Examples
    --------
    >>> from gravec.datasets import karate
    >>> GRACE(dim=8, epochs=5).fit(karate()).embedding_
    Embedding(34 x 8, grace)
    """

    dim: Count = 256
    hidden: Count = 256
    learning_rate: Positive = 0.002
    weight_decay: NonNegative = 3e-3
    dropout: Rate = 0.3
    temperature: Positive = 1
    negatives: Count = 128

    def _step_bytes(self, graph: Graph) -> float:
        return super()._step_bytes(graph) + 64 * graph.n_nodes * min(self.negatives, graph.n_nodes)

    def _encoder(self, reader: Reader) -> nn.Module:
        return without_biases(Convolutions(self._widths(reader.width), self.dropout))

    def _objective(self, graph: Graph, rng: np.random.Generator) -> Objective:
        return Contrast(self.dim, rng, self._damages(), self.temperature, self.negatives)


class BGRL(TwoViews):
    """An encoder predicts what its own moving average makes of another view, with no negatives.

    Pick it for a graph with features and few labels or none. A step takes time
    ``O((feature entries + edges) · hidden + nodes · (hidden + dim) · dim)``.

    Thakoor et al. 2022. Departures: the paper takes 10,000 small steps, with schedules for the
    learning rate and the momentum; here both are constant and the steps are few. The average
    starts as a copy of the encoder. A view's rows keep their sums.

    Parameters
    ----------
    momentum
        The share of its weights that the average keeps at each step.

    Examples
    --------
    >>> from gravec.datasets import karate
    >>> BGRL(dim=8, epochs=5).fit(karate()).embedding_
    Embedding(34 x 8, bgrl)
    """

    hidden: Count = 256
    learning_rate: Positive = 0.001
    momentum: Rate = 0.99

    def _encoder(self, reader: Reader) -> nn.Module:
        return Convolutions(self._widths(reader.width), self.dropout, norm=True)

    def _objective(self, graph: Graph, rng: np.random.Generator) -> Objective:
        return Bootstrap(self.dim, rng, self._damages(), self.momentum)
