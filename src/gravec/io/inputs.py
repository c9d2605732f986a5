"""What an input is, and so which reader it goes to."""

import re
from collections.abc import Iterable, Mapping, Set
from itertools import islice
from typing import Any

import numpy as np
from scipy import sparse

from gravec.arrays import from_tensor
from gravec.embedding import Embedding
from gravec.errors import InputError
from gravec.graph import Graph
from gravec.io import files, folders, formats, many, mapped, matrices, networks
from gravec.io.edges import Source, build, build_hypergraph
from gravec.io.features import MISSING, feature_graph
from gravec.io.options import Log, Options, hint
from gravec.io.tables import Table, names
from gravec.io.tables.dialect import is_number
from gravec.io.tables.opening import table_of

type Content = Source | Table | Graph
_ABOUT_EDGES = ("weight", "time", "relation", "edge_features", "merge", "bipartite")
_EDGE_OPTIONS = ("source", "target", "where", *_ABOUT_EDGES)
_MOST_TITLES = 1000
_LIBRARIES = {
    "networkx": networks.from_networkx,
    "igraph": networks.from_igraph,
    "torch_geometric": networks.from_pyg,
}


def graph_of(data: Any, options: Options, log: Log) -> Graph:
    if isinstance(data, Embedding):
        raise InputError(
            "This is an Embedding, where a graph belongs. Give the graph first; to use the "
            "vectors as node features, pass them as features=."
        )
    if many.holds_many(data):
        raise many.ManyGraphsError
    content = _content(data, options, log)
    if isinstance(content, Table):
        many.require_one(content, options)
    return graph_of_content(content, options, log)


def graph_of_content(content: Content, options: Options, log: Log) -> Graph:
    if "delimiter" not in log.facts:
        options.refuse("this input, which is not delimited text", "header", "delimiter")
    if "sheet" not in log.facts:
        options.refuse("this input, which is not a workbook", "sheet")
    if isinstance(content, Table):
        layout = options.layout or _layout(content, options, log)
        if layout == "hyperedges":
            options.refuse("a hypergraph", "directed", *_ABOUT_EDGES)
            return build_hypergraph(content, options, log)
        if layout == "features":
            content = feature_graph(content, options, log)
        else:
            matrix = layout == "matrix"
            content = matrices.from_table(content, options, log) if matrix else Source(content)
    if isinstance(content, Source):
        return build(content, options, log)
    options.refuse("a graph of features or hyperedges", *_EDGE_OPTIONS)
    return content


def _content(data: Any, options: Options, log: Log) -> Content:
    if mapped.is_mapped(data):
        stored = mapped.read(data)
        log.notes += stored.notes
        content = _content(stored, options, log)
        log.facts["input"], log.facts["format"] = str(data), "gravec"
        return content
    if folders.is_folder(data):
        return folders.edges_of(data, options, log)
    if files.is_file(data):
        return formats.read_file(files.load(data), options, log)
    if options.format in formats.NAMES:
        options.refuse("an object in memory", "format")
    log.facts["input"] = name = f"the {type(data).__name__}"
    if isinstance(data, Graph):
        if data.hyperedges is not None:
            options.refuse("a hypergraph", "directed")
            return data
        changed = options.given(*_EDGE_OPTIONS) or options.directed not in (None, data.directed)
        return networks.from_graph(data) if changed else data
    packages = many.packages(data)
    for package, reader in _LIBRARIES.items():
        if package in packages and hasattr(data, "is_directed"):
            return reader(data, name, log)
    if "torch" in packages:
        data = from_tensor(data)
    if isinstance(data, list | tuple) and options.layout in ("matrix", "features"):
        with files.parsing(name, "a matrix"):
            data = np.array(data, np.float64)
    if sparse.issparse(data) or (isinstance(data, np.ndarray) and not data.dtype.names):
        return matrices.from_array(
            data if sparse.issparse(data) else np.asarray(data), name, options, log
        )
    if isinstance(data, Mapping) and "networkx" not in packages:
        return _from_mapping(data, name, options)
    listing = isinstance(data, list | tuple) and len(data) > 0
    if listing and (options.layout == "hyperedges" or all(isinstance(row, Set) for row in data)):
        return _from_groups(dict(enumerate(data)), name)
    if "networkx" in packages and isinstance(data, Iterable):
        data = list(data)  # A view of the edges.
    return table_of(data, name, options, log)


def _from_mapping(data: Mapping[Any, Any], name: str, options: Options) -> Content:
    """Named columns, the members of each hyperedge, a weight per pair, or neighbours by node."""
    if options.layout == "hyperedges":
        return _from_groups(data, name)
    titles = [str(key) for key in islice(data, _MOST_TITLES)]
    if options.source is not None or names.ends(titles):
        return Table.of(name, data)
    rows: list[Any] = []
    for node, others in data.items():
        if isinstance(others, Mapping) and others:
            facts = (f if isinstance(f, Mapping) else {"weight": f} for f in others.values())
            rows += [(node, *edge) for edge in zip(others, facts, strict=True)]
        elif isinstance(others, Iterable) and not isinstance(others, str):
            rows += [(node, other, {}) for other in list(others) or [None]]
        elif isinstance(node, tuple) and len(node) == 2:
            rows.append((*node, {"weight": others}))
        else:
            raise InputError(f"The neighbours of {node!r} must be a list or a dict: {others!r}.")
    table = table_of(rows, name, options, Log())
    return networks.from_neighbours(table) if rows else table


def _from_groups(groups: Mapping[Any, Any], name: str) -> Table:
    rows = [{"hyperedge": group, "node": node} for group in groups for node in groups[group]]
    return table_of(rows, name, Options(), Log())


def _layout(table: Table, options: Options, log: Log) -> str:
    """Edges, unless the titles or the cells rule that out."""
    if options.given("source", "target") or len(table.names) < 2:
        return "edges"
    if table.header and names.find(table.names, names.HYPEREDGE):
        return "hyperedges"
    if matrices.is_labelled_matrix(table):
        return "matrix"
    if options.given("features", *_EDGE_OPTIONS) or (table.header and names.ends(table.names)):
        return "edges"
    if names.key(table.names[0]) in ("source", "target"):
        return "edges"
    first, second = ([*map(str, table.head(title, 300))] for title in table.names[:2])
    numeric = all(is_number(cell) or cell.lower() in {"", *MISSING} for cell in second)
    if numeric and not table.header and len(table.names) == len(table) > 4:
        log.note(f"{table.name} is square, so it is an adjacency matrix.")
        return "matrix"
    measured = 2 * sum(bool(re.search(r"[.,]\d*[1-9]", cell)) for cell in second) > len(second)
    # Ids such as 1.10 look measured too, but they recur at both ends.
    measured &= len(table.names) > 2 and 4 * len({*first} & {*second}) < len({*second})
    keyed = names.key(table.names[0]) in ("", *names.NODE.split()) and len({*first}) == len(first)
    wide = len(table.names) > (2 if {*first}.isdisjoint(second) else 5)
    vectors = isinstance(next(iter(table.head(table.names[1], 1)), None), list)
    if len(table) > 2 and (vectors or (numeric and (measured or (keyed and wide)))):
        log.note(
            f"{table.name}: took it for node features, with no edges. "
            f"If it lists edges, pass {hint('format', 'edges')}."
        )
        return "features"
    return "edges"
