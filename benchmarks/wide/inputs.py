"""Generated graphs of six shapes, with whatever else a job needs."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

import gravec
from gravec.graph.parts import Categories, Edges, Hyperedges, Labels

CLASSES = 8


def _hubs(n, rng):
    """A power law, and one node that is linked to a quarter of the others."""
    u, v = (n * rng.random((2, 5 * n)) ** [[1], [5]]).astype(int)
    v[: n // 4] = 0
    return n, u, v


def _dense(n, rng):
    """Twice the edges of the other shapes, among so few nodes that they join a tenth of pairs."""
    few = int((200 * n) ** 0.5)
    return few, *rng.integers(few, size=(2, 10 * n))


def _components(n, rng):
    """Components of 25 nodes on average."""
    starts = np.flatnonzero(np.r_[True, rng.random(n - 1) < 0.04])
    u = np.tile(np.arange(n), 2)
    first = starts[np.searchsorted(starts, u, "right") - 1]
    return n, u, first + (rng.random(2 * n) * (u - first)).astype(int)


def _paths(n, rng):
    """One path through all nodes, with a few short cuts between near ones."""
    cuts = rng.integers(n - 20, size=n // 10)
    along = np.arange(n - 1)
    return n, np.r_[along, cuts], np.r_[along + 1, cuts + rng.integers(2, 20, len(cuts))]


def _directed(n, rng):
    """Citations: each node points to earlier ones."""
    u = np.tile(np.arange(n), 5)
    return n, u, (u * rng.random(5 * n) ** 0.5).astype(int)


def _weighted(n, rng):
    """Communities of 100 nodes. ``Input`` spreads their weights over six orders of magnitude."""
    u, anywhere = rng.integers(n, size=(2, 5 * n))
    near = np.minimum(u // 100 * 100 + anywhere % 100, n - 1)
    return n, u, np.where(rng.random(5 * n) < 0.8, near, anywhere)


SHAPES = {f.__name__[1:]: f for f in (_hubs, _dense, _components, _paths, _directed, _weighted)}


@dataclass(frozen=True)
class Input:
    """A graph of about ``size`` nodes, and files made of it in ``folder``.

    ``traits`` are those of the registry, and ``"bipartite"``, ``"pairs"`` or ``"graphs"``.
    With ``"gaps"``, a tenth of the graphs have no label.
    """

    shape: str
    size: int
    traits: tuple[str, ...]
    seed: int
    folder: Path

    @cached_property
    def data(self):
        return self._collection() if "graphs" in self.traits else self._graph()

    @property
    def graph(self):
        return getattr(self.data, "packed", self.data)

    def _graph(self):
        rng, has = np.random.default_rng(self.seed), self.traits.__contains__
        n, u, v = SHAPES[self.shape](self.size, rng)
        row = rng.permutation(n).astype(np.int32)
        place = np.argsort(row)
        if has("bipartite"):
            u, v = u // 2 * 2, np.minimum(v // 2, n // 2 - 1) * 2 + 1
        u, v = row[u[u != v]], row[v[u != v]]
        edges, m, classes = Edges(u, v), len(u), place * CLASSES // n
        if self.shape == "weighted":
            edges = replace(edges, weights=(10 ** rng.uniform(-3, 3, m)).round(4))
        if has("signs"):
            edges = replace(edges, weights=rng.choice([-1.0, 1.5], m, p=[0.2, 0.8]))
        if has("time"):
            edges = replace(edges, times=1.7e9 + rng.integers(3e7, size=m))
        if has("relations"):
            edges = replace(edges, relations=_categories("r", rng.integers(6, size=m)))
        directed = self.shape == "directed" or has("direction")
        graph = gravec.Graph.from_edges(edges, ids=_names("n", n), directed=directed)
        if has("hyperedges"):
            graph = graph.with_hyperedges(_groups(u, v, n, rng))
        if has("types") or has("bipartite"):
            graph = replace(graph, types=_categories("t", place % (2 + has("types"))))
        if has("labels"):
            matrix = sparse.csr_array((np.arange(n) % 10 > 0, (np.arange(n), classes)))
            matrix.eliminate_zeros()
            graph = replace(graph, labels=Labels(_names("c", CLASSES), matrix))
        if has("features"):
            values = rng.normal(size=(CLASSES, 200))[classes] + 4 * rng.normal(size=(n, 200))
            graph = replace(graph, features=values.astype(np.float32))
        if has("pairs"):
            ends = rng.integers(n, size=(2, n), dtype=np.int32)
            split = {"test": np.ones(n, bool)}
            graph = replace(graph, pairs=Edges(*ends, np.arange(n) % 2.0, split=split))
        return graph

    def _collection(self):
        rng, tables = np.random.default_rng(self.seed), []
        for number in range(self.size // 40):
            _, u, v = SHAPES[self.shape](rng.integers(25, 56), rng)
            tables.append(pd.DataFrame({"graph": number, "source": u, "target": v}))
        edges = pd.concat(tables).query("source != target")
        gaps = "gaps" in self.traits
        labels = [None if gaps and i % 10 == 9 else f"c{i % 2}" for i in range(len(tables))]
        graphs = gravec.read_collection(edges, labels=labels)
        if "types" not in self.traits:
            return graphs
        kinds = _categories("t", rng.integers(5, size=graphs.packed.n_nodes))
        return replace(graphs, packed=replace(graphs.packed, types=kinds))

    @cached_property
    def table(self):
        """The edges as a user would have them."""
        graph, edges = self.graph, self.graph.edge_list()
        if graph.hyperedges is not None:
            group, node = graph.hyperedges.incidence.nonzero()
            return pd.DataFrame({"hyperedge": graph.hyperedges.ids[group], "node": graph.ids[node]})
        ids = _names("n", graph.n_nodes)
        columns = {"source": ids[edges.sources], "target": ids[edges.targets]}
        columns |= {"weight": edges.weights, "time": edges.times}
        if edges.relations is not None:
            columns["relation"] = edges.relations.names[edges.relations.codes]
        if "graphs" in self.traits:
            columns["graph"] = np.searchsorted(self.data.offsets, edges.sources, "right") - 1
        return pd.DataFrame({name: cells for name, cells in columns.items() if cells is not None})

    @cached_property
    def sides(self):
        """The side tables, by the name of their option."""
        graph, labels, tables = self.graph, self.data.labels, {}
        if labels is not None:
            rows, codes = labels.matrix.nonzero()
            tables["labels"] = {"id": self.data.ids[rows], "label": labels.classes[codes]}
        if "types" in self.traits and "graphs" not in self.traits:
            tables["nodes"] = {"type": graph.types.names[graph.types.codes]}
        if graph.features is not None:
            tables["features"] = {f"f{i}": column for i, column in enumerate(graph.features.T)}
        return {name: pd.DataFrame({"id": self.data.ids, **t}) for name, t in tables.items()}

    def csv(self, name, table):
        path = self.folder / f"{name}.csv"
        table.to_csv(path, index=False, float_format="%.10g")
        return path

    @cached_property
    def arguments(self):
        """The words that give a command this input."""
        words = [self.csv("edges", self.table)]
        if (pairs := self.graph.pairs) is not None:
            ends = {
                "source": self.graph.ids[pairs.sources],
                "target": self.graph.ids[pairs.targets],
            }
            self.csv("test_pairs", pd.DataFrame(ends | {"label": pairs.weights}))
            words = [self.folder]
        for name, table in self.sides.items():
            words += [f"--{name}", self.csv(name, table)]
        flags = {"--directed": self.graph.directed, "--bipartite": "bipartite" in self.traits}
        return words + [flag for flag, given in flags.items() if given]

    @cached_property
    def vectors(self):
        return gravec.embed(self.data, "wl-subtree" if "graphs" in self.traits else "prone")

    @cached_property
    def earlier(self):
        """Vectors from before the last tenth of the nodes came."""
        n = self.graph.n_nodes
        return gravec.embed(self.graph.keep_nodes(np.arange(n) < 0.9 * n), "prone")

    def saved(self, which="vectors", extension=".parquet"):
        getattr(self, which).save(path := self.folder / f"{which}{extension}")
        return path


def _names(prefix, count):
    return np.array([f"{prefix}{i}" for i in range(count)], object)


def _categories(prefix, codes):
    return Categories(_names(prefix, codes.max() + 1), codes.astype(np.int32))


def _groups(u, v, n, rng):
    """For each node, a hyperedge of it and some of the nodes that it points to."""
    kept = rng.random(len(u)) < 3 * n / len(u)
    cells = np.r_[u[kept], u[kept]], np.r_[u[kept], v[kept]]
    incidence = sparse.csr_array((np.ones(len(cells[0])), cells), (n, n)).sign()
    incidence = incidence[np.diff(incidence.indptr) > 0]
    return Hyperedges(_names("h", incidence.shape[0]), incidence)
