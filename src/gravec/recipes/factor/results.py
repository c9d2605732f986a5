"""How the factor recipes turn tables into an ``Embedding``."""

from collections.abc import Callable, Sequence
from typing import Annotated, Any

import numpy as np

from gravec.arrays import Array
from gravec.embedding import Embedding
from gravec.engines import factor
from gravec.engines.factor.components import smoothed
from gravec.engines.factor.tables import normalize_rows, zero_rows
from gravec.graph import Graph
from gravec.parameters import Rule

HopWeights = Annotated[
    Sequence[float], Rule("a list of numbers, not all zero, such as [0, 1, 1]", any)
]


def flagged(graph: Graph, vectors: Array, **fields: Any) -> Embedding:
    """An embedding in which rows of zeros are untrained, as are isolated nodes with no features."""
    untrained = zero_rows(vectors)
    if graph.features is None:
        untrained |= graph.isolated
    return Embedding(graph.ids, vectors, flags={"untrained": untrained}, **fields)


def two_sided(
    graph: Graph,
    solve: Callable[[Any, int], tuple[Array, Array]],
    dim: int,
    seed: int,
    *,
    joined: bool,
) -> Embedding:
    """Source and target vectors from ``solve(adjacency, rank)`` on the large components.

    If ``joined``, each side takes half of the vectors. Otherwise the source side serves alone.
    """
    rank = -(-dim // 2) if joined else dim

    def both(adjacency: Any) -> Array:
        return np.stack(solve(adjacency, rank), axis=2).reshape(adjacency.shape[0], -1)

    def sketch(adjacency: Any, rows: Array) -> Array:
        target = rows[:, : rows.shape[1] // 2]
        if graph.directed:
            source = factor.polynomial_filter(factor.transition(adjacency), target, (0, 1, 0.5))
        else:
            source = target = smoothed(adjacency, target)
        sides = [normalize_rows(side.copy()) for side in (source, target)]
        return np.stack(sides, axis=2).reshape(len(rows), -1)

    table = factor.on_large_components(
        both,
        graph.adjacency,
        2 * rank,
        directed=graph.directed,
        sketch=sketch,
        wide=joined,
        seed=seed,
    )
    source, target = table[:, ::2].copy(), table[:, 1::2].copy()
    del table
    vectors = np.hstack([source, target[:, : dim - source.shape[1]]]) if joined else source
    return flagged(
        graph, vectors, scorer="source-target", arrays={"source": source, "target": target}
    )
