"""``gravec.read_collection``."""

import zipfile
from collections.abc import Iterable, Mapping
from dataclasses import replace
from io import BytesIO
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from gravec import messages
from gravec.arrays import Array
from gravec.errors import GravecError, InputError
from gravec.graph import Categories, Collection, Edges, Graph
from gravec.ids import id_array
from gravec.io import files, sides
from gravec.io.edges import Source, build
from gravec.io.features import checked, matrix_of
from gravec.io.labels import labels_of
from gravec.io.options import Log, Options, listed, plural
from gravec.io.reading import read
from gravec.io.tables import values
from gravec.io.tables.coding import categories, encode
from gravec.io.tables.opening import file_table

_INDICATOR = "_graph_indicator.txt"


def read_collection(data: Any, *, labels: Any = None, **options: Any) -> Collection:
    """Many small graphs, as one packed batch.

    Parameters
    ----------
    data
        A folder or zip archive in the TU format, a folder with a file per graph, or a list or
        dict of anything that ``read`` takes.
    labels
        The class of each graph: a list in their order, or a file, table or dict by graph id.
    options
        ``read``'s keywords, for each graph. The TU format takes ``directed`` only.

    Examples
    --------
    >>> read_collection({"path": [(0, 1), (1, 2)], "pair": [(0, 1)]})
    Collection(2 graphs, 5 nodes, 3 edges)
    """
    if isinstance(data, str | PathLike):
        data = _open(files.existing(data), options)
    elif not isinstance(data, Collection):
        if not isinstance(data, Iterable) or hasattr(data, "is_directed"):
            raise InputError("A collection is a folder, or a list or dict of graphs.")
        data = _pack(data if isinstance(data, Mapping) else dict(enumerate(data)), options)
    if labels is None:
        return data
    joined = sides.join(Graph.of_nodes(data.ids), Options(labels=labels), Log())
    return replace(data, labels=joined.labels)


def _open(path: Path, options: dict[str, Any]) -> Collection:
    if path.is_dir():
        paths = sorted(p for p in path.iterdir() if p.is_file() and not p.name.startswith("."))
        if not any(files.plain_name(p).endswith(_INDICATOR) for p in paths):
            return _pack({p.name: p for p in paths if "readme" not in p.name.lower()}, options)
        members = {files.plain_name(p): files.load(p) for p in paths}
    else:
        with files.parsing(str(path), "a zip archive of a TU data set"):
            files.check_archive(content := path.read_bytes(), str(path))
            archive = zipfile.ZipFile(BytesIO(content))
            inside = (name for name in archive.namelist() if not name.startswith("__MAC"))
            members = {files.plain_name(n): files.File(archive.read(n), n, ".txt") for n in inside}
    stems = [name.removesuffix(_INDICATOR) for name in members if name.endswith(_INDICATOR)]
    if len(stems) != 1 or f"{stems[0]}_a.txt" not in members:
        raise InputError(f"{path} must hold one NAME_A.txt and one NAME{_INDICATOR}.")
    if unknown := sorted(set(options) - {"directed"}):
        raise InputError(f"{listed(unknown)} cannot apply to the TU format.")
    parts = {
        name[len(stems[0]) + 1 : -4]: f for name, f in members.items() if name.startswith(stems[0])
    }
    return _from_tu(parts, Options(**options))


