"""Ways to cover a graph in batches."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from gravec.arrays import Array, distinct
from gravec.engines.neural.batches import Batch, Inputs, Part, room
from gravec.errors import import_extra
from gravec.kernels.alias import alias_table, sample
from gravec.kernels.subgraphs import sample_neighbours

SUBGRAPH_SIZE = 4096
_CLUSTERS_PER_BATCH = 16
# How often GraphSAINT's estimate of the inclusion rates meets the average node.
_COVERAGE = 25


@dataclass(eq=False)
class Batcher(ABC):
    """``size`` is about how many nodes come out of a batch."""

    inputs: Inputs
    size: int
    rng: np.random.Generator

    @abstractmethod
    def epoch(self, targets: Array, reach: int = 0) -> Iterator[Batch]:
        """Batches that cover ``targets`` about once, each with nodes up to ``reach`` steps away."""

    def steps(self, targets: Array) -> int:
        """The number of batches in an epoch."""
        return -(-len(self.inputs) // self.size)

    def _seed(self) -> int:
        return int(self.rng.integers(2**63))


class Full(Batcher):
    def epoch(self, targets: Array, reach: int = 0) -> Iterator[Batch]:
        yield self.inputs.whole


class _FromTargets(Batcher):
    """Batches built backwards from the nodes that must come out."""

    def steps(self, targets: Array) -> int:
        return -(-len(targets) // self.size)

    def epoch(self, targets: Array, reach: int = 0) -> Iterator[Batch]:
        for rows in np.array_split(self.rng.permutation(targets), self.steps(targets)):
            if reach:
                starts = rows[: -(-len(rows) // (reach + 1))]
                walks = self.inputs.walker.walks(starts, reach + 1, self._seed())
                rows = distinct(walks[walks >= 0])
            yield self.around(rows)

    @abstractmethod
    def around(self, rows: Array) -> Batch:
        """A batch whose output is these distinct rows."""


@dataclass(eq=False)
class Neighbours(_FromTargets):
    """GraphSAGE's sampling. With ``layered``, a layer computes only the rows that the next reads.

    Entries are scaled up by the share left out, so a sampled product is unbiased.
    """

    fan_outs: tuple[int, ...]
    layered: bool

    def around(self, rows: Array) -> Batch:
        inputs, fan_outs = self.inputs, np.array(self.fan_outs, np.int64)
        most = min(len(rows) * np.cumprod(fan_outs + 1.0).sum(), inputs.operator.nnz)
        nodes = np.empty(min(len(rows) + int(most), len(inputs)), np.int64)
        nodes[: len(rows)], reached = rows, np.full(len(fan_outs) + 1, len(rows))
        out = starts, columns, entries = room(len(nodes), int(most))
        sample_neighbours(
            inputs.structure, nodes, reached, fan_outs, self._seed(), inputs.scratch, out
        )
        nodes, starts = nodes[: reached[-1]], starts[: reached[-2] + 1]
        taken, drew = np.diff(starts), nodes[: reached[-2]]
        own = columns[: starts[-1]] == np.repeat(np.arange(len(drew)), taken)
        looped = np.bincount(columns[: starts[-1]][own], minlength=len(drew))
        degrees = inputs.structure[0][drew + 1] - inputs.structure[0][drew]
        factors = np.repeat((degrees - looped) / np.maximum(taken - looped, 1), taken)
        factors[own] = 1

        def part(height: int, width: int) -> Part:
            indptr = starts[np.minimum(np.arange(height + 1), len(drew))]
            end = indptr[-1]
            return Part(indptr, columns[:end], entries[:end], (height, width), factors[:end])

        if not self.layered:
            return inputs.batch(nodes, rows, part(len(nodes), len(nodes)))
        hops = reversed(range(len(fan_outs)))
        return inputs.batch(nodes, rows, [part(reached[h], reached[h + 1]) for h in hops])


@dataclass(eq=False)
class Layers(_FromTargets):
    """FastGCN's sampling: each hidden layer draws ``size`` nodes by squared column norm."""

    layers: int

    @cached_property
    def _importance(self) -> Array:
        return self.inputs.operator.power(2).sum(axis=0, dtype=np.float64)

    def around(self, rows: Array) -> Batch:
        nodes, parts = rows, list[Part]()
        for layer in reversed(range(self.layers)):
            senders = distinct(self.inputs.operator[nodes].indices)
            factors = np.ones(len(senders))
            if layer:
                chances = self._importance[senders] / self._importance[senders].sum()
                factors = self.rng.multinomial(self.size, chances) / (self.size * chances)
                senders, factors = senders[factors > 0], factors[factors > 0]
            part = self.inputs.part(nodes, senders)
            nodes, parts = senders, [part._replace(factors=factors[part.columns]), *parts]
        return self.inputs.batch(nodes, rows, parts)


