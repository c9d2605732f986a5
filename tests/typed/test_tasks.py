"""Tasks by type and relation, recommendation, labelled pairs, and their predictions."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import ndcg_score

import gravec
from gravec.cli import main
from gravec.errors import InputError, ParameterError
from gravec.tasks import find_task
from gravec.tasks.study import Study
from tests.typed.helpers import camps, library, shop

pytestmark = pytest.mark.filterwarnings("ignore::gravec.GravecWarning")


def blind_to(letter):
    """Vectors that know every node's field, except for one type."""

    def vectors(graph):
        rows = [np.eye(3)[int(node[1:]) % 3] * (node[0] != letter) for node in graph.ids]
        return gravec.Embedding(graph.ids, rows)

    return vectors


def test_links_are_reported_for_each_relation():
    result = gravec.evaluate(library(), blind_to("a"), train_share=0.7, repeats=1)
    assert result.groups["writes"]["auc"] == 0.5
    assert min(result.groups[name]["auc"] for name in ("cites", "appears")) > 0.75
    assert "appears" in str(result)


def test_nodes_are_reported_for_each_type():
    result = gravec.evaluate(library(), blind_to("a"), "node", repeats=1)
    assert result.groups["paper"]["accuracy"] == 1
    assert result.groups["author"]["accuracy"] < 0.5
    assert "author" in str(result)


def test_recall_and_ndcg_match_a_ranking_of_all_items():
    graph = shop()
    trial = Study(graph, find_task("recommend")(top=5, train_share=0.7), 1).trials[0]
    vectors = np.random.default_rng(0).normal(size=(graph.n_nodes, 4))
    found = trial.score(gravec.Embedding(graph.ids, vectors, scorer="dot")).metrics
    users, items = ((graph.types.codes == k) & ~trial.graph.isolated for k in (0, 1))
    whole, known = (g.adjacency.toarray()[users][:, items] for g in (graph, trial.graph))
    scores = np.where(known, -99, vectors[users] @ vectors[items].T)
    scores, hidden = (part[(whole > known).any(axis=1)] for part in (scores, whole - known))
    hits = np.take_along_axis(hidden, np.argsort(-scores)[:, :5], 1).sum(axis=1)
    assert found["recall@5"] == pytest.approx(np.mean(hits / hidden.sum(axis=1)))
    assert found["precision@5"] == pytest.approx(hits.mean() / 5)
    assert found["ndcg@5"] == pytest.approx(ndcg_score(hidden, scores, k=5))


def test_items_are_told_by_name_or_by_the_user():
    rows = [(f"u{u}", f"m{m}") for u in range(12) for m in range(9) if (u + m) % 2]
    kinds = {node: {"type": "user" if node[0] == "u" else "movie"} for r in rows for node in r}
    graph = gravec.read(rows, nodes=kinds)
    assert "'movie'" in gravec.evaluate(graph, "gebe", "recommend", dim=2).protocol
    assert "'user'" in gravec.evaluate(graph, "gebe", "recommend", dim=2, items="user").protocol
    with pytest.raises(InputError, match="bipartite=True"):
        gravec.evaluate(rows, "gebe", "recommend")


def test_recommendations_are_new_items_of_a_users_own_taste():
    graph = shop()
    found = gravec.predict(graph, "gebe", "recommend", k=2, dim=3)
    assert len(found) == 2 * 90
    assert not graph.adjacency[graph.rows(found["source"]), graph.rows(found["target"])].any()
    for row in found:
        assert (row["source"][0], row["target"][0]) == ("u", "i")
        assert int(row["source"][1:]) % 3 == int(row["target"][1:]) % 3


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "edges.csv").write_text("source,target,relation\na,b,x\nb,c,x\nc,d,y\nd,a,y\n")
    header = "source,target,relation,label\n"
    (tmp_path / "valid_pairs.csv").write_text(header + "a,c,x,1\nb,d,x,0\n")
    test = "b,a,x,1\na,c,x,1\na,d,x,0\nb,d,y,1\nb,c,y,0\nb,stranger,y,1\n"
    (tmp_path / "test_pairs.csv").write_text(header + test)
    return tmp_path


