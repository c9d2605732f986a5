"""A collection from one table of edges, in which a column says which graph each is in."""

from dataclasses import replace
from typing import Any

import numpy as np

from gravec.arrays import Array, distinct
from gravec.errors import InputError
from gravec.graph import Collection, Graph
from gravec.ids import id_array
from gravec.io import arrow, files
from gravec.io.edges import Source, build
from gravec.io.options import Log, Options
from gravec.io.tables import Table, names
from gravec.io.tables.coding import encode, require_filled
from gravec.io.tables.opening import file_table, table_of
from gravec.io.tables.roles import find_roles
from gravec.messages import listed, plural

_END_LABELS = "sourcelabel sourcetype sourceatom", "targetlabel targettype targetatom"


def from_edges(
    table: Table, column: str, outcomes: list[str], options: Options, log: Log
) -> Collection:
    """A node belongs to one graph. A row with one end is a lone node, and with none, no node.

    ``outcomes`` are the columns to predict, which describe no edge whatever their titles.
    """
    others = {title: cells for title, cells in table.columns.items() if title != column}
    end_labels = [names.find([*others], usual) for usual in _END_LABELS]
    rest = replace(table, columns={k: v for k, v in others.items() if k not in end_labels})
    if not table.header and not options.given("source", "target"):
        options = options.but(**dict(zip(("source", "target"), rest.names, strict=False)))
    about_edges = {title: cells for title, cells in rest.columns.items() if title not in outcomes}
    roles = find_roles(replace(rest, columns=about_edges), options, log).columns
    lists = [(table, column, roles["source"]), (table, column, roles["target"])]
    if options.nodes is not None:
        lists.append(_node_table(options, column, log))
    graph_ids, owners = _codes([each[title] for each, title, _ in lists])
    node_ids, members = _codes([each[title] for each, _, title in lists])
    for (each, _, _), owner in zip(lists, owners, strict=True):
        require_filled(each, owner, "graph id")
    keys = [o * np.int64(len(node_ids)) + m for o, m in zip(owners, members, strict=True)]
    present = distinct(np.concatenate([k[m >= 0] for k, m in zip(keys, members, strict=True)]))
    rows = [
        np.where(m >= 0, np.searchsorted(present, k), -1)
        for k, m in zip(keys, members, strict=True)
    ]
    graphs, nodes = np.divmod(present, max(len(node_ids), 1))

    about_nodes: dict[str, Array] = {}
    if labelled := {title: rows[end] for end, title in enumerate(end_labels) if title}:
        about_nodes["label"] = _labels_at_ends(table, labelled, len(present))
    for each, *used in lists[2:]:
        if (twice := (np.bincount(rows[2] + 1)[rows[2] + 1] > 1) & (rows[2] >= 0)).any():
            raise each.error(int(np.flatnonzero(twice)[-1]), "this node is listed twice.")
        for title in (title for title in each.names if title not in used):
            cells = about_nodes.setdefault(title, np.full(len(present), None))
            cells[rows[2][rows[2] >= 0]] = id_array(each.head(title, len(each)))[rows[2] >= 0]
    if (short := np.minimum(*rows[:2]) < 0).any():
        log.note(
            f"{table.name}: no edge comes from {plural(short.sum(), 'row')} with an empty end. "
            f"The first is {table.place(int(short.argmax()))}."
        )
    ids = zip(graph_ids[graphs].tolist(), node_ids[nodes].tolist(), strict=True)

    spare = [title for title in rest.names if title not in roles.values()]
    about_graphs = _per_graph(rest, spare, owners[0], len(graph_ids))
    ends = {role: arrow.from_numpy(rows[end]) for end, role in enumerate(("source", "target"))}
    gone = {roles.pop("source"), roles.pop("target"), *(() if options.where else about_graphs)}
    kept = {title: cells for title, cells in rest.columns.items() if title not in gone}
    linked = replace(rest, columns=kept | ends, header=True).keep(~short)
    chosen = {
        role: getattr(options, role) is not False and roles.get(role, False)
        for role in ("weight", "time", "relation")
    }
    source = Source(linked, Graph.of_nodes(ids, attributes=about_nodes))
    return Collection(
        ids=graph_ids,
        packed=build(source, options.but(source=None, target=None, **chosen), log),
        offsets=np.searchsorted(graphs, np.arange(len(graph_ids) + 1)),
        attributes=about_graphs,
    )


def _codes(columns: list[Any]) -> tuple[Array, list[Array]]:
    """``encode``, by the values' text if only some of the columns are text."""
    if len({not isinstance(cells, np.ndarray) and arrow.is_text(cells) for cells in columns}) > 1:
        columns = [
            cells if isinstance(cells, np.ndarray) else cells.cast("large_string")
            for cells in columns
        ]
    return encode(*columns)


def _labels_at_ends(table: Table, ends: dict[str, Array], count: int) -> Array:
    """Each node's label. ``ends`` has the node of each row, or -1, for each column of labels."""
    kinds, codes = _codes([table[title] for title in ends])
    found = np.full(count + 1, -1)
    for nodes, given in zip(ends.values(), codes, strict=True):
        np.maximum.at(found, nodes, given)
    for (title, nodes), given in zip(ends.items(), codes, strict=True):
        if (clash := (np.minimum(nodes, given) >= 0) & (found[nodes] != given)).any():
            raise table.error(int(clash.argmax()), f"elsewhere the node has another {title!r}.")
    return id_array([*kinds.tolist(), None])[found[:-1]]


def _node_table(options: Options, column: str, log: Log) -> tuple[Table, str, str]:
    """The table of nodes, and its columns of graph ids and of node ids."""
    plain, data = Options(encoding=options.encoding), options.nodes
    if files.is_file(data):
        table = file_table(files.load(data), plain.but(header=True), Log(log.notes))
    else:
        table = table_of(data, "nodes=", plain, log)
    graph = names.find(table.names, f"{names.key(column)} {names.GRAPH}")
    node = names.find([title for title in table.names if title != graph], names.NODE)
    if graph is None or node is None:
        raise InputError(
            f"{table.name} needs the columns {column!r} and 'node'. It has {listed(table.names)}."
        )
    return table, graph, node


def _per_graph(table: Table, titles: list[str], owners: Array, count: int) -> dict[str, Array]:
    """The columns that have one value within each graph, and so describe the graphs."""
    facts = {}
    for title in titles:
        distinct, (codes,) = encode(table[title])
        each = np.full(count, -1)
        np.maximum.at(each, owners, codes)
        if len(distinct) and ((each[owners] == codes) | (codes < 0)).all():
            facts[title] = id_array([*distinct.tolist(), None])[each]
    return facts
