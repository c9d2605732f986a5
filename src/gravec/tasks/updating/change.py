"""Following a graph that changes: warm refits, and drift against the noise of the seed."""

from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import numpy as np

from gravec.arrays import Array, unit_rows
from gravec.embedding import Embedding
from gravec.embedding.alignment import align, shared_rows
from gravec.estimator import Estimator
from gravec.graph import Graph
from gravec.ids import no_shared_id
from gravec.messages import muted
from gravec.tasks.updating.extension import on_graph


def refit(embedding: Embedding, graph: Graph, estimator: Estimator) -> Embedding:
    """A new fit of ``graph`` that starts from ``embedding`` where it can, and is aligned to it."""
    start = on_graph(embedding, graph, embedding.match_rows(graph.ids), quick=True)
    return align(replace(estimator).refit(graph, start).embedding_, embedding)


@dataclass(frozen=True, eq=False, repr=False)
class Drift:
    """How far each node has moved, those farthest beyond their noise first.

    Attributes
    ----------
    drift
        The mean distance from a node's old vector to its aligned vectors in fresh fits. Vectors
        are scaled to length 1, unless the method preserves distances.
    noise
        The mean distance between those fresh fits, which differ only in their seed.
    moved
        Whether the excess of drift over noise is more than a seed explains: the node's noise or
        the 99th percentile of all distances between fits, whichever is larger, plus twice the
        median excess.
    """

    ids: Array
    drift: Array
    noise: Array
    moved: Array

    def top(self, k: int | None = 10) -> list[dict[str, Any]]:
        """The first ``k`` nodes, or all for None, as records that JSON or pandas can take."""
        columns = (part[:k].tolist() for part in (self.ids, self.drift, self.noise, self.moved))
        names = "id", "drift", "noise", "moved"
        return [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]

    def __repr__(self) -> str:
        return (
            f"Drift({self.moved.sum():,} of {len(self.ids):,} nodes moved; median drift "
            f"{np.median(self.drift):.3g}, median noise {np.median(self.noise):.3g})"
        )


def drift(embedding: Embedding, graph: Graph, estimator: Estimator, seeds: int) -> Drift:
    """Compare ``embedding`` with ``seeds`` fresh fits of ``graph``, each on a new seed."""
    if (embedding.match_rows(graph.ids) < 0).all():
        raise no_shared_id(embedding, graph)
    fits = []
    for offset in range(1, seeds + 1):
        with muted():
            fresh = replace(estimator, seed=(estimator.seed + offset) % 2**63).fit(graph)
        fits.append(align(fresh.embedding_, embedding))
    rows, old_rows = shared_rows(fits[0], embedding)
    scale = (lambda table: table) if embedding.by_distance else unit_rows
    old, new = scale(embedding.vectors[old_rows]), [scale(fit.vectors[rows]) for fit in fits]
    moves = np.mean([np.linalg.norm(table - old, axis=1) for table in new], axis=0)
    gaps = np.array([np.linalg.norm(a - b, axis=1) for a, b in combinations(new, 2)])
    noise = gaps.mean(axis=0)
    # A few fits often agree on a node by luck, so its own noise is no safe margin.
    margin = np.maximum(noise, np.quantile(gaps, 0.99)) + 2 * max(np.median(moves - noise), 0)
    rounding = 1e-4 * np.linalg.norm(old, axis=1).mean()
    moved = moves - noise > margin + rounding
    order = np.argsort(noise - moves, kind="stable")
    return Drift(graph.ids[rows][order], moves[order], noise[order], moved[order])
