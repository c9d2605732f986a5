"""The hypergraph methods that need no PyTorch, the hyperedge task and its ``predict``."""

import json
import shlex
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import linalg, sparse

import gravec
from gravec.cli import main
from gravec.cli.common import keywords
from gravec.embedding.groups import mean_over_pairs
from gravec.errors import InputError, ParameterError
from gravec.graph import Categories
from gravec.tasks.protocols.hyperedge import Hyperedge
from gravec.tasks.scoring.splits import split_edges, split_hyperedges
from tests import graphs


def hypergraph(count=300, n=90, blocks=3, seed=0):
    """Sets of 2 to 5 nodes from one block, a tenth of them from anywhere."""
    rng = np.random.default_rng(seed)
    pools = [np.arange(i % blocks, n, blocks) if i % 10 else np.arange(n) for i in range(count)]
    graph = gravec.read([set(rng.choice(p, rng.integers(2, 6), False).tolist()) for p in pools])
    return graphs.with_labels(graph, graph.ids % blocks)


def sets_of(matrix):
    return [frozenset(row) for row in matrix.tolil().rows]


def test_spectral_vectors_are_the_eigenvectors_of_theta():
    graph = hypergraph()
    h = graph.hyperedges.incidence.toarray().T
    scale = np.diag(h.sum(1) ** -0.5)
    theta = scale @ h @ np.diag(1 / h.sum(0)) @ h.T @ scale
    expected = np.linalg.eigh(theta)[1][:, -7:-1]
    vectors = gravec.embed(graph, "hypergraph-spectral", dim=6).vectors
    assert linalg.subspace_angles(vectors, expected).max() < 1e-3


def test_clique_expansion_is_the_base_on_weighted_pairs():
    graph, weights = hypergraph(), np.zeros((90, 90))
    for members in sets_of(graph.hyperedges.incidence):
        for u, v in combinations(members, 2):
            weights[[u, v], [v, u]] += 1 / (len(members) - 1)
    expected = gravec.embed(sparse.csr_array(weights), "fastrp", dim=8, seed=2)
    found = gravec.embed(graph, "clique-expansion", base="fastrp", dim=8, seed=2)
    np.testing.assert_allclose(found.vectors, expected.vectors, atol=1e-5)


def test_star_expansion_is_the_base_on_memberships(tmp_path):
    graph, settings = hypergraph(), {"dim": 8, "q": 2, "num_walks": 2}
    groups, members = graph.hyperedges.incidence.nonzero()
    expected = gravec.embed(graphs.graph_of(np.c_[members, 90 + groups]), "node2vec", **settings)
    gravec.embed(graph, "star-expansion", base="node2vec", **settings).save(tmp_path / "v.parquet")
    found = gravec.load(tmp_path / "v.parquet")
    assert np.array_equal(found.vectors, expected.vectors[:90])
    assert found.params["base_params"] == {"q": 2, "num_walks": 2}


@pytest.mark.filterwarnings("ignore:pca embeds the features")
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_star_expansion_passes_features_on(form):
    graph = graphs.with_features(hypergraph())
    both = np.vstack(
        [
            graph.features,
            *(graph.features[list(s)].mean(0) for s in sets_of(graph.hyperedges.incidence)),
        ]
    )
    expected = gravec.embed(gravec.Graph.of_nodes(range(390), features=both), "pca", dim=2)
    found = gravec.embed(
        replace(graph, features=form(graph.features)), "star-expansion", base="pca", dim=2
    )
    np.testing.assert_allclose(abs(found.vectors), abs(expected.vectors[:90]), atol=1e-3)


@pytest.mark.parametrize(
    ("params", "words"),
    [({"base": "star-expansion"}, "base must"), ({"base": "prone", "q": 2}, "no parameter 'q'")],
)
def test_a_bad_base_is_refused(params, words):
    with pytest.raises(ParameterError, match=words):
        gravec.embed(hypergraph(), "clique-expansion", **params)


@given(st.integers(0, 2**32))
def test_no_tested_set_is_trained_on_and_no_false_set_is_real(seed):
    once = [set(each) for each in sets_of(hypergraph(40, 30, seed=seed).hyperedges.incidence)]
    graph = gravec.read(once + once[:25] + once[:10])
    graph = replace(graph, types=Categories(np.array(["a", "b"]), graph.ids % 2))
    trial = Hyperedge(train_share=0.7).trial(graph, np.random.default_rng(seed))
    true, false = sets_of(trial._true), sets_of(trial._false)
    assert len(set(true)) == len(true)
    assert not set(true) & set(sets_of(trial.graph.hyperedges.incidence))
    assert not set(false) & set(sets_of(graph.hyperedges.incidence))
    for real, fake in zip(true, false, strict=True):
        assert sorted(graph.types.codes[list(real)]) == sorted(graph.types.codes[list(fake)])
        assert len(real - fake) == len(real) // 2
        assert not trial.graph.isolated[list(real | fake)].any()


