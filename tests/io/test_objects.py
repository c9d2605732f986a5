"""Tables, matrices and other libraries' graphs, in and out."""

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

import gravec
from gravec.errors import InputError, TooLargeError
from tests.io.helpers import edges_of, labels_of

COLUMNS = {"dst": [10, 2**53 + 1], "src": [3, 10], "weight": [0.5, 2.0]}
ROWS = [(3, 10, 0.5), (10, 2**53 + 1, 2.0)]
MATRIX = np.array([[0, 2, 0, 0], [2, 0, 1, 0], [0, 1, 5, 0], [0, 0, 0, 0]])


@pytest.mark.parametrize(
    "table",
    [
        COLUMNS,
        pd.DataFrame(COLUMNS),
        pd.DataFrame(COLUMNS, index=[7, 3]).astype({"src": "category", "dst": "Int64"}),
        pd.DataFrame(COLUMNS).set_index(["src", "dst"]),
        pd.DataFrame(ROWS),
        pl.DataFrame(COLUMNS),
        pl.LazyFrame(COLUMNS),
        pa.table(COLUMNS),
        ROWS,
        [(u, v, {"weight": w}) for u, v, w in ROWS],
        {(u, v): w for u, v, w in ROWS},
        {u: {v: w} for u, v, w in ROWS},
    ],
)
def test_typed_ids_keep_their_type(table):
    graph = gravec.read(table, directed=True)
    assert edges_of(graph) == {(u, v): w for u, v, w in ROWS}
    assert set(map(type, graph.ids.tolist())) == {int}


def test_ids_of_mixed_types_stay_apart():
    pairs = [(1, "1"), ("1", ("a", 2))]
    for data in (pairs, iter(pairs), pd.DataFrame(pairs), nx.Graph(pairs).edges):
        assert gravec.read(data).ids.tolist() == [1, "1", ("a", 2)]


@pytest.mark.parametrize(
    "data",
    [
        pd.DataFrame({"from": ["a", None], "to": ["b", "c"]}),
        [("a", "b"), ("c",)],
        [],
        7,
        "",
        ["ab"],
    ],
)
def test_what_is_no_graph_is_refused(data):
    with pytest.raises(InputError):
        gravec.read(data)


@pytest.mark.parametrize("form", [np.array, sparse.csr_array, sparse.coo_matrix, sparse.lil_array])
def test_matrices(form):
    matrix = form(MATRIX)
    graph = gravec.read(matrix)
    assert (graph.n_nodes, edges_of(graph)) == (4, {(0, 1): 2, (1, 2): 1, (2, 2): 5})
    assert np.array_equal(gravec.read(matrix, directed=True).to_scipy().toarray(), MATRIX)
    assert gravec.read(form(np.triu(MATRIX))).directed
    assert np.array_equal(sparse.csr_array(matrix).toarray(), MATRIX)


def test_other_shapes_of_array():
    pairs = np.array([[0, 1], [1, 2], [2, 5], [5, 7]])
    for array in (pairs, pairs.T, pairs.astype(float)):
        assert list(edges_of(gravec.read(array))) == [*map(tuple, pairs.tolist())]
    sides = gravec.read(sparse.csr_array(MATRIX[:2]))
    assert (sides.bipartite, sides.n_nodes, sides.n_edges) == (True, 6, 3)
    named = gravec.read(pd.DataFrame(MATRIX, [*"dcba"], [*"dcba"]))
    assert edges_of(named) == {("c", "d"): 2, ("b", "c"): 1, ("b", "b"): 5}
    with pytest.raises(InputError, match="nan"):
        gravec.read(np.where(MATRIX == 5, np.nan, MATRIX))
    with pytest.raises(TooLargeError):
        gravec.read(sparse.coo_array((10**12, 10**12)))


def test_networkx_there_and_back():
    original = nx.karate_club_graph()
    original.add_node("alone")
    graph = gravec.read(original, labels="club")
    assert graph.ids.tolist() == list(original)
    assert np.array_equal(graph.adjacency.toarray(), nx.to_numpy_array(original))
    assert labels_of(graph)[33] == {"Officer"}
    back = graph.to_networkx()
    assert (back.nodes, back.adj) == (original.nodes, original.adj)


def test_networkx_multigraphs():
    multi = nx.MultiGraph([("a", "b", {"weight": 2}), ("b", "a", {"weight": 3}), ("b", "c")])
    assert edges_of(gravec.read(multi)) == {("a", "b"): 5, ("b", "c"): 1}
    typed = gravec.read(nx.MultiDiGraph([(0, 1, {"relation": r}) for r in "xy"]))
    assert [r for *_, r in typed.to_networkx().edges(data="relation")] == ["x", "y"]


def test_igraph():
    igraph = pytest.importorskip("igraph")
    graph = gravec.read(igraph.Graph.TupleList([("b", "a", 2), ("a", "c", 3)], True, weights=True))
    assert (graph.ids.tolist(), edges_of(graph)) == (
        ["b", "a", "c"],
        {("b", "a"): 2, ("a", "c"): 3},
    )
    repeated = igraph.Graph([(0, 1), (1, 0)], edge_attrs={"weight": [2, 3]})
    assert edges_of(gravec.read(repeated)) == {(0, 1): 5}


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_pyg_there_and_back():
    pyg = pytest.importorskip("torch_geometric.data")
    import torch

    for directed in (False, True):
        sides = {"features": np.eye(4), "labels": [0, 1, 1, None], "split": {"valid": [2]}}
        graph = gravec.read(np.triu(MATRIX) if directed else MATRIX, **sides)
        data = graph.to_pyg()
        assert data.validate()
        assert data.is_directed() == directed
        back = gravec.read(data)
        assert (back.directed, edges_of(back)) == (directed, edges_of(graph))
        assert labels_of(back) == labels_of(graph)
        assert np.array_equal(back.features, graph.features)
        assert np.array_equal(back.split["valid"], graph.split["valid"])
    shop = pyg.HeteroData()
    shop["user"].num_nodes, shop["item"].num_nodes = 2, 1
    shop["user", "buys", "item"].edge_index = torch.tensor([[1], [0]])
    assert edges_of(gravec.read(shop)) == {(("user", 1), ("item", 0)): 1}


def test_a_graph_comes_back_as_it_is_unless_options_change_it():
    graph = gravec.read(MATRIX, labels=[0, 0, 1, 1])
    assert gravec.read(graph) is graph
    strong = gravec.read(graph, where="weight > 1")
    assert (edges_of(strong), labels_of(strong)) == ({(0, 1): 2, (2, 2): 5}, labels_of(graph))
    assert not gravec.read(graph, weight=False).weighted
    assert graph.n_edges == 3


def test_a_collection_from_graphs():
    graphs = {"ring": nx.cycle_graph(3), "pair": [("a", "b", 2)]}
    collection = gravec.read_collection(graphs, labels={"pair": "y", "ring": "x"})
    assert collection.membership.tolist() == [0, 0, 0, 1, 1]
    assert [graph.n_edges for graph in collection] == [3, 1]
    assert edges_of(collection["pair"]) == {(("pair", "a"), ("pair", "b")): 2}
    assert labels_of(collection) == {"ring": {"x"}, "pair": {"y"}}