def _from_tu(parts: dict[str, files.File], options: Options) -> Collection:
    """Line ``i`` of each file is about node, edge or graph ``i``."""
    log, plain = Log(), Options(header=False, delimiter=",", decimal=".")

    def table(part: str, count: int | None = None) -> Any:
        if part not in parts:
            return None
        found = file_table(parts[part], plain, Log(log.notes))
        if count not in (None, len(found)):
            raise InputError(f"{found.name} has {plural(len(found), 'line')} and needs {count:,}.")
        return found

    def numbers(part: str, count: int) -> Any:
        found = table(part, count)
        return found and matrix_of(found, found.names, plain, log)[0]

    indicator, links = table("graph_indicator"), table("a")
    graphs, n = categories(indicator, "0", "graph"), len(indicator)
    if len(links.names) != 2:
        raise links.error(0, "each line must be two node numbers with a comma between them.")
    ends = np.stack([values.numbers(links, name, plain) - 1 for name in links.names])
    if not (known := ((ends >= 0) & (ends < n) & (ends == np.rint(ends))).all(0)).all():
        raise links.error(int(np.argmin(known)), f"nodes are numbered from 1 to {n:,}.")
    ends = ends.astype(np.int32)
    if (across := np.not_equal(*graphs.codes[ends])).any():
        raise links.error(int(np.argmax(across)), "this edge joins two graphs.")
    kinds, bonds = table("node_labels", n), table("edge_labels", len(links))
    nodes = Graph.of_nodes(
        map(str, range(1, n + 1)),
        types=kinds and categories(kinds, "0", "label"),
        features=numbers("node_attributes", n),
    )
    columns = {"relation": bonds["0"]} if bonds else {}
    source = Source.between(nodes, ends[0], ends[1], columns, None, links.name)
    source.edge_features = numbers("edge_attributes", len(links))
    if not options.directed:  # The format lists each edge from both ends.
        pairs = np.sort(ends, axis=0).astype(np.int64)
        once = np.zeros(len(links), bool)
        once[np.unique(pairs[0] * n + pairs[1], return_index=True)[1]] = True
        source.table = source.table.keep(once)
        source.edge_features = None if source.edge_features is None else source.edge_features[once]
    packed = build(source, options, log)
    if (np.diff(graphs.codes) < 0).any():
        packed = packed.keep_nodes(np.argsort(graphs.codes, kind="stable"))
    count = len(graphs.names)
    classes = table("graph_labels", count)
    return Collection(
        ids=graphs.names,
        packed=packed,
        offsets=np.cumsum([0, *np.bincount(graphs.codes)]),
        labels=classes and labels_of(classes, "", np.arange(count), count, plain, log),
        targets=numbers("graph_attributes", count),
    )


def _pack(inputs: Mapping[Any, Any], options: dict[str, Any]) -> Collection:
    graphs = []
    for key, data in inputs.items():
        try:
            with messages.muted():
                graphs.append(read(data, **options))
        except GravecError as error:
            raise type(error)(f"Graph {key!r}: {error}") from None
    if not graphs:
        raise InputError("The collection has no graphs.")
    if noted := [graph.notes[0] for graph in graphs if graph.notes]:
        messages.note(f"Reading {plural(len(noted), 'graph')} gave notes, such as: {noted[0]}")
    directed = any(graph.directed for graph in graphs)
    lists = [g.edge_list().mirrored() if g.directed != directed else g.edge_list() for g in graphs]
    offsets = np.cumsum([0, *(graph.n_nodes for graph in graphs)])
    shift = np.repeat(offsets[:-1], [len(edges) for edges in lists]).astype(np.int32)
    filled = [edges for edges in lists if len(edges)] or lists
    weights = [np.ones(len(edges)) if edges.weights is None else edges.weights for edges in lists]
    edges = Edges(
        np.concatenate([edges.sources for edges in lists]) + shift,
        np.concatenate([edges.targets for edges in lists]) + shift,
        np.concatenate(weights) if any(graph.weighted for graph in graphs) else None,
        **{name: _joined(filled, name) for name in ("times", "relations", "features")},
    )
    nodes = Graph.of_nodes(
        ((key, node) for key, g in zip(inputs, graphs, strict=True) for node in g.ids.tolist()),
        directed=directed,
        attributes={
            key: _attribute(graphs, key) for key in {k: 0 for g in graphs for k in g.attributes}
        },
        **{name: _joined(graphs, name) for name in ("types", "features")},
    )
    return Collection(ids=id_array(inputs), packed=nodes.with_edges(edges), offsets=offsets)


def _attribute(graphs: list[Graph], key: str) -> Array:
    return np.concatenate([g.attributes.get(key, np.full(g.n_nodes, None)) for g in graphs])


def _joined(owners: list[Any], name: str) -> Any:
    """A part of every graph, end to end."""
    parts = [getattr(owner, name) for owner in owners]
    if all(part is None for part in parts):
        return None
    if any(part is None for part in parts):
        raise InputError(f"Some graphs of the collection have {name}, and others have none.")
    if isinstance(parts[0], Categories):
        names, (codes,) = encode(np.concatenate([part.names[part.codes] for part in parts]))
        return Categories(names, codes)
    if len({part.shape[1:] for part in parts}) > 1:
        raise InputError(f"The graphs of the collection have different numbers of {name}.")
    return (
        checked(sparse.vstack(parts)) if any(map(sparse.issparse, parts)) else np.concatenate(parts)
    )
