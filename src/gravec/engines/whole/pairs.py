"""Kernels that have no features, and so take one pair of graphs at a time."""

from collections.abc import Callable

import numpy as np

from gravec import memory
from gravec.arrays import Array
from gravec.engines.whole.batch import Batch
from gravec.errors import NumericalError, import_extra
from gravec.kernels import pool
from gravec.kernels.jit import kernel
from gravec.messages import progress

# From a graph of one batch and the first and last of a run of graphs in another, to their values.
type Row = Callable[[int, int, int], Array]

_TOLERANCE, _MOST_STEPS = 1e-12, 2000


@pool.serial_blas()
def every_pair(row: Row, left: Batch, right: Batch) -> Array:
    """The values of all pairs. A batch against itself takes each pair once."""
    out, same = np.empty((len(left), len(right))), left is right
    with progress("Comparing graphs", len(left) * (len(right) + same) / (1 + same)) as advance:

        def fill(i: int, _: int) -> None:
            first = i * same
            out[i, first:] = row(i, first, len(right))
            if same:
                out[first:, i] = out[i, first:]
            advance(len(right) - first)

        pool.for_ranges(fill, len(left), 1)
    return out


def common_walks(left: Batch, right: Batch, decay: float) -> Row:
    """The sum of ``decay ** length`` over the pairs of walks that have the same colours."""
    _require_room(left, right, 32)

    def row(i: int, start: int, stop: int) -> Array:
        out = np.empty(stop - start)
        one, many = ((*b.layout, b.weights, b.colours) for b in (left, right))
        _common_walks(one, i, many, start, decay, out)
        if np.isnan(out).any():
            raise diverged(decay)
        return out

    return row


def diverged(decay: float) -> NumericalError:
    return NumericalError(
        f"The sum over walks does not converge with decay={decay:.3g}: some graph is too dense "
        "for it. Use a smaller decay."
    )


def transport(left: Batch, right: Batch) -> Row:
    """The 1-Wasserstein distance between the graphs' clouds of node features."""
    from scipy.spatial.distance import cdist

    emd = import_extra("ot.lp.emd_wrap", "transport", "wasserstein-wl on node features").emd_c
    _require_room(left, right, 100)

    def cloud(batch: Batch, k: int) -> Array:
        points = batch.features[batch.offsets[k] : batch.offsets[k + 1]]
        return points if len(points) else np.zeros((1, points.shape[1]))

    def distance(points: Array, others: Array) -> float:
        masses = (np.full(len(each), 1 / len(each)) for each in (points, others))
        return emd(*masses, cdist(points, others), 10**9, 1)[1]

    return lambda i, a, b: np.array(
        [distance(cloud(left, i), cloud(right, j)) for j in range(a, b)]
    )


def _require_room(left: Batch, right: Batch, pair_bytes: int) -> None:
    n, m = int(left.sizes.max()), int(right.sizes.max())
    job = f"Comparing graphs of {n:,} and {m:,} nodes"
    memory.require(pair_bytes * n * m * pool.count(), job, "wl-subtree and netlsd need far less.")


@kernel
def _common_walks(one: tuple, i: int, many: tuple, start: int, decay: float, out: Array) -> None:
    """1ᵀ(I - decay A×)⁻¹1 by conjugate gradients, or NaN if that matrix is not definite.

    A vector on the product graph is an n x m table X, and A× X is A X B on the matching pairs.
    """
    (offsets, indptr, columns, weights, colours), (bounds, starts, ends, strengths, others) = (
        one,
        many,
    )
    a, n = offsets[i], offsets[i + 1] - offsets[i]
    for k in range(len(out)):
        b, m = bounds[start + k], bounds[start + k + 1] - bounds[start + k]
        matches, firsts, count = np.empty(n * m + 1, np.int32), np.zeros(n + 1, np.int64), 0
        direction, mixed = np.zeros((n, m)), np.empty(m)
        for u in range(n):
            for v in range(m):
                matches[count], direction[u, v] = v, colours[a + u] == others[b + v]
                count += colours[a + u] == others[b + v]
            firsts[u + 1] = count
        # Pairs that do not match have walks of length 0 only.
        residual, image, total, square = (
            np.ones(count),
            np.empty(count),
            n * m - count + 0.0,
            count + 0.0,
        )
        for _ in range(_MOST_STEPS):
            if not square > _TOLERANCE * count:
                break
            curvature = 0.0
            for u in range(n):
                mixed[:] = 0
                for entry in range(indptr[a + u], indptr[a + u + 1]):
                    weight, source = weights[entry], direction[columns[entry]]
                    for v in range(m):
                        mixed[v] += weight * source[v]
                for pair in range(np.uint64(firsts[u]), np.uint64(firsts[u + 1])):
                    w, walks = np.uint64(matches[pair]), 0.0
                    node = np.uint64(b) + w
                    for e in range(np.uint64(starts[node]), np.uint64(starts[node + np.uint64(1)])):
                        walks += strengths[e] * mixed[np.uint64(ends[e])]
                    image[pair] = direction[u, w] - decay * walks
                    curvature += image[pair] * direction[u, w]
            step, last, square = square / curvature if curvature > 0 else np.nan, square, 0.0
            total += step * last
            for pair in range(count):
                residual[pair] -= step * image[pair]
                square += residual[pair] ** 2
            for u in range(n):
                for pair in range(np.uint64(firsts[u]), np.uint64(firsts[u + 1])):
                    w = np.uint64(matches[pair])
                    direction[u, w] = residual[pair] + square / last * direction[u, w]
        out[k] = total if square <= _TOLERANCE * count else np.nan
