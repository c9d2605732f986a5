"""The format of the TU data sets: a few text files that number nodes and graphs from 1."""

from dataclasses import replace
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np

from gravec.arrays import Array
from gravec.errors import InputError
from gravec.graph import Categories, Collection, Graph
from gravec.ids import id_array
from gravec.io import arrow, files
from gravec.io.edges import Source, build
from gravec.io.features import matrix_of
from gravec.io.labels import labels_of
from gravec.io.many import INDICATOR
from gravec.io.options import Log, Options
from gravec.io.tables import values
from gravec.io.tables.coding import categories
from gravec.io.tables.opening import file_table
from gravec.messages import listed, plural


def read_tu(path: Path, options: dict[str, Any]) -> Collection:
    """From a folder or a zip archive."""
    if path.is_dir():
        paths = (p for p in path.iterdir() if p.is_file() and not p.name.startswith("."))
        members = {files.plain_name(p): files.load(p) for p in paths}
    else:
        with files.parsing(str(path), "a zip archive of a TU data set"):
            archive = files.archive(BytesIO(path.read_bytes()), str(path))
            inside = (name for name in archive.namelist() if not name.startswith("__MAC"))
            members = {files.plain_name(n): files.File(archive.read(n), n, ".txt") for n in inside}
    stems = [name.removesuffix(INDICATOR) for name in members if name.endswith(INDICATOR)]
    if len(stems) != 1 or f"{stems[0]}_a.txt" not in members:
        raise InputError(f"{path} must hold one NAME_A.txt and one NAME{INDICATOR}.")
    if unknown := sorted(set(options) - {"directed"}):
        raise InputError(f"{listed(unknown)} cannot apply to the TU format.")
    parts = {
        name[len(stems[0]) + 1 : -4]: f for name, f in members.items() if name.startswith(stems[0])
    }
    return _from_tu(parts, Options(**options))


def _from_tu(parts: dict[str, files.File], options: Options) -> Collection:
    """Line ``i`` of each file is about node, edge or graph ``i``."""
    log, plain = Log(), Options(header=False, decimal=".")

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

    def labels(part: str, count: int) -> Any:
        """Several on a line make one label."""
        if (found := table(part, count)) is None or len(found.names) == 1:
            return found
        rows = zip(*(found.head(name, count) for name in found.names), strict=True)
        return replace(found, columns={"0": arrow.from_texts(map(",".join, rows))})

    indicator, links = table("graph_indicator"), table("a")
    graphs, n = categories(indicator, "0", "graph"), len(indicator)
    if len(links.names) != 2:
        raise links.error(0, "each line must be two node numbers.")
    ends = np.stack([values.numbers(links, name, plain) - 1 for name in links.names])
    if not (known := ((ends >= 0) & (ends < n) & (ends == np.rint(ends))).all(0)).all():
        raise links.error(int(np.argmin(known)), f"nodes are numbered from 1 to {n:,}.")
    ends = ends.astype(np.int32)
    if (across := np.not_equal(*graphs.codes[ends])).any():
        raise links.error(int(np.argmax(across)), "this edge joins two graphs.")
    kinds, bonds = labels("node_labels", n), labels("edge_labels", len(links))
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
        keys = pairs[0] * n + pairs[1]
        if bonds:  # Edges with different labels may join one pair.
            keys = keys * len((kind := categories(bonds, "0", "label")).names) + kind.codes
        once[np.unique(keys, return_index=True)[1]] = True
        source.table = source.table.keep(once)
        source.edge_features = None if source.edge_features is None else source.edge_features[once]
    packed = build(source, options, log)
    if (np.diff(graphs.codes) < 0).any():
        packed = packed.keep_nodes(np.argsort(graphs.codes, kind="stable"))
    ids, sizes = _with_empty(graphs, table("graph_labels") or table("graph_attributes"))
    classes, outcome = table("graph_labels", count := len(ids)), "graph_attributes"
    if classes and len(classes.names) > 1:  # A column for each task.
        classes, outcome = None, "graph_labels"
    return Collection(
        ids=ids,
        packed=packed,
        offsets=np.append(0, np.cumsum(sizes)),
        labels=classes and labels_of(classes, "", np.arange(count), count, plain, log),
        targets=numbers(outcome, count),
    )


def _with_empty(graphs: Categories, lines: Any) -> tuple[Array, Array]:
    """The ids and sizes of the graphs. One with no node has a line, and its number is skipped."""
    sizes = dict(zip(graphs.names.tolist(), np.bincount(graphs.codes).tolist(), strict=True))
    every = dict.fromkeys(map(str, range(1, len(lines or ()) + 1)), 0)
    if sizes.keys() <= every.keys() and str(len(every)) in sizes:
        sizes = every | sizes
    return id_array(sizes), np.array([*sizes.values()])
