"""The geometries in which a pair of rows gets a score. Higher means a likelier link."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from gravec.arrays import Array, unit_rows


@dataclass(frozen=True)
class Geometry:
    """Scores a row of ``left`` against a row of ``right`` by their inner product."""

    left: Array
    right: Array

    def pairs(self, sources: Array, targets: Array) -> Array:
        """One score per pair of rows."""
        return np.einsum("ij,ij->i", self.left[sources], self.right[targets])

    def against_all(self, sources: Array) -> Array:
        """The scores of each source against every row."""
        return np.dot(self.left[sources], self.right.T)  # `@` is slow on a single column.

    def among(self, targets: Array) -> Self:
        """The same scores for only these targets, which are numbered anew."""
        return replace(self, right=self.right[targets])


class _Distance(Geometry):
    def pairs(self, sources: Array, targets: Array) -> Array:
        return -np.linalg.norm(self.left[sources] - self.right[targets], axis=1)

    def against_all(self, sources: Array) -> Array:
        # In float64, because the expansion cancels for near points.
        left, right = self.left[sources].astype(np.float64), self.right.astype(np.float64)
        squares = (left**2).sum(1)[:, None] - 2 * left @ right.T + (right**2).sum(1)
        return -np.sqrt(np.maximum(squares, 0)).astype(np.float32)


def _cosine(vectors: Array, arrays: Mapping[str, Array]) -> Geometry:
    unit = unit_rows(vectors)
    return Geometry(unit, unit)


def _divergence(vectors: Array, arrays: Mapping[str, Array]) -> Geometry:
    """-KL(target ‖ source) of diagonal Gaussians, multiplied out. The terms cancel: float64."""
    mean, variance = (arrays[name].astype(np.float64) for name in ("mean", "variance"))
    volume, ones = np.log(variance).sum(axis=1, keepdims=True), np.ones((len(mean), 1))
    own = (mean**2 / variance - 1).sum(axis=1, keepdims=True) + volume
    left = np.hstack([1 / variance, mean / variance, own, ones])
    return Geometry(-left / 2, np.hstack([variance + mean**2, -2 * mean, ones, -volume]))


SCORERS: dict[str, Callable[[Array, Mapping[str, Array]], Geometry]] = {
    "cosine": _cosine,
    "dot": lambda vectors, arrays: Geometry(vectors, vectors),
    "kl": _divergence,
    "negative-dot": lambda vectors, arrays: Geometry(vectors, -vectors),
    "euclidean": lambda vectors, arrays: _Distance(vectors, vectors),
    "source-target": lambda vectors, arrays: Geometry(arrays["source"], arrays["target"]),
}
