"""PinSage."""

from typing import Any, ClassVar

import numpy as np
from scipy import sparse
from torch import Tensor, nn
from torch.nn import functional

from gravec.arrays import Array
from gravec.engines import factor
from gravec.engines.neural.batches import Batch
from gravec.engines.neural.features import first_rows
from gravec.engines.neural.layers import UnitRows
from gravec.engines.neural.objectives import Objective
from gravec.engines.neural.pairs import Rivals, inner_products, linked_types
from gravec.engines.neural.reader import Reader
from gravec.engines.neural.sparse import Csr
from gravec.engines.neural.tensors import tensor, to_numpy
from gravec.engines.walk import Walker
from gravec.engines.walk.visits import visit_blocks
from gravec.graph import Graph
from gravec.parameters import Count, NonNegative, Positive, Rate, Several
from gravec.recipes.neural.base import Network


class PinSage(Network):
    """GraphSAGE over the nodes that short walks visit most, trained to rank links by a margin.

    A node pools its ``neighbours`` most visited nodes, weighted by their visits, so a hub costs
    no more than a leaf. Negatives are random at first, and get harder as training goes on.
    Pick it to recommend items that have features, new items included: it is inductive.

    Time is O((nodes · neighbours + nodes · hidden) · hidden · layers + edges · dim) a step, and
    memory O(nodes · (neighbours + hidden · layers + dim) + edges).

    Ying, He, Chen, Eksombatchai, Hamilton and Leskovec, "Graph convolutional neural networks for
    web-scale recommender systems", KDD 2018.

    Departures: both sides get vectors and the true pairs are the edges, where the paper embeds
    items alone and takes pairs of them from a log. A pair has one negative, which the model's own
    scores pick from a growing pool, where the paper shares 500 and adds some by PageRank.
    The default is one layer, not two.

    Parameters
    ----------
    neighbours
        How many of the most visited nodes are pooled: the paper's T.
    num_walks, walk_length
        The walks from each node that count the visits.
    margin
        How far a true pair's cosine must lead a negative's.
    pool
        A negative is the best of a number of random nodes that grows to this.

    Examples
    --------
    >>> import gravec
    >>> graph = gravec.read([("ann", "tea"), ("bob", "tea"), ("bob", "jam")], bipartite=True)
    >>> gravec.PinSage(dim=8, epochs=5).fit(graph).embedding_
    Embedding(4 x 8, pinsage)
    """

    layered: ClassVar = True
    tables: ClassVar = (8, 0)

    layers: Count = 1
    neighbours: Count = 20
    num_walks: Count = 50
    walk_length: Several = 3
    margin: Positive = 0.5
    pool: Count = 16
    dropout: Rate = 0
    weight_decay: NonNegative = 0

    def _operator(self, ties: Any) -> Any:
        visits = visit_blocks(Walker(ties), self.num_walks, np.ones(self.walk_length), self.seed)
        blocks = [_most_visited(*block, self.neighbours) for block in visits]
        return factor.transition(sparse.vstack(blocks, format="csr")).matrix

    def _encoder(self, reader: Reader) -> nn.Module:
        widths = [reader.width, *[self.hidden] * (self.layers - 1)]
        rounds = [Convolve(width, self.hidden) for width in widths]
        dense = nn.Linear(self.hidden, self.hidden), nn.ReLU(), nn.Linear(self.hidden, self.dim)
        return UnitRows(rounds, self.dropout, *dense)

    def _objective(self, graph: Graph, rng: np.random.Generator) -> Objective:
        if self.objective != "auto":
            return super()._objective(graph, rng)
        return MaxMargin(linked_types(graph), self.margin, self.pool, rng)


def _most_visited(nodes: Array, visits: sparse.csr_array, most: int) -> sparse.csr_array:
    """The ``most`` largest entries in the row of each node, other than the node's own."""
    entries = visits.tocoo()
    counts = np.where(entries.col == nodes[entries.row], 0, entries.data.astype(float))
    order = np.lexsort([-counts, entries.row])
    kept = order[(np.arange(len(order)) - visits.indptr[entries.row] < most) & (counts[order] > 0)]
    return sparse.csr_array((counts[kept], (entries.row[kept], entries.col[kept])), visits.shape)


class Convolve(nn.Module):
    """The paper's Algorithm 1. ``links`` holds the shares of the visits."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.send, self.own = nn.Linear(inputs, outputs), nn.Linear(inputs, outputs)
        self.pooled = nn.Linear(outputs, outputs, bias=False)

    def forward(self, x: Tensor, links: Csr) -> Tensor:
        joined = self.own(first_rows(x, links.shape[0])) + self.pooled(links @ self.send(x).relu())
        return functional.normalize(joined.relu())


class MaxMargin(Objective):
    """max(0, z_u·z_x - z_u·z_v + margin) for an edge (u, v) and a non-neighbour x of the type of v.

    The negative is the best-scoring of a random pool, which grows from 1 to ``pool`` nodes.
    """

    scorer = "dot"
    reach = 1

    def __init__(self, types: Array, margin: float, pool: int, rng: np.random.Generator) -> None:
        super().__init__(0, rng)
        self.types, self.margin, self.pool, self.done = types, margin, pool, 0

    def loss(self, encoder: nn.Module, batch: Batch) -> Tensor | None:
        if not batch.ties.nnz:
            return None
        entries, vectors = batch.ties.tocoo(), batch.encode(encoder)
        some = np.sort(self.rng.integers(entries.nnz, size=min(entries.nnz, 2 * len(vectors))))
        rows, true = entries.row[some], entries.col[some]
        size, self.done = round(self.pool ** min(self.done / self.steps, 1)), self.done + 1
        pool = Rivals(self.types[batch.rows], self.rng).like(np.tile(true[:, None], size))
        best = to_numpy(inner_products(vectors.detach(), rows, pool)).argmax(axis=1)
        others = np.column_stack([true, pool[np.arange(len(pool)), best]])
        scores = inner_products(vectors, rows, others)
        apart = tensor(batch.ties[rows, others[:, 1]] == 0, vectors.device)
        return ((scores[:, 1] - scores[:, 0] + self.margin).relu() * apart).mean()
