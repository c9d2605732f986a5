"""Ranking, answering, scoring and extending, from Python and the command line."""

import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import rankdata

import gravec
from gravec.cli import main
from gravec.engines.triple.ranking import Known, filtered_ranks
from gravec.errors import GravecError, InputError, NumericalError, ParameterError, UnknownIdError
from gravec.tasks.predict import triples
from tests.knowledge.test_engine import random_triples

QUICK = {"dim": 16, "epochs": 3}


def facts(graph):
    edges, ids = graph.edges, graph.ids
    names = edges.relations.names[edges.relations.codes]
    return set(zip(ids[edges.sources], names, ids[edges.targets], strict=True))


def table(rows):
    return dict(zip(("head", "relation", "tail", "split"), zip(*rows, strict=True), strict=False))


@settings(max_examples=25, deadline=None)
@given(st.integers(0, 999), st.integers(1, 5))
def test_ranks_are_filtered_and_ties_are_averaged(seed, levels):
    rng = np.random.default_rng(seed)
    triples, scores = random_triples(60, 11, 2, rng), rng.integers(levels, size=(12, 4, 12)) * 1.0
    both = triples.both_ways()
    ranks = filtered_ranks(lambda e, r: scores[e, r], both, Known([triples], 12), np.array([11]))
    for h, r, t, rank in zip(both.heads, both.relations, both.tails, ranks, strict=True):
        rivals = np.setdiff1d(range(11), both.tails[(both.heads == h) & (both.relations == r)])
        assert rank == rankdata(-scores[h, r, [t, *rivals]])[0]
    with pytest.raises(NumericalError):
        filtered_ranks(lambda e, r: scores[e, r] * np.nan, both, Known([triples], 12), [])


def test_unseen_entities_and_relations_are_counted_and_reported():
    rows = [(f"e{i}", "next", f"e{i + 1}", "train") for i in range(9)]
    rows += [(f"e{i + 1}", "previous", f"e{i}", "train" if i < 7 else "test") for i in range(9)]
    rows += [("new", "next", "e0", "test"), ("e1", "novel", "e5", "test")]
    result = gravec.evaluate(table(rows), "distmult", repeats=1, **QUICK)
    assert result.task == "triple"
    assert "2 test triples have an entity or relation" in str(result).replace("\n", " ")
    groups = result.groups
    assert [groups[name]["count"] for name in ("heads", "seen in training", "unseen")] == [4, 2, 2]
    assert result.metrics["mrr"] == pytest.approx((groups["seen in training"]["mrr"] + 1 / 6) / 2)
    assert result.baselines["one-step rules"]["hits@1"] == 0.5


def test_random_triples_score_at_chance_though_each_has_an_inverse():
    ends = np.random.default_rng(0).integers(200, size=(1500, 2)).tolist()
    rows = [row for a, b in ends for row in ((a, "to", b), (b, "from", a))]
    result = gravec.evaluate(table(rows), "complex", repeats=1, batch_size=512, **QUICK)
    assert max(result.metrics["mrr"], result.baselines["one-step rules"]["mrr"]) < 0.06


@pytest.mark.filterwarnings("ignore::gravec.GravecWarning")
def test_compare_and_tune_rank_triples_with_any_method(family):
    table = gravec.compare(family, ["distmult", "hope"], repeats=1, dim=8, epochs=2)
    assert [result.task for result in table] == ["triple"] * 2
    assert gravec.tune(family, "transe", trials=2, dim=8, epochs=1).result.task == "triple"


def test_the_missing_relatives_are_the_first_answers(family, trained):
    known = facts(family)
    missing = [(t, r, h) for h, r, t in known if r == "sibling" and (t, r, h) not in known]
    for queries in ([(h, r, "?") for h, r, _ in missing], [(None, r, t) for _, r, t in missing]):
        found = gravec.predict(family, trained, query=queries, k=2)
        answers = {(row["head"], row["relation"], row["tail"]) for row in found}
        assert not answers & known
        assert np.mean([fact in answers for fact in missing]) > 0.8


def test_a_method_is_validated_and_mistakes_come_before_its_training(family, trained):
    found = gravec.predict(family, "complex", query=("p0", "spouse", "?"), k=999, **QUICK)
    assert found["rank"].tolist() == list(range(1, 119))
    assert (np.diff(found["score"]) <= 0).all()
    assert 0 < found.validation["mrr"] <= 1
    for method in (gravec.ComplEx(epochs=10**9), trained):
        with pytest.raises(UnknownIdError, match="no relation 'spose'"):
            gravec.predict(family, method, query=("p0", "spose", "?"))
        with pytest.raises(UnknownIdError, match="No node has the id 'nobody'"):
            gravec.predict(family, method, query=("?", "spouse", "nobody"))
        for query in (("p0", "spouse", "p1"), ("?", "spouse", "?"), "p0", [], None):
            with pytest.raises(ParameterError, match=r"\(head, relation, '\?'\)"):
                gravec.predict(family, method, query=query)
    with pytest.raises(ParameterError, match="prone cannot score relations"):
        gravec.predict(family, "prone", query=("p0", "spouse", "?"))


def test_an_entity_is_its_own_answer_only_under_a_relation_that_has_a_loop(family, trained):
    rows = [*facts(family), ("p7", "spouse", "p7")]
    looped = gravec.read(table(rows))
    for relation, own in (("spouse", True), ("sibling", False)):
        for query, end in ((("p2", relation, "?"), "tail"), (("?", relation, "p2"), "head")):
            assert ("p2" in gravec.predict(looped, trained, query=query, k=999)[end]) == own


