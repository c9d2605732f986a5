"""The arithmetic of skip-gram: four centre rows against a run of other rows, in registers.

``table`` and ``gradient`` are float32 arrays whose rows are ``width`` floats, a multiple of 16.
``rows[i]`` and ``slots[i]`` are the flat offsets of item i in the two. ``terms`` has a float for
each pair: ``terms[4 * j + c]`` belongs to the j-th other row and the c-th centre.
"""

from typing import Any

from gravec.arrays import Array
from gravec.kernels.jit import inline
from gravec.kernels.simd import (
    LANES,
    MANY_REGISTERS,
    ROUNDER,
    float_with_bits,
    fma,
    if_less,
    load,
    magnitude,
    scalar,
    store,
    totals,
    zeros,
)

Four = tuple[int, int, int, int]


@inline
def _four(table: Array, rows: Four, k: int, like: Any) -> Any:
    return (
        load(table, rows[0] + k, like),
        load(table, rows[1] + k, like),
        load(table, rows[2] + k, like),
        load(table, rows[3] + k, like),
    )


@inline
def _fma_four(a: Any, b: Any, c: Any) -> Any:
    return fma(a[0], b, c[0]), fma(a[1], b, c[1]), fma(a[2], b, c[2]), fma(a[3], b, c[3])


@inline
def _sixteen_scores(table: Array, width: int, centres: Four, others: Four) -> Any:
    zero = zeros(LANES)
    s0 = s1 = s2 = s3 = zero, zero, zero, zero
    for k in range(0, width, LANES):
        z, c = _four(table, centres, k, zero), _four(table, others, k, zero)
        s0, s1 = _fma_four(z, c[0], s0), _fma_four(z, c[1], s1)
        s2, s3 = _fma_four(z, c[2], s2), _fma_four(z, c[3], s3)
    return totals(s0 + s1 + s2 + s3)


@inline
def _eight_scores(table: Array, width: int, centres: Four, first: int, second: int) -> Any:
    zero = zeros(8)
    s0 = s1 = zero, zero, zero, zero
    for k in range(0, width, 8):
        z = _four(table, centres, k, zero)
        s0 = _fma_four(z, load(table, first + k, zero), s0)
        s1 = _fma_four(z, load(table, second + k, zero), s1)
    return totals(s0 + s1)


@inline
def scores(table: Array, width: int, centres: Four, others: Four, terms: Array, at: int) -> None:
    """Write the 16 inner products of four centres and four other rows to ``terms``, from ``at``.

    Sums that do not fit the registers take three times as long.
    """
    if MANY_REGISTERS:
        store(terms, at, _sixteen_scores(table, width, centres, others))
    else:
        store(terms, at, _eight_scores(table, width, centres, others[0], others[1]))
        store(terms, at + 8, _eight_scores(table, width, centres, others[2], others[3]))


@inline
def exp_minus(x: Any) -> Any:
    """``exp(-x)`` for x of 0 or more, within a share of 1e-4 up to x = 20 and constant beyond."""
    # It is 2**whole * 2**fraction. The floor keeps gradients clear of denormal floats.
    power = if_less(x, 20, x, 20) * -1.442695
    whole = (power + ROUNDER) - ROUNDER
    f = power - whole
    e = fma(fma(fma(0.05517167, f, 0.24261112), f, 0.69326099), f, 0.99992807)
    return e * float_with_bits(fma(whole, 2.0**23, 127 * 2.0**23))


@inline
def logistic(x: Any) -> Any:
    """``1 / (1 + exp(-x))`` and ``log(1 + exp(x))``, each within 1e-4."""
    e = exp_minus(magnitude(x))
    log1p = fma(
        fma(fma(fma(0.03215845, e, -0.13606275), e, 0.28947478), e, -0.49190896), e, 0.99949556
    )
    return if_less(x, 0, e, 1) / (1 + e), fma(log1p, e, if_less(x, 0, 0, x))


@inline
def _spread_columns(
    table: Array,
    gradient: Array,
    centres: Four,
    centre_slots: Four,
    rows: Array,
    slots: Array,
    first: int,
    count: int,
    terms: Array,
    k: int,
    zero: Any,
) -> None:
    z = _four(table, centres, k, zero)
    dz = zero, zero, zero, zero
    for j in range(count):
        t = (
            scalar(terms, 4 * j),
            scalar(terms, 4 * j + 1),
            scalar(terms, 4 * j + 2),
            scalar(terms, 4 * j + 3),
        )
        dz = _fma_four(t, load(table, scalar(rows, first + j) + k, zero), dz)
        at = scalar(slots, first + j) + k
        dc = fma(t[1], z[1], fma(t[0], z[0], load(gradient, at, zero)))
        store(gradient, at, fma(t[3], z[3], fma(t[2], z[2], dc)))
    for c in range(4):
        store(gradient, centre_slots[c] + k, load(gradient, centre_slots[c] + k, zero) + dz[c])


@inline
def spread(
    table: Array,
    gradient: Array,
    width: int,
    centres: Four,
    centre_slots: Four,
    rows: Array,
    slots: Array,
    first: int,
    count: int,
    terms: Array,
) -> None:
    """For each pair, add ``term`` times either row to the gradient of the other."""
    shared = table, gradient, centres, centre_slots, rows, slots, first, count, terms
    if MANY_REGISTERS:
        for k in range(0, width - LANES, 2 * LANES):
            _spread_columns(*shared, k, zeros(32))
        if width & LANES:
            _spread_columns(*shared, width - LANES, zeros(LANES))
    else:
        for k in range(0, width, LANES):
            _spread_columns(*shared, k, zeros(LANES))
