"""Which format a graph file has. Each reader is imported when a file needs it."""

import re
from dataclasses import dataclass
from importlib import import_module
from typing import Any

from gravec.errors import InputError
from gravec.io import files
from gravec.io.options import Log, Options
from gravec.io.tables.opening import file_table


@dataclass(frozen=True)
class _Format:
    module: str
    extensions: str = ""
    start: bytes | None = None


_FORMATS = {
    "graphml": _Format("markup", ".graphml", rb"(?s)(<[?!].*?)?<graphml\b"),
    "gexf": _Format("markup", ".gexf", rb"(?s)(<[?!].*?)?<gexf\b"),
    "gml": _Format("markup", ".gml", rb"((Creator|Version|#).*\n)*graph\s*\["),
    "json": _Format("node_link", ".json", rb'\{\s*"\w+"\s*:'),
    "rdf": _Format("markup", ".nt .ttl", rb"@prefix\s|<\S+>\s+<\S+>\s.*\.\s*\n"),
    "mtx": _Format("arrays", ".mtx", rb"%%?MatrixMarket"),
    "mat": _Format("arrays", ".mat", rb"MATLAB \d"),
    "npz": _Format("arrays", ".npz"),
    "npy": _Format("arrays", ".npy", rb"\x93NUMPY"),
    "pajek": _Format("lines", "", rb"(?i)(%[^\r\n]*[\r\n]\s*)*\*(vertices|network)\s"),
    "edgelist": _Format("lines", "", rb"[^\n{\"]+[ \t,]\{('\w+': .*)?\}\r?\n"),
    "adjlist": _Format("lines", ".adjlist .adj"),
    "sif": _Format("lines", ".sif"),
    "groups": _Format("lines"),
}
NAMES = tuple(_FORMATS)
# Vectors, too, come as .npz and .npy.
GRAPH_EXTENSIONS = {each for f in _FORMATS.values() for each in f.extensions.split()} - {
    ".npz",
    ".npy",
}


def read_file(file: files.File, options: Options, log: Log) -> Any:
    """A ``Source``, a ``Table`` or a ``Graph``."""
    log.facts["input"] = file.name
    name = options.format if options.format in _FORMATS else _recognise(file)
    if name is None:
        if file.suffix in (".emb", ".emd", ".vec", ".w2v") and not options.layout:
            raise InputError(
                f"{file.name} holds vectors, not a graph. `gravec.load` opens it, and commands "
                "that also need the graph take it as --vectors."
            )
        return file_table(file, options, log)
    log.facts["format"] = name
    reader = getattr(import_module(f"{__name__}.{_FORMATS[name].module}"), f"read_{name}")
    with files.parsing(file.name, name):
        return reader(file, options, log)


def _recognise(file: files.File) -> str | None:
    """By how the content starts, then by the extension. None is a table."""
    if file.suffix in (".pkl", ".pickle", ".gpickle", ".pt"):
        raise InputError(
            f"{file.name} is a pickle, which can run code, so gravec does not open it. "
            "If you trust it, load it yourself and pass the object."
        )
    head = file.data[:8192].replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xfe\xff \t\r\n")
    by_start = (n for n, known in _FORMATS.items() if known.start and re.match(known.start, head))
    by_name = (n for n, known in _FORMATS.items() if file.suffix in known.extensions.split())
    return next(by_start, None) or next(by_name, None)
