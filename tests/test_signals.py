"""SpaGFT against the dense graph Fourier transform, and on planted patterns."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse, stats
from scipy.sparse.csgraph import laplacian

import gravec
from gravec import Graph
from gravec.errors import InputError, ParameterError
from tests import graphs


def tissue(n=900):
    """Spots with x and y, then 10 patterned genes, 90 of noise and a constant one."""
    rng = np.random.default_rng(0)
    places = rng.random((n, 2))
    heading = np.arange(10)
    clean = 5 + 2 * np.cos(5 * places @ [np.cos(heading), np.sin(heading)] + heading)
    genes = rng.poisson(np.hstack([clean, np.full((n, 90), 5)]))
    names = np.array(["x", "y", *(f"gene{k}" for k in range(101))], object)
    features = np.float32(np.hstack([places, genes, np.full((n, 1), 0.1)]))
    empty = sparse.csr_array((n, n))
    return Graph(ids=np.arange(n), adjacency=empty, features=features, feature_names=names), clean


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_equals_the_dense_transform(form):
    graph = graphs.with_features(graphs.random_graph(60, 0.05, weighted=True))
    values, modes = np.linalg.eigh(
        laplacian(graph.adjacency.toarray() / graph.adjacency.data.mean())
    )
    ends = np.r_[1:9, -8:0]
    spectra = stats.zscore(graph.features.astype(float)).T @ modes[:, ends] / np.sqrt(60)
    sizes = np.abs(spectra)
    found = gravec.embed(
        replace(graph, features=form(graph.features)), "spagft", dim=8, preset="paper"
    )
    signs = np.sign((found.vectors * spectra[:, :8]).sum(axis=0))
    np.testing.assert_allclose(found.vectors * signs, spectra[:, :8], atol=1e-4)
    smoothness = sizes @ np.exp(-values[ends]) / sizes.sum(axis=1)
    np.testing.assert_allclose(found.arrays["smoothness"], smoothness, atol=1e-4)
    p = [stats.ranksums(row[:8], row[8:], "greater").pvalue for row in sizes]
    np.testing.assert_allclose(found.arrays["q_value"], stats.false_discovery_control(p))


def test_finds_and_denoises_patterned_genes():
    graph, clean = tissue()
    model = gravec.SpaGFT(dim=20, coordinates=["x", "y"]).fit(graph)
    found = model.embedding_
    assert found.ids[0] == "gene0"
    assert set(np.argsort(-found.arrays["smoothness"])[:10]) == set(range(10))
    assert found.flags["variable"][:10].all()
    assert not found.flags["variable"][10:].any()
    assert np.flatnonzero(found.untrained).tolist() == [100]
    noisy, rebuilt = graph.features[:, 2:12] - clean, model.denoise()[:, :10] - clean
    assert rebuilt.std() < 0.3 * noisy.std()


def test_shuffled_signals_are_not_significant_however_sparse():
    graph, rng = tissue()[0], np.random.default_rng(1)
    noise = rng.poisson(np.repeat([0.003, 0.03, 3], 400), (900, 1200))
    graph = replace(
        graph, features=np.float32(np.c_[graph.features[:, :2], noise]), feature_names=None
    )
    found = gravec.embed(graph, "spagft", dim=32, coordinates=[0, 1])
    assert (found.arrays["q_value"] < 0.05).mean() < 0.01


def test_signals_are_not_scored_as_nodes():
    with pytest.raises(ParameterError, match="not nodes"):
        gravec.evaluate(graphs.with_features(graphs.communities()), "spagft", task="node")


def test_small_components_take_no_mode():
    graph = graphs.with_features(graphs.random_graph(200, 0.02))
    adjacency = sparse.block_diag([graph.adjacency, graphs.disjoint_pairs(50).adjacency], "csr")
    features = np.vstack([graph.features, graph.features[:100]])
    whole = Graph(ids=np.arange(300), adjacency=adjacency, features=features)
    assert np.allclose(*(gravec.embed(g, "spagft", dim=8).vectors for g in (graph, whole)))


@pytest.mark.parametrize(
    ("coordinates", "message"), [(None, "coordinates="), (["x", "z"], "'z'"), ([0, 500], "500")]
)
def test_a_table_needs_its_coordinates(coordinates, message):
    with pytest.raises(InputError, match=message):
        gravec.embed(tissue(20)[0], "spagft", coordinates=coordinates)
