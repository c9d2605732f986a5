import tracemalloc

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import rankdata
from sklearn.metrics import average_precision_score, roc_auc_score

import gravec
from gravec import Embedding, GravecWarning, datasets
from gravec.embedding.scorers import Geometry
from gravec.errors import InputError, NumericalError
from gravec.tasks.protocols.link import Link
from gravec.tasks.scoring import metrics
from gravec.tasks.scoring.baselines import link_baselines
from gravec.tasks.scoring.operators import OPERATORS
from gravec.tasks.scoring.ranking import Queries, links
from gravec.tasks.study import Study
from tests import graphs
from tests.tasks.helpers import blocks, constant, memoriser, shoppers, truth_vectors


def test_edges_are_hidden_before_embedding():
    result = gravec.evaluate(blocks(), memoriser)
    assert result.metrics["auc"] == 0.5


@pytest.mark.parametrize("method", ["prone", "auto"])
@pytest.mark.parametrize("degree", [2, 10])
def test_uniform_random_graph_scores_at_chance(method, degree):
    graph = datasets.block_model([1500], degree / 1500, 0)
    result = gravec.evaluate(graph, method, dim=16, train_share=0.7, queries=50, repeats=2)
    for scores in (result.metrics, *result.baselines.values()):
        assert scores["auc"] == pytest.approx(0.5, abs=0.05)


def test_constant_scores_earn_no_rank():
    scores = gravec.evaluate(blocks(), constant).metrics
    assert (scores["auc"], scores["ap"], scores["hits@10"]) == (0.5, 0.5, 0)
    assert scores["mrr"] == pytest.approx(2 / 230, rel=0.05)


def test_scores_that_are_not_numbers_are_an_error():
    def broken(graph):
        embedding = memoriser(graph)
        embedding.arrays["target"][3] = np.nan
        return embedding

    with pytest.raises(NumericalError, match="NaN"):
        gravec.evaluate(blocks(), broken)
    with pytest.raises(InputError, match="NaN"):
        gravec.evaluate(blocks(), lambda graph: Embedding(graph.ids, np.full((240, 2), np.nan)))


def test_complete_graph_is_an_error():
    with pytest.raises(InputError, match="no non-edges"):
        gravec.evaluate(graphs.clique(30), constant)


def test_finished_vectors_are_warned_of_and_the_training_graph_gives_clean_ones():
    graph = blocks()
    with pytest.warns(GravecWarning, match="saw the test edges"):
        leaked, clean = (
            gravec.evaluate(graph, memoriser(seen), seed=4)
            for seen in (graph, gravec.training_graph(graph, seed=4))
        )
    assert (leaked.metrics["auc"], clean.metrics["auc"]) == (1, 0.5)


@given(st.integers(0, 999), st.integers(1, 50))
def test_ranks_are_filtered_mean_ranks(seed, levels):
    rng = np.random.default_rng(seed)
    scores = rng.integers(levels, size=(20, 20)).astype(np.float32)
    answers, known = (links(graphs.random_graph(20, 0.1, seed=seed + i)) for i in (0, 1))
    queries = Queries.sample(answers, known, np.zeros(20, int), 12, rng)
    found = queries.ranks(Geometry(scores, np.eye(20, dtype=np.float32)))
    assert len(found) == 12
    for u, ranks in zip(queries.sources, found, strict=True):
        wrong = np.setdiff1d(np.flatnonzero((answers + known).toarray()[u] == 0), u)
        slow = [rankdata(-scores[u, [v, *wrong]])[0] for v in answers[[u]].indices]
        assert ranks.tolist() == sorted(slow)


def test_map_and_precision_follow_their_definitions():
    truth = np.isin(np.arange(30), [0, 3, 4, 17])
    scores = metrics.retrieval([np.array([1.0, 3, 3, 15])])
    assert scores["map"] == pytest.approx(average_precision_score(truth, -np.arange(30)))
    assert (scores["precision@10"], scores["recall@10"], scores["hits@1"]) == (0.3, 0.75, 0.25)


def test_baselines_match_networkx():
    graph = graphs.random_graph(25, weighted=True)
    reference, ours = nx.from_scipy_sparse_array(graph.adjacency), link_baselines(graph)
    pairs = list(nx.non_edges(reference))
    u, v = np.array(pairs).T
    expected = {
        "degree": [s for *_, s in nx.preferential_attachment(reference, pairs)],
        "common neighbours": [len(nx.common_neighbors(reference, *pair)) for pair in pairs],
        "Adamic-Adar": [s for *_, s in nx.adamic_adar_index(reference, pairs)],
        "resource allocation": [s for *_, s in nx.resource_allocation_index(reference, pairs)],
    }
    for name, scores in expected.items():
        np.testing.assert_allclose(ours[name].pairs(u, v), scores, rtol=1e-5)
        np.testing.assert_allclose(ours[name].against_all(np.arange(25))[u, v], scores, rtol=1e-5)


