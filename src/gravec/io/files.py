"""From a path to bytes, and from bytes to UTF-8."""

import sys
import zipfile
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module
from io import BufferedReader, BytesIO
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from scipy import sparse

from gravec import memory
from gravec.arrays import Array
from gravec.datasets import BUILT_IN
from gravec.errors import GravecError, InputError, ParameterError, suggestion

_COMPRESSED = (".gz", ".bz2", ".xz", ".zst", ".zip")
_BLOCK, _SMALL_BLOCK = 2**25, 2**23


def existing(path: str | PathLike[str]) -> Path:
    found = Path(path).expanduser()
    if "://" in str(path):
        raise InputError(f"gravec reads local files only. Download {path} first.")
    if not str(path) or not found.exists():
        if str(path) in BUILT_IN:
            raise InputError(
                f"There is no file {str(path)!r}. In Python, the built-in graph of that name is "
                f"gravec.datasets.{BUILT_IN[str(path)].__name__}()."
            )
        beside = [str(other) for other in found.parent.glob("*")]
        raise InputError(f"There is no file {str(path)!r}.{suggestion(str(found), beside)}")
    return found


def stem(path: Path) -> str:
    """The file's name in lower case, less all of its extensions."""
    return path.name.lower().partition(".")[0]


def plain_name(path: str | PathLike[str]) -> str:
    """The file's name in lower case, less the extension of its compression."""
    name = Path(Path(path).name.lower())
    return name.stem if name.suffix in _COMPRESSED else name.name


def short_name(path: str | PathLike[str]) -> str:
    """The file's name, less the extensions of its format and its compression."""
    name = Path(path)
    return Path(name.stem).stem if name.suffix.lower() in _COMPRESSED else name.stem


@dataclass(frozen=True)
class File:
    """A file's unpacked content, its name for messages, and the extension of what is inside."""

    data: bytes
    name: str
    suffix: str


def is_file(data: Any) -> bool:
    return isinstance(data, str | PathLike) or hasattr(data, "read")


def load(source: Any) -> File:
    """From a path, an open file, or stdin for ``"-"``."""
    if hasattr(source, "read"):
        data, name = source.read(), str(getattr(source, "name", "the stream"))
        data = data.encode() if isinstance(data, str) else data
    elif str(source) == "-":
        data, name = sys.stdin.buffer.read(), "stdin"
    else:
        file, name = existing(source), str(source)
        with parsing(name, "a file"):
            check_size(file.stat().st_size, name)
            data = file.read_bytes()
    data, inner = unpacked(data, name)
    return File(data, name, Path(plain_name(inner)).suffix)


def read_bytes(path: str | PathLike[str]) -> bytes:
    return load(path).data


def blocks(path: Path, whole_lines: bool) -> Generator[bytes]:
    """A file's unpacked content, a few megabytes at a time."""
    with path.open("rb") as file, _unpacking(file, str(path))[0] as stream:
        while block := stream.read(_SMALL_BLOCK):
            yield block + stream.readline(_BLOCK) if whole_lines else block


def unpacked(data: bytes, name: str) -> tuple[bytes, str]:
    """The data without its compression, and the name of the file inside it."""
    with parsing(name, "a compressed file"):
        stream, name = _unpacking(packed := BytesIO(data), name)
        if stream is packed:
            return data, name
        content = BytesIO()
        while content.write(stream.read(_BLOCK)):
            check_size(content.tell(), name)
        return content.getvalue(), name


