"""Pooling, and the scikit-learn transformer."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline

import gravec
from gravec import Embedding, GravecWarning, Vectorizer
from gravec.errors import InputError, ParameterError, UnknownIdError

BLOCKS = gravec.datasets.block_model((40, 40), 0.3, 0.01)
FLAGS = {"untrained": np.array([False, False, False, True])}
NODES = Embedding(list("abcd"), [[1, 2], [3, -4], [5, 0], [0, 0]], scorer="euclidean", flags=FLAGS)


@pytest.mark.parametrize("method", ["prone", "hope"])
def test_hadamard_edge_vectors_sum_to_the_methods_score(method, tmp_path):
    nodes = gravec.embed(BLOCKS, method, dim=8)
    gravec.edge_vectors(nodes, BLOCKS).save(tmp_path / "edges.parquet")
    edges = gravec.load(tmp_path / "edges.parquet")
    assert len(edges) == BLOCKS.n_edges
    scores = nodes.score(*map(list, zip(*edges.ids, strict=True)))
    np.testing.assert_allclose(edges.vectors.sum(axis=1), scores, atol=1e-5)


def test_edge_vectors_keep_direction_and_flag_untrained_ends():
    edges = gravec.edge_vectors(NODES, [("b", "a"), ("a", "d"), ("b", "a")], "translation")
    assert (len(edges), edges["b", "a"].tolist()) == (2, [-2, 6])
    assert edges.ids[edges.untrained].tolist() == [("a", "d")]
    with pytest.raises(UnknownIdError, match="such as 'z'"):
        gravec.edge_vectors(NODES, [("a", "z")])


@pytest.mark.parametrize(("how", "row"), [("mean", [2, -1]), ("sum", [4, -2]), ("max", [3, 2])])
def test_groups_pool_their_trained_members_once_each(how, row):
    table = pd.DataFrame({"node": list("abdd"), "group": list("xxxy")})
    for groups in ({"x": list("abda"), "y": ["d"]}, table):
        pooled = gravec.group_vectors(NODES, groups, how)
        assert pooled.vectors.tolist() == [row, [0, 0]]
        assert pooled.untrained.tolist() == [False, True]


def test_a_subgraph_lies_by_its_community():
    nodes = gravec.embed(BLOCKS, "prone", dim=4)
    found = gravec.predict(nodes, task="community", n_clusters=2)
    centres = gravec.group_vectors(nodes, found)
    part = gravec.group_vectors(nodes, [BLOCKS.keep_nodes(np.arange(70, 80))])
    assert centres.ids[np.argmax(centres.vectors @ part[0])] == found["community"][75]


def test_a_search_over_a_pipeline_refits_the_method():
    vectorizer = Vectorizer(graph=BLOCKS, method=gravec.ProNE(dim=2))
    pipeline = make_pipeline(vectorizer, LogisticRegression())
    search = GridSearchCV(pipeline, {"vectorizer__method__dim": [4]}, cv=2)
    assert search.fit(BLOCKS.ids, BLOCKS.ids // 40).best_score_ > 0.95
    assert search.best_estimator_[0].embedding_.dim == 4
    assert vectorizer.method.dim == 2


def test_pairs_go_through_a_column_transformer_from_a_file(tmp_path):
    gravec.embed(BLOCKS, "prone", dim=4).save(path := tmp_path / "v.parquet")
    table = pd.DataFrame(np.random.default_rng(0).integers(80, size=(200, 3)), columns=[*"uvw"])
    columns = make_column_transformer((Vectorizer(path), ["u", "v"]))
    pipeline = make_pipeline(columns, LogisticRegression()).set_output(transform="pandas")
    assert cross_val_score(pipeline, table, table.u // 40 == table.v // 40, cv=2).min() > 0.9


def test_clones_share_the_vectors_but_not_the_fit():
    twin = clone(Vectorizer(NODES, operator="l1").fit(["a"]))
    assert twin.embedding is NODES
    with pytest.raises(NotFittedError):
        twin.transform(["a"])
    assert twin.fit_transform([("a", "b"), ("b", "a")]).tolist() == [[2, 6], [2, 6]]


def test_typed_ids_are_not_taken_for_pairs():
    user, item = ("user", 1), ("item", 1)
    vectorizer = Vectorizer(Embedding([user, item], [[1], [3]]), operator="average")
    assert vectorizer.fit_transform([item, user]).tolist() == [[3], [1]]
    assert vectorizer.fit_transform([(user, item)]).tolist() == [[2]]


def test_unknown_ids_and_other_mistakes_are_named():
    with pytest.raises(UnknownIdError, match="such as 'z'"):
        Vectorizer(NODES).fit_transform(["z"])
    with pytest.warns(GravecWarning, match="rows are zero"):
        rows = Vectorizer(NODES, unknown="zero").fit_transform(["z", "a"])
    assert rows.tolist() == [[0, 0], [1, 2]]
    with pytest.raises(InputError, match="had 1 at fit"):
        Vectorizer(NODES).fit(["a"]).transform([["a", "b"]])
    with pytest.raises(ParameterError, match="either"):
        Vectorizer().fit(["a"])
