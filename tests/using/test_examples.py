import runpy
import sys
from pathlib import Path

import numpy as np
import pytest

import gravec

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def run(monkeypatch, capsys):
    def run(name, *paths):
        monkeypatch.setattr(sys, "argv", [name, *map(str, paths)])
        runpy.run_path(EXAMPLES / name, run_name="__main__")
        lines = capsys.readouterr().out.splitlines()
        return [line.split("\t") for line in lines if "\t" in line]

    return run


def write(path, rows):
    path.write_text("".join(f"{a},{b}\n" for a, b in rows))
    return path


def choices(count):
    """Each of ``count`` people picks 10 of the 20 things in one of four groups."""
    rng = np.random.default_rng(0)
    return [(f"a{a}", f"b{4 * b + a % 4}") for a in range(count) for b in rng.permutation(20)[:10]]


def group(node):
    return int(node[1:]) % 4


def test_protein_function(run, tmp_path):
    edges = gravec.datasets.block_model().edge_list()
    pairs = [(f"P{u}", f"P{v}") for u, v in zip(edges.sources, edges.targets, strict=True)]
    known = [(f"P{row}", f"GO:{row // 100}") for row in range(0, 400, 2)]
    files = write(tmp_path / "e.csv", pairs), write(tmp_path / "l.csv", [("id", "label"), *known])
    rows = run("protein_function.py", *files)
    assert len(rows) == 10
    assert all(label == f"GO:{int(node[1:]) // 100}" for node, label, _ in rows)


def test_drug_disease(run, tmp_path):
    rows = run("drug_disease.py", write(tmp_path / "e.csv", choices(100)))
    assert len(rows) == 10
    assert all(a[0] + b[0] == "ab" and group(a) == group(b) for a, b, _ in rows)


def test_recommendations(run, tmp_path):
    files = write(tmp_path / "a.csv", choices(100)), write(tmp_path / "b.csv", choices(108))
    rows = run("recommendations.py", *files)
    assert {user for user, _ in rows} == {f"a{a}" for a in range(100, 108)}
    assert all(group(a) == group(b) and (a, b) not in choices(108) for a, b in rows)
