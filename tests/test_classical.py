"""The classical methods against scikit-learn, umap-learn and dense formulas."""

import sys
from dataclasses import replace
from unittest import mock

import numpy as np
import pytest
from scipy import linalg, sparse, special
from scipy.sparse.csgraph import shortest_path
from scipy.spatial.distance import pdist, squareform
from sklearn import datasets as toys
from sklearn import decomposition, manifold

import gravec
from gravec import Graph, datasets, memory
from gravec.engines import tsne
from gravec.errors import GravecWarning, InputError, MissingExtraError, TooLargeError
from tests import graphs

FORMS = pytest.mark.parametrize("form", [np.asarray, sparse.csr_array], ids=["dense", "sparse"])
QUICK = ["pca", "mds", "isomap", "lle", "kernel-pca", "lpp", "ica", "sparse-pca"]


def table_of(x, form=np.asarray):
    empty = sparse.csr_array((len(x), len(x)))
    return Graph(ids=np.arange(len(x)), adjacency=empty, features=form(np.float32(x)))


def cloud(n=150, p=12):
    rng = np.random.default_rng(0)
    return np.float32(rng.normal(size=(n, p)) @ rng.normal(size=(p, p)) + 3).astype(float)


def roll(n):
    return np.float32(toys.make_swiss_roll(n, random_state=0)[0]).astype(float)


def vectors(graph, name, **params):
    return gravec.embed(graph, name, **params).vectors.astype(float)


def assert_same_columns(found, expected, tolerance=1e-3):
    found = found * np.sign((found * expected).sum(axis=0))
    np.testing.assert_allclose(found, expected, atol=tolerance * np.abs(expected).max())


def angle(a, b):
    return linalg.subspace_angles(a, b).max()


def classical_scaling(distances, dim):
    centring = np.eye(len(distances)) - 1 / len(distances)
    values, axes = np.linalg.eigh(-centring @ distances**2 @ centring / 2)
    return (axes * np.sqrt(np.abs(values)))[:, ::-1][:, :dim]


@FORMS
def test_pca_is_the_svd_of_the_centred_table(form):
    x = cloud()
    left, values, _ = np.linalg.svd(x - x.mean(axis=0), full_matrices=False)
    assert_same_columns(vectors(table_of(x, form), "pca", dim=4), (left * values)[:, :4])


def test_pca_of_a_graph_keeps_the_variance_of_exact_pca():
    graph = datasets.power_law(600, 12)
    rows = graph.adjacency.toarray()[~graph.isolated]
    best = (np.linalg.svd(rows - rows.mean(axis=0), compute_uv=False)[:16] ** 2).sum()
    assert (vectors(graph, "pca", dim=16) ** 2).sum() == pytest.approx(best, rel=1e-3)


@FORMS
@pytest.mark.parametrize("name", ["pca", "ica", "lpp", "lda"])
def test_components_map_a_row_to_its_vector(name, form):
    x = cloud()
    found = gravec.embed(graphs.with_labels(table_of(x, form), np.arange(150) % 4), name, dim=3)
    mapped = (x - found.arrays["mean"]) @ found.arrays["components"].T
    np.testing.assert_allclose(mapped, found.vectors, atol=2e-3)


def test_ica_unmixes_sources():
    rng = np.random.default_rng(0)
    sources = np.column_stack([rng.laplace(size=2000), rng.uniform(size=(2000, 2))])
    found = vectors(table_of(sources @ rng.normal(size=(3, 6))), "ica", dim=3)
    assert np.abs(np.corrcoef(found.T, sources.T)[:3, 3:]).max(axis=0).min() > 0.99


