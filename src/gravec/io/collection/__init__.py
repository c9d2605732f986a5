"""``gravec.read_collection``."""

import os
from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from gravec.errors import InputError, ParameterError
from gravec.graph import Collection, Graph
from gravec.ids import id_array
from gravec.io import files, folders, formats, many, mapped, sides
from gravec.io.collection import edges, labelling, molecules, objects
from gravec.io.collection.tu import read_tu
from gravec.io.inputs import graph_of_content
from gravec.io.options import ColumnName, Log, Options, hint
from gravec.io.reading import read
from gravec.io.tables import Table, names
from gravec.io.tables.opening import file_table, table_of
from gravec.messages import listed
from gravec.parameters import check, check_names

KEYWORDS = ("graph_id", "smiles", "node_labels", "skip_invalid")
_ABOUT_TEXT = ("header", "delimiter", "encoding", "decimal", "sheet")


def read_collection(
    data: Any,
    *,
    labels: Any = None,
    graph_id: ColumnName = None,
    smiles: ColumnName = None,
    node_labels: str | bool | None = None,
    skip_invalid: bool = False,
    **options: Any,
) -> Collection:
    """Many small graphs, as one packed batch.

    Parameters
    ----------
    data
        A TU folder or zip archive; a table of edges with a column of graph ids; a table of
        SMILES, a ``.smi`` or an ``.sdf`` file; a folder with a file per graph; or a list, dict or
        data set of SMILES, RDKit molecules or anything that ``read`` takes. One graph makes a
        collection of one.
    labels
        The class of each graph, or numbers to predict: a list in their order, a file, table or
        dict by graph id, or the names of columns or graph attributes, with commas between.
    graph_id, smiles
        The table's column of graph ids or of SMILES, if it lacks a usual name.
    node_labels
        The node attribute that holds labels, such as an element. False ignores the labels.
    skip_invalid
        Leave out the molecules that RDKit refuses. By default the first is an error.
    options
        ``read``'s keywords about edges and text. ``features`` names node attributes, and
        ``nodes`` is a table of graph ids, node ids and attributes, for a table of edges.

    Examples
    --------
    >>> read_collection({"path": [(0, 1), (1, 2)], "pair": [(0, 1)]})
    Collection(2 graphs, 5 nodes, 3 edges)
    """
    given = {"graph_id": graph_id, "smiles": smiles, "node_labels": node_labels}
    check(read_collection, {**given, "skip_invalid": skip_invalid}, "read_collection")
    check_names(options, [*KEYWORDS, *vars(Options())], "read_collection")
    Options(**options).refuse("a collection", "split", "largest_component", "bipartite", "knn")
    log, features, fresh = Log(), options.pop("features", None), not isinstance(data, Collection)
    if folders.is_folder(data) and labels is None:
        labels = folders.side_files(data).get("labels")
    if fresh:
        data = _open(data, graph_id, smiles, labels, skip_invalid, options, log)
    else:
        Options(**options).refuse("a collection that has been read")
    if not len(data):
        raise InputError("The collection has no graphs.")
    if fresh or node_labels is not None or features is not None:
        data = labelling.with_node_parts(data, node_labels, features, log)
    return labelling.with_labels(data, labels, log) if fresh or labels is not None else data


def read_any(data: Any, **options: Any) -> Graph | Collection:
    """One graph or a collection, whichever the input and the keywords speak of."""
    if not options.keys().isdisjoint(KEYWORDS):
        return read_collection(data, **options)
    try:
        return read(data, **options)
    except many.ManyGraphsError as found:
        parsed = found.table is not None and not folders.is_folder(data)
        return read_collection(found.table if parsed else data, **options)


