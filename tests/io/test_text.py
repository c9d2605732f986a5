"""Delimited text: ids, dialects, and the errors that name a line."""

import bz2
import csv
import gzip
import io
import lzma
import subprocess
import sys
import zipfile
from datetime import UTC, datetime

import numpy as np
import pyarrow.csv as pacsv
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gravec
from gravec.errors import GravecError, InputError
from gravec.io.tables import delimited
from tests.io.helpers import edges_of, said

CLEAN = "source,target,weight\nann,bob,1.5\nbob,Zoë,2\nZoë,dan,1200\n"
EDGES = {("ann", "bob"): 1.5, ("Zoë", "bob"): 2, ("Zoë", "dan"): 1200}


def zipped(content):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("edges.csv", content)
    return buffer.getvalue()


@pytest.mark.parametrize(
    "text",
    [
        "007 7 / 1e5 100000 / 1.0 1",
        "NA null / nan None",
        f"9007199254740992 9007199254740993 / -5 {10**24 + 1} / 5 {10**24}",
        "SEPT2 MARCH1 / TP53 Tp53 / HLA-A GO:0008150 / Zoë 東京",
        "a #python / #python #rust / b 100%",
        "007 7 / 07 8",
    ],
)
@pytest.mark.parametrize("separator", [" ", ",", "\t", ";", "|"])
def test_ids_are_opaque_text(read, text, separator):
    rows = [line.split() for line in text.split(" / ")]
    graph = read("\n".join(map(separator.join, rows)))
    assert edges_of(graph) == {tuple(sorted(row)): 1 for row in rows}
    assert sorted(graph.ids) == sorted({node for row in rows for node in row})


def test_digits_sort_as_numbers_and_other_ids_as_text(read):
    assert read("10 9 / 100 2").ids.tolist() == ["2", "9", "10", "100"]
    assert read("10 9 / 100 a").ids.tolist() == ["10", "100", "9", "a"]


def test_header_is_guessed_aloud_and_can_be_overridden(read):
    assert edges_of(read("source,target / a,b")) == {("a", "b"): 1}
    headless = read("a,b / b,c")
    assert headless.n_edges == 2
    assert "header=True" in said(headless)
    assert edges_of(read("a,b / b,c", header=True)) == {("b", "c"): 1}
    assert read("source,target / a,b", header=False).n_edges == 2
    assert read("ann,bob / cy,dan").n_edges == 2


SAVED_AS = {
    "clean": CLEAN.encode(),
    "crlf": CLEAN.replace("\n", "\r\n").encode(),
    "cr": CLEAN.replace("\n", "\r").encode(),
    "no last line end": CLEAN.strip().encode(),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "windows": CLEAN.encode("cp1252"),
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "zip": zipped(CLEAN),
    "tabs": CLEAN.replace(",", "\t").encode(),
    "spaces": CLEAN.replace(",", "   ").encode(),
    "padded": CLEAN.replace(",", " , ").encode(),
    "decimal commas": CLEAN.replace(",", ";").replace("1.5", "1,5").encode(),
    "thousands": CLEAN.replace("1200", '"1,200"').encode(),
    "comments": f"# made today\n% by a tool\n\n{CLEAN}# the end\n".encode(),
    "title": f"Friends of the club,,\n,,\n{CLEAN}".encode(),
    "blank rows": CLEAN.replace("\n", "\n\n,,\n").encode(),
    "quoted": "".join('"' + row.replace(",", '","') + '"\n' for row in CLEAN.split()).encode(),
    "capitals": CLEAN.replace("source,target,weight", "FROM,To,Weight").encode(),
    "trailing separators": CLEAN.replace("\n", ",\n").encode(),
    "excel's sep": f"sep=;\n{CLEAN.replace(',', ';')}".encode(),
    "no header": CLEAN.partition("\n")[2].encode(),
    "row numbers": ",source,target,weight\n0,ann,bob,1.5\n1,bob,Zoë,2\n2,Zoë,dan,1200".encode(),
}