@FORMS
def test_sparse_pca_equals_the_solver_on_the_whole_table(form):
    x = cloud()
    found = gravec.embed(table_of(x, form), "sparse-pca", dim=3, alpha=15, iterations=200)
    model = decomposition.SparsePCA(3, alpha=15, ridge_alpha=0, method="cd", tol=1e-4).fit(x)
    assert_same_columns(found.arrays["components"].T, model.components_.T, 0.01)
    assert_same_columns(found.vectors, model.transform(x), 0.01)
    assert (found.arrays["components"] == 0).mean() > 0.3
    with pytest.raises(InputError, match="alpha"):
        gravec.embed(table_of(x), "sparse-pca", dim=3, alpha=1e6)


@FORMS
def test_lda_solves_fishers_eigenproblem(form):
    x, y = toys.load_wine(return_X_y=True)
    x = x / x.std(axis=0)
    within = x - np.array([x[y == k].mean(axis=0) for k in range(3)])[y]
    x0 = x - x.mean(axis=0)
    axes = linalg.eigh(x0.T @ x0 - within.T @ within, within.T @ within)[1][:, ::-1]
    found = vectors(graphs.with_labels(table_of(x, form), y), "lda", dim=5)
    assert not found[:, 2:].any()
    for k in range(2):
        assert angle(found[:, [k]], x0 @ axes[:, [k]]) < 1e-3


@pytest.mark.parametrize("parts", [("train", "valid", "test"), ("valid", "test")])
@pytest.mark.parametrize("features", [True, False])
def test_lda_never_reads_held_out_labels(parts, features):
    graph = graphs.with_features(graphs.communities()) if features else graphs.communities()
    part = np.array(["train", "valid", "train", "test"] * 30)
    graph = replace(graph, split={name: part == name for name in parts})
    classes = graphs.classes_of(graph)
    lied = graphs.with_labels(graph, np.where(part == "train", classes, np.arange(120) % 5))
    with pytest.warns(GravecWarning) if features else np.errstate():
        assert np.array_equal(vectors(graph, "lda", dim=4), vectors(lied, "lda", dim=4))


def test_lda_keeps_a_feature_that_gives_the_class_away():
    y = np.arange(150) % 2
    found = vectors(graphs.with_labels(table_of(np.c_[cloud(), y]), y), "lda", dim=1)
    assert abs(np.corrcoef(found[:, 0], y)[0, 1]) > 0.999


def test_lda_needs_two_classes():
    with pytest.raises(InputError, match="two classes"):
        gravec.embed(graphs.with_labels(table_of(cloud()), [0] * 150), "lda")


@pytest.mark.parametrize("edges", [True, False])
def test_lpp_solves_its_eigenproblem(edges):
    x = cloud()
    if edges:
        graph = replace(graphs.random_graph(150, 0.05, weighted=True), features=np.float32(x))
        weights = graph.adjacency.toarray()
    else:
        graph, squares = table_of(x), squareform(pdist(x)) ** 2
        near = np.isin(squares.argsort(axis=1).argsort(axis=1), range(1, 11))
        weights = (near | near.T) * np.exp(-squares / squares[near].mean())
    x0, degree = x - x.mean(axis=0), np.diag(weights.sum(axis=1))
    axes = linalg.eigh(x0.T @ (degree - weights) @ x0, x0.T @ degree @ x0 / degree.sum())[1]
    assert_same_columns(vectors(graph, "lpp", dim=3), x0 @ axes[:, :3])


@FORMS
@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "cosine"])
def test_mds_of_a_table(metric, form):
    distances = squareform(pdist(cloud(), metric.replace("manhattan", "cityblock")))
    found = vectors(table_of(cloud(), form), "mds", dim=3, metric=metric)
    assert_same_columns(found, classical_scaling(distances, 3))


@pytest.mark.parametrize("name", ["mds", "isomap"])
@pytest.mark.parametrize("weighted", [False, True])
def test_scaling_of_a_graph_takes_weights_as_strengths(name, weighted):
    graph = graphs.random_graph(60, 0.03, weighted=weighted)
    lengths = graph.adjacency.power(-1) * graph.adjacency.data.mean()
    assert_same_columns(vectors(graph, name, dim=3), classical_scaling(shortest_path(lengths), 3))


