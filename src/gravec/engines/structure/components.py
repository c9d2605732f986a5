"""Connected components as the diagonal blocks of a matrix."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from gravec.arrays import Array


def component_blocks(matrix: sparse.csr_array) -> tuple[sparse.csr_array, Array, Array]:
    """The matrix with its weak components in a row, largest first; its rows' old numbers; and
    the bounds of the blocks."""
    labels = connected_components(matrix, directed=False)[1]
    sizes = np.bincount(labels)
    order = np.lexsort([labels, -sizes[labels]])
    blocks = matrix[order][:, order] if len(sizes) > 1 else matrix
    return blocks, order, np.concatenate([[0], np.cumsum(np.sort(sizes)[::-1])])
