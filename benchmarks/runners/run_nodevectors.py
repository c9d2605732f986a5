"""ProNE in nodevectors."""

from matrix import read_matrix
from nodevectors import ProNE


def fit(path, *, dim, threads):
    ids, matrix = read_matrix(path)
    yield
    yield ids, ProNE(n_components=dim, verbose=False).fit_transform(matrix)
