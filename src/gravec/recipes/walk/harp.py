"""HARP."""

from typing import ClassVar, Literal

import numpy as np
from scipy import sparse

from gravec.embedding import Embedding
from gravec.engines.coarsening import hierarchy
from gravec.engines.walk import Bias, Corpus, Tables, Walker, edge_corpus
from gravec.errors import ParameterError
from gravec.graph import Graph
from gravec.parameters import Count
from gravec.recipes.walk.base import WindowSkipGram, summed


class HARP(WindowSkipGram):
    """DeepWalk, node2vec or LINE, trained on ever finer forms of the graph.

    The graph is coarsened by merging nodes with the same neighbours and then the ends of a
    matching. The smallest form is embedded first, and each finer one starts from its parents'
    vectors. That gets the large-scale layout right on sparse graphs of long diameter, such as
    meshes and road networks. Time is up to about twice that of the base method.

    Chen, Perozzi, Hu and Skiena, "HARP: hierarchical representation learning for networks",
    AAAI 2018.

    Departures: those of ``DeepWalk``'s trainer and output. All components are trained together.
    The learning rate starts afresh at each level.

    Parameters
    ----------
    base
        ``"deepwalk"``, ``"node2vec"`` or ``"line"``. As in the paper, LINE is of order 1. It draws
        ``num_walks * walk_length`` edges per node.
    p, q
        As in node2vec, for that base.
    smallest
        The number of nodes at which coarsening stops.

    Examples
    --------
    >>> import gravec
    >>> gravec.HARP(dim=16, smallest=10).fit(gravec.datasets.karate()).embedding_
    Embedding(34 x 16, harp)
    """

    presets: ClassVar = {"paper": {"num_walks": 40, "walk_length": 10, "window": 10}}

    base: Literal["deepwalk", "node2vec", "line"] = "deepwalk"
    p: Bias = 1.0
    q: Bias = 1.0
    smallest: Count = 100

    def check_params(self) -> None:
        super().check_params()
        if self.base != "node2vec" and (self.p, self.q) != (1, 1):
            raise ParameterError("harp: p and q apply only with base='node2vec'.")
        if self.base == "line" and self.window != HARP.window:
            raise ParameterError("harp: window does not apply with base='line'.")

    def _embed(self, graph: Graph) -> Embedding:
        levels, parents = hierarchy(graph.adjacency, self.smallest, self.seed)
        sizes, start = [level.shape[0] for level in levels], None
        trainer = self._trainer(tied=self.base == "line")
        while True:
            phase = f"Level {len(sizes) - len(parents)} of {len(sizes)}"
            tables = trainer.train(self._level_corpus(levels.pop()), start, phase)
            if not parents:
                break
            parent = parents.pop()
            start = Tables(tables.vectors[parent], tables.contexts[parent])
        embedding = summed(graph.ids, tables)
        embedding.info["level_sizes"] = sizes
        return embedding

    def _level_corpus(self, adjacency: sparse.csr_array) -> Corpus:
        starts = np.flatnonzero(np.diff(adjacency.indptr))
        if self.base == "line":
            return edge_corpus(
                adjacency, self.num_walks * self.walk_length * len(starts), self.seed
            )
        return self._corpus(Walker(adjacency, p=self.p, q=self.q, symmetric=True), starts)
