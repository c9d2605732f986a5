"""Where each vector goes on a flat map."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from gravec.api.resolve import estimator_for
from gravec.arrays import Array, sample_rows, unit_rows
from gravec.embedding import Embedding
from gravec.embedding.curved import Hyperbolic
from gravec.errors import InputError, ParameterError
from gravec.graph import Graph
from gravec.graph.neighbours import nearest_rows
from gravec.messages import muted, note, plural
from gravec.pictures.disk import in_disk

type LayoutName = Literal["t-sne", "umap", "pca", "disk"]

# Each method's title, its settings, and the most points that it lays out itself.
_METHODS: dict[str, tuple[str, dict[str, Any], int]] = {
    "t-sne": ("t-SNE", {"iterations": 500}, 5_000),
    "umap": ("UMAP", {}, 20_000),
    "pca": ("PCA", {}, 2**62),
}
MOST_POINTS = 200_000
DISK = "Poincaré disk"
_ANCHORS = 8


@dataclass(frozen=True)
class Layout:
    """A sample of an embedding's ``rows``, with a point for each: NaN where it is untrained.

    ``notes`` say what was sampled or left out.
    """

    name: str
    rows: Array
    points: Array
    notes: list[str]

    @property
    def drawn(self) -> Array:
        return np.isfinite(self.points[:, 0])


def lay_out(embedding: Embedding, method: LayoutName | None, most: int, seed: int) -> Layout:
    """By default the disk for hyperbolic vectors, and else t-SNE unless they are flat already."""
    hyperbolic = embedding.scorer == "hyperbolic"
    if method == "disk" and not hyperbolic:
        raise ParameterError("The layout 'disk' is for hyperbolic vectors, such as poincare's.")
    embedding.require_finite()
    rows = sample_rows(len(embedding), most, seed)
    trained = ~embedding.untrained[rows]
    if not trained.any():
        raise InputError("There is no trained vector to draw.")
    notes = []
    if len(rows) < len(embedding):
        notes.append(f"The map shows a random sample of {len(rows):,} of {len(embedding):,} nodes.")
    if untrained := int(embedding.untrained.sum()):
        notes.append(f"Left out: {plural(untrained, 'node')} about which nothing was learned.")
    table, points = embedding.vectors[rows[trained]], np.full((len(rows), 2), np.nan)
    if hyperbolic:
        table = Hyperbolic.to_flat(embedding.geometry.left[rows[trained]]).astype(np.float32)
    if hyperbolic and method in (None, "disk"):
        name, (points[trained], how) = DISK, in_disk(table, seed)
        notes += how
    elif method is None and embedding.dim <= 2:
        name, points[trained] = "2-D", np.pad(table, ((0, 0), (0, 2 - embedding.dim)))
    else:
        name, settings, limit = _METHODS[method := method or "t-sne"]
        table = table if embedding.by_distance else unit_rows(table)
        fitted = sample_rows(len(table), limit, seed)
        if len(fitted) > 1000:
            note(f"Laying out {len(fitted):,} points by {name}.")
        placed = _fit(table[fitted], method, settings, seed)
        if len(fitted) < len(table):
            notes.append(
                f"{name} laid out a random sample of {len(fitted):,} nodes; the other "
                f"{len(table) - len(fitted):,} are placed by their nearest vectors among those."
            )
            placed = _place_all(table, fitted, placed)
        points[trained] = placed
    for sentence in notes:
        note(sentence)
    return Layout(name, rows, points, notes)


def _fit(table: Array, method: str, settings: dict[str, Any], seed: int) -> Array:
    if (table == table[0]).all():
        return np.zeros((len(table), 2))
    with muted():
        estimator = estimator_for(method, dim=2, seed=seed, **settings)
        return estimator.fit_transform(Graph.of_nodes(np.arange(len(table)), features=table))


def _place_all(table: Array, fitted: Array, placed: Array) -> Array:
    """Each other row at a mean of the points of its nearest fitted rows."""
    anchors = placed[nearest_rows(table[fitted], table, _ANCHORS, algorithm="brute")]
    # Anchors may lie in several clusters, and their plain mean in the gap between. So those far
    # from the nearest one count for little.
    squares = ((anchors - anchors[:, :1]) ** 2).sum(axis=2, keepdims=True)
    reach = np.ptp(placed, axis=0).max() / 30 or 1
    weights = 1 / (1 + squares / reach**2) ** 2
    points = (weights * anchors).sum(axis=1) / weights.sum(axis=1)
    points[fitted] = placed
    return points
