"""Eigenvalues that lie too close for iteration, and the sparse factors that part them."""

import numpy as np
import pytest
from scipy import linalg, sparse
from scipy.sparse.linalg import splu

import gravec
from gravec import memory
from gravec.arrays import pattern, unit_rows
from gravec.engines import factor
from gravec.engines.factor import crowded, eigen, elimination
from gravec.engines.factor import laplacian as smoothest
from gravec.kernels.elimination import count_fill
from gravec.recipes.classical import lle
from tests import graphs

pytestmark = pytest.mark.filterwarnings("error")
N = 700


def lattice(*sides):
    node = np.arange(np.prod(sides)).reshape(sides)
    along = (np.moveaxis(node, axis, 0) for axis in range(len(sides)))
    return np.vstack([np.column_stack([a[1:].ravel(), a[:-1].ravel()]) for a in along])


def shuffled(edges, **options):
    return graphs.graph_of(np.random.default_rng(0).permutation(edges.max() + 1)[edges], **options)


def dominant(adjacency):
    return sparse.csr_array(sparse.diags_array(factor.degrees(adjacency) + 1) - adjacency)


LADDER = shuffled(lattice(N // 2, 2))
A = LADDER.adjacency.toarray().astype(float)
D = A.sum(axis=1)


@pytest.fixture
def orders(monkeypatch):
    """The answer to each request for an order of elimination, which small graphs now make too."""
    monkeypatch.setattr(eigen, "_DIRECT_COST", 0)
    answers = []

    def recorded(*arguments):
        answers.append(elimination.thin_order(*arguments))
        return answers[-1]

    monkeypatch.setattr(crowded, "thin_order", recorded)
    return answers


def directed_modes(edges):
    walk = 0.99 * edges / edges.sum(axis=1, keepdims=True) + 0.01 / N
    mass = np.diag(np.linalg.solve(np.eye(N) - walk.T + 1, np.ones(N)))
    return linalg.eigh(mass - (mass @ walk + walk.T @ mass) / 2, mass)[1][:, 1:]


FORMULAS = {
    "laplacian-eigenmaps": lambda: linalg.eigh(-A, np.diag(D))[1][:, 1:],
    "laplacian-eigenmaps regularization": lambda: linalg.eigh(-A, np.diag(D + 1))[1][:, 1:],
    "directed-laplacian": lambda: directed_modes(A),
    "sociodim": lambda: linalg.eigh(np.outer(D, D) / D.sum() - A)[1],
    "arope": lambda: linalg.eigh(-A)[1],
    "lle": lambda: linalg.svd(np.eye(N) - A / D[:, None])[2][-2::-1].T,
}


@pytest.mark.parametrize("case", FORMULAS)
def test_each_column_is_its_eigenvector(case, orders):
    method, *settings = case.split()
    found = gravec.embed(LADDER, method, dim=4, **dict.fromkeys(settings, 1)).vectors
    assert [order is not None for order in orders] == [True]
    cosines = np.vecdot(unit_rows(found.T), unit_rows(FORMULAS[case]()[:, :4].T))
    np.testing.assert_allclose(abs(cosines), 1, rtol=1e-4)


def test_a_one_way_street_with_a_dead_end(orders):
    graph = shuffled(lattice(N), directed=True)
    edges = graph.adjacency.toarray()
    edges[edges.sum(axis=1) == 0] = 1
    found = gravec.embed(graph, "directed-laplacian", dim=4).vectors
    assert orders[0] is not None
    assert linalg.subspace_angles(found, directed_modes(edges.astype(float))[:, :4]).max() < 0.02


def test_values_and_smoothness_on_a_long_grid():
    adjacency = shuffled(lattice(5000, 4)).adjacency
    laplacian = factor.laplacian_matrix(adjacency)
    values, vectors = factor.leading_eigenpairs(4 * sparse.eye_array(20_000) - laplacian, 40)
    expected = 2 - 2 * np.cos(np.pi * np.arange(40) / 5000)
    np.testing.assert_allclose(4 - values, expected, rtol=1e-3, atol=1e-9)
    quotients = np.vecdot(vectors.T, (laplacian @ vectors.astype(float)).T)
    np.testing.assert_allclose(quotients, expected, rtol=1e-3, atol=1e-9)


def test_a_long_graph_goes_straight_to_the_factors(monkeypatch):
    monkeypatch.setattr(smoothest, "eigenpairs", None)
    values, _ = factor.laplacian_eigenpairs(shuffled(lattice(6000)).adjacency, 5)
    np.testing.assert_allclose(values, 1 - np.cos(np.pi * np.arange(1, 6) / 5999), rtol=1e-3)
    assert not crowded.is_long(shuffled(lattice(20, 20, 20)).adjacency, 3)


@pytest.mark.parametrize("count", [5, 7, 9])
def test_a_gap_among_the_wanted_eigenvalues(count):
    """Seven paths, chained by links so weak that six eigenvalues are nearly zero."""
    edges = lattice(N)
    weights = np.where(edges[:, 0] % 100, 1, 1e-9)
    laplacian = factor.laplacian_matrix(
        gravec.Graph.from_rows(*edges.T, weights, ids=np.arange(N)).adjacency
    )
    values, _ = crowded.by_inversion(-laplacian, count, ceiling=0)
    expected = np.linalg.eigvalsh(laplacian.toarray())[:count]
    np.testing.assert_allclose(-values, expected, rtol=1e-3, atol=1e-8)


def test_a_shift_that_is_far_too_small_is_corrected(monkeypatch):
    monkeypatch.setattr(crowded._Shifted, "passing", lambda self, *_: self.inverse(1e-13))
    values, _ = crowded.by_inversion(-factor.laplacian_matrix(LADDER.adjacency), 6, ceiling=0)
    np.testing.assert_allclose(-values, np.linalg.eigvalsh(np.diag(D) - A)[:6], 1e-3, 1e-9)


def test_the_thread_count_does_not_change_the_bytes(orders):
    graph = shuffled(lattice(3000))
    one, three = (gravec.embed(graph, "laplacian-eigenmaps", dim=30, n_jobs=n) for n in (1, 3))
    assert len(orders) == 2
    np.testing.assert_array_equal(one.vectors, three.vectors)


def test_the_fill_is_counted_exactly():
    matrix = dominant(shuffled(lattice(12, 11)).adjacency)
    counts, places = np.zeros((2, 132), np.int64)
    assert count_fill(*pattern(matrix), 10**6, counts, places)
    order = np.argsort(places)
    lower = np.linalg.cholesky(matrix[order][:, order].toarray())
    np.testing.assert_array_equal(np.count_nonzero(lower, axis=0) - 1, counts[order])
    assert not count_fill(*pattern(matrix), int(counts.sum()) - 1, 0 * counts, places)


@pytest.mark.parametrize("width", [3, 16, 37])
def test_the_inverse_of_a_table(width):
    matrix = dominant(shuffled(lattice(12, 11)).adjacency)
    x = np.random.default_rng(0).normal(size=(132, width)).astype(np.float32)
    found = elimination.Inverse(matrix.tocsc(), 3).operator() @ x
    np.testing.assert_allclose(found, 3 * np.linalg.solve(matrix.toarray(), x), atol=1e-5)


def test_a_bushy_tree_is_eliminated_without_fill():
    nodes = np.arange(1, 20_000)
    matrix = dominant(shuffled(np.column_stack([nodes, (nodes - 1) // 3])).adjacency)
    order = elimination.thin_order(matrix, 1e7, 100, 0)
    assert splu(matrix[order][:, order].tocsc(), "NATURAL").L.nnz == 2 * 20_000 - 1


@pytest.mark.parametrize("shape", ["well connected", "hub"])
def test_no_order_is_even_sought_where_that_is_slow(shape, monkeypatch):
    monkeypatch.setattr(elimination, "spilu", None)
    ends = np.random.default_rng(0).integers(20_000, size=(60_000, 2))
    graph = graphs.star(40_000) if shape == "hub" else graphs.graph_of(ends)
    assert elimination.thin_order(dominant(graph.adjacency), 1e9, 100, 0) is None


def test_a_factor_is_declined_for_its_work_or_its_memory(monkeypatch):
    matrix = dominant(shuffled(lattice(15, 15, 15)).adjacency)
    assert elimination.thin_order(matrix, 1e9, 1, 0) is not None
    assert elimination.thin_order(matrix, 1e7, 1, 0) is None
    monkeypatch.setattr(memory, "available", lambda: 2**26)
    assert elimination.thin_order(matrix, 1e9, 1, 2**26) is None


def test_lle_is_exact_beside_hubs(monkeypatch):
    monkeypatch.setattr(lle, "by_inversion", None)
    rng = np.random.default_rng(0)
    ends = (N * rng.random((2, 4 * N)) ** [[1], [8]]).astype(int).T
    graph = graphs.graph_of(np.vstack([ends[ends[:, 0] != ends[:, 1]], lattice(N)]))
    residual = np.eye(N) - graph.adjacency.toarray() / factor.degrees(graph.adjacency)[:, None]
    strains = np.square(residual @ gravec.embed(graph, "lle", dim=6).vectors).mean(axis=0)
    np.testing.assert_allclose(strains, linalg.svdvals(residual)[-2:-8:-1] ** 2, rtol=2e-3)
