"""Embeddings and fitted models, to files and back."""

import csv
import json
import tempfile
import tracemalloc
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gravec
from benchmarks.peers import GENSIM
from gravec import Embedding
from gravec.errors import GravecError, InputError
from gravec.io import check_output, files
from gravec.io.vectors import parquet
from tests.peers import run_in

EXTENSIONS = ["parquet", "csv", "tsv", "csv.gz", "npz", "emb", "bin", "projector"]
IDS = ["007", "7", "1e5", "NA", "Zoë", "@alice", "-5", 'a,"b"']


def embedding(ids=IDS, **parts):
    return Embedding(ids, np.random.default_rng(0).normal(size=(len(ids), 3)), **parts)


def round_trip(saved, path):
    saved.save(path)
    return gravec.load(path)


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_ids_and_vectors_come_back_exactly(tmp_path, extension):
    loaded = round_trip(embedding(), tmp_path / f"v.{extension}")
    assert loaded.ids.tolist() == IDS
    assert np.array_equal(loaded.vectors, embedding().vectors)


@given(
    st.lists(st.text("a1 '\"=+-@,\t\n\ré\0\ufeff", max_size=4), min_size=1, max_size=5, unique=True)
)
def test_ids_survive_or_nothing_is_written(ids):
    for extension in EXTENSIONS:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / f"v.{extension}"
            try:
                embedding(ids).save(path)
            except InputError:
                assert extension != "parquet"
                assert not list(Path(folder).iterdir())
            else:
                assert gravec.load(path).ids.tolist() == ids


@pytest.mark.parametrize(
    "ids", [[3, 2**53 + 1], [1, "1"], [("user", 1), ("item", "1")], [10**25, 1], [0.5, 2.0]]
)
def test_parquet_keeps_the_types_of_ids(tmp_path, ids):
    assert repr(round_trip(embedding(ids), tmp_path / "v.parquet").ids.tolist()) == repr(ids)


def test_ids_that_collide_as_text_are_refused(tmp_path):
    with pytest.raises(InputError, match="both be written"):
        embedding([1, "1"]).save(tmp_path / "v.csv")


def test_a_formula_stays_text(tmp_path):
    ids = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "'=1", "@alice", "-5"]
    path = tmp_path / "v.csv"
    assert round_trip(embedding(ids), path).ids.tolist() == ids
    cells = [row[0] for row in csv.reader(path.read_text().splitlines())][1:]
    assert cells == [*(f"'{node}" for node in ids[:5]), "@alice", "-5"]


def test_pandas_and_duckdb_open_the_parquet(tmp_path):
    duckdb = pytest.importorskip("duckdb")
    (saved := embedding()).save(path := tmp_path / "v.parquet")
    for frame in (pd.read_parquet(path), duckdb.read_parquet(str(path)).df()):
        assert frame["id"].tolist() == IDS
        assert np.array_equal(np.stack(frame["vector"]), saved.vectors)


COPY_WITH_GENSIM = """
from gensim.models import KeyedVectors

for extension, binary in ("emb", False), ("bin", True):
    theirs = KeyedVectors.load_word2vec_format(f"ours.{extension}", binary=binary)
    theirs.save_word2vec_format(f"theirs.{extension}", binary=binary)
    print(ascii(theirs.index_to_key))
"""


def test_gensim_reads_ours_and_we_read_gensims(tmp_path):
    saved, extensions = embedding(), ("emb", "bin")
    for extension in extensions:
        saved.save(tmp_path / f"ours.{extension}")
    seen = run_in(GENSIM, COPY_WITH_GENSIM, cwd=tmp_path)
    assert seen.splitlines() == [ascii(IDS)] * 2
    for extension in extensions:
        assert np.array_equal(gravec.load(tmp_path / f"theirs.{extension}")[IDS], saved.vectors)


def test_vectors_of_the_original_node2vec(data):
    loaded = gravec.load(data / "formats" / "karate.emb")
    assert (loaded.vectors.shape, loaded["1"][0]) == ((34, 128), np.float32(-0.014876))


def test_a_version_1_file_still_loads():
    path = Path(__file__).parent / "fixtures" / "version-1.parquet"
    loaded, model = gravec.load(path), gravec.load_model(path)
    assert loaded.ids.tolist() == ["007", 7, ("user", 7)]
    assert loaded.vectors.tolist() == [[1, 0], [0.5, 2], [0, 0]]
    assert loaded.arrays["target"].tolist() == [[0, 1], [3, 0], [0, 0]]
    assert loaded.untrained.tolist() == [False, False, True]
    assert loaded.types.tolist() == ["item", "item", "user"]
    assert loaded.attributes["name"].tolist() == ["Bond", None, "Zoë"]
    assert (loaded.method, loaded.params["seed"], model.seed) == ("deepwalk", 5, 5)


@pytest.mark.parametrize("extension", ["parquet", "npz", "emb", "bin", "csv.gz"])
def test_a_truncated_file_is_a_clear_error(tmp_path, extension):
    embedding().save(path := tmp_path / f"v.{extension}")
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(InputError, match="truncated"):
        gravec.load(path)


def test_a_newer_file_is_a_clear_error(tmp_path):
    embedding().save(path := tmp_path / "v.parquet")
    table = pq.read_table(path)
    header = json.loads(table.schema.metadata[b"gravec"]) | {"format_version": 99}
    pq.write_table(table.replace_schema_metadata({"gravec": json.dumps(header)}), path)
    with pytest.raises(InputError, match=r"version 99.*Upgrade"):
        gravec.load(path)


