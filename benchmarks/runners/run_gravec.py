"""gravec, through its public interface."""

import gravec


def embed(path, *, method, threads, **settings):
    embedding = gravec.embed(path, method, n_jobs=threads, **settings)
    return embedding.ids, embedding.vectors


def node2vec(path, **settings):
    return embed(path, method="node2vec", **settings)


def walks(path, *, threads, **settings):
    graph = gravec.read(path)
    yield
    yield gravec.walks(graph, n_jobs=threads, **settings).size
