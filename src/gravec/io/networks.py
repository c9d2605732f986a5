"""The graphs of NetworkX, igraph and PyTorch Geometric, and gravec's own, as sources."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import chain, count
from typing import Any

import numpy as np

from gravec.arrays import from_tensor
from gravec.errors import InputError
from gravec.graph import Categories, Graph
from gravec.ids import id_array
from gravec.io import arrow
from gravec.io.edges import Source
from gravec.io.features import checked
from gravec.io.labels import labels_of_array
from gravec.io.options import Log
from gravec.io.sides import types_of
from gravec.io.tables import Table, names
from gravec.io.tables.coding import encode
from gravec.io.tables.table import columns_of


def described(ids: Iterable[Any], attributes: Mapping[str, Any], name: str) -> Graph:
    """Nodes in their own order, with a sequence of values for each attribute."""
    ids = id_array(ids)
    if len(set(ids.tolist())) < len(ids):
        raise InputError(f"{name} has two nodes with the same id.")
    if all(type(node) in (int, np.int64) and abs(node) < 2**63 for node in ids):
        ids = ids.astype(np.int64)
    nodes = Graph.of_nodes(ids, attributes={key: id_array(v) for key, v in attributes.items()})
    if kind := names.find(list(attributes), f"bipartite {names.NODE_TYPE}"):
        return replace(nodes, types=types_of(nodes.attributes[kind]))
    return nodes


def from_networkx(graph: Any, name: str, log: Log) -> Source:
    return from_networkx_graphs([graph], graph, name, log)


def from_networkx_graphs(graphs: Sequence[Any], ids: Iterable[Any], name: str, log: Log) -> Source:
    """Graphs of one class, side by side. ``ids`` names their nodes in order.

    It keeps no tuple for an edge, since the collector of cycles would visit each many times.
    """
    facts = columns_of(chain.from_iterable(graph.nodes.values() for graph in graphs))
    nodes, directed = described(ids, facts, name), graphs[0].is_directed()
    sources: list[int] = []
    targets: list[int] = []
    records: list[Any] = []
    rows = count()
    for graph in graphs:
        row = dict(zip(graph, rows, strict=False))
        for source, target, record in graph.edges(data=True):
            sources.append(row[source])
            targets.append(row[target])
            records.append(record)
    columns = _with_weights(columns_of(records), name, log)
    ends = np.array([sources, targets], np.int32)
    return Source.between(nodes, ends[0], ends[1], columns, directed, name)


def from_records(nodes: Graph, edges: list[Any], directed: bool, name: str, log: Log) -> Source:
    """From two ids and a dict for each edge."""
    sources, targets = (nodes.rows([edge[end] for edge in edges]) for end in (0, 1))
    columns = _with_weights(columns_of(edge[2] for edge in edges), name, log)
    return Source.between(nodes, sources, targets, columns, directed, name)


def from_igraph(graph: Any, name: str, log: Log) -> Source:
    attributes = {key: graph.vs[key] for key in graph.vs.attributes()}
    nodes = described(attributes.pop("name", range(graph.vcount())), attributes, name)
    sources, targets = np.array(graph.get_edgelist(), np.int32).reshape(-1, 2).T
    columns = _with_weights({key: graph.es[key] for key in graph.es.attributes()}, name, log)
    return Source.between(nodes, sources, targets, columns, graph.is_directed(), name)


def _with_weights(columns: dict[str, list[Any]], name: str, log: Log) -> dict[str, list[Any]]:
    """In these libraries an edge with no weight weighs 1."""
    key = names.find(list(columns), names.WEIGHT)
    if key and (absent := sum(weight is None for weight in columns[key])):
        log.note(f"{name}: {absent:,} of {len(columns[key]):,} edges have no {key!r} and weigh 1.")
        columns[key] = [1 if weight is None else weight for weight in columns[key]]
    return columns


def from_pyg(data: Any, name: str, log: Log) -> Source:
    """PyG does not record direction: a graph that lists every edge both ways is undirected."""

    def get(*keys: str) -> Any:
        return next((from_tensor(data[key]) for key in keys if key in data), None)

    ids, types, relations = getattr(data, "ids", None), None, None
    if hasattr(data, "to_homogeneous"):
        ids = [(kind, i) for kind in data.node_types for i in range(data[kind].num_nodes)]
        kinds, relations = id_array(data.node_types), id_array(map("__".join, data.edge_types))
        data = data.to_homogeneous()
        types = Categories(kinds, get("node_type").astype(np.int32))
    n, x, y, features = data.num_nodes, get("x"), get("y"), get("edge_attr")
    masks = {"train": get("train_mask"), "valid": get("val_mask"), "test": get("test_mask")}
    nodes = replace(
        described(range(n) if ids is None else ids, {}, name),
        types=types,
        features=None if x is None else checked(x),
        labels=labels_of_array(y) if y is not None and y.shape[:1] == (n,) else None,
        split={part: m.reshape(n, -1)[:, 0] > 0 for part, m in masks.items() if m is not None},
    )
    if "adj_t" in data and "edge_index" not in data:
        raise InputError(f"{name} has adj_t and no edge_index. Load it without ToSparseTensor.")
    ends = get("edge_index") if "edge_index" in data else np.empty((2, 0), np.int64)
    found = {
        "weight": get("edge_weight"),
        "time": get("edge_time", "time"),
        "relation": get("edge_type"),
    }
    columns = {key: v for key, v in found.items() if v is not None and v.shape == ends.shape[1:]}
    if relations is not None and "relation" in columns:
        columns["relation"] = relations[columns["relation"]]
    out, back = np.lexsort(ends), np.lexsort(ends[::-1])
    facts = [*columns.values(), *([] if features is None else [features])]
    pairs = [(ends[:, out], ends[::-1, back]), *((cells[out], cells[back]) for cells in facts)]
    directed = not all(np.array_equal(*pair) for pair in pairs)
    keep = directed | (ends[0] <= ends[1])
    columns = {key: cells[keep] for key, cells in columns.items()}
    source = Source.between(nodes, ends[0, keep], ends[1, keep], columns, directed, name)
    return replace(source, edge_features=None if features is None else checked(features[keep]))


def from_graph(graph: Graph) -> Source:
    """A graph taken apart, so that the options about edges can apply to it."""
    edges, kinds = graph.edge_list(), graph.relations
    found = {
        "weight": edges.weights,
        "time": edges.times,
        "relation": kinds and kinds.names[kinds.codes],
        "split": np.select([*edges.split.values()], [*edges.split], "") if edges.split else None,
    }
    columns = {key: cells for key, cells in found.items() if cells is not None}
    ends = edges.sources, edges.targets
    source = Source.between(graph, *ends, columns, graph.directed, "the graph")
    return replace(source, edge_features=edges.features)


def from_neighbours(table: Table) -> Source:
    """From rows of a source and a target, where an empty target marks a node with no edge."""
    ids, ends = encode(table["source"], table["target"])
    table.columns |= {"source": arrow.from_numpy(ends[0]), "target": arrow.from_numpy(ends[1])}
    return Source(table.keep(ends[1] >= 0), Graph.of_nodes(ids))
