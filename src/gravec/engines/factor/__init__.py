"""The factor engine: a method is an operator, a solver and perhaps a post-filter.

Operators are matrices known only by their product with a table, which is a float32 array with a
row per node. Results do not depend on the thread count.
"""

from gravec.engines.factor.components import large_components, on_large_components
from gravec.engines.factor.crowded import leading_eigenpairs
from gravec.engines.factor.eigen import Eigenpairs, eigenpairs, spectral_range
from gravec.engines.factor.filters import chebyshev_filter, polynomial_filter
from gravec.engines.factor.laplacian import laplacian_eigenpairs
from gravec.engines.factor.nmf import nmf
from gravec.engines.factor.operators import (
    Implicit,
    Operator,
    Sparse,
    degrees,
    laplacian_matrix,
    normalized_adjacency,
    plus_low_rank,
    transition,
    unit_weights,
)
from gravec.engines.factor.refinements import spectral_propagation
from gravec.engines.factor.svd import SVD, randomized_svd

__all__ = [
    "SVD",
    "Eigenpairs",
    "Implicit",
    "Operator",
    "Sparse",
    "chebyshev_filter",
    "degrees",
    "eigenpairs",
    "laplacian_eigenpairs",
    "laplacian_matrix",
    "large_components",
    "leading_eigenpairs",
    "nmf",
    "normalized_adjacency",
    "on_large_components",
    "plus_low_rank",
    "polynomial_filter",
    "randomized_svd",
    "spectral_propagation",
    "spectral_range",
    "transition",
    "unit_weights",
]
