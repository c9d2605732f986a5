"""How to tell an input that holds many graphs from one that holds one."""

import zipfile
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from scipy import sparse

from gravec.errors import InputError
from gravec.graph import Collection, Graph
from gravec.io import files
from gravec.io.options import Options, hint
from gravec.io.tables import Table, names

INDICATOR = "_graph_indicator.txt"
MOLECULE_FILES = (".smi", ".smiles", ".sdf")
_ONE_GRAPH = {"edges", "hyperedges", "train", "valid", "test"}
_SIDES = {"nodes", "features", "labels", "split"}
_LIBRARIES = ("networkx", "igraph", "torch_geometric", "rdkit")


class ManyGraphsError(InputError):
    """One graph was expected. ``table`` is the input if it has been parsed already."""

    def __init__(self, why: str = "This is a collection of graphs.", table: Any = None) -> None:
        super().__init__(
            f"{why} `gravec.read_collection` opens a collection, and `graphs[id]` is one of its "
            "graphs. For a vector per graph, use `embed` with auto or a method such as wl-subtree."
        )
        self.table = table


def holds_many(data: Any) -> bool:
    """Whether the kind of object or the names of files say so."""
    if isinstance(data, str | PathLike):
        if not (path := Path(data).expanduser()).is_dir():
            return is_tu(path) or files.plain_name(path).endswith(MOLECULE_FILES)
        found = graph_files(path)
        short = {files.short_name(file).lower() for file in found}
        graphs = [name for name in short if _SIDES.isdisjoint(name.split("."))]
        return is_tu(path) or (len(graphs) > 1 and _ONE_GRAPH.isdisjoint(map(files.stem, found)))
    if isinstance(data, Collection) or hasattr(data, "to_data_list"):
        return True
    if library(data) == "torch_geometric":
        return not hasattr(data, "is_directed")
    listing = isinstance(data, list | tuple | Mapping) or getattr(data, "ndim", 0) == 1
    first = next(iter(data.values() if isinstance(data, Mapping) else data), 0) if listing else 0
    return isinstance(first, Graph | str | PathLike | sparse.sparray | sparse.spmatrix) or (
        library(first) is not None and not isinstance(first, Mapping)
    )


def require_one(table: Table, options: Options) -> None:
    """Refuse a table whose titles speak of many graphs, unless the user says how to read it."""
    if not table.header or options.layout or options.given("where"):
        return
    if names.ends(table.names) or options.given("source", "target"):
        title = names.find(table.names, names.GRAPH)
    else:
        title = names.find(table.names, f"{names.SMILES} graphid graph")
    if title not in (None, options.source, options.target):
        raise ManyGraphsError(
            f"{table.name} has the column {title!r}, so it holds many graphs; "
            f"{hint('format', 'edges')} reads it as one.",
            table,
        )


def library(data: Any) -> str | None:
    """The graph library that an object comes from."""
    return next(filter(packages(data).__contains__, _LIBRARIES), None)


def packages(data: Any) -> set[str]:
    """The packages that define an object's class and its bases. None has to be imported."""
    return {kind.__module__.partition(".")[0] for kind in type(data).__mro__}


def is_tu(path: Path) -> bool:
    inside = [file.name for file in path.iterdir()] if path.is_dir() else []
    if path.suffix.lower() == ".zip" and zipfile.is_zipfile(path):
        with files.parsing(str(path), "a zip archive"), zipfile.ZipFile(path) as archive:
            inside = archive.namelist()
    return any(files.plain_name(name).endswith(INDICATOR) for name in inside)


def graph_files(folder: Path) -> list[Path]:
    """The files of a folder, less those that are hidden or that only describe the others."""
    others = "", "readme", "license", "labels", "split", "desktop", "thumbs"
    paths = sorted(path for path in folder.iterdir() if path.is_file())
    return [path for path in paths if files.stem(path) not in others]
