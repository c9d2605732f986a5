"""DeepWalk."""

from typing import ClassVar

from gravec.recipes.walk.base import SummedSkipGram


class DeepWalk(SummedSkipGram):
    """Skip-gram on random walks that step in proportion to edge weight.

    Nodes that walks visit close together get similar vectors, so it preserves communities at
    many scales. It is a sound first choice for classifying or clustering nodes.

    Time is O(nodes · num_walks · walk_length · window · dim) and memory O(nodes · dim + edges).

    Perozzi, Al-Rfou and Skiena, "DeepWalk: online learning of social representations", KDD 2014.

    Departures: negative sampling stands in for hierarchical softmax. The trainer shares
    negatives, takes normalised steps with weight decay, and draws fresh walks for each pass. The
    result is the sum of a node's two vectors; ``arrays["context"]`` holds the second. The
    default is node2vec's 10 walks of 80; the preset ``"paper"`` has 80 walks of 40.

    Examples
    --------
    >>> import gravec
    >>> gravec.DeepWalk(dim=16).fit(gravec.datasets.karate()).embedding_
    Embedding(34 x 16, deepwalk)
    """

    presets: ClassVar = {"paper": {"num_walks": 80, "walk_length": 40, "window": 10}}

    def _biases(self) -> dict[str, float]:
        return {}
