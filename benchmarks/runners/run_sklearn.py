"""The spectral embedding of scikit-learn."""

from matrix import read_matrix
from sklearn.manifold import SpectralEmbedding


def fit(path, *, dim, solver, threads):
    ids, matrix = read_matrix(path)
    model = SpectralEmbedding(dim, affinity="precomputed", eigen_solver=solver, random_state=0)
    yield
    yield ids, model.fit_transform(matrix)
