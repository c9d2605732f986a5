"""gravec's own file: Parquet that keeps all that an embedding holds. See docs/formats.md."""

import json
import math
import os
from contextlib import ExitStack
from datetime import date
from numbers import Number
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from gravec import __version__, memory
from gravec.arrays import Array
from gravec.embedding import Embedding
from gravec.errors import InputError
from gravec.io import arrow, id_coding

FORMAT_VERSION = 1
_VALUES_PER_GROUP, _VALUES_PER_BATCH = 2**23, 2**19


def check_ids(ids: Array) -> None:
    _id_columns(ids)


def to_table(embedding: Embedding) -> pa.Table:
    """The columns ``id`` and ``vector``, and a column for each flag."""
    vectors = pa.FixedSizeListArray.from_arrays(arrow.from_numpy(embedding.vectors), embedding.dim)
    flags = {name: arrow.from_numpy(np.asarray(mask)) for name, mask in embedding.flags.items()}
    return pa.table({**_id_columns(embedding.ids), "vector": vectors, **flags})


def write(embedding: Embedding, file: BinaryIO, model: Any = None) -> None:
    """``model`` is JSON that describes the fitted state among the embedding's arrays."""
    write_table(whole_table(embedding, model), file)


def whole_table(embedding: Embedding, model: Any = None) -> pa.Table:
    """Every column, and the header. It shares the embedding's memory."""
    table, layouts = to_table(embedding), {}
    for name, values in embedding.arrays.items():
        values = np.asarray(values)
        table = table.append_column(f"array:{name}", _spread(values, len(embedding)))
        layouts[name] = {"dtype": values.dtype.str, "shape": values.shape}
    facts = {f"attribute:{name}": values for name, values in embedding.attributes.items()}
    if embedding.types is not None:
        facts["node_type"] = embedding.types
    for name, values in facts.items():
        table = table.append_column(name, fact_column(values))
    header = {
        "format_version": FORMAT_VERSION,
        "gravec_version": __version__,
        "rows": len(embedding),
        "dim": embedding.dim,
        "flags": list(embedding.flags),
        "arrays": layouts,
        "shared": embedding.shared,
        "model": model,
        **{key: getattr(embedding, key) for key in ("scorer", "method", "params", "info")},
    }
    text = json.dumps(header, default=lambda value: value.tolist())
    return table.replace_schema_metadata({"gravec": text})