@pytest.mark.parametrize("way", SAVED_AS)
def test_same_graph_however_it_was_saved(read, way):
    graph = read(SAVED_AS[way], "edges.zip" if way == "zip" else "edges.csv")
    assert edges_of(graph) == EDGES


def test_a_clean_file_is_read_in_silence(read):
    assert read(CLEAN).notes == ()
    assert read("1 2 / 2 3").notes == ()


def test_every_line_is_accounted_for(read):
    text = "# note / source,target,weight / a,b,1 /  / a,b,2 / b,c,0 / c,d,9 / d,e,5"
    lines = read(text, where="weight < 9").reading["lines"]
    fates = {"header": 1, "comment or blank": 2, "filtered out": 1, "repeat": 1, "zero weight": 1}
    assert lines == {**fates, "kept": 2}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b / c / d,e", r"line 2 \('c'\)"),
        ("a b / c d / e", r"line 3 \('e'\)"),
        ("a,b / c,d,e / f,g / h,i", r"line 2 \('c,d,e'\)"),
        ("# note / source,target / a,b /  / c, / d,e", r"line 5 \('c,'\): the target is empty"),
        ('source,target / a,b / "c,d / e,f / g,h', "line 3"),
        ("", "empty"),
        ("source,target", "no edges"),
        ("a b 1 / b c nan / c d 2", r"line 2 \('b c nan'\)"),
        ("a b 1 / b c inf / c d 2", "line 2"),
        ("a b 1 / b c x / c d 2", "line 2.*'x'"),
        ("a b 1 / b c x", "line 2.*'x'"),
        ("a,b,1 / b,c, / c,d,2", "line 2.*missing"),
        ("a b 1 / b c / c d 2", "line 2"),
        ("from;to;weight / a;b;1.234 / b;c;2", "line 2.*decimal="),
        ("from,to,date / a,b,01/02/2024 / b,c,03/04/2024", "line 2.*day_first="),
        ("target,weight,date / a,1.5,2024-01-01 / b,2.5,2024-01-01 / c,1,2024-01-01", "one end"),
        ("Id,Label / a,Ann / b,Bob", "table of nodes"),
    ],
)
def test_error_names_the_file_and_the_line(read, text, message):
    with pytest.raises(InputError, match=f"edges.txt.*{message}"):
        read(text)


def test_missing_and_truncated_files(read, write):
    with pytest.raises(InputError, match=r"Did you mean.*edges\.txt"):
        gravec.read(write("a b").with_name("edgse.txt"))
    with pytest.raises(InputError, match="truncated"):
        read(gzip.compress(CLEAN.encode() * 50)[:-20])


@pytest.mark.parametrize(
    "dates",
    [
        ("2024-01-02", "2024-01-13"),
        ("02/01/2024", "13/01/2024"),
        ("1/2/24", "1/13/24"),
        ("02.01.2024", "13.01.2024"),
        ("2 Jan 2024", "13 January 2024"),
        ("2024-01-02T01:00:00+01:00", "2024-01-13T00:00:00Z"),
        ("1704153600", "1705104000"),
    ],
)
@pytest.mark.parametrize("header", ["from,to,time / ", ""])
def test_dates_in_any_spelling(read, dates, header):
    graph = read(f"{header}a,b,{dates[0]} / b,c,{dates[1]}")
    assert graph.times.tolist() == [1704153600, 1705104000]
    assert not graph.weighted


@pytest.mark.parametrize(
    "spelling", ["%m/%d/%Y %I:%M:%S %p", "%d.%m.%y %H:%M:%S.%f", "%Y/%m/%d %X", "%d %b %Y %X"]
)
def test_times_of_day_in_any_spelling(read, spelling):
    seconds = 1705104000 + 1807 * np.arange(60)
    cells = (datetime.fromtimestamp(each, UTC).strftime(spelling) for each in seconds)
    graph = read("from,to,time / " + " / ".join(f"a,b,{cell}" for cell in cells))
    assert graph.times.tolist() == seconds.tolist()


