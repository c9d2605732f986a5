"""Leading eigenpairs of a symmetric operator."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy import linalg

from gravec import memory
from gravec.arrays import Array
from gravec.engines.factor.operators import Operator, as_operator
from gravec.engines.factor.tables import (
    by_rows,
    empty,
    fetched,
    fix_signs,
    gram,
    orthonormalize,
    random_table,
    transform,
)
from gravec.kernels import pool
from gravec.kernels.simd import LANES, padded
from gravec.messages import progress, warn

_MOST_ROUNDS, _MOST_PRODUCTS = 60, 3000
_DIRECT_COST = 200  # About as many products as a fallback takes time for.
_ROUNDING = 2e-5  # The residual, as a share of the operator's norm, that float32 can reach.


class Eigenpairs(NamedTuple):
    """Eigenvalues, best first, and their eigenvectors as the columns of a table."""

    values: Array
    vectors: Array


@pool.serial_blas()
def eigenpairs(
    matrix: Any,
    count: int,
    *,
    magnitude: bool = False,
    floor: float | None = None,
    ceiling: float | None = None,
    tolerance: float = 1e-2,
    fallback: Callable[[], Eigenpairs | None] | None = None,
    effort: int | None = None,
    seed: int = 0,
) -> Eigenpairs:
    """The ``count`` largest eigenpairs of a symmetric operator, or a sparse or dense matrix.

    This is Chebyshev-filtered subspace iteration (Zhou and Saad, 2007), which works on whole
    tables and so finds repeated eigenvalues. A small matrix is decomposed exactly. Time is
    bounded: a run that stops at over ten times the tolerance warns.

    Parameters
    ----------
    magnitude
        Rank by absolute value.
    floor, ceiling
        Bounds on the eigenvalues. Unless both are given, the range is estimated.
    tolerance
        The largest residual, as a share of the spread of the eigenvalues found.
    fallback
        Tried once if the eigenvalues lie so close that many products remain. It may decline
        with None.
    effort
        Stop after about this many products and do not warn: any mix of near eigenvectors will do.
    """
    operator = as_operator(matrix)
    size, width = operator.shape[0], block_width(count)
    exact = size <= max(3 * width, 200)
    needed = 36 * size**2 if exact else 8 * size * width
    memory.require(needed, f"Finding {count:,} eigenvectors of {size:,} nodes", "Ask for fewer.")
    if exact:
        values, vectors = np.linalg.eigh(operator.toarray().astype(np.float64))
        best = _best_first(values, magnitude)[:count]
        return Eigenpairs(values[best], fix_signs(np.array(vectors[:, best], "f4", order="C")))

    rng = np.random.default_rng(seed)
    low, high = (
        spectral_range(operator, rng) if floor is None or ceiling is None else (floor, ceiling)
    )
    norm = max(-low, high)
    low = low if floor is None else max(low, floor)
    basis, spare = map(operator.hold, (random_table(size, width, rng), empty(size, width)))
    cut, last = 0.1 * norm if magnitude else (low + high) / 2, norm
    products, error, growth, blur, done = 0, math.inf, 1e2, 0.0, 0.0
    with progress("Eigenvectors", 1) as advance:
        for _ in range(_MOST_ROUNDS):
            # The filter damps the interval of unwanted eigenvalues. That must end short of the
            # wanted ones, also if they fill the block, and unevenly, to tell λ from -λ.
            longest = max(products, 12)
            room = last if magnitude else (last - low) / 2
            filled = last - cut < blur / 10 + _ROUNDING * norm
            margin = max(2 * room / longest**2, min(blur, room / 2) if filled else 0)
            end = min(cut, last - margin)
            start = -end - margin / 2 if magnitude else low - room / 50
            radius = max((end - start) / 2, 1e-5 * norm, 1e-30)
            centre = end - radius
            top = max(((norm if magnitude else high) - centre) / radius, 1 + 1e-6)
            degree = int(np.clip(math.log(growth) / math.acosh(top), 1, longest))
            basis, spare = _filter(operator, basis, spare, centre, radius, top, degree)
            values, residuals = _rayleigh_ritz(operator, basis, spare, magnitude)
            products += degree + 1

            ranks = np.hypot(values, residuals) if magnitude else values
            cut, last, blur = ranks.min(), ranks[count - 1], residuals[count - 1]
            spread = min(ranks[0] - cut, last if magnitude else last - low)
            allowed = np.maximum(tolerance * np.maximum(ranks - cut, spread), _ROUNDING * norm)
            error = (residuals / (allowed + 1e-30))[:count].max()
            # The filter gains a factor e in about 4 (norm / spread)^½ products. On a GPU they cost
            # little, so it gives way only where float32 can hardly tell the eigenvalues apart.
            gains = math.log(max(error, math.e)) if isinstance(basis, np.ndarray) else 1
            slow = (4 * gains) ** 2 * norm > _DIRECT_COST**2 * spread
            if fallback and products > 30 and slow:
                if pairs := fallback():
                    return pairs
                fallback = None
            if error <= 1 or products >= (effort or _MOST_PRODUCTS):
                break
            low, high = min(low, values.min()), max(high, values.max())
            growth = 1e6
            step = max(1 - math.log(error) * tolerance**0.35 - done, 0)
            advance(step)
            done += step
    if error > 10 and not effort:
        warn(
            f"Eigenvalues lie too close to separate: the largest residual is {error:.0f} times "
            "the tolerance. The vectors mix neighbouring eigenvectors."
        )
    del spare
    return Eigenpairs(values[:count], fix_signs(np.ascontiguousarray(fetched(basis)[:, :count])))


def block_width(count: int) -> int:
    """The columns that the search for ``count`` eigenpairs iterates on."""
    return padded(count + max(count // 5, 8))


def spectral_range(operator: Operator, rng: np.random.Generator) -> tuple[float, float]:
    """Bounds on the eigenvalues of a symmetric operator, from short Lanczos runs side by side."""
    size, steps = operator.shape[0], 10
    current, previous = random_table(size, LANES, rng), np.zeros((size, LANES), np.float32)
    current /= np.linalg.norm(current)
    diagonal, beside = [], [0.0]
    for _ in range(steps):
        following = operator.apply(current, previous, keep=-beside[-1])
        diagonal.append(float(np.vdot(following, current)))
        following -= np.float32(diagonal[-1]) * current
        beside.append(float(np.linalg.norm(following)))
        if beside[-1] <= 1e-5 * np.abs([*diagonal, *beside]).max():
            break
        following /= np.float32(beside[-1])
        current, previous = following, current
    values, vectors = linalg.eigh_tridiagonal(diagonal, beside[1:-1])
    slack = beside[-1] * np.abs(vectors[-1])
    return float(values[0] - slack[0]), float(values[-1] + slack[-1])


def _best_first(values: Array, magnitude: bool) -> Array:
    return np.argsort(-np.abs(values) if magnitude else -values, kind="stable")


def _filter(
    operator: Operator, x: Array, y: Array, centre: float, radius: float, top: float, degree: int
) -> tuple[Array, Array]:
    """T((operator - centre) / radius) @ x / T(top) for Chebyshev's T, and the table left over."""
    ratio = 1 / top
    operator.apply(x, y, scale=ratio / radius, shift=-ratio * centre / radius)
    for _ in range(degree - 1):
        last, ratio = ratio, 1 / (2 * top - ratio)
        scale = 2 * ratio / radius
        x, y = y, operator.apply(y, x, scale=scale, shift=-scale * centre, keep=-last * ratio)
    return y, x


def _rayleigh_ritz(
    operator: Operator, basis: Array, image: Array, magnitude: bool
) -> tuple[Array, Array]:
    """Turn ``basis`` into its best approximate eigenvectors; their values and residuals."""
    orthonormalize(basis)
    operator.apply(basis, image)
    values, rotation = np.linalg.eigh(gram(basis, image))
    order = _best_first(values, magnitude)
    values, rotation = values[order], rotation[:, order]
    transform(basis, rotation, basis)
    transform(image, rotation, image)
    factors = values.astype(np.float32)

    def squares(vectors: Array, images: Array) -> Array:
        images -= vectors * factors
        return np.einsum("ij,ij->j", images, images)

    sums = by_rows(squares, fetched(basis), fetched(image))
    return values, np.sqrt(np.sum(sums, axis=0, dtype=np.float64))