@pytest.mark.parametrize("directed", [False, True])
def test_three_step_paths_follow_their_formula(directed):
    graph = graphs.random_graph(25, directed=directed)
    a, paths = graph.adjacency.toarray(), link_baselines(graph)["three-step paths"]
    expected = np.einsum("ua,ba,bv,a,b->uv", a, a, a, a.sum(0) ** -0.5, a.sum(1) ** -0.5)
    np.testing.assert_allclose(paths.against_all(np.arange(25)), expected, rtol=1e-5)
    np.testing.assert_allclose(paths.pairs(*np.divmod(np.arange(625), 25)), expected.flat, 1e-5)


@pytest.mark.parametrize("directed", [False, True])
def test_three_step_paths_are_the_same_through_a_hub_and_along_a_chain(directed):
    """Sources near the hub take the dense route, and those on the chain the sparse one."""
    spokes = [(leaf, 0) for leaf in range(1, 200)] + [(0, leaf) for leaf in range(100, 200)]
    graph = graphs.graph_of(spokes + [(i, i + 1) for i in range(150, 299)], directed=directed)
    a, paths = graph.adjacency.toarray(), link_baselines(graph)["three-step paths"]
    expected = a / np.maximum(a.sum(0), 1) ** 0.5 @ a.T / np.maximum(a.sum(1), 1) ** 0.5 @ a
    for rows in (np.arange(200), np.arange(250, 300)):
        np.testing.assert_allclose(paths.against_all(rows), expected[rows], rtol=1e-5)
        some = paths.among(np.arange(1, 300, 3)).against_all(rows)
        np.testing.assert_allclose(some, expected[rows, 1::3], rtol=1e-5)
    np.testing.assert_allclose(paths.pairs(*np.divmod(np.arange(300**2), 300)), expected.flat, 1e-5)


def test_auc_and_ap_equal_scikit_learns_with_ties():
    truth = np.arange(200) < 70
    scores = np.random.default_rng(0).integers(12, size=200) + 2.0 * truth
    expected = {"auc": roc_auc_score(truth, scores), "ap": average_precision_score(truth, scores)}
    assert metrics.separation(scores[truth], scores[~truth]) == pytest.approx(expected)


def test_bipartite_graph_ranks_within_a_type_where_only_three_steps_help():
    result = gravec.evaluate(shoppers(), constant)
    assert result.baselines["common neighbours"]["auc"] == 0.5
    assert result.baselines["three-step paths"]["auc"] > 0.8
    assert result.metrics["mean_rank"] < 50  # Among all 180 nodes it would be over 80.
    assert "a baseline wins: three-step paths" in result.verdict


def test_degree_matched_non_edges_take_away_what_popularity_earns():
    graph = datasets.power_law(1500, 8)
    uniform, matched = (
        gravec.evaluate(graph, constant, non_edges=kind, queries=5).baselines["degree"]["auc"]
        for kind in ("uniform", "degree")
    )
    assert uniform > 0.7
    assert matched == pytest.approx(0.5, abs=0.05)


def test_result_has_spread_protocol_and_degree_groups():
    result = gravec.evaluate(blocks(), truth_vectors)
    assert result.metrics["auc"] > 0.8
    assert result.spread["auc"] > 0
    assert "In auc, truth_vectors beats every baseline" in result.verdict
    assert "degree 5-16" in result.groups
    for words in ("hidden before embedding", "3 repeats", "resource allocation", "degree 5-16"):
        assert words in " ".join(str(result).split())


def test_operators_follow_their_formulas():
    u, v = np.array([[1.0, 2]]), np.array([[4.0, -2]])
    assert {name: combine(u, v)[0].tolist() for name, combine in OPERATORS.items()} == {
        "hadamard": [4, -4],
        "average": [2.5, 0],
        "l1": [3, 4],
        "l2": [9, 16],
        "concatenation": [1, 2, 4, -2],
        "translation": [3, -4],
    }


@pytest.mark.parametrize("operator", OPERATORS)
def test_classifier_sees_communities_only_through_operators_that_compare_the_ends(operator):
    scores = gravec.evaluate(blocks(), truth_vectors, operator=operator, repeats=1).metrics
    compares = operator in ("hadamard", "l1", "l2")
    assert (scores["auc"] > 0.75, scores["hits@100"] > 0.75) == (compares, compares)


def test_reconstruction_rewards_memory():
    graph = blocks(directed=True)
    assert gravec.evaluate(graph, memoriser, "reconstruct").metrics["map"] == 1
    assert gravec.evaluate(graph, constant, "reconstruct").metrics["map"] < 0.05


def test_full_ranking_never_holds_all_scores():
    graph = datasets.power_law(200_000, 3)
    (trial,) = Study(graph, Link(queries=1000), 1).trials
    geometry = constant(graph).geometry
    tracemalloc.start()
    with gravec.kernels.pool.threads(1):
        trial.queries.ranks(geometry)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1000 * 200_000 * 4 / 8
