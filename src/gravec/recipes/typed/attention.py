"""HAN and HGT: attention that depends on the kind of link."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
from scipy import sparse
from torch import nn

from gravec.arrays import Array
from gravec.engines.neural.batches import Inputs
from gravec.engines.neural.operators import ties_of
from gravec.engines.neural.reader import Reader
from gravec.engines.neural.typed import HierarchicalAttention, TypedTransformer
from gravec.engines.walk.metapaths import Metapaths
from gravec.errors import InputError
from gravec.graph import Graph
from gravec.graph.schema import Schema, types_of
from gravec.messages import muted
from gravec.parameters import Count, NonNegative, Positive
from gravec.recipes.neural.base import Headed
from gravec.recipes.typed.common import filled, metapath_graphs, metapaths_for


class _Typed(Headed):
    """A network whose ``links.features`` has each message's place in ``reader.kinds``."""

    @abstractmethod
    def _messages(self, graph: Graph) -> Iterator[tuple[str, Array, Array]]:
        """For each kind of message: its name, its receivers and its senders."""

    def _reader(self, graph: Graph) -> tuple[Reader, Any]:
        reader, features = super()._reader(graph)
        with muted():  # The messages are made again, with the same notes.
            kinds = [name for name, _, _ in self._messages(graph)]
        return replace(reader, types=[*map(str, types_of(graph).names)], kinds=kinds), features

    def _inputs(self, graph: Graph, reader: Reader, features: Any) -> Inputs:
        if self.encoder is not None:
            return super()._inputs(graph, reader, features)
        names, receivers, senders = zip(*self._messages(graph), strict=True)
        kinds = np.repeat(_places(reader.kinds, names), [len(each) for each in senders])
        rows, columns, n = np.concatenate(receivers), np.concatenate(senders), graph.n_nodes
        order = np.lexsort([columns, rows])
        indptr = np.append(0, np.bincount(rows, minlength=n).cumsum())
        # A pair that is joined in several ways has an entry for each.
        operator = sparse.csr_array((np.ones(len(rows), "f4"), columns[order], indptr), (n, n))
        types = types_of(graph)
        codes = _places(reader.types, types.names)[types.codes, None]
        return Inputs(features, operator, ties_of(graph), self.device, kinds[order, None], codes)


def _places(known: list[str], names: Iterable[Any]) -> Array:
    place = {name: number for number, name in enumerate(known)}
    try:
        return np.array([place[str(name)] for name in names])
    except KeyError as error:
        raise InputError(f"The model was trained on a graph that has no {error}.") from None


