"""3 x 3 filters over small pictures of one channel, with a border of zeros.

``pictures`` is (count, height, width). Each in turn becomes ten planes that stay in the cache: its
nine shifts, row by row, and a plane of ones. A row of ``filters`` weighs those planes.
"""

import numpy as np

from gravec.arrays import Array
from gravec.kernels.jit import inline, kernel
from gravec.kernels.random import below
from gravec.kernels.simd import LANES, fma, load, store, total, zeros

PLANES, CHANCES = 10, 2**16
_BLOCK = 2 * LANES


@kernel
def _room(pictures: Array, channels: int) -> tuple[Array, Array, Array, Array]:
    """The planes, where each has a pixel, a picture between margins, and a plane per channel."""
    _, height, width = pictures.shape
    size = height * width + -(height * width) % _BLOCK
    inside = np.zeros((PLANES, size), np.float32)
    for plane in range(PLANES):
        for at in range(height * width):
            inside[plane, at] = plane == 9 or 0 <= at % width + plane % 3 - 1 < width
    line = np.zeros(size + 2 * width + 2, np.float32)
    return inside.copy(), inside, line, np.zeros((channels, size), np.float32)


@inline
def _unfold(pictures: Array, i: int, planes: Array, inside: Array, line: Array) -> None:
    (_, height, width), size, zero = pictures.shape, planes.shape[1], zeros(16)
    for at in range(len(line)):
        line[at] = 0
    for at in range(height * width):
        line[np.uint64(width + 1 + at)] = pictures.flat[np.uint64(i * height * width + at)]
    for plane in range(9):
        shift = plane // 3 * width + plane % 3
        for at in range(0, size, LANES):
            here = plane * size + at
            store(planes, here, load(line, shift + at, zero) * load(inside, here, zero))


@inline
def _fold(planes: Array, inside: Array, line: Array, pictures: Array, i: int) -> None:
    """The transpose of ``_unfold``."""
    (_, height, width), size, zero = pictures.shape, planes.shape[1], zeros(16)
    for at in range(len(line)):
        line[at] = 0
    for plane in range(9):
        shift = plane // 3 * width + plane % 3
        for at in range(0, size, LANES):
            here, so_far = plane * size + at, load(line, shift + at, zero)
            store(line, shift + at, fma(load(planes, here, zero), load(inside, here, zero), so_far))
    for at in range(height * width):
        pictures.flat[np.uint64(i * height * width + at)] = line[np.uint64(width + 1 + at)]


@inline
def _mix(weights: Array, planes: Array, out: Array) -> None:
    """``out[: len(weights)] = weights @ planes``."""
    size, zero = planes.shape[1], zeros(16)
    for row in range(len(weights)):
        for at in range(0, size, _BLOCK):
            a, b = zero, zero
            for plane in range(len(planes)):
                a = fma(load(planes, plane * size + at, zero), weights[row, plane], a)
                b = fma(load(planes, plane * size + at + LANES, zero), weights[row, plane], b)
            store(out, row * size + at, a)
            store(out, row * size + at + LANES, b)


@inline
def _product(left: Array, i: int, right: Array, j: int) -> float:
    size, zero = left.shape[1], zeros(16)
    a, b = zero, zero
    for at in range(0, size, _BLOCK):
        x, y = i * size + at, j * size + at
        a = fma(load(left, x, zero), load(right, y, zero), a)
        b = fma(load(left, x + LANES, zero), load(right, y + LANES, zero), b)
    return total(a + b)


@kernel
def moments(pictures: Array) -> Array:
    """The inner products of the planes with each other, summed over the pictures."""
    (planes, inside, line, _), sums = _room(pictures, 0), np.zeros((PLANES, PLANES))
    for i in range(len(pictures)):
        _unfold(pictures, i, planes, inside, line)
        for a in range(PLANES):
            for b in range(a + 1):
                sums[b, a] = sums[a, b] = sums[a, b] + _product(planes, a, planes, b)
    return sums


@kernel
def moments_gradient(pictures: Array, by_picture: Array, weights: Array) -> None:
    """The gradient of half of Σ ``weights`` * ``moments``, for symmetric weights."""
    planes, inside, line, mixed = _room(pictures, PLANES)
    for i in range(len(pictures)):
        _unfold(pictures, i, planes, inside, line)
        _mix(weights[:9], planes, mixed)
        _fold(mixed, inside, line, by_picture, i)


@kernel
def rectified(pictures: Array, maps: Array, seeds: Array, filters: Array, cut: int) -> None:
    """Fill ``maps`` (count, channels, pixels) after a ReLU. ``cut`` in ``CHANCES`` are dropped."""
    (planes, inside, line, mixed), pixels = _room(pictures, len(filters)), maps.shape[2]
    for i in range(len(pictures)):
        _unfold(pictures, i, planes, inside, line)
        _mix(filters, planes, mixed)
        for channel in range(len(filters)):
            values, out, seed = mixed[channel], maps[i, channel], seeds[i] + channel * pixels
            for at in range(pixels):
                kept = (values[at] > 0) & (below(seed, at, CHANCES) >= cut)
                out[at] = values[at] * np.float32(kept)


@kernel
def rectified_gradients(
    pictures: Array, maps: Array, by_map: Array, by_picture: Array, filters: Array
) -> Array:
    """Fill ``by_picture``, and return the gradient of the filters."""
    planes, inside, line, passed = _room(pictures, len(filters))
    by_plane, by_filter, back = planes.copy(), np.zeros(filters.shape), filters.T[:9].copy()
    for i in range(len(pictures)):
        _unfold(pictures, i, planes, inside, line)
        for channel in range(len(filters)):
            values, slopes, out = maps[i, channel], by_map[i, channel], passed[channel]
            for at in range(len(values)):
                out[at] = slopes[at] * np.float32(values[at] > 0)
            for plane in range(PLANES):
                by_filter[channel, plane] += _product(passed, channel, planes, plane)
        _mix(back, passed, by_plane)
        _fold(by_plane, inside, line, by_picture, i)
    return by_filter