def test_repeated_random_sets_score_at_chance_and_planted_ones_well():
    noise = [set(each) for each in sets_of(hypergraph(600, 300, blocks=1).hyperedges.incidence)]
    result = gravec.evaluate(noise * 3, "hypergraph-spectral", "hyperedge", dim=32)
    assert result.metrics["auc"] == pytest.approx(0.5, abs=0.07)
    assert result.baselines["known pairs"]["auc"] == pytest.approx(0.5, abs=0.07)
    assert (
        gravec.evaluate(hypergraph(), "hypergraph-spectral", "hyperedge", dim=2).metrics["auc"]
        > 0.75
    )


def test_the_link_task_hides_whole_hyperedges():
    graph = hypergraph()
    split = split_edges(graph, 0.8, np.random.default_rng(0))
    assert set(sets_of(split.train.hyperedges.incidence)) < set(sets_of(graph.hyperedges.incidence))
    assert not split.train.adjacency[split.test.sources, split.test.targets].any()


def test_mean_over_pairs():
    groups, table = hypergraph().hyperedges.incidence, np.random.default_rng(0).random((90, 90))
    table += table.T
    expected = [np.mean([table[p] for p in combinations(s, 2)]) for s in sets_of(groups)]
    np.testing.assert_allclose(mean_over_pairs(lambda u, v: table[u, v], groups), expected)


def test_what_cannot_be_split_is_refused():
    with pytest.raises(InputError, match="needs a hypergraph"):
        gravec.evaluate(graphs.clique(5), "prone", "hyperedge")
    with pytest.raises(InputError, match="can be held out"):
        split_hyperedges(gravec.read([{1, 2, 3}, {4, 5}]), 0.5, np.random.default_rng(0))


def test_predict_finds_members_from_the_right_block():
    graph = hypergraph()
    found = gravec.predict(graph, "hypergraph-spectral", "hyperedge", for_nodes=[0, 3], k=28, dim=2)
    assert sorted(found["node"]) == list(range(6, 90, 3))
    assert found.validation["hits"] > 0.7
    each = gravec.predict(graph, gravec.embed(graph, "hypergraph-spectral", dim=2), "hyperedge")
    assert "NOT validated" in each.summary
    assert each["hyperedge"].tolist() == graph.hyperedges.ids.tolist()
    assert not graph.hyperedges.incidence[np.arange(300), each["node"]].any()


def test_members_come_from_a_baseline_that_beats_the_default(monkeypatch):
    graph = hypergraph()
    noise = gravec.Embedding(graph.ids, np.random.default_rng(0).normal(size=(90, 4)))
    monkeypatch.setattr(gravec.CliqueExpansion, "_embed", lambda *_: noise)
    asked = {"task": "hyperedge", "for_nodes": [0, 3], "k": 20, "dim": 4}
    found, named = gravec.predict(graph, **asked), gravec.predict(graph, "auto", **asked)
    assert found.method in ("resource allocation", "known pairs")
    assert np.mean(found["node"] % 3 == 0) > 0.8
    assert found.validation["hits"] == max(found.validation["rankers"].values())
    assert named.method == "auto"
    assert named.validation["hits"] < named.validation["baseline_hits"]


def test_commands(tmp_path, capsys):
    lines = (" ".join(map(str, s)) for s in sets_of(hypergraph().hyperedges.incidence))
    (path := tmp_path / "groups.txt").write_text("\n".join(lines))
    shared = [str(path), "--format", "groups", "--task", "hyperedge", "-d", "2", "--json"]
    shared += ["-m", "star-expansion", "--set", "base=laplacian-eigenmaps"]

    def answer(*words):
        with pytest.raises(SystemExit, match=r"^0$"):
            main([*words, *shared])
        return json.loads(capsys.readouterr().out)

    assert answer("evaluate", "--corrupt", "all")["metrics"]["auc"] > 0.75
    assert {int(row["node"]) % 3 for row in answer("predict", "--for", "1")["predictions"]} == {1}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("prepare", [graphs.labelled, graphs.with_features])
def test_the_line_that_auto_prints_repeats_its_choice(prepare):
    graph = prepare(hypergraph())
    chosen = gravec.embed(graph, task="hyperedge", dim=8)
    words = shlex.split(chosen.info["choice"].partition("): ")[2])
    assert words[1].endswith("-expansion")
    assert words[-1] == "purpose=hyperedge"
    again = gravec.embed(graph, words[1], dim=8, **keywords(words[7::2]))
    assert np.array_equal(again.vectors, chosen.vectors)
