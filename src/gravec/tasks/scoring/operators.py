"""Vectors for edges, from the vectors of their ends."""

from collections.abc import Callable
from typing import Literal

import numpy as np

from gravec.arrays import Array

type Operator = Literal["hadamard", "average", "l1", "l2", "concatenation", "translation"]

OPERATORS: dict[str, Callable[[Array, Array], Array]] = {
    "hadamard": np.multiply,
    "average": lambda u, v: (u + v) / 2,
    "l1": lambda u, v: np.abs(u - v),
    "l2": lambda u, v: (u - v) ** 2,
    "concatenation": lambda u, v: np.hstack(np.broadcast_arrays(u, v)),
    "translation": lambda u, v: v - u,
}