def test_stress_fits_distances_better_than_classical_scaling():
    def stress(**params):
        found = vectors(table_of(cloud()), "mds", dim=2, **params)
        return ((pdist(found) - pdist(cloud())) ** 2).sum()

    assert stress(stress=True) < 0.6 * stress()


@FORMS
def test_isomap_equals_scikit_learns(form):
    expected = manifold.Isomap(n_neighbors=10, eigen_solver="dense").fit_transform(roll(400))
    assert_same_columns(vectors(table_of(roll(400), form), "isomap", dim=2), expected)


def test_landmarks_come_close_to_the_whole():
    whole, some = (vectors(table_of(roll(900)), "isomap", dim=2, landmarks=k) for k in (900, 60))
    assert np.corrcoef(pdist(whole), pdist(some))[0, 1] > 0.99


@FORMS
@pytest.mark.parametrize("n", [300, 700])
def test_lle_equals_scikit_learns(n, form):
    model = manifold.LocallyLinearEmbedding(n_neighbors=10, eigen_solver="dense")
    found = vectors(table_of(roll(n), form), "lle", dim=2)
    assert_same_columns(found, model.fit_transform(roll(n)) * np.sqrt(n))


def test_lle_of_a_graph():
    graph = datasets.block_model([150] * 4, 0.1, 0.005)
    residual = np.eye(600) - graph.adjacency.toarray() / graph.adjacency.sum(axis=1)[:, None]
    expected = np.linalg.eigh(residual.T @ residual)[1][:, 1:4]
    assert angle(vectors(graph, "lle", dim=3), expected) < 0.02


@FORMS
def test_kernel_pca_is_the_centred_gram_matrix(form):
    x = cloud()
    gram = np.exp(-(squareform(pdist(x)) ** 2) / x.var(axis=0).sum())
    expected = classical_scaling(np.sqrt(2 - 2 * gram), 3)
    assert_same_columns(vectors(table_of(x, form), "kernel-pca", dim=3), expected)


def test_kernel_pca_by_landmarks_parts_rings():
    x, y = toys.make_circles(5000, factor=0.3, noise=0.03, random_state=0)
    found = vectors(table_of(x), "kernel-pca", dim=3, gamma=4, landmarks=200)
    assert np.abs(np.corrcoef(found.T, y)[-1, :3]).max() > 0.9


def test_t_sne_reaches_scikit_learns_divergence():
    x = np.float32(cloud())
    reference = manifold.TSNE(perplexity=10, random_state=0).fit(x)
    joint = tsne.affinities(x, 10).toarray()

    def divergence(places):
        weights = 1 / (1 + ((places[:, None] - places) ** 2).sum(axis=2)) - np.eye(len(x))
        return special.rel_entr(joint, weights / weights.sum()).sum()

    assert divergence(reference.embedding_) == pytest.approx(reference.kl_divergence_, rel=0.05)
    found = vectors(table_of(x), "t-sne", perplexity=10)
    assert divergence(found) < 1.1 * divergence(reference.embedding_)


def test_t_sne_takes_the_steps_of_the_dense_gradient():
    x = np.float32(cloud())
    joint, places = tsne.affinities(x, 10), x[:, :2] * 1.0
    steps = places[:, None] - places
    weights = 1 / (1 + (steps**2).sum(axis=2)) - np.eye(len(x))
    gradient = 4 * np.einsum("ij,ijk->ik", (joint - weights / weights.sum()) * weights, steps)
    with mock.patch.object(tsne, "_EARLY_STEPS", 0):
        moved = tsne.descend(joint, places, 1) - places
    np.testing.assert_allclose(moved, -50 * 0.8 * gradient, atol=1e-4)


