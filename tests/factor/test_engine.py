"""The factor engine against dense NumPy."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import linalg, sparse

from gravec import datasets
from gravec.engines import factor
from gravec.engines.factor import tables
from tests import graphs

rng = np.random.default_rng


@given(st.integers(1, 40), st.integers(1, 300), st.tuples(*[st.sampled_from([0, 1, -0.5])] * 4))
def test_product_with_every_fused_term(size, width, factors):
    scale, shift, keep, weight = factors
    matrix = sparse.random_array((size, size), density=0.2, rng=width)
    x, y, out = rng(size).standard_normal((3, size, width), np.float32)
    expected = scale * (matrix @ x) + shift * x + keep * out + weight * y
    for operator in (factor.Sparse(matrix), factor.Implicit(matrix.shape, matrix.__matmul__)):
        result = out.copy()
        operator.apply(x, result, scale=scale, shift=shift, keep=keep, plus=(weight, y))
        np.testing.assert_allclose(result, expected, atol=1e-4)


def test_product_refuses_tables_that_do_not_fit():
    operator, x = factor.Sparse(sparse.eye_array(4, 5)), np.ones((5, 16), np.float32)
    for arguments in ({"x": x[:4]}, {"x": x, "out": x[:4]}, {"x": x, "shift": 1}):
        with pytest.raises(ValueError, match="Cannot apply"):
            operator.apply(**arguments)


def test_low_rank_update_and_its_transpose():
    base = sparse.random_array((9, 7), density=0.3, rng=0)
    left, right = rng(0).random((9, 2)), rng(1).random((7, 2))
    operator = factor.plus_low_rank(factor.Sparse(base), left, right)
    np.testing.assert_allclose(operator.toarray(), base + left @ right.T, atol=1e-6)
    np.testing.assert_allclose(operator.T.toarray(), operator.toarray().T, atol=1e-6)


@given(st.integers(0, 12), st.integers(1, 20))
def test_orthonormalize_at_any_condition(digits, rank):
    spectrum = np.logspace(0, -digits, 20) * (np.arange(20) < rank)
    table = ((rng(0).standard_normal((3000, 20)) * spectrum) @ rng(1).random((20, 20))).astype("f4")
    basis = table.copy()
    triangle = tables.orthonormalize(basis)
    np.testing.assert_allclose(basis.T @ basis, np.eye(20), atol=2e-3)
    np.testing.assert_allclose(basis @ triangle, table, atol=1e-4)


@pytest.mark.parametrize("shape", [(20, 300), (400, 300)])
@pytest.mark.parametrize("unit", [1e-12, 1, 1e12])
def test_svd_matches_lapack(shape, unit):
    left, right = (linalg.orth(rng(side).standard_normal((side, min(shape)))) for side in shape)
    values = unit * 0.8 ** np.arange(min(shape))
    svd = factor.randomized_svd((left * values) @ right.T, 6)
    np.testing.assert_allclose(svd.values, values[:6], rtol=1e-4)
    best = (left[:, :6] * values[:6]) @ right[:, :6].T
    np.testing.assert_allclose((svd.left * svd.values) @ svd.right.T, best, atol=1e-5 * unit)
    assert (svd.left.max(0) >= -svd.left.min(0)).all()


def test_svd_of_a_star_has_rank_two():
    np.testing.assert_allclose(
        factor.randomized_svd(graphs.star(10_000).adjacency, 20).values, [100, 100], rtol=1e-3
    )


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("magnitude", [False, True])
@pytest.mark.parametrize(
    "graph",
    [datasets.power_law(500), graphs.clique(300), graphs.star(400), graphs.disjoint_pairs(200)],
    ids=["hubs", "clique", "star", "pairs"],
)
def test_eigenpairs_match_lapack(graph, magnitude):
    matrix = graph.adjacency.toarray()
    values, vectors = factor.eigenpairs(graph.adjacency, 10, magnitude=magnitude, tolerance=1e-4)
    key = np.abs if magnitude else np.positive
    exact = np.sort(key(np.linalg.eigvalsh(matrix)))[::-1][:10]
    np.testing.assert_allclose(key(values), exact, atol=2e-3)
    np.testing.assert_allclose(matrix @ vectors, vectors * values, atol=2e-3)
    np.testing.assert_allclose(vectors.T @ vectors, np.eye(10), atol=1e-3)


def test_long_path_gives_cosines():
    size = 50_000
    path = graphs.graph_of(np.column_stack([np.arange(size - 1), np.arange(1, size)]))
    values, vectors = factor.laplacian_eigenpairs(path.adjacency, 3)
    angles = np.pi * np.arange(1, 4) / (size - 1)
    np.testing.assert_allclose(values, 1 - np.cos(angles), rtol=1e-2)
    for vector, angle in zip(vectors.T, angles, strict=True):
        assert abs(np.corrcoef(vector, np.cos(angle * np.arange(size)))[0, 1]) > 0.999


@pytest.mark.parametrize("function", [np.ones_like, np.negative, lambda x: np.exp(-20 * x)])
def test_chebyshev_filter(function):
    laplacian = np.eye(30) - factor.normalized_adjacency(graphs.random_graph().adjacency).toarray()
    values, vectors = np.linalg.eigh(laplacian)
    result = factor.chebyshev_filter(
        factor.Sparse(laplacian), np.eye(30, dtype="f4"), function, (0, 2)
    )
    np.testing.assert_allclose(result, (vectors * function(values)) @ vectors.T, atol=1e-4)


@given(st.lists(st.floats(-2, 2, width=32), min_size=1, max_size=6))
def test_polynomial_filter(weights):
    step, table = factor.transition(graphs.random_graph().adjacency), np.eye(30, dtype="f4")
    expected = sum(w * np.linalg.matrix_power(step.toarray(), k) for k, w in enumerate(weights))
    np.testing.assert_allclose(factor.polynomial_filter(step, table, weights), expected, atol=1e-5)
    assert np.array_equal(table, np.eye(30))


def test_nmf_recovers_a_non_negative_product():
    matrix = rng(0).random((200, 4)) ** 4 @ rng(1).random((4, 30)) ** 4
    left, right = factor.nmf(matrix, 4)
    assert min(left.min(), right.min()) >= 0
    assert np.linalg.norm(left @ right.T - matrix) < 0.02 * np.linalg.norm(matrix)
