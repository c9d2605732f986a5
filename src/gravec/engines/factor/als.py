"""Alternating least squares for a factorization with side information."""

from typing import Any

import numpy as np
from scipy import linalg

from gravec.arrays import Array
from gravec.engines.factor.operators import Operator, Sparse
from gravec.engines.factor.tables import fix_signs, gram, transform
from gravec.kernels import pool

_GRADIENT_STEPS = 8


@pool.serial_blas()
def inductive_factorization(
    target: Operator, side: Array, rank: int, ridge: float, iterations: int, laplacian: Any = None
) -> tuple[Array, Array]:
    """W and Y = side @ H that minimize ‖target - WYᵀ‖² + ridge (‖W‖² + ‖H‖²).

    A sparse ``laplacian`` L adds tr WᵀLW + tr YᵀLY. The target is applied once, and every
    half-step is exact, except that W takes conjugate gradients when there is an L.
    """
    image, products = target @ side, gram(side)
    penalty = ridge * np.eye(side.shape[1])
    if laplacian is not None:
        smoothing = Sparse(laplacian, symmetric=True)
        penalty += gram(side, smoothing @ side)
    # In this basis both quadratic forms in H are diagonal: ``strengths``, and the identity.
    strengths, basis = linalg.eigh(products, penalty)
    # The start is the solution without penalties, which ALS would approach only slowly.
    energy, axes = linalg.eigh(gram(image), products + penalty)
    mix = axes[:, ::-1][:, :rank] * np.abs(energy[::-1][:rank]) ** 0.25
    left = np.zeros((len(side), mix.shape[1]), np.float32)
    for _ in range(iterations):
        shifts, rotation = np.linalg.eigh(mix.T @ products @ mix)
        mix, shifts = mix @ rotation, np.maximum(shifts, 0) + ridge
        if laplacian is None:
            transform(image, mix / shifts, left)
        else:
            transform(left, rotation, left)
            _solve_shifted(smoothing, shifts.astype(np.float32), transform(image, mix), left)
        weights, rotation = np.linalg.eigh(gram(left))
        wanted = basis.T @ gram(image, left) @ rotation
        mix = basis @ (wanted / (np.outer(strengths, weights) + 1)) @ rotation.T
    order = rotation[:, ::-1]
    right = transform(side, mix @ order)
    return fix_signs(transform(left, order), right), right


def _solve_shifted(matrix: Sparse, shifts: Array, wanted: Array, x: Array) -> None:
    """Improve x towards ``matrix @ x + x * shifts = wanted`` by conjugate gradients per column."""
    scale = 1 / (matrix.matrix.diagonal()[:, None] + shifts)
    residual = wanted - matrix @ x - x * shifts
    direction, before = np.zeros_like(x), np.ones_like(shifts)
    for _ in range(_GRADIENT_STEPS):
        scaled = residual * scale
        size = np.einsum("ij,ij->j", residual, scaled) + 1e-30
        direction *= size / before
        direction += scaled
        image = matrix.apply(direction, direction * shifts, keep=1)
        step = size / (np.einsum("ij,ij->j", direction, image) + 1e-30)
        x += step * direction
        residual -= step * image
        before = size