class Clusters(Batcher):
    """Cluster-GCN's batches: a few METIS parts with the edges among them."""

    @cached_property
    def _cluster(self) -> Array:
        metis, ties = import_extra("pymetis", "metis", "cluster-gcn"), self.inputs.ties
        count = min(_CLUSTERS_PER_BATCH * -(-len(self.inputs) // self.size), len(self.inputs) // 2)
        edges = metis.CSRAdjacency(ties.indptr.astype(np.int64), ties.indices.astype(np.int64))
        options = metis.Options(seed=self._seed() % 2**31)
        return np.array(metis.part_graph(max(count, 1), edges, options=options)[1])

    @cached_property
    def _sums(self) -> Array:
        # SciPy's abs merges equal entries in place, and a typed graph needs them apart.
        return abs(self.inputs.operator.copy()).sum(axis=1)

    def epoch(self, targets: Array, reach: int = 0) -> Iterator[Batch]:
        count = self.steps(targets)
        batch_of = (self.rng.permutation(self._cluster.max() + 1) % count)[self._cluster]
        order = np.argsort(batch_of, kind="stable")
        for nodes in np.split(order, np.flatnonzero(np.diff(batch_of[order])) + 1):
            part = self.inputs.part(nodes, nodes)
            rows = np.repeat(np.arange(len(nodes)), np.diff(part.indptr))
            kept = np.bincount(rows, abs(self.inputs.operator.data[part.entries]), len(nodes))
            factors = self._sums[nodes] / np.maximum(kept, 1e-30)
            yield self.inputs.batch(nodes, nodes, part._replace(factors=factors[rows]))


@dataclass(eq=False)
class Saint(Batcher):
    """GraphSAINT's subgraphs, with messages and losses divided by their rates of inclusion.

    Training cycles through the subgraphs that gave the rates, so they are exact.
    """

    sampler: Literal["walk", "edge", "node"] = "walk"

    def __post_init__(self) -> None:
        self._seeds: list[int] = []
        self._turn = 0
        self._node_counts = np.zeros(len(self.inputs))
        self._entry_counts = np.zeros(self.inputs.operator.nnz, np.int32)
        met = 0
        while met < _COVERAGE * len(self.inputs):
            self._seeds.append(self._seed())
            nodes = self._nodes(self._seeds[-1])
            self._node_counts[nodes] += 1
            self._entry_counts[self.inputs.part(nodes, nodes).entries] += 1
            met += max(len(nodes), self.size // 8)

    @cached_property
    def _table(self) -> Array:
        ties = self.inputs.ties
        if self.sampler == "node":
            return alias_table(self.inputs.operator.power(2).sum(axis=0, dtype=np.float64))
        # Both directions are stored, so an edge is drawn by the sum of its ends' 1 / degree.
        return alias_table(1 / np.diff(ties.indptr)[ties.indices])

    def _nodes(self, seed: int) -> Array:
        ties, size = self.inputs.ties, min(self.size, len(self.inputs))
        if self.sampler == "walk" or not ties.nnz:
            roots = np.random.default_rng(seed).integers(len(self.inputs), size=-(-size // 3))
            walks = self.inputs.walker.walks(roots, 3, seed)
            return distinct(walks[walks >= 0])
        if self.sampler == "node":
            return distinct(sample(self._table, seed, 0, size))
        entries = sample(self._table, seed, 0, -(-size // 2))
        return np.union1d(ties.indices[entries], np.searchsorted(ties.indptr, entries, "right") - 1)

    def epoch(self, targets: Array, reach: int = 0) -> Iterator[Batch]:
        for _ in range(self.steps(targets)):
            nodes = self._nodes(self._seeds[self._turn % len(self._seeds)])
            self._turn += 1
            part, counts = self.inputs.part(nodes, nodes), self._node_counts[nodes]
            factors = np.repeat(counts, np.diff(part.indptr)) / self._entry_counts[part.entries]
            weights = len(self._seeds) / counts * len(nodes) / len(self.inputs)
            yield self.inputs.batch(nodes, nodes, part._replace(factors=factors), weights)