def write_table(table: pa.Table, file: BinaryIO) -> None:
    facts = [name for name in table.column_names if _is_fact(name)]
    pq.write_table(
        table,
        file,
        row_group_size=max(_VALUES_PER_GROUP // max(table["vector"].type.list_size, 1), 1),
        # Learned floats do not compress, and trying to costs several times the write.
        compression=dict.fromkeys(["id", *facts], "zstd"),
        use_dictionary=False,
        write_statistics=["id"],
        write_page_checksum=True,
        write_batch_size=2**14,
    )


def read(path: Path) -> tuple[Embedding, Any, dict[str, Array]]:
    """The embedding, and the description and arrays of a fitted model if the file has one."""
    with ExitStack() as stack:
        paths = sorted(path.glob("[!._]*.parquet")) if path.is_dir() else [path]
        # Arrow's threads are given no Python file; see ``arrow.own_copy``.
        streams = [stack.enter_context(pa.OSFile(os.fsencode(each))) for each in paths]
        options = {"page_checksum_verification": True, "pre_buffer": False}
        return _read_parts([pq.ParquetFile(stream, **options) for stream in streams], path)


def _read_parts(files: list[pq.ParquetFile], path: Path) -> tuple[Embedding, Any, dict[str, Array]]:
    header = _checked_header(files, path)
    large = ["vector", *(f"array:{name}" for name in header["arrays"])] if header else []
    small = [name for name in files[0].schema_arrow.names if name not in large]
    table = pa.concat_tables(file.read(small) for file in files)
    if "id_json" in table.column_names:
        ids = id_coding.from_json(table["id_json"].to_pylist())
    else:
        ids = arrow.to_numpy(table["id" if "id" in table.column_names else 0]).copy()
    if not header:
        return Embedding(ids, _foreign_vectors(table, path)), None, {}
    arrays = {
        name: _gather(files, f"array:{name}", **layout) for name, layout in header["arrays"].items()
    }
    state = {name: arrays.pop(name) for name in (header["model"] or {}).get("arrays", ())}
    facts = {
        name: arrow.to_numpy(table[name]).astype(object)
        for name in table.column_names
        if _is_fact(name)
    }
    embedding = Embedding(
        ids,
        _gather(files, "vector", "f4", (len(ids), header["dim"])),
        arrays=arrays,
        shared=header.get("shared", ()),
        types=facts.pop("node_type", None),
        attributes={name.removeprefix("attribute:"): values for name, values in facts.items()},
        flags={name: arrow.to_numpy(table[name]).copy() for name in header["flags"]},
        **{key: header[key] for key in ("scorer", "method", "params", "info")},
    )
    return embedding, header["model"], state


def check_version(version: int, path: Path) -> None:
    if version > FORMAT_VERSION:
        raise InputError(
            f"{path} has format version {version}, and this gravec reads up to version "
            f"{FORMAT_VERSION}. Upgrade: pip install --upgrade gravec"
        )


def _checked_header(files: list[pq.ParquetFile], path: Path) -> Any:
    """gravec's header, if the files have one."""
    texts = {(file.schema_arrow.metadata or {}).get(b"gravec") for file in files}
    if len(texts) != 1:
        raise InputError(f"{path} holds {'parts of several results' if texts else 'no parts'}.")
    header = json.loads(text) if (text := texts.pop()) else None
    if header:
        check_version(header["format_version"], path)
    rows = sum(file.metadata.num_rows for file in files)
    if header and "partitions" in header["info"] and rows != header["rows"]:
        raise InputError(
            f"{path} holds {rows:,} rows of a partitioned result that has {header['rows']:,}. "
            "Open a folder that has each of its parts once."
        )
    _require_room(files, str(path))
    return header


def read_checked(file: pq.ParquetFile, name: str) -> pa.Table:
    """The whole table, unless the sizes that the file declares would not fit."""
    _require_room([file], name)
    return file.read()


def _require_room(files: list[pq.ParquetFile], name: str) -> None:
    groups = [file.metadata.row_group(i) for file in files for i in range(file.num_row_groups)]
    chunks = [group.column(i) for group in groups for i in range(group.num_columns)]
    size = sum(max(chunk.total_uncompressed_size, 4 * chunk.num_values) for chunk in chunks)
    memory.require(2 * size, f"Reading {name}", "Select fewer rows or columns first.")


def _is_fact(column: str) -> bool:
    return column == "node_type" or column.startswith("attribute:")


def _id_columns(ids: Array) -> dict[str, pa.Array]:
    if (column := id_coding.as_column(ids)) is not None:
        return {"id": column}
    texts = {"id": map(str, ids.tolist()), "id_json": id_coding.as_json(ids)}
    return {name: arrow.from_texts(values) for name, values in texts.items()}


def fact_column(values: Array) -> pa.Array:
    """Values of one simple type as they are, and any others as text. Missing ones are null."""
    items = values.tolist()
    known = np.array([not (v is None or (isinstance(v, float) and v != v)) for v in items], bool)
    simple = all(isinstance(v, str | Number | np.bool_ | date | None) for v in items)
    if not simple or (column := id_coding.as_column(values[known])) is None:
        column = arrow.from_texts(map(str, values[known]))
    places = np.where(known, np.cumsum(known) - 1, len(column))
    return pa.concat_arrays([column, pa.nulls(1, column.type)]).take(arrow.from_numpy(places))


def _spread(values: Array, rows: int) -> pa.Array:
    """An array of any shape as a column of lists. If it has a row per id, so has the column."""
    flat = values.ravel()
    if flat.dtype == object:
        items = arrow.from_texts(id_coding.as_json(flat))
    else:
        items = arrow.from_numpy(flat if _native(flat.dtype) else flat.view(np.uint8))
    if len(items) == rows:
        return items
    offsets = np.arange(rows + 1) * len(items) // max(rows, 1)
    return pa.LargeListArray.from_arrays(arrow.from_numpy(offsets), items)


def _gather(files: list[pq.ParquetFile], name: str, dtype: str, shape: tuple[int, ...]) -> Array:
    """A column in batches, since decoding lists takes several times their own memory."""
    rows = sum(file.metadata.num_rows for file in files)
    step = max(_VALUES_PER_BATCH * rows // max(math.prod(shape), rows, 1), 1)
    chunks = (batch[name] for file in files for batch in file.iter_batches(step, columns=[name]))
    parts = (chunk.flatten() if chunk.type.num_fields else chunk for chunk in chunks)
    if np.dtype(dtype) == object:
        texts = [text for part in parts for text in part.to_pylist()]
        return id_coding.from_json(texts).reshape(shape)
    if not math.prod(shape):
        return np.empty(shape, dtype)
    return arrow.end_to_end(parts, dtype).reshape(shape)


def _native(dtype: np.dtype[Any]) -> bool:
    """Whether Parquet has this type. Others, such as complex numbers, are stored as bytes."""
    return dtype.kind in "biuf" and dtype.itemsize <= 8 and dtype.isnative


def _foreign_vectors(table: pa.Table, path: Path) -> Array:
    """From a table that another program wrote: one column of lists, or a column per dimension."""
    others = table.drop_columns("id" if "id" in table.column_names else table.column_names[0])
    for column in others.columns:
        if hasattr(column.type, "value_field") and len(column):
            lists = arrow.whole(column).cast(pa.list_(pa.float32(), len(column[0])))
            return arrow.to_numpy(lists.flatten()).reshape(len(column), -1).copy()
    floats = [arrow.to_numpy(c) for c in others.columns if pa.types.is_floating(c.type)]
    if not floats:
        raise InputError(f"{path} holds no vectors: its columns are {table.column_names}.")
    return np.column_stack(floats)


def holds_vectors(path: str) -> bool:
    """Whether this is a Parquet file that gravec wrote."""
    try:
        return b"gravec" in (pq.read_schema(Path(path).expanduser()).metadata or {})
    except OSError, pa.ArrowException:
        return False
