"""pycleora."""

import pycleora


def fit(path, *, dim, threads, iterations, whiten):
    with open(path, encoding="utf-8") as file:
        lines = (" ".join(line.split()) for line in file)
        graph = pycleora.SparseMatrix.from_iterator(lines, "complex::reflexive::node")
    ids = graph.entity_ids
    yield
    yield ids, pycleora.embed(graph, dim, iterations, num_workers=threads, whiten=whiten)