def _unpacking(file: Any, name: str) -> tuple[Any, str]:
    """A stream of what is inside an open file and its name, or the file if it is not compressed."""
    start = file.read(10)
    file.seek(0)
    for magic, codec in ((b"\x1f\x8b", "gzip"), (b"\x28\xb5\x2f\xfd", "zstd")):
        if start.startswith(magic):
            return BufferedReader(pa.CompressedInputStream(file, codec)), name
    if start.startswith(b"BZh") and start[4:] == b"1AY&SY":
        return import_module("bz2").open(file), name
    if start.startswith(b"\xfd7zXZ\0"):
        return import_module("lzma").open(file), name
    if name.lower().endswith(".zip"):
        members = zipfile.ZipFile(file)
        inside = [n for n in members.namelist() if not n.startswith("__MAC") and n[-1] != "/"]
        if len(inside) != 1:
            raise InputError(f"{name} holds {len(inside)} files. Unpack it and name one.")
        return members.open(inside[0]), inside[0]
    return file, name


def check_size(n_bytes: int, name: str) -> None:
    # Text becomes columns, then row numbers, then an adjacency: about five times its size.
    memory.require(5 * n_bytes, f"Reading {name}", "Filter or split the file first.")


def as_utf8(data: bytes, encoding: str | None = None) -> tuple[bytes, str]:
    """The text in UTF-8 with no byte-order mark, and the encoding that it had."""
    if encoding is not None:
        try:
            return data.decode(encoding).removeprefix("\ufeff").encode(), encoding
        except (LookupError, UnicodeError) as error:
            raise ParameterError(f"Cannot read with encoding={encoding!r}: {error}.") from None
    if data.isascii():
        return data, "utf-8"
    from bs4.dammit import UnicodeDammit

    text = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252", "latin-1"])
    return str(text.unicode_markup).encode(), str(text.original_encoding)


def archive(file: Any, name: str) -> zipfile.ZipFile:
    """The zip archive in a path or an open file, unless its members would not fit in memory."""
    opened = zipfile.ZipFile(file)
    size = sum(member.file_size for member in opened.infolist())
    memory.require(2 * size, f"Reading {name}", "Save less in one file.")
    return opened


def npz_arrays(file: Any, name: str) -> dict[str, Array]:
    """The arrays of an npz file. Those that would need pickle are left out."""
    with archive(file, name) as members:
        return {
            member.removesuffix(".npy"): np.lib.format.read_array(members.open(member))
            for member in members.namelist()
            if b"'descr': '|O'" not in members.open(member).read(64)
        }


def npz_matrices(file: File) -> dict[str, Any]:
    """The arrays of an npz file, with the parts of each sparse matrix put together."""
    arrays: dict[str, Any] = npz_arrays(BytesIO(file.data), file.name)
    if {"format", "shape"} <= set(arrays):
        return validated({"adj": sparse.load_npz(BytesIO(file.data))})
    for stem in [key.removesuffix("indptr") for key in arrays if key.endswith("indptr")]:
        *parts, shape = (arrays.pop(stem + key) for key in ("data", "indices", "indptr", "shape"))
        arrays[stem.rstrip("_.")] = sparse.csr_array(tuple(parts), tuple(shape))
    return validated(arrays)


def only_matrix(file: File) -> Any:
    with parsing(file.name, "a matrix"):
        arrays = npz_matrices(file) if file.suffix == ".npz" else {"": np.load(BytesIO(file.data))}
    if len(arrays) != 1:
        raise InputError(f"{file.name} must hold one matrix, but it has {list(arrays)}.")
    return arrays.popitem()[1]


def validated(variables: dict[str, Any]) -> dict[str, Any]:
    """SciPy trusts the indices of a sparse matrix, and those of a damaged file would crash it."""
    for value in variables.values():
        if hasattr(value, "check_format"):
            value.check_format()
    return variables


@contextmanager
def parsing(name: str, what: str) -> Iterator[None]:
    """Turn whatever a library raises on a bad file into one clear error."""
    try:
        yield
    except GravecError, PermissionError, ImportError:
        raise
    except Exception as error:
        cause = str(error).strip().rstrip(".")[:300] or type(error).__name__
        raise InputError(
            f"Cannot read {name} as {what}: {cause}. "
            "The file may be truncated or damaged, or in another format."
        ) from error
