"""Networks that are defined by how they sample."""

from typing import Any, ClassVar, Literal

import numpy as np
from torch import nn

from gravec.engines.neural import batchers, layers, operators
from gravec.engines.neural.batches import Inputs
from gravec.engines.neural.reader import Reader
from gravec.graph import Graph
from gravec.recipes.neural.base import Batches, Network
from gravec.recipes.neural.convolution import GCN


class GraphSAGE(Network):
    """Each layer joins a node's own vector with the mean or the maximum of its neighbours'.

    The usual choice for a large or growing graph. In mini-batches a step takes time
    ``O(batch_size · Π fan_outs · hidden)``, whatever the graph's size. Without labels it learns
    by skip-gram on short walks.

    Hamilton, Ying and Leskovec 2017. Departures: a graph that fits is not sampled unless
    ``batches="neighbours"``; draws are without replacement; walks stay within a batch; only the
    last layer is normalised, as in the authors' code; there is no LSTM aggregator.

    Examples
    --------
    >>> from gravec.datasets import karate
    >>> model = GraphSAGE(dim=8, epochs=5).fit(karate())
    >>> model.transform([("a", "b"), ("b", "c")]).shape
    (3, 8)
    """

    presets: ClassVar = {"paper": {"batches": "neighbours", "hidden": 256, "dim": 256}}
    self_supervised: ClassVar[str] = "walks"
    mini_batches: ClassVar[Batches] = "neighbours"
    layered: ClassVar[bool] = True

    aggregator: Literal["mean", "max"] = "mean"

    def _operator(self, ties: Any) -> Any:
        return operators.mean(ties)

    def _encoder(self, reader: Reader) -> nn.Module:
        from gravec.engines.neural import pyg_layers  # The others here do without PyG.

        layer = pyg_layers.Sage if self.aggregator == "mean" else pyg_layers.PooledSage
        return layers.UnitRows([layer(*pair) for pair in self._widths(reader.width)], self.dropout)


class FastGCN(GCN):
    """GCN in batches whose hidden layers draw ``batch_size`` nodes by their column's norm in Ŝ.

    The cost of a batch does not multiply with depth.

    Chen, Ma and Xiao 2018. Departures: as in the authors' code, draws are among the neighbours
    of the layer above and the first layer is exact. Otherwise those of ``GCN``.

    Examples
    --------
    >>> from gravec.datasets import karate
    >>> FastGCN(dim=8, epochs=5, batch_size=16).fit(karate()).embedding_
    Embedding(34 x 8, fastgcn)
    """

    batches: Literal["fastgcn"] = "fastgcn"


class ClusterGCN(GCN):
    """GCN in batches that are a few METIS parts, with the edges among them.

    The cost of an epoch is about that of one step on the full graph, at any depth.

    Chiang et al. 2019. Departures: rows of Ŝ are scaled back to their full sums rather than
    normalised afresh, and the diagonal is not enhanced. Otherwise those of ``GCN``.

    Examples
    --------
    >>> from gravec.datasets import karate
    >>> ClusterGCN(dim=8, epochs=5, batch_size=16).fit(karate()).embedding_
    Embedding(34 x 8, cluster-gcn)
    """

    batches: Literal["cluster-gcn"] = "cluster-gcn"


class GraphSAINT(GCN):
    """GCN on sampled subgraphs, with messages and losses divided by their rates of inclusion.

    ``sampler`` draws a subgraph from walks of two steps, from edges or from nodes.

    Zeng et al. 2020. Departures: the encoder is the GCN of the paper's analysis, where its
    experiments join a node's own vector too. Without labels, losses are not weighted.

    Examples
    --------
    >>> from gravec.datasets import karate
    >>> GraphSAINT(dim=8, epochs=5, batch_size=16).fit(karate()).embedding_
    Embedding(34 x 8, graphsaint)
    """

    batches: Literal["graphsaint"] = "graphsaint"
    sampler: Literal["walk", "edge", "node"] = "walk"

    def _batcher(self, graph: Graph, inputs: Inputs, rng: np.random.Generator) -> batchers.Batcher:
        return batchers.Saint(inputs, self.batch_size or batchers.SUBGRAPH_SIZE, rng, self.sampler)