def test_labelled_pairs_are_scored_by_relation_and_never_embedded(folder):
    graph = gravec.read(folder)
    assert (graph.n_nodes, graph.n_edges, len(graph.pairs)) == (4, 4, 7)
    assert "Left out 1" in graph.notes[-1]
    vectors = gravec.Embedding(list("abcd"), [[1], [5], [2], [3]], scorer="dot")
    result = gravec.evaluate(graph, vectors, "pairs")
    assert [result.groups[name]["auc"] for name in "xy"] == [0.5, 1]
    assert (result.metrics["auc"], result.metrics["unseen_auc"]) == (0.75, 0.5)
    seen = gravec.training_graph(graph, "pairs")
    assert not seen.pairs.split["test"].any()
    assert gravec.evaluate(seen, vectors, "pairs").metrics["auc"] == 0


def test_a_relation_that_no_edge_has_is_named(folder):
    (folder / "test_pairs.csv").write_text("source,target,relation,label\na,c,z,1\nb,d,z,0\n")
    vectors = gravec.Embedding(list("abcd"), np.eye(4))
    assert "No edge has the relation z" in gravec.evaluate(folder, vectors, "pairs").notes[-1]


def test_pairs_follow_their_nodes(folder):
    graph = gravec.read(folder).keep_nodes([2, 0])
    assert graph.ids[[*graph.pairs.sources, *graph.pairs.targets]].tolist() == list("aacc")


def test_a_bad_label_is_placed(folder):
    (folder / "test_pairs.csv").write_text("source,target,relation,label\na,c,x,1\na,d,x,7\n")
    with pytest.raises(InputError, match="test, line 3"):
        gravec.read(folder)


def test_signs_of_given_pairs(tmp_path, capsys):
    graph = camps()
    side = gravec.Embedding(graph.ids, (graph.ids[:, None] % 2 * 2.0 - 1))
    found = gravec.predict(graph, side, "sign", pairs=[(0, 2), (0, 5), (7, 3)])
    assert found["sign"].tolist() == [1, -1, 1]
    assert not found.validation
    with pytest.raises(ParameterError, match="pairs"):
        gravec.predict(graph, task="sign")
    edges = graph.edge_list()
    rows = [
        f"{u},{v},{w}" for u, v, w in zip(edges.sources, edges.targets, edges.weights, strict=True)
    ]
    (tmp_path / "g.csv").write_text("\n".join(["source,target,weight", *rows]))
    (tmp_path / "p.csv").write_text("source,target\n0,2\n0,5\n")
    with pytest.raises(SystemExit, match=r"^0$"):
        main(f"predict {tmp_path}/g.csv --task sign --pairs {tmp_path}/p.csv -d 8".split())
    assert [line.split()[2] for line in capsys.readouterr().out.splitlines()] == ["sign", "1", "-1"]


def test_auto_gives_a_bipartite_graph_scores_that_rank_items():
    embedding = gravec.embed(shop(), dim=3)
    assert embedding.info["method"] == "gebe"
    scores = embedding.score("u0", [f"i{i}" for i in range(60)]).reshape(-1, 3)
    assert scores[:, 0].min() > scores[:, 1:].max()


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("cause", ["camps", "standing"])
def test_auto_predicts_signs_whether_camps_or_standing_decide_them(cause, directed):
    graph = camps(directed)
    if cause == "standing":
        edges = graph.edge_list()
        shunned = (edges.targets % 5 == 0) | ((edges.sources % 5 == 0) & (not directed))
        graph = graph.with_edges(replace(edges, weights=1 - 2.0 * shunned))
    result = gravec.evaluate(graph, task="sign", repeats=1)
    assert result.metrics["auc"] > 0.95
    assert "sign-blend" in result.notes[-1]


def test_signs_follow_the_recent_record_where_reputations_change():
    rng = np.random.default_rng(0)
    sources, targets = rng.integers(200, size=(2, 6000))
    times = np.arange(6000)
    shunned = targets % 4 == (times > 3600)  # One quarter of the nodes, and later another.
    rows = {"source": sources, "target": targets, "weight": 1 - 2.0 * shunned, "time": times}
    graph = gravec.read(rows, directed=True)
    result = gravec.evaluate(graph, task="sign", repeats=1)
    assert result.baselines["past signs"]["auc"] > 0.95 > result.metrics["auc"]
    found = gravec.predict(graph, task="sign", pairs=[(2, 4), (2, 5)])
    assert found.method == "past signs"
    assert dict(zip(found["target"], found["sign"], strict=True)) == {4: 1, 5: -1}
    assert gravec.predict(graph, "sign-blend", "sign", pairs=[(2, 4)]).method == "sign-blend"


def test_a_concatenation_alone_cannot_see_camps():
    result = gravec.evaluate(camps(True), task="sign", operator="concatenation", repeats=1)
    assert result.metrics["auc"] < 0.7
