"""NERD."""

import numpy as np
from scipy import sparse

from gravec.arrays import Array
from gravec.embedding import Embedding
from gravec.engines.walk import Corpus, Walker
from gravec.engines.walk.corpus import TOKENS_PER_TASK
from gravec.graph import Graph
from gravec.kernels import alias
from gravec.kernels.random import subseed
from gravec.parameters import Count
from gravec.recipes.walk.base import SkipGram, source_and_target


class NERD(SkipGram):
    """Source and target vectors from walks that follow an edge, then go back along another.

    The places of such a walk alternate between the source role and the target role, and it
    never meets a dead end. Its first node is paired with the later nodes of the other role.
    Starts follow the degree in their role, and negatives that degree to the power 0.75. Pick it
    for directed graphs with many sinks, or hubs and authorities. Half of ``dim`` is the source
    vector and half the target vector.

    Time is O(nodes · num_walks · window · dim) and memory O(nodes · dim + edges).

    Khosla, Leonhardt, Nejdl and Anand, "Node representation learning for directed graphs",
    ECML PKDD 2019.

    Departures: those of ``DeepWalk``'s trainer. The input node is the first of its walk, which is
    the default of the authors' program. With ``joint``, pairs of the same role come from walks
    of their own. A role that a node never has gets a zero vector.

    Parameters
    ----------
    window
        How many nodes of the other role a walk's first node is paired with.
    num_walks
        Walks per node of the graph in a pass.
    joint
        Also pair it with as many nodes of its own role, which helps to classify nodes.

    Examples
    --------
    >>> import gravec
    >>> gravec.NERD(dim=16).fit(gravec.datasets.karate()).embedding_.arrays["target"].shape
    (34, 8)
    """

    window: Count = 3
    num_walks: Count = 500
    joint: bool = False

    def check_params(self) -> None:
        super().check_params()
        self._need_columns(2, "a source and a target vector")

    def _embed(self, graph: Graph) -> Embedding:
        corpus = self._corpus(graph)
        tables = self._trainer(dim=self.dim // 2, tied=True).train(corpus)
        tables.vectors[corpus.noise == 0] = 0
        source, target = np.split(tables.vectors, 2)
        return source_and_target(graph, source, target, tables)

    def _corpus(self, graph: Graph) -> Corpus:
        """Tokens below n are sources and the others targets. Sequences take roles by turns."""
        n, a = graph.n_nodes, graph.adjacency
        both = sparse.block_array([[None, a], [a.T, None]], format="csr")
        walker, degrees = Walker(both), both.sum(axis=1)
        tables = [alias.alias_table(role) for role in np.split(degrees, 2)]
        walks_each = max(TOKENS_PER_TASK // self.window, 1)

        def sample(start: int, stop: int) -> tuple[Array, Array]:
            first, last = start * walks_each, stop * walks_each
            turn = np.arange(first, last) // walks_each
            source, target = (alias.sample(t, subseed(self.seed, 0), first, last) for t in tables)
            starts = np.where(turn % 2, target + n, source)
            walks = walker.walks(starts, 2 * self.window + 1, self.seed, first)
            own_role = (turn[:, None] % 4 >= 2) & self.joint
            contexts = np.where(own_role, walks[:, 2::2], walks[:, 1::2]).reshape(stop - start, -1)
            return np.repeat(walks[:, 0], self.window).reshape(contexts.shape), contexts

        size = -(-self.num_walks * n // walks_each) * (2 if self.joint else 1)
        return Corpus(sample, size, walks_each * self.window, degrees**0.75, kinds=(0, n, 2 * n))
