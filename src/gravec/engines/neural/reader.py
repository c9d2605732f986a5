"""How a graph's features and edges become numbers, fixed at training so that later graphs agree."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from scipy import sparse

from gravec import memory
from gravec.arrays import Array, as_dense, mostly_zero, reciprocal
from gravec.engines import factor
from gravec.engines.factor.counts import column_units, unit_rows
from gravec.engines.factor.projection import id_keys, keyed_table
from gravec.engines.factor.tables import normalize_rows
from gravec.engines.neural.operators import ties_of
from gravec.errors import InputError
from gravec.graph import Graph
from gravec.messages import note

_STAND_IN_COLUMNS = 240
_FEWEST_STEPS, _MOST_STEPS = 2, 8
# Soft bins of log2(1 + degree), for a node and for the mean over its neighbours.
_DEGREE_BINS = np.arange(1, 13, 1.5)


@dataclass(frozen=True)
class Reader:
    """What was learned about the input's form.

    Attributes
    ----------
    scale, shift, row_norm
        For each feature. A sparse table has no shift: its rows get that norm of 1 after scaling.
    names, stand_in
        The features' names, if any; and whether the graph had no features.
    relations, edge_columns, weighted, directed
        What describes an edge.
    classes
        The labels that are an input, for an encoder that takes them.
    types, kinds
        The node types and the kinds of message, for an encoder with parameters for each.
    steps
        The fewest steps over which stand-in features are spread.
    """

    scale: Array
    shift: Array | None
    names: list[str] | None
    stand_in: bool
    relations: list[str]
    edge_columns: int
    weighted: bool
    directed: bool
    row_norm: int = 2
    classes: list[str] = field(default_factory=list)
    types: list[str] = field(default_factory=list)
    kinds: list[str] = field(default_factory=list)
    steps: int = _FEWEST_STEPS

    @classmethod
    def fit(cls, graph: Graph, seed: int, row_norm: int = 2) -> tuple[Self, Any]:
        """A reader for graphs like this one, and this one's features."""
        steps = _typical_distance(graph) if graph.features is None else _FEWEST_STEPS
        table = stand_in(graph, seed, steps) if graph.features is None else graph.features
        if graph.features is not None and mostly_zero(table):
            scale, shift = column_units(table), None
        else:
            table = as_dense(table)
            shift, spread = (
                table.mean(axis=0, dtype=np.float64),
                table.std(axis=0, dtype=np.float64),
            )
            if graph.features is None:  # These are in one unit, and some are all but constant.
                spread[:] = np.sqrt(np.mean(spread**2))
            varies = spread > 1e-7 * np.abs(shift)
            scale = reciprocal(spread * varies * np.sqrt(varies.sum()))
        names, relations = graph.feature_names, graph.relations
        described = None if graph.edges is None else graph.edges.features
        reader = cls(
            scale,
            shift,
            None if names is None else list(map(str, names.tolist())),
            graph.features is None,
            [] if relations is None else list(map(str, relations.names.tolist())),
            0 if described is None else described.shape[1],
            graph.weighted,
            graph.directed,
            row_norm,
            steps=steps,
        )
        return reader, reader._scaled(table)

    @property
    def width(self) -> int:
        return len(self.scale)

    @property
    def edge_width(self) -> int:
        own = max(len(self.relations), 1) + self.edge_columns + self.weighted
        return own * (1 + self.directed)

    def features(self, graph: Graph, seed: int) -> Any:
        """The features of another graph, in the columns and units of the first."""
        if self.stand_in:
            if graph.features is not None:
                note("The model was trained without node features, so it does not read these.")
            return self._scaled(stand_in(graph, seed, self.steps))
        if (table := graph.features) is None:
            raise InputError("The model was trained on node features; pass `features=`.")
        if self.names is not None and graph.feature_names is not None:
            table = self._by_name(table, list(map(str, graph.feature_names.tolist())))
        if table.shape[1] != self.width:
            raise InputError(
                f"The model was trained on {self.width:,} features, but the graph has "
                f"{table.shape[1]:,}."
            )
        return self._scaled(table)

    def _by_name(self, table: Any, names: list[str]) -> Any:
        assert self.names is not None
        if names == self.names:
            return table
        column_of = {name: column for column, name in enumerate(self.names)}
        columns = np.array([column_of.get(name, -1) for name in names])
        known = np.flatnonzero(columns >= 0)
        # A sparse table lists only what occurs, but a measurement cannot be taken for zero.
        if not len(known) or (self.shift is not None and len(known) < self.width):
            missing = sorted(set(self.names) - set(names))
            raise InputError(f"The graph lacks {len(missing):,} features, such as {missing[0]!r}.")
        if len(known) < len(names):
            note(f"{len(names) - len(known):,} features are new to the model, and are not read.")
        parts = np.ones(len(known), np.float32), (known, columns[known])
        return table @ sparse.csr_array(parts, (len(names), self.width))

    def _scaled(self, table: Any) -> Any:
        if self.shift is not None:
            table = as_dense(table) - self.shift.astype(np.float32)
            return np.multiply(table, self.scale.astype(np.float32), out=table).astype(
                "f4", copy=False
            )
        return unit_rows(table, self.scale, self.row_norm).matrix

    def edge_features(self, graph: Graph, operator: sparse.csr_array) -> Array:
        """A row for each entry of a symmetric pattern: the sum over that pair's edges.

        An edge is its relation in one-hot form, its features and its weight. In a directed graph
        those of the edges that point back come after.
        """
        edges, n = graph.edge_list(), graph.n_nodes
        names = [] if edges.relations is None else list(map(str, edges.relations.names.tolist()))
        width = 0 if edges.features is None else edges.features.shape[1]
        if unknown := sorted(set(names) - set(self.relations)):
            raise InputError(f"The model has not seen the relation {unknown[0]!r}.")
        if width != self.edge_columns or bool(names) != bool(self.relations):
            raise InputError("The edges lack the relations or features that the model was given.")
        edges = edges.mirrored(not graph.directed)
        memory.require(
            (8 * len(edges) + 12 * operator.nnz + 4 * len(self.relations)) * self.edge_width,
            f"Describing each of {operator.nnz:,} links by {self.edge_width:,} numbers",
            "Leave out the relations with relation=False (--no-relation), or use hgt or complex.",
        )
        kinds = np.array([self.relations.index(name) for name in names] or [0])
        codes = np.zeros(len(edges), int) if edges.relations is None else edges.relations.codes
        parts = [np.eye(len(self.relations) or 1, dtype=np.float32)[kinds[codes]]]
        parts += [as_dense(edges.features)] * bool(width)
        if self.weighted:
            weights = np.ones(len(edges)) if edges.weights is None else edges.weights
            parts.append(weights[:, None] / abs(weights).mean())
        table, entries = np.hstack(parts, dtype=np.float32), operator.tocoo()
        keys = entries.row.astype(np.int64) * n + entries.col
        between = np.flatnonzero(edges.sources != edges.targets)
        ends = edges.targets[between].astype(np.int64), edges.sources[between].astype(np.int64)

        def received(receivers: Array, senders: Array) -> Array:
            place = np.searchsorted(keys, receivers * n + senders), between
            return sparse.csr_array((np.ones(len(between)), place), (len(keys), len(edges))) @ table

        sides = [ends, ends[::-1]][: 1 + self.directed]
        return np.hstack([received(*side) for side in sides], dtype=np.float32)

    def to_parts(self) -> tuple[dict[str, Array], dict[str, Any]]:
        """The arrays, and the rest as JSON values."""
        arrays = {key: value for key, value in vars(self).items() if isinstance(value, np.ndarray)}
        return arrays, vars(self) | dict.fromkeys(arrays)


