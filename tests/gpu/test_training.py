"""The card's skip-gram against dense arrays, and on what makes such trainers diverge."""

from dataclasses import replace

import numpy as np
import pytest

import gravec
from gravec.engines.backend import replaced
from gravec.engines.gpu import kernels_on
from gravec.engines.walk import Corpus, runs
from gravec.errors import NumericalError, TooLargeError
from gravec.recipes.walk.base import SkipGram
from tests import graphs
from tests.gpu.dense import DenseRun
from tests.test_contract import accuracy
from tests.walk.test_trainer import TRAINER, dense_step, fixed_corpus, frozen_walks, random_tables


def on_card(trainer, corpus, start=None):
    with kernels_on("cuda"):
        return trainer.train(corpus, start)


def densely(trainer, corpus, start=None):
    with replaced({runs.new_run: DenseRun}):
        return trainer.train(corpus, start)


@pytest.mark.parametrize(("dim", "distance"), [(1, 0), (37, 1), (100, 3), (256, 20)])
def test_one_round_is_the_dense_gradient_step(dim, distance):
    centres, contexts = np.random.default_rng(dim).integers(0, 40, (2, 4, 23))
    centres[1, 14:] = contexts[1, 14:] = -1
    places = [(i, j) for i in range(23) for j in range(23) if abs(i - j) == distance]
    pairs = [(u[i], v[j]) for u, v in zip(centres, contexts, strict=True) for i, j in places]
    pairs = [pair for pair in pairs if min(pair) >= 0]
    trainer = replace(TRAINER, dim=dim, weight_decay=0.05 * (distance < 20), shifts=(0.7, -0.4))
    start, noise = random_tables(100, dim), np.eye(100)[99]
    tables = on_card(trainer, fixed_corpus(centres, contexts, noise, distance, distance), start)
    z, c, loss = dense_step(trainer, start, pairs, 99)
    np.testing.assert_allclose(tables.vectors, z, atol=2e-3)
    np.testing.assert_allclose(tables.contexts, c, atol=2e-3)
    assert tables.loss == pytest.approx([loss], rel=1e-3)


@pytest.mark.parametrize(
    ("tied", "length", "near", "far", "kinds"),
    [
        (False, 40, 1, 10, None),
        (False, 150, 1, 70, None),
        (True, 320, 0, 0, None),
        (True, 50, 0, 0, (0, 100, 150, 200, 300)),
    ],
)
def test_several_rounds_follow_the_dense_model(tied, length, near, far, kinds):
    rng, count = np.random.default_rng(0), 900 // length
    centres, contexts = rng.integers(0, 50, (2, count, length), np.int32)
    contexts += rng.choice([0, 100, 150, 250], (count, 1))
    centres[1, 5:] = contexts[1, 5:] = -1

    def sample(start, stop):
        return centres[: stop - start], contexts[: stop - start]

    corpus = Corpus(sample, count, length, rng.random(300), near, far, kinds)
    trainer, start = replace(TRAINER, tied=tied, weight_decay=0.02), random_tables(300, 16)
    tables, expected = on_card(trainer, corpus, start), densely(trainer, corpus, start)
    np.testing.assert_allclose(tables.vectors, expected.vectors, atol=5e-3)
    np.testing.assert_allclose(tables.contexts, expected.contexts, atol=5e-3)
    assert tables.loss == pytest.approx(expected.loss, rel=1e-3)
    assert np.abs(tables.vectors - start.vectors).max() > 0.3


def test_the_dense_model_gives_every_pair_and_negative_word2vecs_weight():
    corpus, start, expected = frozen_walks(1500)
    tables = densely(replace(TRAINER, learning_rate=1e-12), corpus, start)
    assert tables.loss == pytest.approx([expected], rel=0.01)


def test_a_round_of_walks_all_trapped_on_one_edge_takes_one_short_step():
    """Plain steps would add up over the 2,240 tokens, as they do when many walks are in flight."""
    walks = np.tile(np.array([0, 1], np.int32), (28, 40))
    corpus, start = fixed_corpus(walks, walks, np.ones(8000), 1, 10), random_tables(8000, 16)
    assert runs.new_run(TRAINER, corpus, TRAINER.new_table(8000, start)).tasks == 8
    tables = on_card(TRAINER, corpus, start)
    for side in ("vectors", "contexts"):
        moves = np.linalg.norm(getattr(tables, side) - getattr(start, side), axis=1)
        assert moves.max() <= TRAINER.learning_rate * 1.001
        assert moves[:2] == pytest.approx(TRAINER.learning_rate, rel=0.01)


@pytest.mark.parametrize(
    "graph", [graphs.star(8000), graphs.disjoint_pairs(4000)], ids=["star", "pairs"]
)
def test_the_dense_model_stays_calm_over_many_long_rounds(graph):
    with replaced({runs.new_run: DenseRun}):
        embedding = gravec.embed(graph, "deepwalk", dim=16, num_walks=1, walk_length=20)
    assert np.abs(embedding.vectors).max() < 20
    assert embedding.info["loss"][0] < 6 * np.log(2)


def test_a_whole_fit_finds_communities():
    graph, settings = graphs.communities(), {"dim": 8, "num_walks": 2, "walk_length": 16}
    embedding = gravec.embed(graph, "deepwalk", device="cuda", **settings)
    assert accuracy(embedding.vectors, graphs.classes_of(graph)) > 0.95
    on_cpu = gravec.embed(graph, "deepwalk", **settings)
    assert embedding.info["loss"] == pytest.approx(on_cpu.info["loss"], rel=0.05)
    assert embedding.vectors.tobytes() != on_cpu.vectors.tobytes()


WALKS = [m for m in gravec.methods() if "gpu" in m.promises and not m.extra]
WALKS = [m for m in WALKS if issubclass(m.load(), SkipGram)]


@pytest.mark.filterwarnings("ignore::gravec.GravecWarning")
@pytest.mark.parametrize("method", WALKS, ids=lambda method: method.name)
def test_every_recipe_gives_what_the_dense_model_gives(method):
    graph = graphs.random_graph(12, weighted=True, directed=True)
    for need in method.needs:
        graph = graphs.SUPPLIERS[need](graph)
    short = {"num_walks": 1, "walk_length": 3, "samples": 1, "window": 2}
    settings = {"dim": 8, **method.test_settings}
    settings |= {key: short[key] for key in short if hasattr(method.load(), key)}
    with replaced({runs.new_run: DenseRun}):
        expected = gravec.embed(graph, method.name, **settings).vectors
    vectors = gravec.embed(graph, method.name, device="cuda", **settings).vectors
    np.testing.assert_allclose(vectors, expected, atol=0.02)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("rate", [1000, 1e38])
def test_huge_learning_rate_is_a_clear_error(rate):
    with pytest.raises(NumericalError, match="smaller learning_rate"):
        gravec.embed(graphs.clique(3), "deepwalk", num_walks=1, learning_rate=rate, device="cuda")


def test_a_full_card_is_a_clear_error(monkeypatch):
    import torch

    def refuse(*arguments, **keywords):
        raise torch.cuda.OutOfMemoryError

    monkeypatch.setattr(torch, "full", refuse)
    with pytest.raises(TooLargeError, match="smaller dim"):
        gravec.embed(graphs.clique(3), "deepwalk", device="cuda")
