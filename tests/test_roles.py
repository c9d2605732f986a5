"""The role methods against their formulas, and on graphs whose roles are known."""

from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import linalg, sparse
from scipy.sparse.csgraph import laplacian

import gravec
from gravec import datasets
from gravec.engines.structure.refex import refex
from gravec.engines.structure.rings import degree_rings
from gravec.engines.walk.layered import LayeredWalker
from gravec.errors import GravecWarning, InputError
from gravec.kernels.characteristic import characteristic
from gravec.recipes.roles.struc2vec import _candidates
from tests import graphs

ROLES = ["struc2vec", "role2vec", "graphwave", "rolx"]


def mirrored_karate():
    """Two separate copies of the club, the second in reverse order."""
    edges = np.argwhere(np.triu(datasets.karate().adjacency.toarray()))
    return graphs.graph_of(np.vstack([edges, 67 - edges]))


@given(arrays(np.float32, (20, 3), elements=st.floats(-2, 2, width=32)), st.floats(1e-3, 5))
def test_characteristic_function(table, step):
    table = table**5
    angles = table[:, :, None].astype(float) * step * np.arange(1, 8)
    expected = (np.exp(1j * angles) - 1).sum(axis=0)
    np.testing.assert_allclose(characteristic(table, step, 7), expected, atol=1e-5)


@pytest.mark.parametrize("normalized", [True, False])
def test_graphwave_is_the_characteristic_function_of_heat(normalized):
    parts = [graphs.random_graph(n, 3 / n, weighted=True).adjacency for n in (9, 200, 70)]
    order = np.random.default_rng(0).permutation(279)
    adjacency = sparse.block_diag(parts, "csr")[order][:, order].sorted_indices()
    matrix = laplacian(adjacency.toarray(), normed=normalized)
    matrix /= 1 if normalized else np.linalg.eigvalsh(matrix)[-1]
    heat = np.stack([linalg.expm(-scale * matrix) for scale in (0.5, 2)], axis=-1)
    expected = (np.exp(1j * heat[..., None] * [25, 50, 75, 100]) - 1).sum(axis=0)
    graph = gravec.Graph(ids=np.arange(279), adjacency=adjacency)
    found = gravec.embed(graph, "graphwave", dim=16, normalized=normalized).vectors
    np.testing.assert_allclose(found, expected.view(float).reshape(279, 16), atol=5e-3)


def test_graphwave_does_not_depend_on_the_rest_of_the_graph():
    alone = gravec.embed(datasets.karate(), "graphwave").vectors
    parts = [datasets.karate().adjacency, graphs.disjoint_pairs(500).adjacency]
    graph = gravec.Graph(ids=np.arange(1034), adjacency=sparse.block_diag(parts, "csr"))
    np.testing.assert_allclose(gravec.embed(graph, "graphwave").vectors[:34], alone, atol=1e-3)


@pytest.mark.parametrize("name", ["role2vec", "graphwave", "rolx"])
def test_mirror_images_get_the_same_vector(name):
    vectors = gravec.embed(mirrored_karate(), name, dim=8).vectors
    np.testing.assert_allclose(vectors, vectors[::-1], atol=1e-3)
    assert len(np.unique(vectors.round(2), axis=0)) > 10


def test_struc2vec_finds_mirror_images():
    found = gravec.embed(mirrored_karate(), "struc2vec", dim=16)
    hits = [67 - node in dict(found.similar(node, k=10)) for node in range(68)]
    assert np.mean(hits) > 0.95
    assert [found.similar(node, k=1)[0][0] for node in (0, 2, 33)] == [67, 65, 34]


def test_struc2vec_walks_follow_the_papers_chain():
    graph = graphs.graph_of(list(nx.lollipop_graph(4, 5).edges))
    n, layers, stay = 9, 7, 0.3
    pairs = _candidates(graph.adjacency, np.random.default_rng(0)).nonzero()
    weights = np.zeros((layers + 1, n, n))
    f = degree_rings(graph.adjacency, layers).distances(*pairs).astype(float)
    weights[:-1, *pairs] = np.exp(-f.T)
    weights += weights.mT
    step, change = np.zeros((2, layers, n, layers, n))
    for k, u in np.argwhere(weights.any(axis=2)):
        step[k, u, k] = stay * weights[k, u] / weights[k, u].sum()
        up = np.log((weights[k, u] > weights[k][weights[k] > 0].mean()).sum() + np.e)
        change[k, u, k + weights[k + 1, u].any(), u] += (1 - stay) * up / (up + 1)
        change[k, u, max(k - 1, 0), u] += (1 - stay) / (up + 1)
    size = layers * n
    move = np.linalg.solve(np.eye(size) - change.reshape(size, -1), step.reshape(size, -1))
    walker = gravec.Struc2Vec(layers=layers)._walker(graph)
    for start in (0, 3, 8):
        walks = walker.walks(np.full(40_000, start), 4, seed=1)
        for place in (1, 3):
            expected = np.linalg.matrix_power(move, place)[start].reshape(layers, n).sum(axis=0)
            found = np.bincount(walks[:, place], minlength=n) / len(walks)
            np.testing.assert_allclose(found, expected, atol=0.01)


