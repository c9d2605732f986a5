"""Empirical characteristic functions of columns in which nearly every value is tiny."""

import math

import numpy as np

from gravec.arrays import Array
from gravec.kernels.jit import kernel

# Angles under 1 radian go into a Taylor series, whose error is then under 1 / 10! of the angle.
_TERMS = 9


def characteristic(table: Array, step: float, count: int) -> Array:
    """For each column, the sum over rows of exp(i t x) - 1, at t = step, 2 step, ... count step.

    Small values cost a few multiplications, however many points there are.
    """
    table = np.require(table, np.float32, ("C", "W"))
    moments = np.zeros((_TERMS, table.shape[1]))
    sums = np.zeros((table.shape[1], count), np.complex128)
    _accumulate(table, float(step), moments, sums)
    angles = 1j * np.arange(1, count + 1) / count
    series = [angles**order / math.factorial(order) for order in range(1, _TERMS + 1)]
    return sums + moments.T @ series


@kernel
def _accumulate(table: Array, step: float, moments: Array, sums: Array) -> None:
    """Add the powers of each small angle to ``moments``, and each large one's terms to ``sums``."""
    width, count = sums.shape
    angles, powers = np.empty(width), np.empty(width)
    for row in range(len(table)):
        large = 0
        for column in range(width):
            angle = table[row, column] * (step * count)
            large += abs(angle) >= 1
            angles[column] = powers[column] = angle if abs(angle) < 1 else 0.0
        for order in range(_TERMS):
            for column in range(width):
                power = powers[column]
                moments[order, column] += power
                powers[column] = power * angles[column]
        for column in range(width if large else 0):
            if abs(table[row, column] * (step * count)) >= 1:
                value = turn = np.exp(1j * step * table[row, column])
                for point in range(count):
                    sums[column, point] += value - 1
                    value *= turn
