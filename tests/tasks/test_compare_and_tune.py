import csv
import json
import sys
import time
from dataclasses import replace

import numpy as np
import pytest

import gravec
from gravec import Embedding, Estimator
from gravec.errors import InputError, MissingExtraError, ParameterError
from gravec.parameters import Fraction
from gravec.tasks.tuning import default_space
from tests.tasks.helpers import blocks, constant, truth_vectors

GRAPH = blocks()


def crashes(graph):
    raise RuntimeError("out of luck")


def test_methods_are_ranked_and_a_failure_stops_no_other():
    table = gravec.compare(GRAPH, [constant, crashes, "tadw", "prone"], "node", dim=8)
    assert [result.method for result in table] == ["prone", "constant"]
    assert table.failures["crashes"] == "RuntimeError: out of luck"
    assert "needs node features" in table.failures["tadw"]
    assert table["prone"].metrics == gravec.evaluate(GRAPH, "prone", "node", dim=8).metrics
    for words in ("time", "memory", "(majority class)", "crashes failed"):
        assert words in str(table)
    with pytest.raises(InputError, match="Every method failed"):
        gravec.compare(GRAPH, [crashes])


def test_time_and_memory_are_those_of_the_fit():
    def costly(graph):
        ballast = np.ones(2**24)
        time.sleep(0.2)
        return Embedding(graph.ids, ballast[: graph.n_nodes, None])

    result = gravec.evaluate(GRAPH, costly, "node", repeats=1)
    assert result.seconds >= 0.2
    assert result.peak_bytes > 0.9 * 2**27


def test_parameters_go_to_the_methods_that_have_them_and_tell_twins_apart():
    methods = [gravec.ProNE(mu=0.1), gravec.ProNE(mu=0.3), "fastrp"]
    table = gravec.compare(GRAPH, methods, dim=8, theta=0.4, repeats=1)
    assert table["prone(mu=0.3)"].params["theta"] == 0.4
    assert table["fastrp"].params["dim"] == 8
    assert methods[0].dim == 128


def test_json_and_csv_hold_the_table_and_names_stay_text(tmp_path):
    hostile = replace(truth_vectors(GRAPH), method="=SUM(A1) $x")
    table = gravec.compare(GRAPH, [hostile, crashes], "node", repeats=1)
    for name in ("t.json", "t.csv"):
        table.save(tmp_path / name)
    table.plot(tmp_path / "t.svg")
    saved = json.loads((tmp_path / "t.json").read_text(), parse_constant=pytest.fail)
    assert saved["results"][0]["metrics"] == table[0].metrics
    rows = list(csv.DictReader((tmp_path / "t.csv").read_text().splitlines()))
    assert (rows[0]["method"], float(rows[0]["accuracy"])) == ("'=SUM(A1) $x", 1)
    assert [row["kind"] for row in rows] == ["method"] * 2 + ["baseline"] * 3


@pytest.mark.parametrize(("sweep", "values"), [("dim", [1, 8]), ("train_share", [0.02, 0.8])])
def test_sweep_varies_one_setting_and_draws_it(sweep, values, tmp_path):
    table = gravec.compare(GRAPH, ["prone"], "node", sweep=sweep, values=values)
    poor, good = (result.metrics["micro_f1"] for result in table)
    assert poor + 0.1 < good
    line = table.plot(tmp_path / "sweep.png").axes[0].lines[0]
    assert line.get_xydata().tolist() == [[values[0], poor], [values[1], good]]
    assert (tmp_path / "sweep.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"task": "lnk"}, "Did you mean 'link'"),
        ({"metric": "f2"}, "no metric 'f2'"),
        ({"dimm": 3}, "Did you mean 'dim'"),
        ({"n_clusters": 3}, "belongs to the task 'cluster'"),
        ({"train_share": 1}, "train_share must be"),
        ({"repeats": 0}, "repeats must be"),
        ({"values": [2]}, "belongs to a sweep"),
        ({"sweep": "dim", "dim": 3}, "being swept"),
        ({"sweep": "train_share", "task": "cluster"}, "no training share"),
    ],
)
def test_bad_option_is_refused(options, message):
    with pytest.raises(ParameterError, match=message):
        gravec.compare(GRAPH, ["prone"], **options)


def noisy_method(seen):
    class Noisy(Estimator):
        noise: Fraction = 0.9

        def _embed(self, graph):
            seen.append(graph)
            blur = np.random.default_rng(0).normal(size=(graph.n_nodes, 4))
            return Embedding(graph.ids, truth_vectors(GRAPH).vectors + self.noise * blur)

    return Noisy(dim=4)


@pytest.mark.parametrize("task", ["link", "node"])
def test_tuning_improves_and_never_sees_the_test_part(task):
    seen = []
    tuned = gravec.tune(
        GRAPH, noisy_method(seen), task, trials=10, metric="auc" * (task == "link") or None
    )
    assert len(tuned.history) == 10
    assert tuned.estimator.noise == tuned.params["noise"] < 0.5
    assert tuned.metrics[tuned.metric] > tuned.untuned.metrics[tuned.metric] + 0.1
    assert f"--set noise={tuned.params['noise']}" in str(tuned)

    def cells(graph):
        matrix = graph.adjacency if task == "link" else graph.labels.matrix
        return set(zip(*matrix.nonzero(), strict=True))

    training = cells(gravec.training_graph(GRAPH, task))
    assert all(cells(graph) < training for graph in seen[:10])
    assert [cells(graph) for graph in seen[10:]] == [training] * 2


def test_search_is_unchanged_by_the_test_labels():
    part = np.arange(240) % 3
    graph = replace(GRAPH, split={"train": part == 0, "valid": part == 1, "test": part == 2})
    rows = np.where(part == 2, 0, np.arange(240))
    spoilt = replace(graph, labels=replace(graph.labels, matrix=graph.labels.matrix[rows]))
    first, second = (gravec.tune(g, noisy_method([]), "node", trials=6) for g in (graph, spoilt))
    assert first.history == second.history
    assert first.metrics != second.metrics


def test_budget_ends_the_search_and_a_failed_attempt_does_not():
    assert len(gravec.tune(GRAPH, noisy_method([]), budget=1e-6).history) == 1
    tuned = gravec.tune(GRAPH, noisy_method([]), trials=6, space={"noise": [0.1, 7.0]})
    assert {score is None for _, score in tuned.history} == {False, True}


@pytest.mark.parametrize("method", gravec.methods(), ids=lambda method: method.name)
def test_default_space_holds_only_values_that_the_method_accepts(method):
    estimator = method.load()()
    for name, values in default_space(estimator).items():
        for value in values if isinstance(values, tuple) else ():
            replace(estimator, **{name: value}).check_params()


def test_tuning_says_what_it_cannot_do(monkeypatch):
    with pytest.raises(ParameterError, match="holds nothing out"):
        gravec.tune(GRAPH, "prone", "cluster")
    with pytest.raises(ParameterError, match="no parameter left"):
        gravec.tune(GRAPH, "auto")
    monkeypatch.setitem(sys.modules, "optuna", None)
    with pytest.raises(MissingExtraError, match=r"gravec\[tune\]"):
        gravec.tune(GRAPH, "prone")
