"""Randomized singular value decomposition."""

from typing import Any, NamedTuple

import numpy as np

from gravec.arrays import Array, reciprocal
from gravec.engines.factor.operators import as_operator
from gravec.engines.factor.tables import (
    fetched,
    fix_signs,
    orthonormalize,
    principal_axes,
    random_table,
    transform,
)
from gravec.kernels import pool
from gravec.kernels.simd import padded
from gravec.messages import progress


class SVD(NamedTuple):
    """``left @ diag(values) @ right.T``, largest value first."""

    left: Array
    values: Array
    right: Array

    def halves(self) -> tuple[Array, Array]:
        """UΣ^½ and VΣ^½, scaled in place."""
        for side in (self.left, self.right):
            side *= np.sqrt(self.values).astype(np.float32)
        return self.left, self.right


@pool.serial_blas()
def svd_bytes(shape: tuple[int, ...], rank: int) -> float:
    """The memory of ``randomized_svd``. A thin matrix has several copies in float64."""
    width = _width(rank)
    return 36 * shape[0] * shape[1] if min(shape) <= 2 * width else 12 * max(shape) * width


def _width(rank: int) -> int:
    return padded(rank + 8)


def randomized_svd(matrix: Any, rank: int, *, iterations: int = 4, seed: int = 0) -> SVD:
    """The ``rank`` largest singular triplets of an operator, or a sparse or dense matrix.

    There are fewer if the matrix has a lower rank. A small matrix is decomposed exactly.
    Otherwise this is subspace iteration with the dynamic shift of Feng et al. (dashSVD, 2024),
    which costs ``2 * iterations + 2`` products and three tables.
    """
    operator = as_operator(matrix)
    rows, columns = operator.shape
    width = _width(rank)
    if min(rows, columns) <= 2 * width:
        whole = operator.toarray() if columns <= rows else operator.T.toarray().T
        left, values, right = np.linalg.svd(whole.astype(np.float64), full_matrices=False)
        rank = int(np.count_nonzero(values[:rank] > 1e-6 * values[0]))
        left, right = (np.array(side[:, :rank], np.float32, order="C") for side in (left, right.T))
        return SVD(fix_signs(left, right), values[:rank], right)

    image = operator.hold(random_table(rows, width, np.random.default_rng(seed)))
    basis = operator.T @ image
    # Dividing by about the largest singular value keeps squares of squares within float32.
    unit = float(np.abs(orthonormalize(basis)).max()) or 1.0
    shift = 0.0
    with progress("Factorizing", iterations) as advance:
        for remaining in range(iterations, 0, -1):
            operator.apply(basis, image, scale=1 / unit)
            # The shift speeds convergence but keeps some of the random start, which would be all
            # that is left in the rows that the leading vectors miss. Plain steps smooth it away.
            operator.T.apply(image, basis, scale=1 / unit, keep=-shift if remaining > 2 else 0)
            least = np.linalg.svd(orthonormalize(basis), compute_uv=False)[-1]
            shift = max(shift, (shift + least) / 2)
            advance(1)
    operator.apply(basis, image, scale=1 / unit)
    values, axes = principal_axes(image)
    rank = int(np.count_nonzero(values[:rank]))
    values, axes = values[:rank], axes[:, :rank]
    right = fetched(transform(basis, axes))
    del basis
    left = fetched(transform(image, axes * reciprocal(values)))
    return SVD(fix_signs(left, right), unit * values, right)