class HAN(_Typed):
    """Attention over the neighbours along each metapath, then over the metapaths.

    Each path has a graph attention layer over the nodes that it joins. A node's results are mixed
    with weights softmax(mean qᵀtanh(Wz + b)), one for each path and node type. Pick it to classify
    one type of node that has features and a few labels. Without labels it trains on the edges.

    Time is O(nodes · paths · (neighbours + hidden) · hidden) a step, and memory
    O(nodes · paths · (neighbours · heads + hidden)).

    Wang, Ji, Shi, Wang, Cui, Yu and Ye, "Heterogeneous graph attention network", WWW 2019.

    Departures: every type on a path gets vectors, not only the first. All types share one
    projection, since they share the columns of the features; a type with no features takes the
    mean of its neighbours'. A node with more than ``neighbours`` walks along a path has a fixed
    sample of their ends. A last linear map gives ``dim`` columns.

    Parameters
    ----------
    metapaths
        As for ``Metapath2Vec``. The default is there and back along each kind of edge.
    neighbours
        The most neighbours of a node along a path of several steps.
    heads
        Attention heads, which share ``hidden``.

    Examples
    --------
    >>> import gravec
    >>> graph = gravec.read([("ann", "p1"), ("bob", "p1"), ("bob", "p2")], bipartite=True)
    >>> gravec.HAN(dim=8, epochs=5).fit(graph).embedding_
    Embedding(4 x 8, han)
    """

    tables: ClassVar = (16, 1.5)
    presets: ClassVar = {
        "paper": {"dim": 64, "dropout": 0.6, "learning_rate": 0.005, "patience": 100}
    }

    metapaths: Metapaths = None
    neighbours: Count = 32
    layers: Count = 1
    patience: Count = 25

    def memory(self, graph: Graph) -> float:
        """Each node hears from its neighbours on each of its paths, however few its edges."""
        schema = Schema(graph)
        with muted():
            paths = metapaths_for(schema, self.metapaths, long=False)
        each = min(2 / len(schema.types.names), 1) * len(paths) * self.neighbours
        return super().memory(graph) + 16 * self.heads * each * graph.n_nodes

    def _inputs(self, graph: Graph, reader: Reader, features: Any) -> Inputs:
        return super()._inputs(graph, reader, filled(graph, features))

    def _messages(self, graph: Graph) -> Iterator[tuple[str, Array, Array]]:
        schema = Schema(graph)
        types, alone = schema.types, np.ones(graph.n_nodes, bool)
        for name, matrix in metapath_graphs(schema, self.metapaths, self.neighbours, self.seed):
            entries = matrix.tocoo()
            members = np.flatnonzero(np.diff(matrix.indptr))
            rows, columns = np.r_[entries.row, members], np.r_[entries.col, members]
            alone[members] = False
            for code in np.unique(types.codes[members]):
                some = types.codes[rows] == code
                yield f"{name} at {types.names[code]}", rows[some], columns[some]
        yield "no path", np.flatnonzero(alone), np.flatnonzero(alone)

    def _encoder(self, reader: Reader) -> nn.Module:
        sizes = reader.width, self.hidden, self.dim, self.heads, self.layers
        return HierarchicalAttention(*sizes, len(reader.kinds), self.dropout)


class HGT(_Typed):
    """A transformer whose parameters depend on the types of both nodes and of the edge.

    Queries, keys and values have a map for each node type. Each kind of edge, in each direction,
    has matrices W for its keys and its messages, and a weight μ: a score is K W Qᵀ μ / √d. Pick it
    for a large schema with many labels: it needs no metapaths, and some types may lack features.
    Without labels it trains on the edges.

    Time is O((edges + nodes · hidden) · hidden · layers) a step, and memory O(edges · hidden ·
    layers) at most.

    Hu, Dong, Wang and Sun, "Heterogeneous graph transformer", WWW 2020.

    Departures: no relative temporal encoding, and the engine's batchers in place of HGSampling.
    The first map of the features is shared, with a bias for each type. As in the authors' program,
    the skip connection is gated and followed by layer normalisation.

    Parameters
    ----------
    heads
        Attention heads, which share ``hidden``.

    Examples
    --------
    >>> import gravec
    >>> graph = gravec.read([("ann", "p1"), ("bob", "p1"), ("bob", "p2")], bipartite=True)
    >>> gravec.HGT(dim=8, epochs=5).fit(graph).embedding_
    Embedding(4 x 8, hgt)
    """

    tables: ClassVar = (20, 2)

    heads: Count = 4
    learning_rate: Positive = 0.002
    weight_decay: NonNegative = 0
    patience: Count = 20

    def memory(self, graph: Graph) -> float:
        schema = Schema(graph)
        matrices = 2 * len(schema.links) / self.heads + 4 * len(schema.types.names)
        # Each is held about eight times over: with its gradient, Adam's state and a step's copies.
        return super().memory(graph) + 32 * matrices * self.layers * self.hidden**2

    def _messages(self, graph: Graph) -> Iterator[tuple[str, Array, Array]]:
        schema = Schema(graph)
        types, relations = schema.types.names, schema.relations.names
        for number, (source, relation, target, backward) in enumerate(schema.links):
            edges, arrow = schema.matrix(number).tocoo(), "<-" if backward else "->"
            name = f"{types[source]} {arrow} {relations[relation]} {arrow} {types[target]}"
            yield name, edges.col, edges.row

    def _encoder(self, reader: Reader) -> nn.Module:
        sizes = reader.width, self.hidden, self.dim, self.heads, self.layers
        return TypedTransformer(*sizes, len(reader.kinds), len(reader.types), self.dropout)
