"""struc2vec."""

import math
from typing import Annotated, ClassVar

import numpy as np
from scipy import sparse

from gravec.arrays import Array
from gravec.embedding import Embedding
from gravec.engines.structure.rings import degree_rings
from gravec.engines.walk.layered import LayeredWalker
from gravec.graph import Graph
from gravec.graph.adjacency import without_loops
from gravec.parameters import Count, between, whole
from gravec.recipes.walk.base import WindowSkipGram, summed, walk_starts

Layers = Annotated[int, whole(1, 32)]
Stay = Annotated[float, between(0.01, 1)]

# An edge this much longer than a node's shortest weighs under 1e-13 of it.
_LONGEST = 30


class Struc2Vec(WindowSkipGram):
    """Skip-gram on walks between nodes whose surroundings have similar degrees.

    Layer k links two nodes with weight exp(-f), where f sums, over 0 to k hops, the warping
    distance between the sorted degrees at that many hops. Walks move within and between layers.
    Pick it to find nodes of similar standing, however far apart they are.

    Time is a search of ``layers - 1`` hops from each node, nodes · log(nodes) comparisons, and
    DeepWalk. Around hubs the searches take up to nodes · edges / 64 steps in all. Memory is
    O(nodes · layers · (log(nodes) + distinct degrees in a ring)).

    Ribeiro, Saverese and Figueiredo, "struc2vec: learning node representations from structural
    identity", KDD 2017.

    Departures: the paper's three optimisations are always on. Where it takes any log(n) nodes of
    the nearest degrees on each side, we break ties by the neighbours' degrees and add random
    nodes of equal degree. Warping keeps to a band around equal degrees, in place of FastDTW. The
    trainer and output are ``DeepWalk``'s. Loops are ignored.

    Parameters
    ----------
    layers
        The number of layers. The last compares the rings at ``layers - 1`` hops.
    stay
        The chance that a walk steps within its layer and does not try to change it.

    Examples
    --------
    >>> import gravec
    >>> gravec.Struc2Vec(dim=16).fit(gravec.datasets.karate()).embedding_
    Embedding(34 x 16, struc2vec)
    """

    presets: ClassVar = {"paper": {"layers": 7, "window": 10, "epochs": 5}}

    window: Count = 5
    layers: Layers = 4
    stay: Stay = 0.3

    def memory(self, graph: Graph) -> float:
        per_node = self.method.cost.node_bytes * (self.layers / 4 - 1)
        return super().memory(graph) + per_node * graph.n_nodes

    def _embed(self, graph: Graph) -> Embedding:
        corpus = self._corpus(self._walker(graph), walk_starts(graph))
        return summed(graph.ids, self._trainer().train(corpus))

    def _walker(self, graph: Graph) -> LayeredWalker:
        adjacency = without_loops(graph.adjacency)
        pairs = _candidates(adjacency, np.random.default_rng(self.seed))
        distances = degree_rings(adjacency, self.layers).distances(*pairs.nonzero())
        # Each direction of a pair holds that pair's number, from 1.
        pairs.data = np.arange(1, pairs.nnz + 1)
        pairs = pairs + pairs.T
        layers, up = zip(*(_layer(pairs, f[pairs.data - 1]) for f in distances.T), strict=True)
        return LayeredWalker(list(layers), np.array(up), self.stay)


def _candidates(adjacency: sparse.csr_array, rng: np.random.Generator) -> sparse.csr_array:
    """The pairs worth comparing, as an upper triangle."""
    degrees = np.diff(adjacency.indptr)
    around = adjacency @ np.log(np.maximum(degrees, 1))
    order = np.lexsort([around, degrees])[np.count_nonzero(degrees == 0) :].astype(np.int32)
    place, reach = np.arange(len(order))[:, None], math.ceil(math.log2(len(order)))
    following = np.minimum(place + np.arange(1, reach + 1), len(order) - 1)
    # Without these, a large group of equal nodes would be a chain whose ends never meet.
    low, high = (degrees[order].searchsorted(degrees[order], side) for side in ("left", "right"))
    equal = rng.integers(low[:, None], high[:, None], (len(order), reach // 2))
    u, v = np.broadcast_arrays(order[place], order[np.hstack([following, equal])])
    ends = np.minimum(u, v)[u != v], np.maximum(u, v)[u != v]
    return sparse.csr_array((np.ones(len(ends[0]), bool), ends), adjacency.shape)


def _layer(pairs: sparse.csr_array, distances: Array) -> tuple[sparse.csr_array, Array]:
    """A layer's edges, and each node's chance to go up: more if it has many close partners."""
    n, finite = pairs.shape[0], np.isfinite(distances)
    rows = np.repeat(np.arange(n, dtype=np.int32), np.diff(pairs.indptr))[finite]
    columns, distances = pairs.indices[finite], distances[finite]
    least = np.full(n, np.inf, np.float32)
    np.minimum.at(least, rows, distances)
    weights = np.exp(least.min() - distances, dtype=np.float64)
    close = np.bincount(rows[weights * len(weights) > weights.sum()], minlength=n)
    # Only ratios within a row matter, and exp(-f) itself would vanish at hubs.
    excess = distances - least[rows]
    kept = excess < _LONGEST
    edges = sparse.csr_array((np.exp(-excess[kept]), (rows[kept], columns[kept])), (n, n))
    return edges, 1 - 1 / (1 + np.log(close + np.e))
