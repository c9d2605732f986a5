"""The skip-gram trainer against dense NumPy, and on the graphs that make such trainers diverge."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit

import gravec
from gravec.engines.walk import Corpus, Tables, Trainer, Walker, walk_corpus
from gravec.errors import GravecWarning, NumericalError
from gravec.kernels import pool, skipgram
from tests import graphs

TRAINER = Trainer(dim=16, epochs=1, negatives=5, learning_rate=0.5, weight_decay=0.0, seed=0)


def fixed_corpus(centres, contexts, noise, near, far):
    centres, contexts = np.array(centres, np.int32), np.array(contexts, np.int32)
    return Corpus(lambda a, b: (centres, contexts), *centres.shape, noise, near, far)


def random_tables(n, dim):
    return Tables(*np.random.default_rng(0).normal(0, 1.5 * dim**-0.25, (2, n, dim)).astype("f4"))


def dense_step(trainer, start, pairs, noise_token):
    """One RMSProp step on the summed gradient, when every negative is the same token."""
    z, c = start.vectors.astype(float), start.contexts.astype(float)
    dz, dc, loss = np.zeros_like(z), np.zeros_like(c), 0
    for u, v in pairs:
        for x, sign, weight in (v, 1, 1), (noise_token, -1, trainer.negatives):
            margin = sign * (z[u] @ c[x] - trainer.shifts[sign < 0])
            dz[u] += weight * sign * expit(-margin) * c[x]
            dc[x] += weight * sign * expit(-margin) * z[u]
            loss += weight * np.logaddexp(0, -margin)
    # A token that is never noise counts as rare, and takes the fastest pace.
    pace = trainer.learning_rate * np.where(np.arange(len(z)) == noise_token, 1, 3)[:, None]

    def step(table, gradient):
        squares = (gradient**2).sum(axis=1, keepdims=True)
        change = gradient / np.sqrt(skipgram.MEMORY + squares + skipgram.FLOOR)
        return table + pace * (change - trainer.weight_decay * table * (squares > 0))

    return step(z, dz), step(c, dc), loss / len(pairs)


@pytest.mark.parametrize("dim", [1, 16, 37, 100, 256])
@pytest.mark.parametrize("distance", [0, 1, 3])
def test_one_round_is_the_dense_gradient_step(dim, distance):
    rng = np.random.default_rng(dim)
    centres = rng.integers(0, 40, (3, 23))
    contexts = centres if distance else rng.integers(0, 40, (3, 23))
    centres[1, 14:] = contexts[1, 14:] = -1
    places = [(i, j) for i in range(23) for j in range(23) if abs(i - j) == distance]
    pairs = [(u[i], v[j]) for u, v in zip(centres, contexts, strict=True) for i, j in places]
    pairs = [pair for pair in pairs if min(pair) >= 0]
    trainer = replace(TRAINER, dim=dim, weight_decay=0.05, shifts=(0.7, -0.4))
    start, noise = random_tables(100, dim), np.eye(100)[99]
    tables = trainer.train(fixed_corpus(centres, contexts, noise, distance, distance), start)
    z, c, loss = dense_step(trainer, start, pairs, 99)
    # Gradients are rounded to 8 bits, and the longest step is 1.5.
    np.testing.assert_allclose(tables.vectors, z, atol=1.5 / 200)
    np.testing.assert_allclose(tables.contexts, c, atol=1.5 / 200)
    assert tables.loss == pytest.approx([loss], rel=1e-3)


def frozen_walks(size, n=30, window=10):
    """A corpus of one walk, tables, and their mean loss under word2vec's weights."""
    start, gaps = random_tables(n, 16), abs(np.subtract.outer(np.arange(n), np.arange(n)))
    noise, walk = np.arange(1.0, n + 1) ** 2, np.arange(n, dtype=np.int32)
    corpus = Corpus(lambda a, b: (np.tile(walk, (b - a, 1)),) * 2, size, n, noise, 1, window)
    scores = start.vectors.astype(float) @ start.contexts.T
    losses = np.logaddexp(0, -scores) + 5 * (np.logaddexp(0, scores) @ noise / noise.sum())[:, None]
    return corpus, start, np.average(losses, weights=np.maximum(window + 1 - gaps, 0) * (gaps > 0))


