"""The formats of other tools. They hold the ids and the vectors, and nothing else."""

import codecs
import csv
import re
from collections.abc import Iterable, Iterator
from itertools import chain, starmap
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as pacsv

from gravec import memory
from gravec.arrays import Array
from gravec.embedding import Embedding
from gravec.errors import InputError
from gravec.ids import id_array
from gravec.io import arrow, files, id_coding
from gravec.io.options import Log, Options
from gravec.io.output import atomic
from gravec.io.tables.delimited import as_text, read_delimited
from gravec.io.tables.values import finite, numbers

_VALUES_AT_ONCE = _LONGEST_WORD = 2**20
_FRACTION = re.compile(r"-?\d+\.\d*[1-9]\d*(e[+-]?\d+)?")


def table_ids(ids: Array) -> list[str]:
    """Cells for CSV or TSV: no formula runs, and quotes keep separators inside."""
    cells = map(id_coding.defuse, id_coding.as_texts(ids))
    special = set(',;\t"\r\n')
    return [c if special.isdisjoint(c) else '"' + c.replace('"', '""') + '"' for c in cells]


def word_ids(ids: Array) -> list[str]:
    return id_coding.as_texts(ids, r"\s|^$", "The word2vec format")


def projector_ids(ids: Array) -> list[str]:
    texts = id_coding.as_texts(ids, r"[\t\r\n]|^\s*$", "The projector format")
    return [id_coding.defuse(text) for text in texts]


def npz_ids(ids: Array) -> Array:
    """Numbers as they are, and anything else as text, since objects would need pickle."""
    column = id_coding.as_column(ids)
    if column is not None and arrow.is_numeric(column):
        return arrow.to_numpy(column)
    return np.array(id_coding.as_texts(ids, r"\x00\Z", "An npz file"), dtype=str)


def write_table(embedding: Embedding, file: BinaryIO, delimiter: str) -> None:
    names = ["id", *(f"d{i}" for i in range(embedding.dim))]
    file.write(f"{delimiter.join(names)}\n".encode())
    file.writelines(_lines(embedding.vectors, delimiter, table_ids(embedding.ids)))


def write_word2vec(embedding: Embedding, file: BinaryIO, binary: bool) -> None:
    words = word_ids(embedding.ids)
    file.write(f"{len(embedding)} {embedding.dim}\n".encode())
    if binary:
        rows = zip(words, embedding.vectors.astype("<f4", copy=False), strict=True)
        file.writelines(b"%b %b\n" % (word.encode(), row.tobytes()) for word, row in rows)
    else:
        file.writelines(_lines(embedding.vectors, " ", words))


def write_npz(embedding: Embedding, file: BinaryIO) -> None:
    np.savez(file, ids=npz_ids(embedding.ids), vectors=embedding.vectors)


def write_projector(embedding: Embedding, folder: Path) -> None:
    """The files that ``tensorboard --logdir`` and projector.tensorflow.org open."""
    names = "".join(f"{name}\n" for name in projector_ids(embedding.ids))
    config = 'embeddings {\n  tensor_path: "vectors.tsv"\n  metadata_path: "metadata.tsv"\n}\n'
    folder.mkdir(exist_ok=True)
    with (
        atomic(folder / "vectors.tsv") as vectors,
        atomic(folder / "metadata.tsv") as metadata,
        atomic(folder / "projector_config.pbtxt") as settings,
    ):
        vectors.writelines(_lines(embedding.vectors, "\t"))
        metadata.write(names.encode())
        settings.write(config.encode())


