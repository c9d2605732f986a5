"""An edge file as the symmetric SciPy matrix that several peers start from."""

import numpy as np
from scipy import sparse


def read_matrix(path):
    """The ids, and the adjacency matrix with rows in their order of first appearance."""
    row = {}
    with open(path, encoding="utf-8") as file:
        ends = (row.setdefault(node, len(row)) for line in file for node in line.split())
        u, v = np.fromiter(ends, np.int32).reshape(-1, 2).T
    matrix = sparse.csr_matrix((np.ones(len(u)), (u, v)), shape=(len(row), len(row)))
    return list(row), (matrix + matrix.T).sign()


def read_features(path, ids):
    """A sparse matrix from headerless (node, feature, value) rows."""
    row = {node: i for i, node in enumerate(ids)}
    node, feature, value = np.loadtxt(path, dtype=str, unpack=True)
    cells = [row[name] for name in node], feature.astype(int)
    return sparse.coo_matrix((value.astype(float), cells), shape=(len(ids), cells[1].max() + 1))
