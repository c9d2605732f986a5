"""Laplacian eigenmaps beside scikit-learn, on graphs whose eigenvalues crowd."""

import argparse

import numpy as np
from scipy import linalg, sparse, spatial

from benchmarks import data
from benchmarks.harness import GRAVEC, Tool, table
from benchmarks.runners.matrix import read_matrix

SKLEARN = Tool("sklearn", ("scikit-learn==1.10.0 pyamg",))


def strip(n, rng):
    """A grid that is five nodes wide."""
    node = np.arange(n)
    return np.r_[np.c_[node[:-5], node[5:]], np.c_[node - 1, node][node % 5 > 0]]


def sphere(n, rng):
    """The triangles between random points of a sphere."""
    points = rng.normal(size=(n, 3))
    corners = spatial.ConvexHull(points / np.linalg.norm(points, axis=1, keepdims=True)).simplices
    return np.r_[corners[:, :2], corners[:, 1:], corners[:, ::2]]


def streets(n, rng):
    """A grid that lacks a fifth of its streets, with a node halfway along each of the others."""
    side = int((n / 2.6) ** 0.5)
    node = np.arange(side * side).reshape(side, side)
    across = np.c_[node[:, 1:].ravel(), node[:, :-1].ravel()]
    down = np.c_[node[1:].ravel(), node[:-1].ravel()]
    ends = np.r_[across, down[rng.random(len(down)) < 0.6]]
    bends = node.size + np.arange(len(ends))
    return np.r_[np.c_[ends[:, 0], bends], np.c_[bends, ends[:, 1]]]


SHAPES = {shape.__name__: shape for shape in (strip, sphere, streets)}


def roughness(adjacency, vectors):
    """The sum of the eigenvalues of Ly = λDy within the vectors' span. Exact ones have least."""
    degrees = sparse.diags_array(np.ravel(adjacency.sum(axis=1)))
    y = vectors - np.average(vectors.astype(float), axis=0, weights=degrees.diagonal())
    return linalg.eigvalsh(y.T @ ((degrees - adjacency) @ y), y.T @ (degrees @ y)).sum()


def main(options):
    row = table("Graph", "dim", "Solver", "Seconds", "Speed-up", "Peak GB", "Roughness over ours")
    for shape in options.shapes:
        rng = np.random.default_rng(options.seed)
        name = f"{shape}-{options.nodes}-{options.seed}"
        path = data.cached_edges(name, rng.permutation(SHAPES[shape](options.nodes, rng)).tolist)
        adjacency = read_matrix(path)[1]
        for dim in options.dims:
            ours = GRAVEC.run("fit", path, method="laplacian-eigenmaps", dim=dim, repeats=3)
            for solver in options.solvers:
                theirs = SKLEARN.run("fit", path, dim=dim, solver=solver, warm=False)
                excess = roughness(adjacency, theirs.vectors) / roughness(adjacency, ours.vectors)
                seconds = f"{theirs.seconds:.3g}, {ours.seconds:.3g}"
                ratio = f"{theirs.seconds / ours.seconds:.1f}x"
                peaks = f"{theirs.gigabytes}, {ours.gigabytes}"
                row(shape, dim, solver, seconds, ratio, peaks, f"{excess:.5g}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=list(SHAPES))
    parser.add_argument("--dims", nargs="+", type=int, default=[2, 128])
    parser.add_argument("--solvers", nargs="+", default=["arpack", "amg"])
    parser.add_argument("--nodes", type=int, default=100_000)
    parser.add_argument("--seed", type=int, default=7)
    main(parser.parse_args())
