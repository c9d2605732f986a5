"""The spectral embedding of scikit-network."""

from matrix import read_matrix
from sknetwork.embedding import Spectral


def fit(path, *, dim, threads):
    ids, matrix = read_matrix(path)
    yield
    yield ids, Spectral(n_components=dim).fit_transform(matrix)