def test_hin2vec_answers_and_does_not_see_the_triples_that_validate_it(family, monkeypatch):
    seen, fit = [], gravec.HIN2Vec._embed
    monkeypatch.setattr(gravec.HIN2Vec, "_embed", lambda m, g: seen.append(g.n_edges) or fit(m, g))
    found = gravec.predict(family, "hin2vec", query=("p2", "sibling", "?"), k=3, **QUICK)
    assert (found.method, len(found)) == ("hin2vec", 3)
    assert f"On {family.n_edges - seen[0]} triples held out" in found.summary


def test_auto_answers_by_rules_where_they_validate_better(family, trained, monkeypatch):
    blind = replace(trained, vectors=0 * trained.vectors)
    for vectors, method in ((trained, "complex"), (blind, "one-step rules")):
        monkeypatch.setattr(gravec.ComplEx, "_embed", lambda *_, vectors=vectors: vectors)
        assert gravec.predict(family, query=("p0", "spouse", "?"), dim=64).method == method


def test_a_weak_rule_does_not_outrank_a_frequent_answer():
    rng = np.random.default_rng(0)
    rows = [(h, "likes", t) for h in range(30, 130) for t in range(30) if rng.random() < 0.8]
    rows += [(h, "sees", t) for h in range(30, 130) for t in rng.choice(130, 40, replace=False)]
    split = np.where(rng.random(len(rows)) < 0.9, "train", "test")
    graph = table([(*row, part) for row, part in zip(rows, split, strict=True)])
    found = gravec.evaluate(graph, "distmult", repeats=1, dim=2, epochs=1).baselines
    assert found["one-step rules"]["mrr"] > 0.97 * found["relation frequency"]["mrr"]


def test_without_pytorch_the_better_count_answers(family, monkeypatch):
    monkeypatch.setattr(type(gravec.ComplEx().method), "installed", False)
    found = gravec.predict(family, query=("p0", "spouse", "?"))
    assert found.method == "one-step rules"
    assert found.validation["mrr"] > 0.5
    graph = gravec.read(table([(h, "likes", t) for h in range(9, 99) for t in range(h % 9)]))
    blind = {"one-step rules": lambda entities, _: np.zeros((len(entities), graph.n_nodes))}
    counts = triples.triple_baselines
    monkeypatch.setattr(triples, "triple_baselines", lambda *given: counts(*given) | blind)
    assert gravec.predict(graph, query=(10, "likes", "?")).method == "relation frequency"


def test_scores_take_one_relation_or_one_for_each_pair(trained):
    each = trained.score("p0", "p2", trained.relations)
    assert each[1] == trained.score("p0", "p2", "mother_of")[0] == each.max()
    assert len(trained.score([], [], "spouse")) == 0
    with pytest.raises(InputError, match="3 pairs but 2 relations"):
        trained.score("p0", ["p1", "p2", "p3"], ["spouse", "sibling"])
    with pytest.raises(GravecError, match="tied to its axes"):
        gravec.align(trained, trained)


@pytest.mark.parametrize("name", ["complex", "rotate"])
def test_a_new_entity_is_placed_by_its_triples(name, family):
    new = np.arange(120) % 12 == 4
    old = gravec.embed(family.keep_nodes(~new), name, dim=32, epochs=20, batch_size=128)
    grown = gravec.extend(old, family)
    scores = np.array([grown.score(old.ids, child, "mother_of") for child in family.ids[new]])
    mothers = family.ids[np.flatnonzero(new) - 4]
    assert np.mean(old.ids[scores.argmax(axis=1)] == mothers) >= 0.8


def test_auto_takes_a_knowledge_method_only_for_a_knowledge_graph(family, monkeypatch):
    small = family.keep_nodes(np.arange(12))
    assert gravec.embed(small, dim=8).relations is not None
    with pytest.warns(gravec.GravecWarning, match="ignores relations"):
        assert gravec.embed(replace(small, directed=False), dim=8).relations is None


def test_the_command_answers_a_query(trained, tmp_path, capsys):
    trained.save(path := tmp_path / "v.parquet")
    with pytest.raises(SystemExit, match=r"^0$"):
        main(["predict", "--vectors", str(path), "--query", "p0", "spouse", "?", "--json"])
    assert json.loads(capsys.readouterr().out)["predictions"][0]["tail"] == "p1"


def test_saved_vectors_and_auto_work_without_pytorch(trained, tmp_path):
    trained.save(path := tmp_path / "v.parquet")
    code = f"""
import sys
sys.modules["torch"] = None
import gravec
vectors, family = gravec.load({str(path)!r}), gravec.datasets.family(21)
print(vectors.score("p0", "p1", "spouse")[0], len(vectors.similar("p2")))
print(len(gravec.extend(vectors, family)))
print(gravec.predict(family, query=("p0", "spouse", "?")).method)
import inspect
print(gravec.embed(family, dim=8).info["method"], "TransE" in dict(inspect.getmembers(gravec)))
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    score, *rest = done.stdout.split()
    assert float(score) == pytest.approx(trained.score("p0", "p1", "spouse")[0])
    assert rest == ["10", "126", "one-step", "rules", "atlas", "False"]
    assert "auto would take complex here" in done.stderr
