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


def on_large_components(
    solve: Callable[[Any], Array],
    adjacency: Any,
    dim: int,
    *,
    directed: bool = False,
    sketch: Callable[[Array], Array] | None = None,
    sign: int = 1,
    seed: int = 0,
) -> Array:
    """A table for the whole graph, from ``solve`` on the subgraph of its large components.

    A solver would spend a dimension on each small component or leave it zeros. Those nodes
    instead get random vectors averaged over their neighbourhoods and scaled to the median solved
    length, so that they are near their own component and about orthogonal to the rest. Isolated
    nodes get zeros.

    Parameters
    ----------
    sketch
        Makes the random unit rows, ``dim`` wide, into rows like those that ``solve`` returns.
    sign
        -1 sets neighbours apart rather than together.
    """
    large = large_components(adjacency, dim, directed=directed)
    if large.all():
        return solve(adjacency)
    solved = solve(adjacency[large][:, large])
    rest = adjacency[~large][:, ~large]
    rest = rest + rest.T if directed else rest
    linked = np.diff(rest.indptr) > (rest.diagonal() != 0)
    table = np.zeros((len(large), dim if linked.any() else solved.shape[1]), np.float32)
    table[large, : solved.shape[1]] = solved
    if linked.any():
        note(
            f"{linked.sum():,} nodes are in components too small for a dimension of their own. "
            "They get random vectors, averaged over their neighbourhoods."
        )
        step = transition(rest[linked][:, linked])
        rows = random_table(linked.sum(), dim, np.random.default_rng(seed))
        for _ in range(_SKETCH_STEPS):
            rows = step.apply(rows, scale=sign, shift=1)
        rows = normalize_rows(sketch(rows) if sketch else rows)
        lengths = np.sqrt(np.vecdot(solved, solved))
        rows *= np.median(lengths[lengths > 0]) if lengths.any() else 1
        table[np.flatnonzero(~large)[linked]] = rows
    return table
