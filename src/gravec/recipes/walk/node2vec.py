"""node2vec and node2vec+."""

from typing import ClassVar

from gravec.engines.walk import Bias
from gravec.recipes.walk.base import SummedSkipGram


class Node2Vec(SummedSkipGram):
    """Skip-gram on walks that remember their last step.

    After t -> v, a walk takes v -> x in proportion to its weight times 1/p if x is t, 1 if there
    is an edge t -> x, and 1/q otherwise. The walks are exact. With p = q = 1 this is DeepWalk.

    Time is O(nodes · num_walks · walk_length · window · dim) and memory O(nodes · dim + edges).

    Grover and Leskovec, "node2vec: scalable feature learning for networks", KDD 2016.

    Departures: those of ``DeepWalk``'s trainer and output.

    Parameters
    ----------
    p
        Below 1, walks tend to step back; above 1, they avoid it.
    q
        Above 1, walks stay near where they were; below 1, they move outwards.

    Examples
    --------
    >>> import gravec
    >>> gravec.Node2Vec(dim=16, p=0.5, q=2).fit(gravec.datasets.karate()).embedding_
    Embedding(34 x 16, node2vec)
    """

    presets: ClassVar = {"paper": {"num_walks": 10, "walk_length": 80, "window": 10}}

    p: Bias = 1.0
    q: Bias = 1.0

    def _biases(self) -> dict[str, float]:
        return {"p": self.p, "q": self.q}


class Node2VecPlus(Node2Vec):
    """node2vec for dense weighted graphs, where an edge that exists may still be weak.

    An edge of x is loose if it is lighter than θ(x), the mean of x's weights plus ``gamma``
    standard deviations. After t -> v, a loose or missing t–x gives v -> x the bias
    1/q + (1 - 1/q) · w(t, x) / θ(x), or min(1, 1/q) if that edge is loose for v too. It equals
    node2vec when the graph has no weights or q is 1. Time and memory are those of node2vec.

    Liu, Hirn and Krishnan, "Accurately modeling biased random walks on weighted networks using
    node2vec+", Bioinformatics 2023.

    Departures: those of ``DeepWalk``'s trainer and output.

    Examples
    --------
    >>> import gravec
    >>> gravec.Node2VecPlus(dim=16, q=0.5).fit(gravec.datasets.karate()).embedding_
    Embedding(34 x 16, node2vec-plus)
    """

    gamma: float = 0.0

    def _biases(self) -> dict[str, float]:
        return {**super()._biases(), "gamma": self.gamma}
