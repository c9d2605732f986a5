from dataclasses import replace

import numpy as np
from scipy import sparse

from gravec import Embedding, Graph, datasets
from gravec.graph import Labels
from gravec.graph.parts import Categories, Edges


def blocks(size=60, directed=False):
    return datasets.block_model([size] * 4, 0.15, 0.005, directed=directed, seed=2)


def truth_vectors(graph):
    """Vectors that hold each node's labels."""
    return Embedding(graph.ids, graph.labels.matrix.toarray())


def constant(graph):
    return Embedding(graph.ids, np.ones((graph.n_nodes, 4)))


def memoriser(graph):
    """A perfect record of the edges that it is shown."""
    arrays = {"source": graph.adjacency.toarray(), "target": np.eye(graph.n_nodes)}
    return Embedding(graph.ids, arrays["source"], scorer="source-target", arrays=arrays)


def labelled(graph, matrix, classes=None):
    classes = np.array(range(matrix.shape[1]) if classes is None else classes, dtype=object)
    return replace(graph, labels=Labels(classes, sparse.csr_array(matrix)))


def with_columns(graph, **columns):
    edges = graph.edge_list()
    return graph.with_edges(Edges(edges.sources, edges.targets, **columns))


def categories(codes):
    return Categories(np.arange(max(codes) + 1).astype(object), np.asarray(codes, np.int32))


def shoppers(users=120, items=60, seed=0):
    """A bipartite graph in which users mostly buy from one of three groups of items."""
    rng = np.random.default_rng(seed)
    alike = np.arange(users)[:, None] % 3 == np.arange(items) % 3
    u, v = np.nonzero(rng.random(alike.shape) < np.where(alike, 0.4, 0.01))
    graph = Graph.from_rows(u, users + v, ids=np.arange(users + items))
    return replace(graph, types=categories([0] * users + [1] * items))
