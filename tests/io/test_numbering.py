"""Long columns of ids take quicker routes, which must number them as short ones are."""

import numpy as np
import pyarrow as pa
import pytest

from gravec.io import arrow
from gravec.io.tables import coding
from gravec.io.tables.numbering import by_value
from gravec.kernels import pool

NUMBERS = np.random.default_rng(0).integers(30_000, size=(2, 70_000)) * 3


def check(columns, order):
    ids, codes = coding.encode(*columns)
    cells = [column.to_pylist() for column in columns]
    assert ids.tolist() == sorted({*cells[0], *cells[1]} - {None, ""}, key=order)
    for values, numbered in zip(cells, codes, strict=True):
        found = np.append(ids.astype(object), None)[numbered].tolist()
        assert found == [None if value == "" else value for value in values]
    return ids


@pytest.mark.parametrize("kind", [pa.int32(), pa.uint64(), pa.string(), pa.large_string()])
@pytest.mark.parametrize("gaps", [True, False])
def test_whole_numbers_keep_their_type_and_sort_by_value(kind, gaps):
    rows = NUMBERS if gaps else NUMBERS // 3 % 100
    columns = [pa.chunked_array([row[:999], row[999:]]).cast(kind) for row in rows]
    assert by_value(columns) is not None
    assert check(columns, int).dtype == arrow.to_numpy(columns[0]).dtype


@pytest.mark.parametrize(
    "odd", ["03", "00", "+3", "-3", "0x3", "\u0663", "", None, "9" * 9, "9" * 20]
)
def test_one_late_cell_that_is_no_plain_number_keeps_its_spelling(odd):
    columns = [pa.array([*map(str, row), odd]) for row in NUMBERS]
    digits = not odd or (odd.isascii() and odd.isdigit())
    check(columns, (lambda text: (int(text), text)) if digits else str)


@pytest.mark.parametrize("odd", [-1, 2**40, None])
def test_one_late_integer_out_of_range(odd):
    check([pa.array([*row.tolist(), odd]) for row in NUMBERS], int)


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("odd", ["n7", "", None, "n\0", "n" * 65])
def test_many_texts_in_one_table_or_in_one_for_each_column(threads, odd, monkeypatch):
    monkeypatch.setattr(coding, "_ROWS_FOR_THREADS", 0)
    columns = [
        pa.chunked_array([[f"n{i}" for i in row], [], [odd]], pa.string()) for row in NUMBERS
    ]
    with pool.threads(threads):
        check(columns, str)
