"""Embeddings to and from files. The file's extension names the format."""

import gzip
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from gravec.arrays import Array
from gravec.embedding import Embedding
from gravec.errors import InputError, ParameterError
from gravec.io import files, formats
from gravec.io.output import atomic, check_writable
from gravec.io.tables import names
from gravec.io.vectors import exports, parquet, partitioned
from gravec.messages import listed, note


@dataclass(frozen=True)
class _Format:
    extensions: tuple[str, ...]
    check_ids: Callable[[Array], object]
    write: Callable[[Embedding, Any], None]
    read: Callable[[Path], Embedding]


def _table(extension: str, delimiter: str) -> _Format:
    write = partial(exports.write_table, delimiter=delimiter)
    read = partial(exports.read_table, delimiter=delimiter)
    return _Format((extension,), exports.table_ids, write, read)


def _word2vec(*extensions: str, binary: bool) -> _Format:
    write = partial(exports.write_word2vec, binary=binary)
    read = partial(exports.read_word2vec, binary=binary)
    return _Format(extensions, exports.word_ids, write, read)


FORMATS = {
    "parquet": _Format(
        (".parquet", ".pq"), parquet.check_ids, parquet.write, lambda path: parquet.read(path)[0]
    ),
    "csv": _table(".csv", ","),
    "tsv": _table(".tsv", "\t"),
    "npz": _Format((".npz",), exports.npz_ids, exports.write_npz, exports.read_npz),
    "word2vec": _word2vec(".emb", ".emd", ".vec", ".w2v", ".txt", binary=False),
    "word2vec-binary": _word2vec(".bin", binary=True),
    "projector": _Format(
        (".projector",), exports.projector_ids, exports.write_projector, exports.read_projector
    ),
}


def check_output(
    path: str | PathLike[str], ids: Array | None = None, format: str | None = None
) -> None:
    """Raise now if ``save`` would refuse this path or these ids. Call it before training."""
    name, path = _format_of(path, format), Path(path).expanduser()
    if path.suffix.lower() != ".gz" and files.plain_name(path) != path.name.lower():
        raise ParameterError(f"Cannot write {path}: gravec compresses with .gz only.")
    if path.suffix.lower() == ".gz" and name in ("parquet", "npz", "projector"):
        raise ParameterError(f"Cannot write {path}: other tools open {name} only without .gz.")
    if name == "parquet" and partitioned.is_ours(path):
        check_writable(next(path.iterdir()))
    else:
        check_writable(path / "vectors.tsv" if name == "projector" and path.exists() else path)
    if ids is not None:
        FORMATS[name].check_ids(ids)


def save(embedding: Embedding, path: str | PathLike[str], format: str | None = None) -> None:
    """Write ``embedding`` atomically. Parquet keeps everything; the others, ids and vectors."""
    check_output(path, format=format)
    name, path = _format_of(path, format), Path(path).expanduser()
    write = FORMATS[name].write
    if name == "projector":
        write(embedding, path)
    elif name == "parquet" and (embedding.info.get("partitions", 1) > 1 or path.is_dir()):
        partitioned.write(embedding, path)
    else:
        with atomic(path) as file:
            if path.suffix.lower() == ".gz":
                with gzip.GzipFile("", "wb", 1, file, mtime=0) as packed:
                    write(embedding, packed)
            else:
                write(embedding, file)
    if name == "parquet" and embedding.attributes:
        note(f"{path.name} also holds the node attributes {listed(list(embedding.attributes))}.")
    if name != "parquet" and embedding.method:
        note(f"{path.name} holds the ids and vectors only. Parquet keeps the rest too.")


def load(path: str | PathLike[str], format: str | None = None) -> Embedding:
    """The embedding in a file that gravec or another tool wrote.

    Parameters
    ----------
    path
        Parquet (a file or a folder of parts), CSV, TSV, npz, word2vec text or binary, or a
        projector folder.
    format
        The format's name, where the extension does not give it.
    """
    path = files.existing(path)
    if format is None and path.is_dir():
        format = "parquet" if any(path.glob("part*.parquet")) else "projector"
        if format == "projector" and not (path / "vectors.tsv").exists():
            inside = listed(sorted(each.name for each in path.iterdir())) or "nothing"
            raise InputError(f"{path} is a folder with {inside}. Name one file of vectors.")
    try:
        return _load(path, _format_of(path, format))
    except (InputError, ParameterError) as error:
        if format is None and _looks_like_a_graph(path):
            message = f"{path} holds a graph, not vectors. Make them with `gravec embed`."
            raise InputError(message) from error
        raise


def _looks_like_a_graph(path: Path) -> bool:
    """By its format, or by titles such as source and target."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        head = file.read(8192)
    titles = re.split(r"[,;\t ]", next(iter(head.decode(errors="replace").splitlines()), ""))
    return bool(names.ends(titles) or path.suffix.lower() in formats.GRAPH_EXTENSIONS)


def _load(path: Path, name: str) -> Embedding:
    with files.parsing(str(path), f"{name} vectors"):
        embedding = FORMATS[name].read(path)
    if not len(embedding) and name != "parquet":
        raise InputError(f"{path} has no vectors: it is empty, or a header alone.")
    if not np.isfinite(embedding.vectors).all():
        raise InputError(f"{path} holds values that are not finite.")
    if len(set(embedding.ids.tolist())) < len(embedding):
        raise InputError(f"{path} has more than one vector for an id.")
    return embedding


def _format_of(path: str | PathLike[str], format: str | None) -> str:
    extension = Path(files.plain_name(path)).suffix
    for name, known in FORMATS.items():
        if format == name or (format is None and extension in known.extensions):
            return name
    choices = ", ".join(f"{name} ({known.extensions[0]})" for name, known in FORMATS.items())
    cause = f"There is no format {format!r}" if format else f"The name {path} gives no format"
    raise ParameterError(f"{cause}. Vectors can be: {choices}.")
