"""The command line. Evaluation, prediction and pictures have their own files."""

import inspect
import json
import shlex
import sys
from pathlib import Path

import numpy as np
import pytest

import gravec
from gravec.cli import common, main, reading
from gravec.io.collection import KEYWORDS
from gravec.parameters import set_flags

EDGES = "from,to,score\nann,bob,3\nbob,cy,1\ncy,ann,2\ncy,Jon Snow,5\nJon Snow,007,1\n"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Run a command beside edges.csv, and return its stdout, or its stderr if it is to fail."""
    monkeypatch.chdir(tmp_path)
    Path("edges.csv").write_text(EDGES)

    def command(line, *more, status=0):
        with pytest.raises(SystemExit) as stop:
            main([*line.split(), *more])
        out, err = capsys.readouterr()
        assert stop.value.code == status, err
        return err if status else out

    yield command
    gravec.set_quiet(False)


def test_embed_gives_what_python_gives(run):
    line = "embed edges.csv -m node2vec -d 8 --set p=0.5 --seed 3 --threads 1 -o v.parquet --where"
    assert run(line, "score > 1") == ""
    expected = gravec.embed("edges.csv", "node2vec", dim=8, p=0.5, seed=3, where="score > 1")
    saved = gravec.load("v.parquet")
    assert saved.ids.tolist() == expected.ids.tolist()
    assert np.array_equal(saved.vectors, expected.vectors)


def test_embed_defaults_to_auto_and_takes_built_in_graphs(run):
    run("embed karate -o v.parquet")
    assert repr(gravec.load("v.parquet")) == "Embedding(34 x 128, auto)"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("embed missing.csv -o v.parquet", "no file 'missing.csv'"),
        ("embed missing.csv -o nowhere/v.parquet", "no folder"),
        ("embed missing.csv -o v.what", "gives no format"),
        ("embed missing.csv -m deepwalk --set windw=3 -o v.parquet", "Did you mean 'window'"),
        ("embed edges.csv --set p -o v.parquet", "NAME=VALUE"),
        ("embed edges.csv -d 4 --set dim=8 -o v.parquet", "given twice"),
        ("embed edges.csv -m netmf --device cuda -o v.parquet", "runs on the CPU only"),
        ("embed edges.csv -o edges.csv", "is an input"),
        ("embed edges.csv -o v.emb", "cannot hold the id 'Jon Snow'"),
        ("embed edges.csv --weight score --no-weight -o v.parquet", "not both"),
        ("embed edges.csv -m deepwalk --set learning_rate=1000 -o v.parquet", "diverged"),
        ("walks edges.csv -p 0 -o walks.tsv", "p must be"),
        ("walks edges.csv -o edges.csv", "is an input"),
        ("extend edges.csv edges.csv -o v.parquet", "edges.csv holds a graph, not vectors"),
        ("embed edges.csv -m node2vec --set p=1,q=2 -o v.parquet", "a --set of its own"),
        ("embed edges.csv --set dimensions=8 -o v.parquet", "Did you mean 'dim'"),
        ("evaluate edges.csv -m prone,fastrp", "use `gravec compare`"),
        ("methods nod2vec", "Did you mean 'node2vec'"),
    ],
)
def test_a_mistake_is_one_message_and_writes_nothing(run, line, message):
    assert message in run(line, status=1).splitlines()[-1]
    assert [path.name for path in Path().iterdir()] == ["edges.csv"]
    assert Path("edges.csv").read_text() == EDGES


def test_an_input_is_kept_even_if_the_shell_left_a_tilde(run, monkeypatch):
    monkeypatch.setenv("HOME", str(Path.cwd()))
    for line in ("edges.csv --output=~/edges.csv", "~/edges.csv -o edges.csv"):
        assert "is an input" in run(f"embed {line}", status=1)
    assert Path("edges.csv").read_text() == EDGES


@pytest.mark.parametrize("value", [0.5, None, "katz", "none", "a,b", [2], (0, 0.5), ["a b", "c"]])
def test_printed_settings_read_back(value):
    _, setting = shlex.split(set_flags({"name": value}))
    assert common.keywords([setting]) == {"name": value}


def test_every_keyword_of_read_is_an_option():
    keywords = {*inspect.signature(gravec.read).parameters, *KEYWORDS} - {"data"}
    assert set(reading._OPTIONS) == keywords


@pytest.mark.parametrize(
    ("text", "value"),
    [("1e-3", 0.001), ("TRUE", True), ("none", None), ("katz", "katz"), ("1,0.5", (1, 0.5))],
)
def test_set_values(text, value):
    assert common.keywords([f"walk-length={text}"]) == {"walk_length": value}


def test_walks_are_those_of_python_as_ids(run):
    graph = gravec.read("edges.csv", directed=True)
    rows = gravec.walks(graph, walk_length=6, num_walks=3, q=2)
    expected = [graph.ids[walk[walk >= 0]].tolist() for walk in rows]
    line = "walks edges.csv --directed --walk-length 6 --num-walks 3 -q 2"
    assert [walk.split("\t") for walk in run(line).splitlines()] == expected
    run(line + " --json -o walks.jsonl")
    assert [*map(json.loads, Path("walks.jsonl").read_text().splitlines())] == expected


def test_info_accounts_for_every_line(run):
    Path("edges.csv").write_text("# friends\nsource,target\na,b\na,b\n\nb,c\nd,d\n")
    facts = json.loads(run("info edges.csv --directed --json"))
    assert sum(facts["reading"]["lines"].values()) == 7
    names = "nodes", "edges", "components", "isolated", "sinks", "self_loops"
    assert [facts["graph"][name] for name in names] == [4, 3, 2, 1, 1, 1]
    costs = {cost["name"]: cost for cost in facts["methods"]}
    assert "tadw" not in costs
    assert (costs["harp"]["ignores"], costs["app"]["ignores"]) == (["direction"], [])
    timed = {cost["name"]: cost for cost in json.loads(run("info messages --json"))["methods"]}
    assert (timed["deepwalk"]["ignores"], timed["ctdne"]["ignores"]) == (["time"], [])
    assert "Largest component  3" in run("info edges.csv --source 0 --target 1")


def test_methods(run):
    names = [method.name for method in gravec.methods()]
    assert [record["name"] for record in json.loads(run("methods --json"))] == names
    assert [line.split()[0] for line in run("methods").splitlines()[1:]] == names
    assert json.loads(run("methods node2vec --json"))["defaults"]["walk_length"] == 80
    assert "Grover and Leskovec" in run("methods node2vec")


def test_a_method_is_described_without_its_extra(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    monkeypatch.delitem(sys.modules, "gravec.recipes.whole.sequences", raising=False)
    record = gravec.registry.find("patchy-san")
    text = run("methods patchy-san")
    assert all(words in text for words in (record.summary, "features", '"gravec[neural]"'))
    assert json.loads(run("methods patchy-san --json"))["extra"] == "neural"


def test_updating_commands(run):
    run("embed edges.csv -m deepwalk -d 8 -o old.parquet")
    Path("grown.csv").write_text(EDGES + "dee,ann,1\n")
    run("extend old.parquet grown.csv -o new.parquet")
    old, new = gravec.load("old.parquet"), gravec.load("new.parquet")
    assert new.ids.tolist() == [*old.ids, "dee"]
    assert new.vectors[:-1].tobytes() == old.vectors.tobytes()
    run("refit old.parquet grown.csv --set num_walks=2 -o refit.parquet")
    assert gravec.load("refit.parquet").params["num_walks"] == 2
    run("align new.parquet old.parquet -o aligned.parquet")
    np.testing.assert_allclose(
        gravec.load("aligned.parquet").score("dee", old.ids), new.score("dee", old.ids), atol=1e-5
    )
    assert len(json.loads(run("drift old.parquet grown.csv -k 2 --json"))) == 2


def test_version(run):
    assert run("--version") == f"gravec {gravec.__version__}\n"


def test_saved_vectors_are_features_without_their_attributes_and_arrays(run):
    clubs = {node: {"club": node < "c"} for node in ("ann", "bob", "cy", "Jon Snow", "007")}
    vectors = gravec.embed("edges.csv", "hope", dim=2, directed=True, nodes=clubs)
    vectors.save("v.parquet")
    for data, features in (("edges.csv", "v.parquet"), ("v.parquet", None), (None, vectors)):
        assert np.array_equal(gravec.read(data, features=features).features, vectors.vectors)
    assert "GRAPH --vectors FILE" in run("evaluate v.parquet", status=1)
    with pytest.raises(gravec.GravecError, match="where a graph belongs"):
        gravec.evaluate(vectors, "edges.csv")


def test_a_task_has_both_of_its_names_in_every_command(run, caplog):
    for task in ("node", "label"):
        assert "task: node" in run(f"evaluate karate -m prone -d 4 --repeats 1 --task {task}")
        assert "probability" in run(f"predict karate -m prone -d 4 --for 1 --task {task}")
    assert "--task node" not in caplog.text
    gravec.evaluate(gravec.datasets.karate(), "prone", dim=4, labels={0: "a", 33: "b"})
    assert "--task node" in caplog.text


def test_a_node_asked_for_by_name_is_answered_with_names(run):
    names = {"name": np.array(["Ann", "Bob", "Cy"], object)}
    gravec.Embedding([1, 2, 3], [[1, 0], [1, 1], [0, 1]], attributes=names).save("v.parquet")
    assert json.loads(run("similar v.parquet Ann -k 1 --json"))[0]["name"] == "Bob"
    assert "name" not in run("similar v.parquet 1")


def test_info_lists_a_few_methods_of_each_family_unless_asked_for_all(run):
    few, every = run("info karate"), run("info karate --all")
    assert "node2vec " in few
    assert "walklets" in every
    assert f"--all lists {every.count(chr(10)) - few.count(chr(10)) + 1} more" in few
