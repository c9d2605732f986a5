"""LINE."""

from typing import Literal

from gravec.arrays import split_evenly, unit_rows
from gravec.embedding import Embedding
from gravec.engines.walk import edge_corpus
from gravec.graph import Graph
from gravec.messages import warn
from gravec.parameters import Count, Positive
from gravec.recipes.walk.base import Decay, SkipGram, joined


class LINE(SkipGram):
    """Skip-gram on edges, drawn in proportion to their weight.

    Order 1 scores an edge by σ(z_u·z_v), so linked nodes get similar vectors. Order 2 scores it
    by σ(z_u·c_v), so nodes with the same out-neighbours do. Each block has rows of length 1.
    It suits dense or weighted graphs, where neighbours alone say enough.

    Time is O(nodes · samples · dim) and memory O(nodes · dim + edges).

    Tang, Qu, Wang, Zhang, Yan and Mei, "LINE: large-scale information network embedding",
    WWW 2015.

    Departures: those of ``DeepWalk``'s trainer. ``dim`` is the width of both orders together.
    Order 1 ignores direction. Negatives follow in-degree plus out-degree, not out-degree, so that
    sinks are drawn too. Nodes of low degree get no extra second-order neighbours.

    Parameters
    ----------
    order
        1, 2 or ``"both"``.
    samples
        Edges drawn per node of the graph, in each pass and for each order.

    Examples
    --------
    >>> import gravec
    >>> gravec.LINE(dim=16).fit(gravec.datasets.karate()).embedding_
    Embedding(34 x 16, line)
    """

    order: Literal[1, 2, "both"] = "both"
    samples: Count = 1000
    learning_rate: Positive = 0.25
    weight_decay: Decay = 0.02

    def check_params(self) -> None:
        super().check_params()
        self._need_columns(2 if self.order == "both" else 1, "a block per order")

    def _embed(self, graph: Graph) -> Embedding:
        orders = (1, 2) if self.order == "both" else (self.order,)
        if graph.directed and self.order == 1:
            warn("line ignores direction at order 1.")
        trained = []
        for order, dim in zip(orders, split_evenly(self.dim, len(orders)), strict=True):
            adjacency = (graph.undirected() if order == 1 else graph).adjacency
            corpus = edge_corpus(adjacency, self.samples * graph.n_nodes, self.seed)
            tables = self._trainer(dim=dim, tied=order == 1).train(corpus, phase=f"Order {order}")
            tables.vectors[adjacency.sum(axis=1) == 0] = 0  # A sink is never the centre of a pair.
            trained.append(tables)
        embedding = joined(graph.ids, [unit_rows(tables.vectors) for tables in trained], trained)
        embedding.flags["untrained"] = graph.isolated | ~embedding.vectors.any(axis=1)
        return embedding
