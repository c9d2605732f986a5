import json

import pytest
from typer.testing import CliRunner

import gravec
from gravec.cli import app
from gravec.errors import ParameterError


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = [f"{n},member {n},{'ab'[n % 2]}\n" for n in range(34)]
    (tmp_path / "nodes.csv").write_text("id,name,type\n" + "".join(rows))

    def run(line, *more, **options):
        arguments = [*line.split(), *more]
        result = CliRunner().invoke(app, arguments, catch_exceptions=False, **options)
        assert result.exit_code == 0, result.output
        return json.loads(result.stdout) if "--json" in line else result.stdout

    run("embed karate --nodes nodes.csv -m prone -d 8 -o v.parquet")
    return run


def test_similar_asks_by_id_name_or_lines(run):
    expected = gravec.load("v.parquet").similar(5, 3, type="a")
    rows = run("similar v.parquet 5 -k 3 --type a --show name --json", "Member 5")
    assert [(row["id"], row["score"]) for row in rows] == expected * 2
    assert rows[0]["name"] == f"member {expected[0][0]}"
    assert len(run("similar v.parquet - -k 2", input="1\r\n2\r\n").splitlines()) == 5
    assert len(run("similar v.parquet --all -k 1 --json")) == 34


def test_predict_prints_what_python_returns(run, caplog):
    expected = gravec.predict(gravec.datasets.karate(), for_nodes=5, k=2, dim=8)
    assert run("predict karate --for 5 -k 2 -d 8 --json") == expected.to_dict()
    assert run("predict karate --vectors v.parquet --show name").split()[1] == "source_name"
    assert "NOT validated" in caplog.text


def test_communities_and_edges_are_pooled_from_files(run):
    run("predict --vectors v.parquet --task community --n-clusters 3 -o groups.csv")
    run("pool v.parquet --groups groups.csv -o groups.parquet")
    assert gravec.load("groups.parquet").vectors.shape == (3, 8)
    run("predict karate -m adamic-adar -k 4 -o links.tsv")
    run("pool v.parquet --edges links.tsv --operator concatenation -o edges.parquet")
    assert gravec.load("edges.parquet").vectors.shape == (4, 16)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("similar v.parquet", "Name some nodes"),
        ("predict karate -o links.xlsx", ".csv or .tsv"),
        ("predict karate --exclude nodes.csv -o nodes.csv", "is an input"),
        ("pool v.parquet --groups nodes.csv --operator l1 -o x.parquet", "--pooling"),
    ],
)
def test_mistakes_are_named(run, line, message):
    with pytest.raises(ParameterError, match=message):
        run(line)