def _open(
    data: Any, graph_id: Any, smiles: Any, labels: Any, skip: bool, given: dict[str, Any], log: Log
) -> Collection:
    if mapped.is_mapped(data):
        return objects.pack({Path(data).name: data}, given)
    options = Options(**given)
    if isinstance(data, str | PathLike) and str(data) != "-":
        if many.is_tu(path := files.existing(data)):
            return read_tu(path, given)
        if path.is_dir() and many.holds_many(path):
            data = {file.name: file for file in many.graph_files(path)}
        elif path.is_dir():
            options = options.but(nodes=given.get("nodes", folders.side_files(path).get("nodes")))
    if any(isinstance(name, str) and not name.isdecimal() for name in (graph_id, smiles)):
        options = options.but(header=given.get("header", True) if files.is_file(data) else None)
    if (table := _table(data, options, smiles is not None or graph_id is not None, log)) is None:
        if graph_id is not None or smiles is not None:
            raise ParameterError("graph_id and smiles name columns, and this input is no table.")
        return _from_items(_items(data), skip, given, log)
    if not len(table):
        raise InputError(f"{table.name} has no graphs: it is empty, or a header alone.")
    smiles = _molecule_column(table, graph_id, options) if smiles is None else smiles
    if smiles is not None:
        _refuse_for_molecules(given)
        return molecules.from_table(table, table.find(smiles, "smiles"), graph_id, skip, log)
    if graph_id is None and (graph_id := names.find(table.names, names.GRAPH)) is None:
        log.note(
            f"{table.name} has no column of graph ids or SMILES, so it is one graph. "
            f"{hint('graph_id', 'COLUMN')} or {hint('smiles', 'COLUMN')} names one."
        )
        graph = sides.join(graph_of_content(table, options, log), options, log)
        return objects.pack({Path(table.name).name: graph}, {})
    outcomes = labelling.titles_in(labels, table.names) if isinstance(labels, str) else []
    return edges.from_edges(table, table.find(graph_id, "graph_id"), outcomes, options, log)


def _molecule_column(table: Table, graph_id: Any, options: Options) -> str | None:
    """Molecules often have a source and a target. Edges have graph ids beside them."""
    if files.plain_name(table.name).endswith(".sdf"):
        return molecules.STRUCTURES
    owned = graph_id is not None or names.find(table.names, names.GRAPH)
    if options.given("source", "target") or (owned and names.ends(table.names)):
        return None
    return names.find(table.names, names.SMILES)


def _table(data: Any, options: Options, expected: bool, log: Log) -> Table | None:
    """The input as a table, if it is one."""
    if isinstance(data, Table):
        return data
    if folders.is_folder(data):
        found = folders.edges_of(data, options, log)
    elif files.is_file(data):
        if (file := files.load(data)).suffix in many.MOLECULE_FILES:
            return molecules.molecule_table(file, options, log)
        found = (
            file_table(file, options, log) if expected else formats.read_file(file, options, log)
        )
    else:
        titled = isinstance(data, Mapping) and names.ends([*map(str, data)])
        framed = hasattr(data, "columns") or titled or expected
        found = table_of(data, f"the {type(data).__name__}", options, log) if framed else None
    return found if isinstance(found, Table) else None


def _items(data: Any) -> Mapping[Any, Any]:
    """Each graph of the input by its id, which is its position unless it has a key."""
    if hasattr(data, "to_data_list"):
        data = data.to_data_list()
    if files.is_file(data):
        return {Path(str(getattr(data, "name", data))).name: data}
    if hasattr(data, "is_directed") or isinstance(data, Graph) or sparse.issparse(data):
        return {0: data}
    if many.library(data) == "rdkit" and not hasattr(data, "__iter__"):
        return {0: data}
    if isinstance(data, Mapping) or (hasattr(data, "iloc") and data.index.is_unique):
        return dict(data.items())
    if not isinstance(data, Iterable) and not hasattr(data, "__getitem__"):
        raise InputError(f"Cannot read graphs from an object of type {type(data).__name__}.")
    items = list(data)
    first = items[0] if items and isinstance(items[0], list | tuple | np.ndarray) else ()
    return {0: data} if len(first) and np.isscalar(first[0]) else dict(enumerate(items))


def _from_items(
    items: Mapping[Any, Any], skip: bool, given: dict[str, Any], log: Log
) -> Collection:
    if not items:
        raise InputError("The collection has no graphs.")
    first = next((item for item in items.values() if not isinstance(item, float | None)), None)
    text = isinstance(first, str) and not os.path.exists(os.path.expanduser(first))
    if not (text or many.library(first) == "rdkit"):
        return objects.pack(items, given)
    _refuse_for_molecules(given)
    ids, facts = id_array(items), molecules.properties(items.values())
    return molecules.from_molecules(
        ids, items.values(), facts, skip, lambda k: f"Molecule {ids[k]!r}", log
    )


def _refuse_for_molecules(given: dict[str, Any]) -> None:
    if others := [name for name in given if name not in _ABOUT_TEXT]:
        raise ParameterError(f"{listed(others)} cannot apply to molecules.")
