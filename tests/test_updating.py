"""extend, refit, align and drift."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import ortho_group

import gravec
from gravec import Embedding
from gravec.arrays import unit_rows
from gravec.errors import GravecWarning, InputError
from tests import graphs


def cosines(a, b):
    return (unit_rows(a) * unit_rows(b)).sum(axis=1)


def grown(graph, edges, n):
    """``graph`` with more nodes and edges."""
    old = graph.edge_list()
    return graphs.graph_of([*zip(old.sources, old.targets, strict=True), *edges], n=n)


def test_eigenmaps_are_extended_by_nystroms_formula():
    graph = graphs.random_graph(200, 0.04)
    before = gravec.embed(graph, "laplacian-eigenmaps", dim=6)
    y, a = before.vectors.astype(float), graph.adjacency.toarray()
    eigenvalues = np.diag(y.T @ a @ y) / np.diag(y.T @ (a.sum(axis=1)[:, None] * y))
    after = gravec.extend(before, grown(graph, [(200, 3), (200, 50), (200, 90)], 201))
    expected = y[[3, 50, 90]].mean(axis=0) / eigenvalues
    np.testing.assert_allclose(after[200], expected, atol=0.02 * np.abs(expected).max())
    assert eigenvalues.max() < 0.7, "so plain averaging would fail"


@pytest.mark.parametrize("directed", [False, True])
def test_new_rows_follow_who_the_neighbours_are_where_their_mean_says_nothing(directed):
    """Users' vectors are sums of hidden item vectors. The items' own rows are noise."""
    rng = np.random.default_rng(0)
    items = np.argsort(rng.random((800, 60)), axis=1)[:, :6]
    vectors = np.vstack([rng.normal(size=(60, 8))[items].sum(axis=1), rng.normal(size=(60, 8))])
    pairs = np.column_stack([np.repeat(np.arange(800), 6), 800 + items.ravel()])
    graph = graphs.graph_of([*pairs, (860, 0)], directed=directed)
    after = gravec.extend(Embedding(np.arange(40, 860), vectors[40:]), graph)
    assert cosines(after[list(range(40))], vectors[:40]).mean() > 0.95
    assert after[860].any()


@pytest.mark.parametrize("method", ["pca", "ica", "sparse-pca"])
def test_linear_methods_project_the_new_features(method):
    graph = graphs.with_features(graphs.communities())
    with pytest.warns(GravecWarning, match="ignores the edges"):
        before = gravec.embed(graph.keep_nodes(graph.ids < 100), method, dim=4)
    twins = replace(graph, features=graph.features[graph.ids % 100])
    np.testing.assert_allclose(
        gravec.extend(before, twins).vectors[100:], before.vectors[:20], atol=1e-4
    )
    with pytest.raises(InputError, match="24 features"):
        gravec.extend(before, replace(graph, features=graph.features[:, :5]))


def test_a_new_component_takes_the_vectors_of_its_roles():
    graph = graphs.roles()
    before = gravec.embed(graph.keep_nodes(graph.ids < 77), "graphwave", dim=16)
    np.testing.assert_allclose(
        gravec.extend(before, graph).vectors[77:], before.vectors[:7], atol=0.01
    )


def test_chains_are_reached_and_strangers_are_flagged():
    graph = graphs.communities()
    before = gravec.embed(graph, "deepwalk", dim=16)
    chain = [(0, 120), *((node, node + 1) for node in range(120, 419))]
    after = gravec.extend(before, grown(graph, [*chain, (420, 421)], 423))
    assert np.flatnonzero(after.untrained).tolist() == [420, 421, 422]
    assert np.flatnonzero(after.flags["extended"]).tolist() == list(range(120, 423))
    assert not after.vectors[420:].any()
    for node in (120, 419):
        assert next(other for other, _ in after.similar(node, 400) if other < 120) < 40


def test_old_rows_survive_a_graph_that_lacks_them_and_ids_match_by_text():
    before = Embedding([7, 8, 9, 10, 11], np.eye(5))
    edges = replace(graphs.graph_of([(0, 1), (0, 2)]), ids=np.array(["x", "8", "9"], dtype=object))
    with pytest.warns(GravecWarning, match="whole grown graph"):
        after = gravec.extend(before, edges)
    assert after.ids.tolist() == [7, 8, 9, 10, 11, "x"]
    np.testing.assert_allclose(after["x"], [0, 0.5**0.5, 0.5**0.5, 0, 0], atol=1e-6)
    with pytest.raises(InputError, match="share no id"):
        gravec.extend(before, graphs.clique(3))


def test_new_nodes_of_a_directed_graph_score_their_own_links():
    graph = graphs.communities(80, directed=True)
    new = graph.ids % 10 == 0
    after = gravec.extend(gravec.embed(graph.keep_nodes(~new), "app", dim=16), graph)
    for node in graph.ids[new]:
        home = graph.ids // 80 == node // 80
        for scores in (after.score(node, graph.ids), after.score(graph.ids, node)):
            assert scores[home].mean() > scores[~home].mean() + 1


@given(st.sampled_from(["cosine", "dot", "euclidean"]), st.integers(0, 99))
def test_align_undoes_a_rotation_and_matches_by_id(scorer, seed):
    rng = np.random.default_rng(seed)
    z, order = rng.normal(size=(20, 5)), rng.permutation(20)
    moved = z @ ortho_group.rvs(5, random_state=seed) + 3 * (scorer == "euclidean")
    reference = Embedding(range(12), z[:12], scorer=scorer)
    aligned = gravec.align(Embedding(order, moved[order], scorer=scorer), reference)
    np.testing.assert_allclose(aligned.vectors, z[order], atol=1e-4)


@pytest.mark.parametrize(("method", "dim"), [("nerd", 7), ("hope", 8), ("link-blend", 16)])
def test_align_keeps_directed_scores(method, dim):
    graph = graphs.communities(directed=True)
    first, second = (gravec.embed(graph, method, dim=dim, seed=seed) for seed in (1, 2))
    aligned, pairs = gravec.align(second, first), (graph.ids, graph.ids[::-1])
    np.testing.assert_allclose(aligned.score(*pairs), second.score(*pairs), atol=1e-3)
    after, before = (np.linalg.norm(e.vectors - first.vectors) for e in (aligned, second))
    assert after < 1.001 * before


def test_align_refuses_different_widths():
    with pytest.raises(InputError, match="same dim"):
        gravec.align(Embedding("ab", np.eye(2)), Embedding("ab", np.ones((2, 3))))


def rewired():
    """Communities, and the same with nodes 0 to 2 moved from the first to the last."""
    graph = graphs.communities()
    edges = graph.edge_list()
    kept = graph.keep_edges((edges.sources > 2) & (edges.targets > 2))
    return graph, grown(kept, [(u, v) for u in range(3) for v in range(80 + u, 120, 3)], 120)


def test_a_warm_refit_follows_changed_edges_with_few_walks():
    graph, changed = rewired()
    before = gravec.embed(graph, "deepwalk", dim=16)
    after = gravec.refit(before, changed, num_walks=2)
    assert all(after.similar(node, 5)[-1][0] >= 80 for node in range(3))
    assert cosines(after.vectors, before.vectors)[3:].mean() > 0.9
    assert after.info["loss"] < gravec.embed(changed, "deepwalk", dim=16, num_walks=2).info["loss"]


@pytest.mark.parametrize("method", ["deepwalk", "prone", "auto"])
def test_drift_finds_the_nodes_that_moved_and_none_in_the_same_graph(method):
    graph, changed = rewired()
    before = gravec.embed(graph, method, dim=8)
    result = gravec.drift(before, changed)
    assert {row["id"] for row in result.top(3)} == {0, 1, 2}
    assert result.moved[:3].all()
    assert result.moved.sum() < 25  # The nodes that gained or lost them as neighbours move too.
    assert gravec.drift(before, graph).moved.sum() < 3


@pytest.mark.parametrize("method", ["deepwalk", "auto"])
def test_drift_marks_next_to_nothing_in_the_same_graph_at_a_small_dim(method):
    graph = gravec.datasets.block_model()
    assert gravec.drift(gravec.embed(graph, method, dim=2), graph).moved.mean() < 0.01


def test_drift_refuses_another_graph_before_it_fits():
    with pytest.raises(InputError, match="share no id"):
        gravec.drift(gravec.embed(gravec.datasets.karate(), dim=4), [("a", "b"), ("b", "c")])
