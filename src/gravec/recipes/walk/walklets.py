"""Walklets."""

from dataclasses import replace

from gravec.arrays import split_evenly
from gravec.embedding import Embedding
from gravec.errors import ParameterError
from gravec.graph import Graph
from gravec.kernels.random import subseed
from gravec.parameters import Count, Positive
from gravec.recipes.walk.base import WindowSkipGram, joined


class Walklets(WindowSkipGram):
    """One skip-gram model for each distance k from 1 to ``window``, side by side.

    Block k learns from the pairs that lie exactly k steps apart in walks. Pick it when a later
    model should choose among scales, which DeepWalk blends.

    Time is O(nodes · num_walks · walk_length · dim) and memory O(nodes · dim + edges).

    Perozzi, Kulkarni, Chen and Skiena, "Don't walk, skip! Online learning of multi-scale network
    embeddings", ASONAM 2017.

    Departures: ``dim`` is the width of all blocks together. Each block has the departures of
    ``DeepWalk``'s trainer and output. The paper takes 1,000 walks of 11 from each node.

    Examples
    --------
    >>> import gravec
    >>> gravec.Walklets(dim=16, window=2).fit(gravec.datasets.karate()).embedding_
    Embedding(34 x 16, walklets)
    """

    window: Count = 4
    learning_rate: Positive = 0.5

    def check_params(self) -> None:
        super().check_params()
        self._need_columns(self.window, "a block per step of the window")
        if self.window >= self.walk_length:
            raise ParameterError("walklets: window must be less than walk_length.")

    def _embed(self, graph: Graph) -> Embedding:
        corpus = self._walk_corpus(graph)
        scales = [
            self._trainer(dim=dim, seed=subseed(self.seed, k)).train(
                replace(corpus, near=k, far=k), phase=f"Scale {k} of {self.window}"
            )
            for k, dim in enumerate(split_evenly(self.dim, self.window), 1)
        ]
        return joined(graph.ids, [scale.vectors + scale.contexts for scale in scales], scales)