def test_options_settle_what_is_ambiguous(read):
    assert read("from,to,date / a,b,01/02/1970", day_first=True).times[0] == 31 * 86400
    assert read("from,to,date / a,b,01/02/1970", day_first=False).times[0] == 86400
    assert edges_of(read("from;to;weight / a;b;1.234", decimal=",")) == {("a", "b"): 1234}
    assert read("я,ю\n".encode("cp1251"), encoding="cp1251").ids.tolist() == ["ю", "я"]
    assert read("a:b / b:c", delimiter=":").n_edges == 2


def test_stdin_is_read_without_loading_heavy_libraries():
    code = (
        "import sys, gravec; print(gravec.read('-'), "
        "{'pandas', 'torch', 'networkx', 'numba', 'sklearn'} & set(sys.modules))"
    )
    done = subprocess.run([sys.executable, "-c", code], input=CLEAN.encode(), capture_output=True)
    assert done.stdout.decode().strip() == "Graph(4 nodes, 3 edges, undirected, weighted) set()"


IDS = st.text("ab01.-é ,;|'\"#@=", min_size=1, max_size=5).filter(
    lambda text: text == text.strip() and text[0] != "#"
)


@given(
    st.lists(st.tuples(IDS, IDS), min_size=1, max_size=12), st.sampled_from(",;\t|"), st.randoms()
)
def test_what_a_csv_writer_wrote_comes_back_in_any_order(pairs, delimiter, random):
    def through_csv():
        csv.writer(text := io.StringIO(), delimiter=delimiter).writerows([("from", "to"), *pairs])
        return gravec.read(io.StringIO(text.getvalue()), directed=True)

    first = through_csv()
    assert edges_of(first) == dict.fromkeys(pairs, 1)
    random.shuffle(pairs)
    assert through_csv().ids.tolist() == first.ids.tolist()


@given(st.text('ab1.,; \t\n"#%|', max_size=40))
def test_any_text_gives_a_graph_or_a_clear_error(text):
    try:
        graph = gravec.read(io.StringIO(text))
    except GravecError:
        return
    assert graph.adjacency.shape == (graph.n_nodes, graph.n_nodes)


def test_ids_that_may_be_accidents_are_pointed_out(read):
    assert "'#b' for data" in said(read("a b / #b c / c d"))
    assert "look alike" in said(read("a b,c / c,a\xa0b"))


def test_movielens(read):
    graph = read("1::10::5::978300760 / 2::10::3::978302109")
    assert (edges_of(graph), graph.times[0]) == ({("1", "10"): 5, ("10", "2"): 3}, 978300760)


@pytest.mark.parametrize("comment", ["", "# late\n"])
def test_arrows_threads_get_no_python_object(tmp_path, monkeypatch, comment):
    """One that they free while Python shuts down aborts or hangs the process."""
    given, read_csv = [], pacsv.read_csv

    def spy(source, reading, parsing, converting):
        if reading.use_threads:  # Of these inputs, only Arrow's own memory can be written to.
            given.append((getattr(source, "is_mutable", False), parsing.invalid_row_handler))
        return read_csv(source, reading, parsing, converting)

    monkeypatch.setattr(pacsv, "read_csv", spy)
    lines = (f"{i},{i + 1}\n" for i in range(100_000))
    (tmp_path / "e.csv").write_text("".join(["source,target\n", *lines, comment]))
    assert gravec.read(tmp_path / "e.csv").n_edges == 100_000
    (tmp_path / "v.csv").write_text("id,d0\na,0.5\n")
    gravec.load(tmp_path / "v.csv")
    assert given == [(True, None)] * 2


@pytest.mark.parametrize("size", [1, 5, 12])
def test_a_file_is_the_same_in_pieces(read, monkeypatch, size):
    monkeypatch.setattr(delimited, "_PIECE_BYTES", size)
    assert edges_of(read(CLEAN.replace("\nbob", "\n\n\n# late\nbob") + "# end\n\n\n")) == EDGES
    with pytest.raises(InputError, match="line 5"):
        read(CLEAN + "dan,eve\n")
