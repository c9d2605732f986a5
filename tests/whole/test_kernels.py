"""Each kernel against GraKeL, or against its definition computed the slow way."""

from collections import Counter
from itertools import combinations

import networkx as nx
import numpy as np
import ot
import pytest
from scipy.spatial.distance import cdist

import gravec
from benchmarks.peers import GRAKEL
from gravec.errors import NumericalError, ParameterError, TooLargeError
from tests.peers import run_in
from tests.whole.samples import assorted, labelled, weighted

# GraKeL reads the files themselves. It inverts the product graph, so random walks get few graphs.
WITH_GRAKEL = """
import sys
import numpy as np
from grakel import RandomWalk, RandomWalkLabeled, ShortestPath, WeisfeilerLehman

def load(part):
    return np.loadtxt(f"{sys.argv[1]}/MUTAG_{part}.txt", int, delimiter=",")

owner, edges, labels = load("graph_indicator"), load("A") - 1, load("node_labels")
whole = np.zeros((len(owner), len(owner)))
whole[*edges.T] = 1
masks = [owner == graph for graph in np.unique(owner)]
graphs = [[whole[m][:, m], dict(enumerate(labels[m].tolist()))] for m in masks]
np.savez(
    "grams.npz",
    subtrees=WeisfeilerLehman(n_iter=5).fit_transform(graphs),
    paths=ShortestPath().fit_transform(graphs),
    wl_paths=WeisfeilerLehman(n_iter=2, base_graph_kernel=ShortestPath).fit_transform(graphs),
    cosines=WeisfeilerLehman(n_iter=3, normalize=True).fit(graphs[:150]).transform(graphs[150:]),
    walks=RandomWalkLabeled(method_type="baseline").fit_transform(graphs[:8]),
    bare_walks=RandomWalk(method_type="baseline").fit_transform(graphs[:8]),
)
"""


def test_equals_grakel_on_mutag(data, tmp_path):
    run_in(GRAKEL, WITH_GRAKEL, data / "MUTAG", cwd=tmp_path)
    mutag = gravec.read_collection(data / "MUTAG")
    cosines = gravec.kernel(mutag[150:], others=mutag[:150], rounds=3, normalize=True)
    ours = {
        "subtrees": (gravec.kernel(mutag, "wl-subtree"), 0),
        "paths": (gravec.kernel(mutag, "shortest-path-kernel"), 0),
        "wl_paths": (gravec.kernel(mutag, "wl-shortest-path"), 0),
        "cosines": (cosines, 1e-12),
        "walks": (gravec.kernel(mutag[:8], "random-walk-kernel"), 1e-9),
        "bare_walks": (gravec.kernel(mutag[:8], "random-walk-kernel", label_by="none"), 1e-10),
    }
    with np.load(tmp_path / "grams.npz") as theirs:
        for name, (found, tolerance) in ours.items():
            np.testing.assert_allclose(found, theirs[name], tolerance, err_msg=name)


def subtrees(graph, rounds, bonds=False):
    """Each node's label in each round, as nested tuples."""
    levels = [dict(graph.nodes(data="label"))]
    for _ in range(rounds):
        last = levels[-1]
        around = {
            u: sorted((last[v], bonds * graph[u][v]["relation"]) for v in graph[u]) for u in graph
        }
        levels.append({u: (last[u], *around[u]) for u in graph})
    return levels


def gram(bags):
    return np.array([[sum(a[key] * b[key] for key in a) for b in bags] for a in bags])


def test_subtrees_with_edge_labels():
    graphs = assorted()
    bags = [
        Counter((r, c) for r, level in enumerate(subtrees(g, 3, True)) for c in level.values())
        for g in graphs
    ]
    assert np.array_equal(gravec.kernel(graphs, rounds=3, edge_labels=True), gram(bags))
    counts = gravec.WLSubtree(rounds=3, edge_labels=True).counts(graphs)
    assert np.array_equal((counts @ counts.T).toarray(), gram(bags))


def test_edges_count_pairs_of_subtrees():
    graphs = assorted()
    bags = [
        Counter(
            (r, frozenset([at[u], at[v]]))
            for r, at in enumerate(subtrees(g, 2))
            for u, v in g.edges
        )
        for g in graphs
    ]
    assert np.array_equal(gravec.kernel(graphs, "wl-edge", rounds=2), gram(bags))


def test_paths_can_sum_weights():
    def triples(graph):
        label, found = dict(graph.nodes(data="label")), nx.all_pairs_dijkstra_path_length(graph)
        return Counter(
            (label[u], label[v], d) for u, row in found for v, d in row.items() if u != v
        )

    graphs = weighted(assorted())
    found = gravec.kernel(graphs, "shortest-path-kernel", lengths="weights")
    assert np.array_equal(found, gram([*map(triples, graphs)]))


@pytest.mark.parametrize("size", [3, 4, 5])
def test_graphlets_are_the_connected_induced_subgraphs(size):
    def bag(graph):
        parts = filter(nx.is_connected, map(graph.subgraph, combinations(graph, size)))
        return Counter(
            (tuple(sorted(d for _, d in p.degree)), sum(nx.triangles(p).values())) for p in parts
        )

    graphs = [nx.gnp_random_graph(9, density, seed=1) for density in (0.3, 0.5, 0.8)]
    expected = gram([*map(bag, graphs)])  # Degrees and triangles tell all graphlets apart.
    graphs[0].add_edge(2, 2)
    found = gravec.kernel(graphs, "graphlet-kernel", size=size, relative=False)
    assert np.array_equal(found, expected)


