"""The substructure kernels against NetworkX and slow formulas."""

from collections import Counter
from itertools import combinations

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse.csgraph import shortest_path

from gravec import datasets
from gravec.engines.structure import rings
from gravec.engines.structure.colours import colours_of, refine
from gravec.engines.structure.motifs import orbits, triangles
from gravec.engines.structure.paths import shortest_paths
from gravec.engines.structure.refex import log_bins, refex
from gravec.graph.adjacency import without_loops
from tests import graphs

small_graphs = st.lists(st.tuples(*[st.integers(0, 13)] * 2), min_size=1, max_size=50).map(
    lambda edges: without_loops(graphs.graph_of(edges).adjacency)
)


@given(small_graphs, st.sampled_from([1, 0.3]))
def test_shortest_paths(adjacency, length):
    sources = np.arange(adjacency.shape[0])[::-2]
    expected = shortest_path(adjacency * length)[sources]
    np.testing.assert_allclose(shortest_paths(adjacency * length, sources), expected, rtol=1e-6)


@given(small_graphs)
def test_orbits_count_induced_subgraphs(adjacency):
    dense = adjacency.toarray()
    expected = np.zeros((len(dense), 4))
    expected[:, 0] = dense.sum(axis=1)
    for trio in combinations(range(len(dense)), 3):
        degrees = dense[np.ix_(trio, trio)].sum(axis=1).astype(int)
        if degrees.sum() >= 4:
            expected[trio, 3 if degrees.sum() == 6 else degrees] += 1
    assert np.array_equal(orbits(adjacency), expected)


def test_weighted_triangles_on_several_threads():
    adjacency = graphs.random_graph(500, 0.2, weighted=True).adjacency
    weights = adjacency.toarray()
    linked = (weights > 0).astype(float)
    np.testing.assert_allclose(triangles(adjacency), np.diag(linked @ weights @ linked) / 2)


@given(small_graphs)
def test_refinement_parts_nodes_as_the_definition_does(adjacency):
    colours = np.zeros(adjacency.shape[0], int)
    words = colours.tolist()
    for _ in range(3):
        colours = refine(adjacency, colours)
        rows = enumerate(adjacency.tolil().rows)
        words = [repr((words[u], sorted(words[v] for v in others))) for u, others in rows]
        assert len(set(zip(colours, words, strict=True))) == len(set(words)) == colours.max() + 1


def test_colours_of_equal_rows():
    assert colours_of(np.array([[2, 0], [1, 5], [2, 0], [1, 4]])).tolist() == [2, 1, 2, 0]


def exact_ring_distances(adjacency, u, v, layers):
    hops, degrees = shortest_path(adjacency, indices=[u, v]), np.diff(adjacency.indptr)
    steps = np.full(layers, np.inf)
    for layer in range(layers):
        a, b = (sorted(Counter(degrees[row == layer]).items()) for row in hops)
        table = np.full((len(a) + 1, len(b) + 1), np.inf)
        table[0, 0] = 0
        for i, (x, many) in enumerate(a):
            for j, (y, more) in enumerate(b):
                cost = (max(x, y) / min(x, y) - 1) * max(many, more)
                table[i + 1, j + 1] = cost + min(table[i, j], table[i, j + 1], table[i + 1, j])
        if a and b:
            steps[layer] = table[-1, -1]
    return np.cumsum(steps)


@pytest.mark.parametrize("n", [12, 1500])
def test_ring_distances_against_full_warping(n):
    graph = datasets.power_law(n, 8 if n > 100 else 3)
    pairs = np.random.default_rng(0).choice(np.flatnonzero(~graph.isolated), (60, 2))
    found = rings.degree_rings(graph.adjacency, 5).distances(*pairs.T)
    exact = np.array([exact_ring_distances(graph.adjacency, *pair, 5) for pair in pairs])
    # A band can only lengthen the best path, and short lists lie wholly inside it.
    assert (found >= exact * (1 - 1e-5)).all()
    np.testing.assert_allclose(found, exact, rtol=0.05 if n > 100 else 1e-5)


def test_log_bins_halve_the_rest_and_keep_ties_together():
    table = np.array([np.arange(8), [1, 1, 1, 1, 1, 1, 3, 2], np.zeros(8)]).T
    assert log_bins(table, 0.5).tolist() == [[0, 0, 0, 0, 1, 1, 2, 3], [0] * 6 + [2, 1], [0] * 8]


@pytest.mark.parametrize("directed", [False, True])
def test_refex_starts_from_ego_nets_and_adds_only_new_features(directed):
    adjacency = graphs.random_graph(60, 0.06, weighted=True, directed=directed).adjacency
    weights, rows = adjacency.toarray(), []
    linked = (weights + weights.T) > 0
    for u in range(60):
        ego = linked[u] | (np.arange(60) == u)
        inside = weights[ego][:, ego].sum()
        leaving, entering = weights[ego][:, ~ego].sum(), weights[~ego][:, ego].sum()
        out, into = weights[u].sum(), weights[:, u].sum()
        rows.append(
            [out, into, inside, leaving, entering] if directed else [out, inside / 2, leaving]
        )
    sums = linked @ np.array(rows)
    every = log_bins(np.hstack([rows, sums, sums / linked.sum(axis=1, keepdims=True)]), 0.5)
    first = np.sort(np.unique(every, axis=0, return_index=True)[1])
    assert np.array_equal(refex(adjacency, directed, 1, 0.5).T, every[first])


def test_refex_stops_when_nothing_is_new():
    ring = nx.to_scipy_sparse_array(nx.cycle_graph(20), dtype=float)
    assert refex(ring, False, 50, 0.5).shape == (20, 3)


def test_a_hub_does_not_cost_its_degree_squared():
    counts = orbits(graphs.star(100_000).adjacency)
    assert counts[:2].tolist() == [[1e5, 0, 1e5 * 99_999 / 2, 0], [1, 99_999, 0, 0]]
