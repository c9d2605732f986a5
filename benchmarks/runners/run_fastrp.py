"""The fastrp package, by its fastest route: a CSR matrix that is symmetric already."""

import fastrp
import numpy as np
from matrix import read_matrix


def fit(path, *, dim, threads, weights):
    ids, matrix = read_matrix(path)
    parts = matrix.indptr.astype(np.int64), matrix.indices.astype(np.int64), matrix.data
    yield
    yield ids, fastrp.fit_csr(*parts, len(ids), dim, weights, seed=0, undirected=False)