def test_graphlets_of_mutag(data):
    """It has no triangle, so each pair of a node's edges is one. GraKeL miscounts these."""
    owner, edges = (
        np.loadtxt(data / "MUTAG" / f"MUTAG_{part}.txt", int, delimiter=",") - 1
        for part in ("graph_indicator", "A")
    )
    degrees = np.bincount(edges[:, 0], minlength=len(owner))
    pairs = np.bincount(owner, degrees * (degrees - 1) / 2)
    mutag = gravec.read_collection(data / "MUTAG")
    found = gravec.kernel(mutag, "graphlet-kernel", size=3, relative=False)
    assert np.array_equal(found, np.outer(pairs, pairs))


def test_sampled_graphlets_are_unbiased():
    graph, model = nx.powerlaw_cluster_graph(150, 4, 0.5, seed=0), gravec.GraphletKernel
    exact, sampled = (
        model(size=4, relative=False, exact=exact, samples=100_000).counts([graph]).toarray()
        for exact in (True, False)
    )
    assert not np.array_equal(sampled, exact)
    np.testing.assert_allclose(sampled, exact, 0.15)
    assert sampled.sum() == pytest.approx(exact.sum(), 0.02)


def test_random_walks_use_weights_and_refuse_a_sum_that_diverges():
    graphs = weighted(assorted(3))

    def value(a, b):
        match = np.equal.outer(
            *([label for _, label in g.nodes(data="label")] for g in (a, b))
        ).ravel()
        product = np.kron(nx.to_numpy_array(a), nx.to_numpy_array(b)) * np.outer(match, match)
        return np.linalg.inv(np.eye(len(product)) - 0.01 * product).sum()

    expected = [[value(a, b) for b in graphs] for a in graphs]
    np.testing.assert_allclose(
        gravec.kernel(graphs, "random-walk-kernel", decay=0.01), expected, 1e-9
    )
    for label_by in ("label", "none"):
        with pytest.raises(NumericalError, match="smaller decay"):
            gravec.kernel(graphs, "random-walk-kernel", decay=2, label_by=label_by)


def test_wasserstein_on_labels_equals_optimal_transport():
    def cost(a, b):
        levels = zip(subtrees(a, 2), subtrees(b, 2), strict=True)
        return np.mean([[[p[u] != q[v] for v in b] for u in a] for p, q in levels], axis=0)

    graphs = assorted(5, kinds="CN")
    expected = np.array([[ot.emd2([], [], cost(a, b)) for b in graphs] for a in graphs])
    found = gravec.kernel(graphs, "wasserstein-wl", rounds=2, gamma=3)
    np.testing.assert_allclose(found, np.exp(-3 * expected), 1e-9)


def test_wasserstein_on_features_equals_optimal_transport():
    graphs = [labelled(nx.wheel_graph(n), n, features=2) for n in (4, 6, 7)]
    tables = [np.array([x for _, x in g.nodes(data="x")]) for g in graphs]
    every, clouds = np.vstack(tables), []
    for graph, table in zip(graphs, tables, strict=True):
        start, links = (table - every.mean(0)) / every.std(0), nx.to_numpy_array(graph)
        clouds.append(np.hstack([start, (start + links @ start / links.sum(1)[:, None]) / 2]))
    expected = [[ot.emd2([], [], cdist(a, b)) for b in clouds] for a in clouds]
    np.testing.assert_allclose(
        gravec.WassersteinWL(rounds=1).distances(graphs), expected, atol=1e-5
    )


def test_hashes_agree_as_often_as_their_bins_predict():
    points = np.array([-1.5, -1, 0, 0.2, 2.3])
    graphs = [gravec.read(nx.empty_graph(1), features=[[x]]) for x in points]
    gaps = np.abs(np.subtract.outer(points, points)) / points.std()
    directions = np.abs(np.random.default_rng(1).normal(size=20_000))
    expected = np.maximum(1 - gaps[..., None] * directions / 2, 0).mean(axis=2)
    found = gravec.kernel(graphs, "hash-graph-kernel", rounds=0, hashes=1500, width=2)
    np.testing.assert_allclose(found, expected, atol=0.04)


@pytest.mark.parametrize("base", ["wl-subtree", "shortest-path-kernel"])
def test_without_features_a_hash_kernel_is_its_base(base):
    graphs, rounds = assorted(), {"rounds": 3} if base == "wl-subtree" else {}
    found = gravec.kernel(graphs, "hash-graph-kernel", base=base)
    assert np.array_equal(found, gravec.kernel(graphs, base, **rounds))


def test_refuses_what_is_no_kernel_or_too_large(monkeypatch):
    with pytest.raises(ParameterError, match=r"no kernel.*wl-subtree"):
        gravec.kernel(assorted(), "netlsd")
    monkeypatch.setattr(gravec.memory, "available", lambda: 2**27)
    with pytest.raises(TooLargeError, match="embed"):
        gravec.kernel([nx.path_graph(2)] * 3000)
    with pytest.raises(TooLargeError, match="fewer rounds"):
        gravec.kernel([nx.random_labeled_tree(5000, seed=0)], "wl-shortest-path", rounds=4)
