"""Keeps small components from using up the dimensions of a factorization."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.sparse import csgraph

from gravec.arrays import Array
from gravec.engines.factor.operators import transition
from gravec.engines.factor.tables import normalize_rows, random_table
from gravec.messages import note

_SKETCH_STEPS = 6


def large_components(adjacency: Any, dim: int, *, directed: bool = False) -> Array:
    """A mask of the nodes whose component earns a dimension, or is the largest.

    A component earns one if it holds ``1 / max(dim, 16)`` of the nodes that have neighbours.
    """
    # Strong components need no transpose, and are the same thing where edges have no direction.
    _, label = csgraph.connected_components(adjacency, connection="weak" if directed else "strong")
    sizes = np.bincount(label)
    large = (sizes > 1) & (sizes * max(dim, 16) >= sizes[sizes > 1].sum())
    large[sizes.argmax()] = True
    return large[label]


def smoothed(adjacency: Any, rows: Array, sign: int = 1) -> Array:
    """Rows averaged over neighbourhoods, in either direction. Sign -1 sets neighbours apart."""
    step = transition(adjacency + adjacency.T)
    for _ in range(_SKETCH_STEPS):
        rows = step.apply(rows, scale=sign, shift=1)
    return rows


def on_large_components(
    solve: Callable[[Any], Array],
    adjacency: Any,
    dim: int,
    *,
    directed: bool = False,
    large: Array | None = None,
    sketch: Callable[[Any, Array], Array] = smoothed,
    seed: int = 0,
) -> Array:
    """A table for the whole graph, from ``solve`` on the subgraph of its large components.

    A solver would spend a dimension on each small component or leave it zeros. Those nodes
    instead get random vectors averaged over their neighbourhoods and scaled to the median solved
    length, so that they are near their own component and about orthogonal to the rest. Isolated
    nodes get zeros.

    Parameters
    ----------
    large
        The result of ``large_components``, if the caller has it.
    sketch
        Makes rows for the small components from their adjacency and random rows, ``dim`` wide.
    """
    large = large_components(adjacency, dim, directed=directed) if large is None else large
    if large.all():
        return solve(adjacency)
    solved = solve(adjacency[large][:, large])
    rest = adjacency[~large][:, ~large]
    linked = np.diff((rest + rest.T).indptr) > (rest.diagonal() != 0)
    table = np.zeros((len(large), dim if linked.any() else solved.shape[1]), np.float32)
    table[large, : solved.shape[1]] = solved
    if linked.any():
        note(
            f"{linked.sum():,} nodes are in components too small for a dimension of their own. "
            "They get random vectors, averaged over their neighbourhoods."
        )
        rows = random_table(linked.sum(), dim, np.random.default_rng(seed))
        rows = normalize_rows(sketch(rest[linked][:, linked], rows))
        lengths = np.sqrt(np.vecdot(solved, solved))
        rows *= np.median(lengths[lengths > 0]) if lengths.any() else 1
        table[np.flatnonzero(~large)[linked]] = rows
    return table
