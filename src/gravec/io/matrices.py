"""Matrices and arrays, which may hold an adjacency, rows of edges or rows of features."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from gravec import memory
from gravec.arrays import Array
from gravec.errors import InputError
from gravec.graph import Categories, Graph
from gravec.ids import id_array
from gravec.io.edges import Source
from gravec.io.features import checked
from gravec.io.labels import labels_of_array
from gravec.io.options import Log, Options, hint
from gravec.io.tables import Table, values
from gravec.messages import listed

_VARIABLES = {
    "adjacency": ("network", "a", "adj", "adjacency", "adj_matrix", "w", "graph"),
    "features": ("features", "attributes", "attr", "attr_matrix", "x"),
    "labels": ("group", "labels", "label", "y"),
}


def check_declared(nodes: float, name: str) -> None:
    """Refuse a size that an input declares, before anything of that size is made."""
    memory.require(200 * nodes, f"{name}, with {nodes:,.0f} nodes,", "Is that size right?")
    if nodes >= 2**31:
        raise InputError(f"{name} has {nodes:,.0f} nodes; the limit is {2**31 - 1:,}.")


def from_array(array: Any, name: str, options: Options, log: Log) -> Source | Table | Graph:
    """Unless ``format`` says what a dense or sparse array holds, its shape does."""
    if array.ndim != 2:
        raise InputError(f"{name} has the shape {array.shape}, but a graph needs two dimensions.")
    layout = options.layout or _layout(array, name, options, log)
    if layout == "matrix":
        return from_matrix(array, name, options, log)
    if layout == "features":
        check_declared(array.shape[0], name)
        return Graph.of_nodes(np.arange(array.shape[0]), features=checked(array))
    if sparse.issparse(array):
        raise InputError(f"{name} is sparse, so its format is 'matrix' or 'features'.")
    columns = list(array if _is_edge_index(array) else array.T)
    if array.dtype.kind == "f" and all(map(_whole, columns[:2])):
        columns[:2] = (column.astype(np.int64) for column in columns[:2])
    return Table.of(name, enumerate(columns), header=False)


def _layout(array: Any, name: str, options: Options, log: Log) -> str:
    rows, width = array.shape
    if array.dtype.kind in "OSU":
        return "edges"
    pairs = not sparse.issparse(array) and width in (2, 3) and _whole(array[:, :2])
    if rows == width or sparse.issparse(array):
        if pairs and array.diagonal().any():
            way = hint("format", "edges")
            log.note(f"{name} is square, so it is an adjacency matrix. {way} reads rows of edges.")
        return "matrix"
    if pairs or _is_edge_index(array):
        return "edges"
    return "matrix" if options.bipartite else "features"


def _is_edge_index(array: Array) -> bool:
    return len(array) == 2 and array.shape[1] > 3 and array.dtype.kind in "iu"


def _whole(numbers: Array) -> bool:
    if numbers.dtype.kind != "f":
        return True
    return bool(((np.abs(numbers) <= 2**53) & (numbers == np.rint(numbers))).all())


def from_matrix(
    matrix: Any, name: str, options: Options, log: Log, ids: Any = None, column_ids: Any = None
) -> Source:
    """A square matrix is an adjacency. In any other, rows and columns are different nodes."""
    if matrix.dtype.kind not in "biuf":
        raise InputError(f"{name} holds {matrix.dtype} values, but weights are real numbers.")
    n, m = matrix.shape
    two_sided = n != m or column_ids is not None or bool(options.bipartite)
    check_declared(n + m * two_sided, name)
    matrix = sparse.csr_array(matrix.astype(np.float64))
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    nodes, directed = Graph.of_nodes(np.arange(n) if ids is None else ids), False
    if two_sided:
        nodes = _two_sides(nodes.ids.tolist(), range(m) if column_ids is None else column_ids)
        log.note(f"{name}: its {n:,} rows and {m:,} columns are the two sides of the graph.")
    else:
        directed = not _is_symmetric(matrix)
        if directed and options.directed is None:
            log.note(f"{name} is not symmetric, so the graph is directed, from rows to columns.")
    entries = matrix.tocoo() if directed or two_sided else sparse.triu(matrix, format="coo")
    weights = {"weight": entries.data} if (entries.data != 1).any() else {}
    return Source.between(nodes, entries.row, entries.col + n * two_sided, weights, directed, name)


def _is_symmetric(matrix: sparse.csr_array) -> bool:
    """Up to rounding, which a computed similarity has. The matrix is in canonical form."""
    mirror = matrix.tocsc()
    return (
        np.array_equal(matrix.indptr, mirror.indptr)
        and np.array_equal(matrix.indices, mirror.indices)
        and (
            np.array_equal(matrix.data, mirror.data)
            or np.allclose(mirror.data, matrix.data, rtol=1e-6, atol=0, equal_nan=True)
        )
    )


def _two_sides(rows: Any, columns: Any) -> Graph:
    ids = [*rows, *columns]
    if len(set(ids)) < len(ids):
        ids = [*(("row", node) for node in rows), *(("column", node) for node in columns)]
    codes = np.repeat(np.arange(2, dtype=np.int32), [len(rows), len(columns)])
    return Graph.of_nodes(ids, types=Categories(id_array(["row", "column"]), codes))


def is_labelled_matrix(table: Table) -> bool:
    """Whether the first column lists the titles of the others."""
    if not table.header or len(table.names) != len(table) + 1 or len(table) < 2:
        return False
    return {*map(str, table.head(table.names[0], len(table)))} == {*table.names[1:]}


def from_table(table: Table, options: Options, log: Log) -> Source:
    """A matrix written as a table: bare numbers, or with ids above and beside them."""
    ids = column_ids = None
    titles = table.names
    if table.header and len(titles) == len(table) and titles[0]:
        ids = titles
    elif table.header:
        ids = table.head(titles[0], len(table))
        titles, column_ids = (
            ([*map(str, ids)], None) if is_labelled_matrix(table) else 2 * [titles[1:]]
        )
    columns = []
    for title in titles:
        numbers = values.numbers(table, title, options)
        if np.isnan(numbers).any():
            numbers = np.where([cell == "" for cell in table.head(title, len(table))], 0, numbers)
        columns.append(values.finite(table, title, numbers, "finite number"))
    log.facts.pop("lines", None)
    return from_matrix(np.column_stack(columns), table.name, options, log, ids, column_ids)


def from_variables(variables: Mapping[str, Any], name: str, options: Options, log: Log) -> Source:
    """The named arrays of a MATLAB or npz file: an adjacency, and maybe features and labels."""
    arrays = {
        k: v for k, v in variables.items() if getattr(v, "ndim", 0) and v.dtype.kind in "biuf"
    }
    usual = {
        part: next((key for key in arrays if key.lower() in spellings), None)
        for part, spellings in _VARIABLES.items()
    }
    flat = [key for key, array in arrays.items() if array.ndim == 2]
    square = [key for key in flat if len(set(arrays[key].shape)) == 1]
    candidates = [usual["adjacency"]] if usual["adjacency"] in flat else square or flat
    if len(candidates) != 1:
        raise InputError(
            f"Which array of {name} is the graph? It has {listed(list(arrays))}. "
            "Name that one 'A', or load the file and pass the matrix."
        )
    source = from_matrix(arrays.pop(str(candidates[0])), name, options, log)
    assert source.nodes is not None
    for part, convert in (("features", checked), ("labels", labels_of_array)):
        if (key := usual[part]) in arrays and arrays[key].shape[0] == source.nodes.n_nodes:
            found: dict[str, Any] = {part: convert(arrays.pop(key))}
            source.nodes = replace(source.nodes, **found)
    if arrays:
        log.note(f"{name}: left out the arrays {listed(list(arrays))}.")
    return source
