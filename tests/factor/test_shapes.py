"""The factor methods on awkward graphs, and their numerical guards."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse
from scipy.stats import spearmanr

import gravec
from gravec import datasets, memory
from gravec.arrays import unit_rows
from gravec.engines import factor
from gravec.engines.factor import eigen
from gravec.errors import GravecWarning, InputError, ParameterError, TooLargeError, UnknownIdError
from tests import graphs

PLAIN = [m.name for m in gravec.methods() if m.family == "factor" and not m.needs]
WEIGHTED = [name for name in PLAIN if name != "hashgnn"]
LOCAL = {"fastrp", "randne", "hashgnn", "graph-factorization"}  # They have no dimensions to share.
QUADRATIC = {"netmf", "netsmf", "grarep"}


def edges_of(graph):
    return np.column_stack(sparse.triu(graph.adjacency).nonzero())


def path(size):
    return graphs.graph_of(np.column_stack([np.arange(size - 1), np.arange(1, size)]))


def grid(rows, columns):
    node = np.arange(rows * columns).reshape(rows, columns)
    sides = [(node[1:], node[:-1]), (node[:, 1:], node[:, :-1])]
    return graphs.graph_of(np.vstack([np.stack(side, axis=2).reshape(-1, 2) for side in sides]))


def wins(embedding, sources, linked, others):
    """How often a linked pair scores above the same source with another node."""
    return (embedding.score(sources, linked) > embedding.score(sources, others)).mean()


@pytest.mark.parametrize("method", PLAIN)
def test_pairs_do_not_use_up_the_dimensions(method):
    core = graphs.communities()
    pairs = core.n_nodes + np.arange(1000).reshape(-1, 2)
    alone = gravec.embed(core, method, dim=16)
    together = gravec.embed(graphs.graph_of(np.vstack([edges_of(core), pairs])), method, dim=16)
    assert not together.untrained.any()
    assert wins(together, *pairs.T, np.roll(pairs[:, 1], 1)) > (0.6 if method == "randne" else 0.85)
    if method not in LOCAL | {"neu"}:
        width = np.count_nonzero(alone.vectors.any(axis=0))
        np.testing.assert_array_equal(together[core.ids][:, :width], alone.vectors[:, :width])


@pytest.mark.parametrize("method", ["prone", "laplacian-eigenmaps", "netmf", "cleora", "hope"])
def test_two_large_components_are_both_solved(method):
    one = graphs.communities()
    graph = graphs.graph_of(np.vstack([edges_of(one), edges_of(one) + one.n_nodes]))
    classes = np.concatenate([graphs.classes_of(one), graphs.classes_of(one) + 3])
    vectors = unit_rows(gravec.embed(graph, method, dim=6).vectors)
    nearest = (vectors @ vectors.T - 2 * np.eye(len(classes))).argmax(axis=1)
    assert (classes[nearest] == classes).mean() > 0.95


@pytest.mark.parametrize("method", ["netmf", "cleora"])
def test_a_graph_of_pairs_has_no_untrained_pair(method):
    assert not gravec.embed(graphs.disjoint_pairs(200), method, dim=8).untrained.any()


@pytest.mark.parametrize("method", ["hope", "nrp"])
def test_small_directed_components_keep_their_direction(method):
    core = np.column_stack(graphs.communities(directed=True).adjacency.nonzero())
    pairs = 120 + np.arange(100).reshape(-1, 2)
    embedding = gravec.embed(
        graphs.graph_of(np.vstack([core, pairs]), directed=True), method, dim=32
    )
    assert (embedding.score(*pairs.T) > embedding.score(*pairs.T[::-1])).all()


@pytest.mark.parametrize("method", PLAIN)
def test_user_item_scores_are_meaningful(method):
    rng = np.random.default_rng(0)
    users = rng.integers(0, 200, 2000)
    items = 200 + users % 5 + 5 * rng.integers(0, 20, len(users))
    embedding = gravec.embed(graphs.graph_of(np.column_stack([users, items])), method, dim=64)
    assert wins(embedding, users, items, 200 + (items + 1) % 100) > 0.8


@pytest.mark.parametrize("method", sorted(set(PLAIN) - QUADRATIC))
@pytest.mark.filterwarnings("error:Eigenvalues", "ignore:Propagation")
def test_star_with_100_000_leaves(method):
    star = graphs.graph_of(np.column_stack([np.zeros(100_000), np.arange(1, 100_001)]))
    settings = {"m-nmf": {"iterations": 3}, "hashgnn": {"draws": 8}, "cleora": {"iterations": 5}}
    embedding = gravec.embed(star, method, dim=8, **settings.get(method, {}))
    assert not embedding.untrained.any()


def test_a_hub_does_not_drown_the_communities_in_prone():
    blocks = graphs.communities()
    leaves = np.column_stack([np.zeros(50_000, int), 120 + np.arange(50_000)])
    vectors = gravec.embed(graphs.graph_of(np.vstack([edges_of(blocks), leaves])), "prone", dim=8)
    cosines = vectors[list(range(40, 80))] @ vectors.vectors[40:120].T
    assert cosines[:, :40].mean() > cosines[:, 40:].mean() + 0.5


@pytest.mark.filterwarnings("error")
def test_eigenmaps_of_a_grid_and_a_ring_recover_the_layout():
    rows, columns = np.divmod(np.arange(90 * 60), 60)
    vectors = gravec.embed(grid(90, 60), "laplacian-eigenmaps", dim=2).vectors
    assert abs(spearmanr(vectors[:, 0], rows)[0]) > 0.99
    assert abs(spearmanr(vectors[:, 1], columns)[0]) > 0.99
    ring = graphs.graph_of([*edges_of(path(20_000)), (0, 19_999)])
    radii = np.linalg.norm(gravec.embed(ring, "laplacian-eigenmaps", dim=2).vectors, axis=1)
    np.testing.assert_allclose(radii, 1, atol=1e-2)


@pytest.mark.parametrize("method", PLAIN)
def test_neighbours_on_a_long_path_are_near(method):
    nodes = np.arange(1499)
    embedding = gravec.embed(path(1500), method, dim=32)
    assert wins(embedding, nodes, nodes + 1, (nodes + 377) % 1500) > 0.75


def test_a_solver_that_runs_out_of_time_says_so(monkeypatch):
    monkeypatch.setattr(eigen, "_MOST_PRODUCTS", 10)
    with pytest.warns(GravecWarning, match="too close to separate"):
        factor.eigenpairs(path(2000).adjacency, 4)


@pytest.mark.parametrize("method", ["prone", "laplacian-eigenmaps", "sociodim", "cleora", "netmf"])
def test_a_tiny_graph_keeps_its_communities_at_the_default_width(method):
    club = datasets.karate()
    embedding, classes = gravec.embed(club, method), graphs.classes_of(club)
    nearest = [embedding.similar(node, 1)[0][0] for node in club.ids]
    assert (classes[nearest] == classes).mean() > 0.75


@pytest.mark.parametrize("method", WEIGHTED)
def test_the_unit_of_the_weights_does_not_matter(method):
    graph = graphs.random_graph(weighted=True)
    plain, *scaled = (
        unit_rows(
            gravec.embed(
                replace(graph, adjacency=graph.adjacency * unit), method, dim=6
            ).vectors.astype(float)
        )
        for unit in (1, 1e-30, 1e30)
    )
    for vectors in scaled:
        np.testing.assert_allclose(vectors, plain, atol=1e-3)


@pytest.mark.parametrize("method", ["fastrp", "randne", "cleora", "graph-factorization"])
def test_the_order_of_the_rows_does_not_matter(method):
    graph, order = graphs.communities(), np.random.default_rng(0).permutation(120)
    shuffled = gravec.Graph(
        ids=graph.ids[order], adjacency=graph.adjacency[order][:, order].sorted_indices()
    )
    first, second = (gravec.embed(each, method, dim=8)[graph.ids] for each in (graph, shuffled))
    np.testing.assert_allclose(first, second, atol=1e-3)


@pytest.mark.parametrize("method", ["prone", "laplacian-eigenmaps", "netmf", "cleora", "fastrp"])
def test_threads_do_not_change_a_result_of_many_blocks(method):
    graph = datasets.power_law(2500, 30)
    results = {gravec.embed(graph, method, dim=64, n_jobs=n).vectors.tobytes() for n in (1, 3)}
    assert len(results) == 1


@pytest.mark.parametrize(
    ("method", "params"),
    [
        ("cleora", {"whiten": False, "iterations": 400}),
        ("fastrp", {"hop_weights": [0] * 300 + [1]}),
        ("randne", {"hop_weights": [0] * 300 + [1]}),
        ("neu", {"iterations": 500}),
    ],
)
def test_collapse_is_detected(method, params):
    with pytest.warns(GravecWarning, match="nearly the same"):
        gravec.embed(graphs.communities(), method, dim=8, **params)


@pytest.mark.parametrize("method", ["netmf", "grarep"])
def test_a_matrix_that_cannot_fit_is_refused_before_it_is_built(method, monkeypatch):
    monkeypatch.setattr(memory, "available", lambda: 10**9)
    with pytest.raises(TooLargeError, match="netsmf and prone"):
        gravec.embed(datasets.power_law(100_000), method, dim=16)


def test_a_short_window_needs_no_quadratic_memory(monkeypatch):
    monkeypatch.setattr(memory, "available", lambda: 10**8)
    assert gravec.embed(grid(300, 300), "netmf", dim=4, window=2).vectors.any()


@pytest.mark.parametrize(
    ("method", "params", "words"),
    [
        ("fastrp", {"hop_weights": [0, 0]}, "not all zero"),
        ("hope", {"proximity": "adamic-adar", "decay": 0.1}, "has no decay"),
        ("hope", {"proximity": "pagerank", "decay": 1}, "below 1"),
        ("hope", {"proximity": "pagerank", "decay": 0.99999}, "too slowly"),
        ("neu", {"base": "neu"}, "another method"),
        ("neu", {"base": "tadw"}, "plain graph"),
    ],
)
def test_bad_settings_are_refused(method, params, words):
    with pytest.raises(ParameterError, match=words):
        gravec.embed(datasets.karate(), method, **params)


@pytest.mark.parametrize("method", ["neu", "prone"])
def test_refine_fills_untrained_rows_and_keeps_other_ids(method, tmp_path):
    vectors = np.random.default_rng(0).standard_normal((36, 4))
    vectors[[0, 35]] = 0
    refined = gravec.refine(gravec.Embedding(np.arange(36), vectors), datasets.karate(), method)
    assert np.flatnonzero(refined.untrained).tolist() == [35]
    np.testing.assert_allclose(np.linalg.norm(refined.vectors[:35], axis=1), 1, rtol=1e-5)
    refined.save(tmp_path / "refined.parquet")
    assert gravec.load(tmp_path / "refined.parquet").info["refinements"][0]["method"] == method


def test_refine_names_what_is_wrong():
    club = datasets.karate()
    embedding = gravec.embed(club, "fastrp", dim=4)
    with pytest.raises(UnknownIdError, match="34"):
        gravec.refine(embedding, path(40))
    with pytest.raises(ParameterError, match="no parameter 'dim'"):
        gravec.refine(embedding, club, "prone", dim=2)
    with pytest.raises(ParameterError, match="'neu' or 'prone'"):
        gravec.refine(embedding, club, "netmf")
    with pytest.raises(InputError, match="takes an Embedding"):
        gravec.refine(embedding.vectors, club)
