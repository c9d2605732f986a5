"""The graph of nearest neighbours among the rows of a table."""

from typing import Any

import numpy as np
from scipy import sparse

from gravec.kernels import pool

_BLOCK_MEGABYTES = 64


def nearest(table: Any, count: int) -> sparse.csr_array:
    """Each row's distances to the ``count`` nearest other rows, or to all if there are fewer."""
    from sklearn import config_context
    from sklearn.neighbors import kneighbors_graph

    count = min(count, table.shape[0] - 1)
    with pool.openmp(), config_context(working_memory=_BLOCK_MEGABYTES):
        found = kneighbors_graph(table, count, mode="distance", n_jobs=pool.count())
    found = sparse.csr_array(found)
    # Equal rows must stay linked, and sparse arithmetic drops zeros.
    found.data = np.maximum(found.data.astype(np.float64), 1e-9 * (found.data.max() or 1))
    return found
