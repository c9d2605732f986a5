"""Each method against the optimum of its own objective, worked out in dense NumPy.

With enough dimensions and no weight decay, skip-gram's score for (u, v) tends to
log(P(v | u) / (negatives · noise(v))). Each method has its own P and noise.
"""

import numpy as np
import pytest
from numpy.linalg import inv, matrix_power
from scipy import sparse

import gravec
from gravec.engines import coarsening
from gravec.engines.walk import Trainer
from tests import graphs
from tests.walk.test_walks import node2vec_plus_weights, node2vec_weights

N = 12
EXACT = {"dim": 64, "weight_decay": 0, "learning_rate": 0.05}


@pytest.fixture
def trained(monkeypatch):
    """The corpus, start and result of each training run, before any post-processing."""
    runs, train = [], Trainer.train

    def spy(self, corpus, start=None, phase=""):
        tables = train(self, corpus, start, phase)
        runs.append((corpus, start, tables.vectors.copy(), tables.contexts.copy()))
        return tables

    monkeypatch.setattr(Trainer, "train", spy)
    return runs


def dense(directed):
    graph = graphs.random_graph(N, 0.25, weighted=True, directed=directed, seed=2)
    return graph, graph.adjacency.toarray()


def stochastic(matrix):
    return matrix / matrix.sum(axis=-1, keepdims=True)


def assert_optimum(scores, pairs, noise, negatives=5, shift=0):
    """``pairs[u, v]`` is how often v is a context of u."""
    common = stochastic(pairs) > 0.02
    optimum = np.log(
        stochastic(pairs)[common] / (negatives * stochastic(noise) * np.ones_like(pairs))[common]
    )
    assert optimum.std() > 0.25, "a flat optimum would not tell methods apart"
    assert np.abs(scores[common] - shift - optimum).mean() < 0.08


def by_distance(a, weights, length, most):
    """How often v comes exactly k steps after u, for k from 1, in walks from every node."""
    steps = np.nan_to_num(weights / np.maximum(weights.sum(-1, keepdims=True), 1e-300))
    edges, total = stochastic(a), np.zeros((most, N, N))
    for place in range(length - 1):
        paths = np.einsum("uv,ut->utv", edges, np.eye(N))
        for k in range(min(most, length - 1 - place)):
            total[k] += paths.sum(axis=1)
            paths = np.einsum("utv,tvx->uvx", paths, steps)
        edges = np.einsum("tv,tvx->vx", edges, steps)
    return total + total.transpose(0, 2, 1)


@pytest.mark.parametrize(
    ("method", "directed", "params"),
    [
        ("deepwalk", True, {}),
        ("node2vec", False, {"p": 0.25, "q": 4}),
        ("node2vec", True, {"p": 4, "q": 0.25}),
        ("node2vec-plus", False, {"p": 4, "q": 0.1, "gamma": 1}),
    ],
)
def test_window_methods(method, directed, params, trained):
    graph, a = dense(directed)
    embedding = gravec.embed(
        graph, method, num_walks=1000, walk_length=40, window=2, **params, **EXACT
    )
    formula = node2vec_plus_weights if "gamma" in params else node2vec_weights
    near, far = by_distance(a, formula(a, **{"p": 1, "q": 1, **params}), 40, 2)
    contexts, noise = embedding.arrays["context"], trained[0][0].noise
    assert_optimum((embedding.vectors - contexts) @ contexts.T, 2 * near + far, noise)


def test_each_node_starts_num_walks_walks_and_noise_follows_the_first(trained):
    gravec.embed(dense(False)[0], "deepwalk", num_walks=7, walk_length=40, dim=4)
    corpus = trained[0][0]
    walks = corpus.sample(0, corpus.size)[0]
    assert walks.shape == (7 * N, 40)
    assert np.bincount(walks[:, 0]).tolist() == [7] * N
    np.testing.assert_allclose(corpus.noise, np.bincount(walks[:N].ravel()) ** 0.75)


def test_walklets_gives_each_distance_a_block(trained):
    graph, a = dense(False)
    params = {**EXACT, "dim": 96, "num_walks": 1000, "walk_length": 40, "window": 3}
    blocks = np.split(gravec.embed(graph, "walklets", **params).vectors, 3, axis=1)
    expected = by_distance(a, node2vec_weights(a, 1, 1), 40, 3)
    for block, pairs, (corpus, _, z, c) in zip(blocks, expected, trained, strict=True):
        assert_optimum(z @ c.T, pairs, corpus.noise)
        assert np.array_equal(block, z + c)


def tied_gradient(z, pairs, noise, negatives, shifts=(0, 0)):
    """The size of the exact gradient with one table, relative to its attracting part."""
    scores = z @ z.T
    pull = pairs / (1 + np.exp(scores - shifts[0]))
    push = (
        negatives
        * np.outer(pairs.sum(axis=1), stochastic(noise))
        / (1 + np.exp(shifts[1] - scores))
    )
    return np.linalg.norm((pull - push + (pull - push).T) @ z) / np.linalg.norm((pull + pull.T) @ z)


