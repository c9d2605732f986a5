"""Leading eigenpairs that lie too close for products with the matrix to part them.

Paths, grids, meshes and road maps have such eigenvalues. They also have sparse factors, and in
the inverse of a shifted matrix the same eigenvectors lie far apart.
"""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from gravec.arrays import Array
from gravec.engines.factor.eigen import Eigenpairs, block_width, eigenpairs
from gravec.engines.factor.elimination import Inverse, thin_order
from gravec.engines.factor.operators import Sparse, degrees, plus_low_rank
from gravec.engines.factor.tables import fix_signs, orthonormalize

_SOLVES, _PROBES, _MOST_SHIFTS = 15, 4, 12
_FEWEST_NODES, _RINGS_PER_WAVE = 5000, 40
_LEAST_SHIFT = 1e-14  # As a share of the matrix's norm. Below it, float64 may lose a pivot.


def leading_eigenpairs(
    matrix: Any, count: int, low_rank: tuple[Array, Array] | None = None, **settings: Any
) -> Eigenpairs:
    """``eigenpairs`` of a sparse matrix with no negative entry, ``by_inversion`` if they crowd."""

    def direct() -> Eigenpairs | None:
        ceiling = degrees(matrix).max()
        return by_inversion(matrix, count, ceiling=ceiling, low_rank=low_rank, **settings)

    edges = Sparse(matrix, symmetric=True)
    operator = plus_low_rank(edges, *low_rank) if low_rank else edges
    return eigenpairs(operator, count, fallback=direct, **settings)


def is_long(adjacency: Any, count: int) -> bool:
    """Whether a large graph's depth alone shows that its ``count`` smoothest eigenvalues crowd.

    Waves along d rings of a breadth-first search have eigenvalues of about (π count / d)².
    """
    if adjacency.shape[0] < _FEWEST_NODES:
        return False
    order, parents = csgraph.breadth_first_order(adjacency, 0)
    node = order[-1]
    return all((node := parents[node]) >= 0 for _ in range(_RINGS_PER_WAVE * count))


def by_inversion(
    matrix: Any,
    count: int,
    *,
    ceiling: float,
    low_rank: tuple[Array, Array] | None = None,
    allowance: float = 0,
    tolerance: float = 1e-2,
    seed: int = 0,
) -> Eigenpairs | None:
    """The largest eigenpairs of a sparse symmetric matrix, or None if its factors would fill in.

    This is a ``fallback`` for ``eigenpairs``, and runs it on s (ceiling + s - matrix)⁻¹.

    Parameters
    ----------
    ceiling
        An upper bound on the eigenvalues. It must be tight if the matrix has negative entries.
    low_rank
        Adds ``left @ right.T``, which must be symmetric and lift no eigenvalue over the largest.
    allowance
        Multiplications to spend beyond those that plain iteration would take.
    """
    matrix = sparse.csr_array(matrix)
    size, width = matrix.shape[0], block_width(count)
    budget = 600 * width * (10 * size + matrix.nnz) + allowance
    if (order := thin_order(matrix, budget, _SOLVES * width, 20 * size * width)) is None:
        return None
    shifted = _Shifted(matrix[order][:, order].tocsc().astype(np.float64), ceiling)
    inverse = shifted.passing(count, np.random.default_rng(seed))
    while True:
        operator = inverse.operator()
        if low_rank:  # Woodbury's identity.
            left, right = (inverse.solve(side[order]) for side in low_rank)
            core = shifted.shift * np.eye(left.shape[1]) - low_rank[1][order].T @ left
            right, triangle = np.linalg.qr(right)  # Like columns would cancel in float32.
            operator = plus_low_rank(operator, left @ np.linalg.solve(core, triangle.T), right)
        del inverse
        values, vectors = eigenpairs(
            operator, count, floor=0, ceiling=1, tolerance=tolerance, seed=seed
        )
        if values[-1] > 1e-2:
            values = shifted.ceiling + shifted.shift * (1 - 1 / values)
            # What is left of the far eigenvectors is small, but would make the vectors rough.
            orthonormalize(vectors := operator @ vectors)
            return Eigenpairs(values, fix_signs(vectors[np.argsort(order)]))
        # A gap lies among the wanted eigenvalues, and rounding has blurred those beyond it.
        inverse = shifted.inverse(shifted.shift / max(3 * values[-1], 1e-5))


class _Shifted:
    """The inverses s (ceiling + s - matrix)⁻¹, which pass the eigenvalues within s of the top."""

    def __init__(self, matrix: sparse.csc_array, ceiling: float) -> None:
        self._matrix, self.ceiling, self.shift = matrix, ceiling, 0.0

    def inverse(self, shift: float) -> Inverse:
        self.shift, identity = shift, sparse.eye_array(self._matrix.shape[0], format="csc")
        return Inverse((self.ceiling + shift) * identity - self._matrix, shift)

    def passing(self, count: int, rng: np.random.Generator) -> Inverse:
        """An inverse that leaves ``count`` eigenvalues above about 1/5. The ceiling may sink."""
        size, norm = self._matrix.shape[0], max(self.ceiling, abs(self._matrix).max())
        probes, wanted = rng.choice([-1.0, 1.0], (size, _PROBES)), count + 4
        positive = np.ones(size) if self._matrix.min() >= 0 else None
        shift = norm * wanted / size  # This suits a flat mesh.
        for _ in range(_MOST_SHIFTS):
            inverse, slack = self.inverse(shift), 0.0
            if positive is not None:
                # Noda's iteration: by Collatz and Wielandt, no eigenvalue is above these ratios.
                for _ in range(4):
                    before, positive = positive, inverse.solve(positive)
                    if before @ positive > 0.7 * (before @ before):  # The ceiling is tight.
                        break
                slack = shift * ((before / positive).min() - 1)
                positive = np.maximum(positive / positive.max(), 1e-100)
            if slack > shift:
                self.ceiling -= slack
                continue
            once = inverse.solve(probes)
            squares, cubes = np.vdot(once, once), np.vdot(once, inverse.solve(once))
            # The trace of the square counts the eigenvalues within s. If their number grows as a
            # power of s, the trace of the cube tells that power, and so how far the wanted reach.
            power = max(2 * (1 - cubes / squares), 0.2)
            reach, least = (wanted * _PROBES / squares) ** (1 / power), _LEAST_SHIFT * norm
            if reach < 20 and (reach > 0.8 or shift <= least):
                return inverse
            shift = max(shift * np.clip(reach / 4, 1e-6, 1e3), least)
            self.ceiling -= max(slack, 0)
        return self.inverse(shift)
