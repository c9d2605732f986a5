"""The softmax loss of questions that share negatives, and its gradient, in one pass."""

import numpy as np

from gravec.arrays import Array
from gravec.kernels.jit import inline, kernel
from gravec.kernels.simd import LANES, fma, if_less, largest, load, root, store, total, zeros
from gravec.kernels.tiles import exp_minus

NEVER = -1e4
NEAREST = 1e-6
# The weight of a query's squared length in the penalty, where a key's is 1.
QUERY_PENALTY = 1.5


@inline
def _moments(queries: Array, i: int, keys: Array, j: int) -> tuple[float, float, float]:
    """q · q, k · k and q · k."""
    width = queries.shape[1]
    whole, zero = width - width % LANES, zeros(16)
    a, b, c = zero, zero, zero
    for at in range(0, whole, LANES):
        q, k = load(queries, i * width + at, zero), load(keys, j * width + at, zero)
        a, b, c = fma(q, q, a), fma(k, k, b), fma(q, k, c)
    qq, kk, qk = total(a), total(b), total(c)
    for column in range(whole, width):
        x, y = queries[i, column], keys[j, column]
        qq, kk, qk = qq + x * x, kk + y * y, qk + x * y
    return qq, kk, qk


@kernel
def cross_entropy(
    distance: bool,
    tables: tuple[Array, ...],
    sides: Array,
    hits: Array,
    rows: tuple[tuple[Array, Array, Array, Array], ...],
    weights: Array,
    penalty: float,
) -> float:
    """The weighted sum of the losses. A score is a sum of inner products, or of minus distances.

    Parameters
    ----------
    tables
        For each term of that sum, the bits of the float32 or bfloat16 products of each query with
        its group's negatives, (questions, negatives). They are replaced by their gradient.
    sides
        (1 + 2 · terms, groups, negatives padded to ``LANES``): what to add to each negative's
        score, ``NEVER`` in the padding; then for each term its squared length, and zeros that get
        the column sums of the gradient.
    hits
        The rising flat places in a table where the negative is the answer.
    rows
        For each term: queries, keys, and room for their gradients, all but what flows through its
        table. The key of a question's answer is half the array away from its query.
    penalty
        Its weight, on the first term alone.
    """
    terms, (count, negatives) = len(tables), tables[0].shape
    groups, padded, shift = sides.shape[1], sides.shape[2], 32 - 8 * tables[0].itemsize
    half_unit, rounding = (2**15, 2.0**-8) if shift else (0, 2.0**-22)
    scores, floats = np.zeros(padded, np.float32), np.zeros(padded, np.float32)
    slopes, true_slopes = np.ones((terms, padded), np.float32), np.ones(terms)
    bits, zero = floats.view(np.uint32), zeros(16)
    loss, hit, plane = 0.0, 0, groups * padded
    for i in range(count):
        j, side, true = (i + count // 2) % count, i // (count // groups) * padded, 0.0
        for term in range(terms):
            products, lengths = tables[term][i], (1 + 2 * term) * plane + side
            qq, kk, qk = _moments(rows[term][0], i, rows[term][1], j)
            if term == 0:
                loss += weights[i] * penalty * (QUERY_PENALTY * qq + kk)
            nearest = NEAREST + rounding * qq  # Below this, a squared distance is rounding error.
            if distance:
                gap = np.sqrt(max(qq + kk - 2 * qk, NEAREST + 2.0**-22 * qq))
                true, true_slopes[term] = true - gap, 1 / gap
            else:
                true += qk
            for at in range(negatives):
                bits[at] = np.uint32(products[at]) << np.uint32(shift)
            for at in range(0, padded, LANES):
                score = load(floats, at, zero)
                if distance:
                    square = fma(score, -2, load(sides, lengths + at, zero) + qq)
                    score = zero - root(if_less(square, nearest, nearest, square))
                    store(slopes, term * padded + at, -1 / score)
                so_far = load(scores, at, zero) if term else load(sides, side + at, zero)
                store(scores, at, score + so_far)
        if hit < len(hits) and hits[hit] < (i + 1) * negatives:
            scores[hits[hit] - i * negatives] = NEVER
            hit += 1

        tops, sums = zero + true, zero
        for at in range(0, padded, LANES):
            score = load(scores, at, zero)
            tops = if_less(tops, score, score, tops)
        top = largest(tops)
        for at in range(0, padded, LANES):
            share = exp_minus(top - load(scores, at, zero))
            store(scores, at, share)
            sums += share
        wrong, weight = total(sums), weights[i]
        whole = wrong + np.exp(true - top)
        loss += weight * (np.log(whole) + top - true)

        for term in range(terms):
            products, columns = tables[term][i], (2 + 2 * term) * plane + side
            sums, pull = zero, -weight * wrong / whole * true_slopes[term]
            for at in range(0, padded, LANES):
                push = load(scores, at, zero) * (weight / whole)
                if distance:
                    push = push * load(slopes, term * padded + at, zero)
                    sums += push
                    store(sides, columns + at, load(sides, columns + at, zero) + push)
                store(floats, at, push)
            for at in range(negatives):
                products[at] = (bits[at] + np.uint32(half_unit)) >> np.uint32(shift)

            shrink, cross = 2 * weight * penalty * (term == 0), np.float32(pull)
            own_query = np.float32(QUERY_PENALTY * shrink - distance * (pull + total(sums)))
            own_key = np.float32(shrink - distance * pull)
            queries, keys, by_query, by_key = rows[term]
            query, key, to_query, to_key = queries[i], keys[j], by_query[i], by_key[j]
            for at in range(len(query)):
                to_query[at] = own_query * query[at] + cross * key[at]
            for at in range(len(query)):
                to_key[at] = own_key * key[at] + cross * query[at]
    return loss
