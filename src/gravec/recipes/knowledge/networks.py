"""Methods with a neural layer before or within the score."""

import torch

from gravec.engines.triple.model import Model
from gravec.engines.triple.networks import Convolutional, Neighbourhoods
from gravec.engines.triple.tables import Table
from gravec.engines.triple.triples import Triples
from gravec.graph import Graph
from gravec.parameters import Count, Rate
from gravec.recipes.knowledge.base import TripleMethod, gentleness
from gravec.recipes.knowledge.bilinear import DistMult


class ConvE(TripleMethod):
    """A convolution over the head stacked on the relation, projected and dotted with the tail.

    It suits graphs with many relations and entities of high degree. Each entity also has a bias,
    in ``arrays["bias"]``. A pass takes time in triples x dim x (channels x dim + negatives), and
    memory is one table of entities x dim.

    Dettmers, Minervini, Stenetorp and Riedel, "Convolutional 2D knowledge graph embeddings"
    (2018). Departures: a softmax over shared negatives in place of a smoothed logistic loss over
    all entities, row-wise Adagrad for the tables, one dropout rate, and a border of zeros, so that
    any ``dim`` works.

    Parameters
    ----------
    channels
        The number of 3 x 3 filters. The paper has 32.

    Examples
    --------
    >>> from gravec.datasets import family
    >>> ConvE(dim=8, epochs=1, channels=4).fit(family()).embedding_.arrays["filters"].shape
    (9, 4)
    """

    scorer = "conve"
    run = 1
    fewest_steps = 40
    usual_penalty = 0.0

    channels: Count = 8
    dropout: Rate = 0.1

    def memory(self, graph: Graph) -> float:
        """A step keeps each question's feature maps and scores, and their gradients."""
        questions = 2 * min(self.plan(max(graph.n_edges, 1)).batch_size, graph.n_edges)
        maps, scores = 2 * self.dim * self.channels, min(self.negatives, graph.n_nodes)
        step = questions * (3 * maps + 8 * scores) + 4 * maps * self.dim
        return super().memory(graph) + 4.0 * step

    def entities(self, count: int) -> Table:
        return Table(1e-3 * torch.randn(count, self.dim + 1), pace=self.pace * gentleness(count))

    def relations(self, count: int) -> Table:
        return Table(0.1 * torch.randn(count, self.dim), pace=0.4 * self.pace)

    def model(self, entities: Table, relations: Table, triples: Triples) -> Model:
        parts = self._parts(entities, relations)
        return Convolutional(*parts, channels=self.channels, rate=self.dropout)


class RGCN(DistMult):
    """A relational graph convolution encodes the entities, and ``DistMult`` scores them.

    An entity's vector is W₀ e plus the mean of Wᵣ e over its neighbours, in both directions, where
    each Wᵣ is a learned mix of a few bases. Pick it where an entity should inherit from its
    neighbours. Beyond the costs of ``DistMult``, a pass takes time in triples x dim x (fanout +
    bases x dim).

    Schlichtkrull, Kipf, Bloem, van den Berg, Titov and Welling, "Modeling relational data with
    graph convolutional networks" (2018). Departures: this is the paper's one-layer encoder with
    bases, with a linear output; there is no block-diagonal form. Training samples neighbours and
    hides the triples of the batch, in place of edge dropout. The rest is as in ``DistMult``.

    Parameters
    ----------
    bases
        The number of matrices that the relations share.
    fanout
        The neighbours that each entity averages in a training step. The result uses them all.

    Examples
    --------
    >>> from gravec.datasets import family
    >>> RGCN(dim=8, epochs=1).fit(family()).embedding_.scorer
    'distmult'
    """

    bases: Count = 2
    fanout: Count = 4

    def model(self, entities: Table, relations: Table, triples: Triples) -> Model:
        parts, sizes = (
            self._parts(entities, relations),
            {"bases": self.bases, "fanout": self.fanout},
        )
        return Neighbourhoods(*parts, triples=triples, seed=self.seed, **sizes)