@pytest.mark.parametrize("name", ["missing/v.parquet", "v.unknown", "v.parquet.gz", "."])
def test_a_bad_path_can_be_found_before_training(tmp_path, name):
    with pytest.raises(GravecError):
        check_output(tmp_path / name)


def test_an_older_file_survives_a_full_disk(tmp_path, monkeypatch):
    def fill_the_disk(table, file, **settings):
        file.write(b"PAR1")
        raise OSError(28, "No space left on device")

    embedding().save(path := tmp_path / "v.parquet")
    monkeypatch.setattr(parquet.pq, "write_table", fill_the_disk)
    with pytest.raises(OSError, match="No space"):
        embedding(["new"]).save(path)
    assert gravec.load(path).ids.tolist() == IDS
    assert list(tmp_path.iterdir()) == [path]


def test_a_fitted_model_comes_back_with_its_state(tmp_path):
    signals = np.random.default_rng(0).random((34, 3), np.float32)
    graph = replace(gravec.datasets.karate(), features=signals)
    model = gravec.SpaGFT(dim=4, fdr=0.1, seed=3).fit(graph)
    model.save(path := tmp_path / "model.parquet")
    loaded = gravec.load_model(path)
    assert (type(loaded), loaded.get_params()) == (gravec.SpaGFT, model.get_params())
    assert np.array_equal(loaded.denoise(), model.denoise())
    assert set(gravec.load(path).arrays) == set(model.embedding_.arrays)


def test_the_settings_of_every_method_survive(tmp_path):
    for method in gravec.methods():
        model = method.load()()
        model.embedding_ = embedding()
        model.save(path := tmp_path / "model.parquet")
        assert gravec.load_model(path).recorded_params() == model.recorded_params()


def test_only_a_fitted_model_saves_and_only_a_model_loads(tmp_path):
    with pytest.raises(InputError, match="not been fitted"):
        gravec.DeepWalk().save(tmp_path / "v.parquet")
    embedding().save(tmp_path / "v.parquet")
    with pytest.raises(InputError, match="no model"):
        gravec.load_model(tmp_path / "v.parquet")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("v.csv", "id,d0,d1\ra,0.5,-1.25\r007,1.5,2\r"),
        ("v.csv", "id;d0;d1\na;0,5;-1,25\n007;1,5;2\n"),
        ("v.csv", "id\td0\td1\na\t0.5\t-1.25\n007\t1.5\t2\n"),
        ("v.csv", "id,d0,d1,\na,0.5,-1.25,\n  \n007,1.5,2,\n,,,\n"),
        ("v.emb", "2 2\ra 0.5 -1.25\r  \r007 1.5 2\r"),
    ],
)
def test_vectors_that_a_spreadsheet_or_an_editor_saved_again(name, text, tmp_path):
    (tmp_path / name).write_bytes(text.encode())
    loaded = gravec.load(tmp_path / name)
    assert loaded.ids.tolist() == ["a", "007"]
    assert loaded.vectors.tolist() == [[0.5, -1.25], [1.5, 2]]


@pytest.mark.parametrize(
    ("text", "message"),
    [("id,d0,d1\na,0.5,1\nb,n/a,2\n", r"line 3 .*'n/a'"), ("0.25,0.5\n-1.5,2\n", "ids belong")],
)
def test_a_table_that_is_no_vectors_is_refused_with_the_cause(text, message, tmp_path):
    (tmp_path / "v.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        gravec.load(tmp_path / "v.csv")


@pytest.mark.parametrize(("name", "text"), [("v.csv", "id,d0,d1\n"), ("v.emb", "0 2\n")])
def test_a_header_alone_is_no_embedding(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match="a header alone"):
        gravec.load(tmp_path / name)


@pytest.mark.parametrize("extension", ["csv", "csv.gz", "emb", "bin", "npz", "parquet"])
def test_loading_holds_little_more_than_the_vectors(tmp_path, monkeypatch, extension):
    monkeypatch.setattr(files, "_SMALL_BLOCK", 2**16)
    monkeypatch.setattr(parquet, "_VALUES_PER_BATCH", 2**12)
    saved = Embedding([f"n{i}" for i in range(4000)], np.random.default_rng(0).random((4000, 128)))
    round_trip(saved, path := tmp_path / f"v.{extension}")
    tracemalloc.start()
    loaded, peak = gravec.load(path), tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2 * saved.vectors.nbytes
    assert loaded.ids.tolist() == saved.ids.tolist()
    assert np.array_equal(loaded.vectors, saved.vectors)


@pytest.mark.parametrize("extension", ["csv", "emb"])
def test_utf16_of_several_blocks(tmp_path, monkeypatch, extension):
    monkeypatch.setattr(files, "_SMALL_BLOCK", 256)
    saved = Embedding([f"né{i}" for i in range(50)], np.random.default_rng(0).random((50, 4)))
    saved.save(path := tmp_path / f"v.{extension}")
    path.write_text(path.read_text("utf-8"), "utf-16")
    loaded = gravec.load(path)
    assert loaded.ids.tolist() == saved.ids.tolist()
    assert np.array_equal(loaded.vectors, saved.vectors)


@pytest.mark.parametrize("header", ["d0,d1,d2", "0,1,2"])
def test_the_first_dimension_is_not_taken_for_ids(tmp_path, header):
    (tmp_path / "v.csv").write_text(f"{header}\n0.5,1.5,2.5\n-0.25,1,2\n")
    with pytest.raises(InputError, match="where the ids belong"):
        gravec.load(tmp_path / "v.csv")


def test_vectors_are_not_read_as_a_graph(tmp_path):
    embedding().save(tmp_path / "v.emb")
    with pytest.raises(InputError, match="holds vectors, not a graph"):
        gravec.read(tmp_path / "v.emb")