def _lines(vectors: Array, delimiter: str, ids: list[str] | None = None) -> Iterator[bytes]:
    """Blocks of lines, each float in the fewest digits that read back exactly."""
    dim = vectors.shape[1]
    step = max(_VALUES_AT_ONCE // dim, 1)
    separator = arrow.from_texts([delimiter])[0]
    for start in range(0, len(vectors), step):
        numbers = arrow.from_numpy(vectors[start : start + step]).cast(pa.string())
        offsets = arrow.from_numpy(np.arange(0, len(numbers) + 1, dim, dtype=np.int32))
        lines = pc.binary_join(pa.ListArray.from_arrays(offsets, numbers), separator)
        if ids is not None:
            first = arrow.from_texts(ids[start : start + step])
            lines = pc.binary_join_element_wise(first, lines, separator)
        yield "\n".join([*lines.to_pylist(), ""]).encode()


def read_table(path: Path, delimiter: str) -> Embedding:
    """Plain rows keep their ids to the letter. Any other layout is read as a graph's tables are."""
    try:
        return _plain_table(_text(path), delimiter)
    except InputError:
        raise
    except csv.Error, ValueError:
        name, options, log = str(path), Options(), Log()
        text = as_text(files.read_bytes(path), name, options, log)
        table = read_delimited(text, name, options, log, ids=())
    if len(table.names) < 2:
        raise ValueError("its lines are not an id followed by numbers")
    key, *titles = table.names
    columns = [finite(table, t, numbers(table, t, options), "finite number") for t in titles]
    ids = id_array(map(id_coding.restore, table.head(key, len(table))))
    return Embedding(ids, np.column_stack(columns))


def _text(path: Path) -> Iterator[bytes]:
    blocks = files.blocks(path, whole_lines=True)
    for block in blocks:
        if block.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            block = files.read_bytes(path)  # Its lines do not end where the blocks do.
            blocks.close()
        yield files.as_utf8(block)[0]


def _plain_table(blocks: Iterator[bytes], delimiter: str) -> Embedding:
    data = next(blocks, b"")
    names = next(csv.reader([data.partition(b"\n")[0].decode().strip("\r")], delimiter=delimiter))
    # Learned values have a point or an exponent; names, and pandas' column numbers, do not.
    header = all(name.isdigit() or not _is_float(name) for name in names[1:])
    ids, vectors = _columns(chain([data], blocks), delimiter, len(names) - 1, header, quotes=True)
    alike = len({re.sub(r"\d+", "0", name) for name in names}) == 1  # As d0, d1 and d2 are.
    if (alike or not header) and len(ids) and all(map(_FRACTION.fullmatch, ids[:20])):
        raise InputError(
            "The first column holds fractions, where the ids belong. Add a column of ids, or the "
            "title 'id' if these are ids."
        )
    return Embedding(id_array(map(id_coding.restore, ids)), vectors)


def read_word2vec(path: Path, binary: bool) -> Embedding:
    def trimmed(block: bytes) -> bytes:
        return b"\n".join([*(line.rstrip() for line in block.splitlines()), b""])

    blocks = files.blocks(path, whole_lines=False) if binary else map(trimmed, _text(path))
    data = next(blocks, b"")
    first = data[: data.find(b"\n") + 1]
    if not (len(sizes := first.split()) == 2 and all(size.isdigit() for size in sizes)):
        if binary:
            raise ValueError("it does not start with the numbers of rows and dimensions")
        return Embedding(*_columns(chain([data], blocks), " ", len(sizes) - 1, False))  # GloVe's.
    count, dim = map(int, sizes)
    if dim > len(data):
        raise ValueError(f"it is too short for the {count:,} x {dim:,} values that it declares")
    if binary:
        ids, vectors = _binary_rows(chain([data[len(first) :]], blocks), count, dim)
    else:
        ids, vectors = _columns(chain([data], blocks), " ", dim, header=True)
    if len(ids) != count:
        raise ValueError(f"it declares {count:,} vectors and holds {len(ids):,}")
    return Embedding(ids, vectors)


def read_npz(path: Path) -> Embedding:
    arrays = files.npz_arrays(path, str(path))
    if not {"ids", "vectors"} <= set(arrays):
        raise InputError(f"{path} needs the arrays 'ids' and 'vectors'; it has {list(arrays)}.")
    return Embedding(arrays["ids"], arrays["vectors"])


def read_projector(folder: Path) -> Embedding:
    names = (folder / "metadata.tsv").read_text("utf-8").removesuffix("\n").split("\n")
    vectors = np.loadtxt(folder / "vectors.tsv", np.float32, ndmin=2)
    return Embedding(id_array(map(id_coding.restore, names)), vectors)


def _is_float(text: str) -> bool:
    return text.lstrip("+-").replace(".", "", 1)[:1].isdigit()


def _columns(
    blocks: Iterable[bytes], delimiter: str, dim: int, header: bool, quotes: bool = False
) -> tuple[Array, Array]:
    if dim < 1:
        raise ValueError("its first line is not an id followed by numbers")
    types = {"id": pa.string(), **{str(i): pa.float32() for i in range(dim)}}
    ids: list[str] = []

    def values(number: int, block: bytes) -> pa.Array:
        _require_room(len(ids), dim)
        skip = int(header and not number)
        table = pacsv.read_csv(
            arrow.own_copy(block),
            pacsv.ReadOptions(column_names=list(types), skip_rows=skip, block_size=2**21),
            pacsv.ParseOptions(
                delimiter=delimiter, quote_char=quotes and '"', newlines_in_values=quotes
            ),
            pacsv.ConvertOptions(column_types=types, null_values=[]),
        )
        ids.extend(table["id"].to_pylist())
        return arrow.from_numpy(np.stack([*map(arrow.to_numpy, table.columns[1:])]).T)

    vectors = arrow.end_to_end(starmap(values, enumerate(blocks)), np.float32)
    return id_array(ids), vectors.reshape(-1, dim)


def _binary_rows(blocks: Iterable[bytes], count: int, dim: int) -> tuple[Array, Array]:
    """As many of the ``count`` rows as the file has."""
    words: list[str] = []
    values, rest = bytearray(), b""
    for block in blocks:
        _require_room(len(words), dim)
        data, start = rest + block, 0
        while len(words) < count and 0 <= (space := data.find(b" ", start)) < len(data) - 4 * dim:
            words.append(data[start:space].lstrip(b"\n").decode())
            start = space + 1 + 4 * dim
            values += data[space + 1 : start]
        if len(words) == count or len(rest := data[start:]) > 4 * dim + _LONGEST_WORD:
            break
    return id_array(words), np.frombuffer(values, "<f4").reshape(len(words), dim)


def _require_room(rows: int, dim: int) -> None:
    """The size of packed text is unknown until its end, so as much again must always fit."""
    memory.require(rows * (4 * dim + 100), "Reading these vectors", "Split the file first.")