def test_line(trained):
    graph, a = dense(True)
    embedding = gravec.embed(graph, "line", samples=100_000, **EXACT)
    (_, _, first, tied), (_, _, second, contexts) = trained
    noise = (a.sum(axis=0) + a.sum(axis=1)) ** 0.75
    assert_optimum(second @ contexts.T, a, noise)
    assert np.array_equal(first, tied)
    unit = [z / np.linalg.norm(z, axis=1, keepdims=True) for z in (first, second)]
    np.testing.assert_allclose(embedding.vectors, np.hstack(unit), atol=1e-6)


def test_line_of_order_one(trained):
    graph = graphs.graph_of([(i, (i + 1) % 40, 1 + i % 3) for i in range(40)])
    a = graph.adjacency.toarray()
    gravec.embed(graph, "line", order=1, samples=30_000, **EXACT)
    z, noise = trained[0][2], a.sum(axis=1) ** 0.75
    assert tied_gradient(z, a, noise, 5) < 0.1 < tied_gradient(z, 2.0 * (a > 0), noise, 5)


def test_verse():
    graph, a = dense(True)
    z = gravec.embed(graph, "verse", alpha=0.6, num_walks=100_000, **EXACT).vectors
    ranks = [stochastic(inv(np.eye(N) - alpha * stochastic(a))) for alpha in (0.6, 0.85)]
    right, wrong = (tied_gradient(z, r, np.ones(N), 3, np.log([N, N / 3])) for r in ranks)
    assert right < 0.1 < wrong


def all_scores(embedding):
    return embedding.score(np.repeat(range(N), N), np.tile(range(N), N)).reshape(N, N)


def test_app():
    graph, a = dense(True)
    embedding = gravec.embed(graph, "app", alpha=0.6, num_walks=100_000, **EXACT)
    rank = stochastic(a) @ inv(np.eye(N) - 0.6 * stochastic(a))
    assert_optimum(all_scores(embedding), rank, np.ones(N))


def test_nerd():
    graph, a = dense(True)
    embedding = gravec.embed(graph, "nerd", window=2, num_walks=50_000, **EXACT)
    there_and_back = stochastic(a) @ stochastic(a.T)
    pairs = a.sum(axis=1)[:, None] * ((np.eye(N) + there_and_back) @ stochastic(a))
    # Walks are reversible, so source walks and target walks give the same pairs, but not noise.
    outward, inward = a.sum(axis=1), a.sum(axis=0)
    noise = np.outer(outward, stochastic(inward**0.75)) + np.outer(
        stochastic(outward**0.75), inward
    )
    assert_optimum(all_scores(embedding), pairs, noise)


def test_joint_nerd_also_pairs_nodes_of_one_role():
    graph, a = dense(True)
    corpus = gravec.NERD(window=2, joint=True)._corpus(graph)
    counts = np.zeros((2 * N, 2 * N))
    np.add.at(counts, corpus.sample(0, 2000), 1)
    step = stochastic(np.block([[0 * a, a], [a.T, 0 * a]]))
    expected = sum(matrix_power(step, k) for k in range(1, 5))
    np.testing.assert_allclose(stochastic(counts), stochastic(expected), atol=0.015)


@pytest.mark.parametrize("base", ["deepwalk", "node2vec", "line"])
def test_harp_starts_each_level_from_its_parents(base, trained):
    graph = graphs.communities()
    embedding = gravec.embed(graph, "harp", base=base, smallest=20, dim=8)
    levels, parents = coarsening.hierarchy(graph.adjacency, 20, seed=0)
    sizes = [level.shape[0] for level in levels]
    assert embedding.info["level_sizes"] == sizes
    assert [len(run[2]) for run in trained] == sizes[::-1]
    assert sizes[-1] <= 20 < sizes[-2]
    for coarse, fine, parent in zip(trained, trained[1:], parents[::-1], strict=False):
        assert np.array_equal(fine[1].vectors, coarse[2][parent])
        assert np.array_equal(fine[1].contexts, coarse[3][parent])
    for fine, coarse, parent in zip(levels, levels[1:], parents, strict=False):
        members = np.eye(coarse.shape[0])[parent]
        merged = members.T @ fine @ members
        assert np.array_equal(coarse.toarray(), merged - np.diag(np.diag(merged)))


def test_harp_collapses_stars_and_then_a_maximal_matching():
    rng = np.random.default_rng(0)
    two_stars = graphs.graph_of([(0, 1), (0, 2), (0, 3), (0, 4), (0, 5), (5, 6), (5, 7)])
    partners = coarsening.star_partners(two_stars.adjacency, rng)
    assert partners.tolist() == [0, 2, 1, 4, 3, 5, 7, 6]
    adjacency = graphs.communities().adjacency
    partners = coarsening.edge_partners(adjacency, rng)
    free = partners == np.arange(len(partners))
    assert np.array_equal(partners[partners], np.arange(len(partners)))
    assert adjacency[np.flatnonzero(~free), partners[~free]].all()
    assert not sparse.csr_array(adjacency[free][:, free]).nnz
