"""The usual way to a sparse matrix: pandas' read_csv and factorize, then SciPy."""

import numpy as np
import pandas as pd
from scipy import sparse


def read(path, *, threads):
    layout = {} if path.endswith(".csv") else {"sep": "\t", "header": None}
    matrix = to_matrix(pd.read_csv(path, **layout))
    return (matrix.nnz + np.count_nonzero(matrix.diagonal())) // 2


def to_matrix(frame):
    codes, ids = pd.factorize(pd.concat([frame.iloc[:, 0], frame.iloc[:, 1]]))
    sources, targets = codes.reshape(2, -1)
    matrix = sparse.csr_array((np.ones(len(frame)), (sources, targets)), (len(ids), len(ids)))
    return matrix + matrix.T
