"""Text formats whose lines differ in length: adjacency lists, SIF, groups and Pajek."""

import ast
import re
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from gravec.graph import Categories
from gravec.ids import id_array
from gravec.io import files
from gravec.io.edges import Source
from gravec.io.matrices import check_declared
from gravec.io.networks import described, from_neighbours
from gravec.io.options import Log, Options
from gravec.io.tables import Table
from gravec.io.tables.ragged import Lines


def read_adjlist(file: files.File, options: Options, log: Log) -> Source:
    """A node and its neighbours on each line."""
    lines = Lines(file, options, log, ",;", comment=r"\s*(#|%\s)")
    for node, *others in lines:
        for other in others or [""]:
            lines.add(source=node, target=other)
    return from_neighbours(lines.table())


def read_sif(file: files.File, options: Options, log: Log) -> Source:
    """A node, a relation and targets on each line. In a file with tabs, only tabs separate."""
    lines = Lines(file, options, log, "\t")
    for node, *rest in lines:
        if len(rest) == 1:
            raise lines.error("a SIF line has a node, a relation and at least one target.")
        for other in rest[1:] or [""]:
            lines.add(source=node, target=other, relation=rest[0] if rest else "")
    return from_neighbours(lines.table())


def read_groups(file: files.File, options: Options, log: Log) -> Table:
    """The members of a hyperedge on each line."""
    lines = Lines(file, options, log, "\t,;")
    for group, members in enumerate(lines, 1):
        for member in members:
            lines.add(hyperedge=str(group), node=member)
    return lines.table()


def read_edgelist(file: files.File, options: Options, log: Log) -> Table:
    """What NetworkX writes by default: ``a b {'weight': 2}``."""
    lines = Lines(file, options, log, "")

    @lru_cache(1024)
    def parsed(facts: str) -> Any:
        return ast.literal_eval("{" + re.sub(r"np\.\w+\(([^()]*)\)", r"\1", facts))

    for _ in lines:
        ends, _, facts = lines.line.partition("{")
        try:
            source, target = ends[:-1].split(ends[-1])
            lines.add(**{**parsed(facts), "source": source, "target": target})
        except IndexError, SyntaxError, TypeError, ValueError:
            raise lines.error("expected a source, a target and a dict.") from None
    return lines.table()


def read_pajek(file: files.File, options: Options, log: Log) -> Source:
    """NetworkX's parser will not do: it drops every section after the first one of edges."""
    lines = Lines(file, options, log, "", comment=r"\s*%")
    labels: list[str] = []
    section, relation, first_mode, matrix_row = "", "0", 0, 0

    def row_of(vertex: Any) -> int:
        if not (str(vertex).isdecimal() and 1 <= int(vertex) <= len(labels)):
            raise lines.error(f"{vertex!r} is not a vertex from 1 to {len(labels):,}.")
        return int(vertex) - 1

    def link(source: Any, target: Any, weight: float = 1.0) -> None:
        kind = "undirected" if section.startswith("*edges") else "directed"
        ends = {"source": row_of(source), "target": row_of(target)}
        lines.add(**ends, weight=weight, direction=kind, relation=relation)

    for first, *rest in lines:
        if first.startswith("*"):
            section, matrix_row = first.lower(), 0
            relation = rest[-1].lstrip(":") if rest and rest[0].startswith(":") else "0"
            if section == "*vertices":
                if labels:
                    raise lines.error("a second network starts here. Split the file.")
                check_declared(int(rest[0]), file.name)
                labels = [str(number + 1) for number in range(int(rest[0]))]
                first_mode = int(rest[1]) if rest[1:] else 0
        elif section == "*vertices":
            labels[row_of(first)] = rest[0] if rest else first
        elif section in ("*arcs", "*edges") and rest:
            link(first, rest[0], float(rest[1]) if rest[1:] and not rest[1].isalpha() else 1.0)
        elif section in ("*arcslist", "*edgeslist"):
            for other in rest:
                link(first, other)
        elif section == "*matrix":
            matrix_row += 1
            for column, weight in enumerate(map(float, [first, *rest]), first_mode + 1):
                if weight:
                    link(matrix_row, column, weight)
        else:
            raise lines.error("this line does not fit its section.")
    table = lines.table()
    for title, default in (("weight", 1.0), ("relation", "0")):
        if set(table.head(title, len(table))) == {default}:
            del table.columns[title]
    if len(set(labels)) == len(labels):
        nodes = described(labels, {}, file.name)
    else:
        log.note(f"{file.name} repeats labels, so the ids are the numbers of the vertices.")
        nodes = described(map(str, range(1, len(labels) + 1)), {"label": labels}, file.name)
    if first_mode:
        modes = (np.arange(len(labels)) >= first_mode).astype(np.int32)
        nodes = replace(nodes, types=Categories(id_array(["row", "column"]), modes))
    return Source(table, nodes)