def test_t_sne_in_three_dimensions_equals_scikit_learns():
    x = np.float32(cloud())
    model = manifold.TSNE(3, perplexity=10, learning_rate=5, max_iter=300, random_state=0)
    found = vectors(table_of(x), "t-sne", dim=3, perplexity=10, iterations=300)
    assert np.allclose(found, model.fit_transform(x))


def test_umap_equals_umap_learns():
    umap = pytest.importorskip("umap")
    x = np.float32(cloud())
    model = umap.UMAP(n_neighbors=8, n_epochs=50, init="pca", random_state=0, n_jobs=1)
    model.set_params(compatibility_layout=True)
    found = vectors(table_of(x), "umap", n_neighbors=8, epochs=50)
    assert np.allclose(found, model.fit_transform(x))


def test_umap_names_its_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "umap", None)
    with pytest.raises(MissingExtraError, match=r"gravec\[umap\]"):
        gravec.embed(datasets.karate(), "umap")


@pytest.mark.parametrize("name", ["mds", "isomap", "lle"])
def test_small_components_take_no_dimension_and_lie_apart(name):
    large = graphs.random_graph(80, 0.05)
    whole = sparse.block_diag([graphs.disjoint_pairs(500).adjacency, large.adjacency], "csr")
    found = gravec.embed(Graph(ids=np.arange(1080), adjacency=whole), name, dim=8)
    assert_same_columns(found.vectors[1000:], vectors(large, name, dim=8))
    assert found.similar(10, k=1)[0][0] == 11
    assert min(node for node, _ in found.similar(1000, k=79)) > 1000


@pytest.mark.parametrize("name", ["isomap", "lle", "lpp"])
def test_distant_clusters_and_repeated_rows(name):
    x, y = toys.make_blobs(90, 4, cluster_std=0.1, random_state=0)
    x[y == 2] = x[y == 2][0]
    found = gravec.embed(table_of(x), name, dim=2)
    assert all(y[found.similar(row, k=1)[0][0]] == y[row] for row in range(90))


@pytest.mark.parametrize("name", ["isomap", "lle"])
def test_a_long_path_is_laid_out_in_order(name):
    path = graphs.graph_of([(i, i + 1) for i in range(1999)])
    line = vectors(path, name, dim=1, **({"landmarks": 50} if name == "isomap" else {}))[:, 0]
    assert abs(np.corrcoef(line, np.arange(2000))[0, 1]) > 0.98


@pytest.mark.parametrize("name", QUICK)
def test_the_unit_of_the_weights_does_not_matter(name):
    graph = graphs.random_graph(weighted=True)
    tiny = replace(graph, adjacency=graph.adjacency * 2.0**-100)
    assert np.array_equal(vectors(graph, name, dim=3), vectors(tiny, name, dim=3))


@pytest.mark.parametrize("name", ["pca", "isomap", "lpp"])
def test_a_graph_too_large_for_a_square_matrix(name):
    small = {"isomap": {"landmarks": 20}, "lpp": {"rank": 4}}.get(name, {})
    assert np.isfinite(vectors(graphs.star(100_000), name, dim=2, **small)).all()


def test_rounding_noise_is_not_a_component():
    assert not vectors(graphs.star(10_000), "ica", dim=2)[:, 1].any()


def test_stress_is_refused_early_with_a_way_out(monkeypatch):
    monkeypatch.setattr(memory, "available", lambda: 10**9)
    with pytest.raises(TooLargeError, match="stress=False"):
        gravec.embed(graphs.star(20_000), "mds", dim=2, stress=True)


def test_edges_beside_features_are_not_ignored_silently():
    with pytest.warns(GravecWarning, match="ignores the edges"):
        gravec.embed(graphs.with_features(graphs.communities()), "pca", dim=2)


@FORMS
def test_constant_features_are_refused(form):
    with pytest.raises(InputError, match="same features"):
        gravec.embed(table_of(np.ones((9, 3)), form), "pca")