def test_layered_walks_do_not_depend_on_batches():
    layers = [graphs.random_graph(seed=seed, weighted=True).adjacency for seed in (0, 1)]
    walker = LayeredWalker(layers, np.full((2, 30), 0.5), 0.3)
    assert np.array_equal(walker.walks(range(30), 9, 5)[20:], walker.walks(range(20, 30), 9, 5, 20))


def test_struc2vec_keeps_a_large_group_of_equal_nodes_together():
    spider = [(0, i) for i in range(1, 301)] + [(i, i + 300) for i in range(1, 301)]
    found = gravec.embed(graphs.graph_of(spider), "struc2vec", dim=16, num_walks=3)
    assert found.score(301, 600) > found.score(301, range(1, 301)).max()


def test_role2vec_is_deepwalk_on_types():
    """Types that follow each other in walks are nearer than types that never meet."""
    shapes = [nx.star_graph(6), nx.lollipop_graph(4, 1)] * 20
    found = gravec.embed(
        graphs.graph_of(list(nx.disjoint_union_all(shapes).edges)), "role2vec", dim=8, depths=[0]
    )
    assert len(np.unique(found.vectors, axis=0)) == found.arrays["type"].max() + 1 == 5
    clique, joint, hub, leaf = 7, 10, 0, 1
    assert found.score(clique, joint) > found.score(clique, hub) + 0.3
    assert found.score(hub, leaf) > found.score(leaf, joint) + 0.3


def test_role2vec_by_features():
    graph = graphs.with_features(graphs.communities())
    found = gravec.embed(graph, "role2vec", dim=4, depths=[0], typed_by="features", n_types=3)
    assert len(set(zip(found.arrays["type"], graphs.classes_of(graph), strict=True))) == 3
    with pytest.warns(GravecWarning, match="typed_by"):
        gravec.embed(graph, "role2vec", dim=4, num_walks=1)
    with pytest.raises(InputError, match="features="):
        gravec.embed(graphs.communities(), "role2vec", typed_by="features")


def test_rolx_fits_its_features_as_well_as_scikit_learns_nmf():
    from sklearn.decomposition import NMF

    graph = graphs.random_graph(150, 0.02)
    features = refex(graph.adjacency, False, 3, 0.5) + 1.0
    shares = gravec.embed(graph, "rolx", dim=5).vectors.astype(float)
    error = np.linalg.norm(features - shares @ np.linalg.lstsq(shares, features)[0])
    assert shares.min() >= 0
    assert error < 1.02 * NMF(5, max_iter=2000, tol=1e-3).fit(features).reconstruction_err_


def test_rolx_sees_the_border_of_a_grid():
    grid = nx.convert_node_labels_to_integers(nx.grid_2d_graph(20, 20))
    found = gravec.embed(graphs.graph_of(list(grid.edges)), "rolx", dim=4)
    assert found.score(10, 210) < -0.5
    assert found.score(189, 210) == 0


def test_rolx_tells_senders_from_receivers():
    fans = [(0, i) for i in range(1, 6)] + [(i, 6) for i in range(7, 12)]
    found = gravec.embed(graphs.graph_of(fans, directed=True), "rolx", dim=4)
    assert found.score(0, 6) < -0.5
    assert found.score(1, 2) == 0


@pytest.mark.parametrize("name", ["role2vec", "graphwave", "rolx"])
@pytest.mark.parametrize("unit", [2.0**-100, 2.0**100])
def test_the_unit_of_the_weights_does_not_matter(name, unit):
    graph = graphs.random_graph(weighted=True)
    scaled = replace(graph, adjacency=graph.adjacency * unit)
    assert np.array_equal(*(gravec.embed(g, name, dim=8).vectors for g in (graph, scaled)))


@pytest.mark.parametrize("name", ROLES)
def test_a_hub_stands_out_from_thousands_of_leaves(name):
    quick = {"num_walks": 1, "walk_length": 10} if "vec" in name else {}
    vectors = gravec.embed(graphs.star(3000), name, dim=8, **quick).vectors
    assert np.isfinite(vectors).all()
    assert not np.allclose(vectors[0], vectors[1], atol=1e-2)
