"""A graph's edges as a file for other tools."""

import csv
import io
from os import PathLike
from pathlib import Path

import numpy as np

from gravec.arrays import Array
from gravec.errors import ParameterError
from gravec.graph import Graph
from gravec.io.output import atomic
from gravec.io.vectors.id_coding import as_texts, defuse

_DELIMITERS = {".csv": ",", ".tsv": "\t"}


def save_edges(graph: Graph, path: str | PathLike[str]) -> None:
    """Write a header and a row per edge, with its weight, time and relation if it has them."""
    if (delimiter := _DELIMITERS.get(Path(path).suffix.lower())) is None:
        raise ParameterError(f"Cannot write edges to {path}: end the name in .csv or .tsv.")
    edges, ids = graph.edge_list(), np.array([*map(defuse, as_texts(graph.ids))], dtype=object)
    columns: dict[str, Array | None] = {"source": ids[edges.sources], "target": ids[edges.targets]}
    columns |= {"weight": edges.weights, "time": edges.times}
    if edges.relations is not None:
        names = np.array([defuse(str(name)) for name in edges.relations.names], dtype=object)
        columns["relation"] = names[edges.relations.codes]
    cells = {name: column.tolist() for name, column in columns.items() if column is not None}
    with atomic(path) as file:
        text = io.TextIOWrapper(file, "utf-8", newline="")
        writer = csv.writer(text, delimiter=delimiter, lineterminator="\n")
        writer.writerow(cells)
        writer.writerows(zip(*cells.values(), strict=True))
        text.detach()