def test_every_pair_in_the_window_has_word2vecs_weight():
    """With frozen tables, the mean loss shows how often each distance and each negative is used."""
    corpus, start, expected = frozen_walks(20_000)
    tables = replace(TRAINER, learning_rate=1e-12).train(corpus, start)
    assert tables.loss == pytest.approx([expected], rel=0.004)

    n, window = corpus.length, corpus.far
    gaps = abs(np.subtract.outer(np.arange(n), np.arange(n)))
    # Each context is scored alone here, so this is the share of pairs at each distance.
    for gap in (1, 5, 10, 11):
        scores = np.where(gaps == gap, -3.0, 20.0)
        start = Tables(np.eye(n), scores.T)
        quiet = replace(TRAINER, dim=n, learning_rate=1e-12, shifts=(0, 60))
        weights = np.maximum(window + 1 - gaps, 0) * (gaps > 0)
        share = weights[gaps == gap].sum() / weights.sum()
        loss = quiet.train(replace(corpus, size=5000), start).loss[0]
        assert loss / np.logaddexp(0, 3) == pytest.approx(share, rel=0.08, abs=1e-4)


def test_loss_falls_and_a_warm_start_carries_on():
    graph = graphs.communities()
    walker = Walker(graph.adjacency)
    corpus = walk_corpus(walker, graph.ids, walk_length=20, num_walks=2, window=3, seed=0)
    cold = replace(TRAINER, epochs=3).train(corpus)
    assert cold.loss[0] > cold.loss[1] > cold.loss[2]
    before = cold.vectors.copy()
    warm = replace(TRAINER, learning_rate=0.05).train(corpus, cold)
    assert warm.loss[0] < cold.loss[2] + 0.05 < cold.loss[0]
    assert np.array_equal(cold.vectors, before)


def test_rounds_of_many_tasks_give_the_same_bytes_on_any_number_of_threads():
    graph = gravec.datasets.power_law(12_000, 6)
    corpus = walk_corpus(
        Walker(graph.adjacency), graph.ids, walk_length=20, num_walks=1, window=5, seed=0
    )
    results = set()
    for n_jobs in (1, 2, 8):
        with pool.threads(n_jobs):
            tables = TRAINER.train(corpus)
        results.add((tables.vectors.tobytes(), tables.contexts.tobytes(), tables.loss))
    assert len(results) == 1


@pytest.mark.parametrize(("p", "q"), [(1, 1), (0.25, 4), (1e12, 1e12)])
def test_star_of_100_000_leaves(p, q):
    embedding = gravec.embed(
        graphs.star(100_000), "node2vec", dim=16, num_walks=1, walk_length=20, p=p, q=q
    )
    assert np.abs(embedding.vectors).max() < 20
    assert embedding.info["loss"][0] < 6 * np.log(2)


def test_500_disjoint_pairs_find_their_partners():
    embedding = gravec.embed(graphs.disjoint_pairs(500), "deepwalk")
    assert np.abs(embedding.vectors).max() < 20
    assert all(embedding.similar(node, 1)[0][0] == node ^ 1 for node in range(1000))


@pytest.mark.parametrize("graph", [graphs.clique(2), graphs.clique(200)], ids=["edge", "clique"])
def test_graphs_with_no_structure_train_calmly(graph):
    embedding = gravec.embed(graph, "node2vec", p=1e6, q=1e-6)
    assert np.abs(embedding.vectors).max() < 5
    assert embedding.info["loss"][0] < 6 * np.log(2)


def test_walks_that_die_early_are_reported():
    with pytest.warns(GravecWarning, match="dead end"):
        gravec.embed(graphs.graph_of([(0, 1), (1, 2), (3, 2)], directed=True), "deepwalk")


@pytest.mark.parametrize("method", [m.name for m in gravec.methods() if m.family == "walk"])
@pytest.mark.parametrize("rate", [1000, 1e38])
def test_huge_learning_rate_is_a_clear_error(method, rate):
    with pytest.raises(NumericalError, match="smaller learning_rate"):
        gravec.embed(gravec.datasets.karate(), method, learning_rate=rate)


def test_word2vecs_learning_rate_gets_a_warning():
    with pytest.warns(GravecWarning, match="barely trained"):
        gravec.embed(graphs.clique(3), "node2vec", learning_rate=0.025)
