"""Nodes, features, labels and splits, joined by id."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import gravec
from gravec.arrays import as_dense
from gravec.errors import InputError
from tests.io.helpers import edges_of, labels_of, said

PATH = "a b / b c"
ONE_EACH = {"a": {"x"}, "b": {"y"}, "c": {"x"}}


@pytest.mark.parametrize(
    "labels",
    [
        "node,label / c,x / a,x / b,y",
        "c x / b y / a x",
        "Class;Gene / x;c / y;b / x;a",
        {"c": "x", "a": "x", "b": "y"},
        pd.Series({"c": "x", "a": "x", "b": "y"}),
        pd.DataFrame({"label": ["x", "y", "x"], "id": ["c", "b", "a"]}),
        [("c", "x"), ("a", "x"), ("b", "y")],
    ],
)
def test_labels_in_any_form_and_order(read, write, labels):
    graph = read(PATH, labels=write(labels, "labels.csv") if isinstance(labels, str) else labels)
    assert (labels_of(graph), graph.ids.tolist()) == (ONE_EACH, ["a", "b", "c"])


@pytest.mark.parametrize(
    "text", ["a x / a y / b y", "a x y / b y", "id,labels / a,x|y / b,y", "id,x,y / a,1,1 / b,0,1"]
)
def test_several_labels_per_node(read, write, text):
    assert labels_of(read(PATH, labels=write(text, "labels.txt"))) == {"a": {"x", "y"}, "b": {"y"}}


def test_cells_may_be_lists_or_arrays(read):
    graph = read(
        PATH, labels={"a": ["x", "y"], "b": []}, features=dict(zip("cba", np.eye(3), strict=True))
    )
    assert labels_of(graph) == {"a": {"x", "y"}}
    assert np.array_equal(graph.features, np.eye(3)[::-1])


def test_mismatches_are_counted_aloud(read):
    graph = read(PATH, labels={"a": "x", "q": "y"})
    assert (graph.n_nodes, labels_of(graph)) == (3, {"a": {"x"}})
    assert "lacks 2 of 3 nodes" in said(graph)
    assert "left out 1 id in no edge ('q')" in said(graph)
    with pytest.raises(InputError, match=r"No id of.*'A'.*'a'"):
        read(PATH, labels={"A": "x"})


def test_ids_match_by_their_text(read, write):
    assert labels_of(gravec.read([(1, 2)], labels=write("2 y / 1 x"))) == {1: {"x"}, 2: {"y"}}
    accents = read("a Zoë", labels={"Zoe\u0308": "x", "a": "X"})
    assert labels_of(accents) == {"Zoë": {"x"}, "a": {"X"}}
    assert "'X' and 'x' look alike" in said(accents)
    assert labels_of(read("007 7", labels={7: "x"})) == {"7": {"x"}}


def test_an_integer_index_may_hold_the_ids():
    frame, path = pd.DataFrame({"f": [7, 8, 9], "g": [1, 2, 0]}, index=[2, 0, 1]), [(0, 1), (1, 2)]
    graph = gravec.read(path, features=frame, labels=frame["g"])
    assert graph.features.tolist() == [[8, 2], [9, 0], [7, 1]]
    assert labels_of(graph) == {2: {1}, 0: {2}, 1: {0}}
    with pytest.raises(InputError, match="index, or in its column 'g'"):
        gravec.read(path, features=frame[["g", "f"]])


def test_nodes_bring_types_attributes_and_isolated_nodes(read, write):
    nodes = write(
        "id,type,code,club / c,city,007,x / aa,town,,y / a,city,1,x / b,town,2,y", "n.csv"
    )
    graph = read(PATH, nodes=nodes, labels="club")
    assert graph.ids.tolist() == ["a", "aa", "b", "c"]
    assert edges_of(graph) == {("a", "b"): 1, ("b", "c"): 1}
    assert graph.attributes["code"].tolist() == ["1", None, "2", "007"]
    assert graph.types.counts() == {"city": 2, "town": 2}
    assert labels_of(graph) == {**ONE_EACH, "aa": {"y"}}


@pytest.mark.parametrize(
    "text",
    [
        "id,f,g / c,0,3 / a,1.5,0 / b,0,2",
        "c 0 3 / a 1.5 0 / b 0 2",
        "id;f;g / c;0;3 / a;1,5;0 / b;0;2",
        "id,f,g,label / c,0,3,1 / a,1.5,0,0 / b,0,2,1",
        "node,feature,value / c,1,3 / a,0,1.5 / b,1,2",
    ],
)
def test_features_in_any_form(read, write, text):
    features = read(PATH, features=write(text, "features.csv")).features
    assert (as_dense(features).tolist(), features.dtype) == ([[1.5, 0], [0, 2], [0, 3]], np.float32)


def test_categories_and_gaps_in_features(read, write):
    graph = read(PATH, features=write("id,age,hue / a,10,red / b,,blue / c,30,red", "f.csv"))
    assert graph.feature_names.tolist() == ["age", "hue=blue", "hue=red"]
    assert graph.features.tolist() == [[10, 0, 1], [20, 1, 0], [30, 0, 1]]
    assert "mean" in said(graph)


def test_an_array_needs_ids_that_are_its_row_numbers(read, tmp_path):
    matrix = np.arange(8).reshape(4, 2)
    np.save(tmp_path / "x.npy", matrix)
    for features in (matrix, sparse.csr_array(matrix), tmp_path / "x.npy"):
        graph = read("3 0 / 0 1", features=features, labels=[5, 6, 7, 8])
        assert np.array_equal(as_dense(graph.features), matrix)
        assert labels_of(graph)["3"] == {8}
    with pytest.raises(InputError, match="has no ids"):
        read(PATH, features=matrix[:3])


def test_splits(read, write):
    for split in (write("node,split / c,test / a,train", "s.csv"), {"train": ["a"], "test": ["c"]}):
        masks = read(PATH, split=split).split
        assert {part: np.flatnonzero(masks[part]).tolist() for part in masks} == {
            "train": [0],
            "test": [2],
        }
    with pytest.raises(InputError, match="two parts"):
        read(PATH, split={"train": ["a"], "test": ["a"]})


def test_shared_ids_need_their_type(read, write):
    ratings = "user,item / 1,1 / 1,2 / 2,1"
    graph = read(ratings, labels=write("item,label / 1,x / 2,y", "labels.csv"))
    assert labels_of(graph) == {("item", "1"): {"x"}, ("item", "2"): {"y"}}
    with pytest.raises(InputError, match="several types"):
        read(ratings, labels={"1": "x"})


def test_a_feature_table_is_a_graph_with_no_edges_until_knn_links_it(write):
    path = write("id,x,y,kind / q,0.1,0,0 / p,0.2,0,0 / s,5.1,1,1 / r,5.3,1,1", "points.csv")
    for graph in (gravec.read(path, labels="kind"), gravec.read(features=path, labels="kind")):
        assert (graph.ids.tolist(), graph.n_edges) == (["q", "p", "s", "r"], 0)
        assert graph.feature_names.tolist() == ["x", "y"]
        assert labels_of(graph)["s"] == {"1"}
    assert set(edges_of(gravec.read(path, knn=1))) == {("p", "q"), ("r", "s")}
    points = np.random.default_rng(0).normal(size=(30, 5))
    for table in (points, pd.DataFrame(points), pd.DataFrame(points, columns=[*"abcde"])):
        assert np.allclose(gravec.read(table).features, points)
        assert gravec.embed(table, "pca", dim=2).vectors.shape == (30, 2)