def _typical_distance(graph: Graph) -> int:
    """The steps between two nodes of a random graph as large and as dense, within bounds.

    Rows that are spread less far say nothing of a node's region, and further they blur it.
    """
    degrees = np.diff(ties_of(graph).indptr)
    linked = max(int(np.count_nonzero(degrees)), 1)
    distance = np.log(linked) / np.log(max(degrees.sum() / linked, 2))
    return int(np.clip(round(distance), _FEWEST_STEPS, _MOST_STEPS))


def stand_in(graph: Graph, seed: int, steps: int) -> Array:
    """Features for a graph that has none: where a node lies, and its degree and its neighbours'.

    The first are random rows, hashed from the ids and spread over ``steps`` to about twice as
    many. So the nodes of a grown graph keep about the features that they had, and any graph
    has some.
    """
    ties = ties_of(graph)
    step, degrees = factor.transition(ties), factor.degrees(ties)
    random = keyed_table(id_keys(graph.ids, seed), _STAND_IN_COLUMNS, reciprocal(degrees, 0.5))
    weights = [0] * steps + [1] * max(steps, 4)
    position = normalize_rows(factor.polynomial_filter(step, random, weights))
    size = np.log2(1 + np.diff(ties.indptr))
    bins = np.exp(-(((size[:, None] - _DEGREE_BINS) / 1.5) ** 2)).astype(np.float32) / 4
    return np.hstack([position, bins, step @ bins])
