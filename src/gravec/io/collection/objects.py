"""A collection from separate graphs: files, or the objects of any library."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from gravec import messages
from gravec.arrays import Array, from_tensor
from gravec.errors import GravecError, InputError, import_extra
from gravec.graph import Categories, Collection, Edges, Graph
from gravec.ids import id_array
from gravec.io import networks
from gravec.io.edges import build
from gravec.io.features import checked
from gravec.io.many import ManyGraphsError, library
from gravec.io.options import Log, Options
from gravec.io.reading import read
from gravec.io.tables.coding import encode
from gravec.io.tables.table import Table, columns_of
from gravec.messages import plural


def pack(inputs: Mapping[Any, Any], options: dict[str, Any]) -> Collection:
    """Graphs of NetworkX or PyG are read all at once, which is many times quicker."""
    kinds = {type(data) for data in inputs.values()}
    home = library(next(iter(inputs.values()))) if len(kinds) == 1 else None
    if home == "networkx":
        return _from_networkx(inputs, Options(**options))
    if home == "torch_geometric":
        return _from_pyg(inputs, Options(**options))
    return _one_by_one(inputs, options)


def _from_networkx(inputs: Mapping[Any, Any], options: Options) -> Collection:
    graphs, log = list(inputs.values()), Log()
    ids = [(key, node) for key, graph in inputs.items() for node in graph]
    source = networks.from_networkx_graphs(graphs, ids, "the graphs", log)
    return Collection(
        ids=id_array(inputs),
        packed=build(source, options, log),
        offsets=np.cumsum([0, *map(len, graphs)]),
        attributes={k: id_array(v) for k, v in columns_of(g.graph for g in graphs).items()},
    )


def _from_pyg(inputs: Mapping[Any, Any], options: Options) -> Collection:
    """PyG holds labels as one-hot features, and what is known of a graph as its ``y``."""
    batches, log = import_extra("torch_geometric.data", "neural", "Reading PyG").Batch, Log()
    try:
        batch = batches.from_data_list(list(inputs.values()), exclude_keys=["ids"])
    except (KeyError, RuntimeError, TypeError) as error:
        raise InputError(f"The PyG graphs do not all have the same parts: {error}") from None
    offsets, outcomes = from_tensor(batch.ptr), batch.pop("y", None)
    source = networks.from_pyg(batch, "the graphs", log)
    assert source.nodes is not None
    kinds = from_tensor(batch.node_type)[:, None] if "node_type" in batch else None
    if (types := _one_hot(source.nodes.features)) is not None:
        source.nodes = replace(source.nodes, types=types, features=None)
    elif kinds is not None:
        names, codes = np.unique(kinds.ravel(), return_inverse=True)
        source.nodes = replace(source.nodes, types=Categories(names, codes))
    if (bonds := _one_hot(source.edge_features)) and "relation" not in source.table.names:
        source.table.columns |= Table.of("", {"relation": bonds.codes}).columns
        source.edge_features = None
    rows = [] if outcomes is None else from_tensor(outcomes)
    table: Any = np.reshape(rows, (len(inputs), -1)).T if len(rows) == len(inputs) else []
    return Collection(
        ids=id_array(inputs),
        packed=build(source, options, log),
        offsets=offsets,
        attributes={"y": table[0]} if len(table) == 1 else {},
        targets=np.transpose(table).astype(np.float32) if len(table) > 1 else None,
    )


def _one_hot(table: Array | None) -> Categories | None:
    if table is None or not ((table.sum(axis=1) == 1) & ((table != 0).sum(axis=1) == 1)).all():
        return None
    return Categories(np.arange(table.shape[1]), table.argmax(axis=1).astype(np.int32))


def _one_by_one(inputs: Mapping[Any, Any], options: dict[str, Any]) -> Collection:
    graphs = []
    for key, data in inputs.items():
        try:
            with messages.muted():
                empty = isinstance(data, list | tuple) and not data
                graphs.append(Graph.of_nodes(()) if empty else read(data, **options))
        except ManyGraphsError:
            raise InputError(
                f"Graph {key!r} is itself a collection. Read it alone, or join all into one file."
            ) from None
        except GravecError as error:
            raise type(error)(f"Graph {key!r}: {error}") from None
    if noted := [graph.notes[0] for graph in graphs if graph.notes]:
        messages.note(f"Reading {plural(len(noted), 'graph')} gave notes, such as: {noted[0]}")
    if any(graph.labels is not None for graph in graphs):
        messages.note("The nodes' classes are not used: node labels are types or an attribute.")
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
        **{
            name: _joined([g for g in graphs if g.n_nodes] or graphs, name)
            for name in ("types", "features")
        },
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
