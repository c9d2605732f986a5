"""What becomes of an edge that is listed more than once."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from gravec.arrays import Array
from gravec.graph.adjacency import run_starts, stable_sort
from gravec.graph.parts import Edges

MergeRule = Literal["sum", "mean", "max", "min", "first"]


@dataclass(frozen=True)
class Merged:
    """The distinct edges, and how many rows repeated one or listed it from the other end.

    ``conflicts`` holds pairs of rows that give one undirected edge two weights.
    """

    edges: Edges
    repeats: int
    mirrored: int
    conflicts: Array


def merge(edges: Edges, n: int, directed: bool, rule: MergeRule | None) -> Merged:
    """One row per pair and relation.

    With no rule, repeats in one direction add up and the two directions must agree. A rule
    applies to all rows of an edge alike, and counts an unweighted row as 1.
    """
    sources, targets = edges.sources, edges.targets
    low, high = (np.minimum(sources, targets), np.maximum(sources, targets))
    keys = sources * np.int64(n) + targets if directed else low * np.int64(n) + high
    del low, high
    if edges.relations is not None:
        if (count := len(edges.relations.names)) * n * n >= 2**62:
            keys = np.unique(keys, return_inverse=True)[1]
        keys = keys * count + edges.relations.codes
    two_sided = not directed and rule is None
    if two_sided:
        keys <<= 1
        keys |= sources > targets
    order, keys = stable_sort(keys)
    starts = np.flatnonzero(run_starts(keys))
    pairs = run_starts(keys[starts] >> two_sided)
    conflicts = np.empty((0, 2), np.int64)
    if len(starts) == len(edges) and pairs.all():
        return Merged(edges, 0, 0, conflicts)
    rows, weights = order[starts], edges.weights
    if weights is not None or rule is not None:
        weights = _combine(np.ones(len(edges)) if weights is None else weights[order], starts, rule)
        second = np.flatnonzero(~pairs)
        second = second[~np.isclose(weights[second], weights[second - 1], rtol=1e-6, atol=0)]
        conflicts, weights = np.column_stack([rows[second - 1], rows[second]]), weights[pairs]
    kept = replace(edges[np.minimum.reduceat(rows, np.flatnonzero(pairs))], weights=weights)
    return Merged(kept, len(edges) - len(starts), len(starts) - len(kept), conflicts)


def _combine(weights: Array, starts: Array, rule: MergeRule | None) -> Array:
    if rule == "first":
        return weights[starts]
    if rule in ("max", "min"):
        return (np.maximum if rule == "max" else np.minimum).reduceat(weights, starts)
    sums = np.add.reduceat(weights, starts)
    return sums / np.diff(starts, append=len(weights)) if rule == "mean" else sums
