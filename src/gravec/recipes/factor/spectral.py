"""Methods whose vectors are eigenvectors of one matrix."""

from typing import Any, ClassVar

import numpy as np
from scipy import sparse

from gravec.arrays import Array, reciprocal
from gravec.embedding import Embedding
from gravec.engines import factor
from gravec.engines.factor.components import smoothed
from gravec.engines.factor.crowded import by_inversion
from gravec.engines.factor.laplacian import without_constant
from gravec.estimator import Estimator
from gravec.graph import Graph
from gravec.parameters import Fraction, NonNegative


class LaplacianEigenmaps(Estimator):
    """The smoothest functions on the graph: the smallest non-constant solutions of Ly = λDy.

    Linked nodes are near in Euclidean distance, and the first columns suit a plot or a clustering.
    It is the method for meshes, road maps and nearest-neighbour graphs. Time is
    O(edges x dim + nodes x dim²) per step and memory O(edges + nodes x dim). Where a large
    diameter would take many steps, it solves with sparse factors, if those stay sparse.

    Belkin and Niyogi, "Laplacian Eigenmaps and Spectral Techniques for Embedding and Clustering",
    NIPS 2001.

    Departures: small components are left out of the eigenproblem. Solutions with λ ≥ 1, which set
    neighbours apart, are dropped unless there are no others. One factor scales all the vectors
    to a length of about 1.

    Parameters
    ----------
    regularization
        Added to every degree, in units of the mean weight. A value near the mean degree keeps the
        dangling trees of a sparse social graph from taking the leading dimensions.
    tolerance
        The largest residual of an eigenvector, as a share of the spread of the eigenvalues.

    Examples
    --------
    >>> from gravec.datasets import karate
    >>> first = LaplacianEigenmaps(dim=2).fit_transform(karate())[:, 0]
    >>> bool(first[0] * first[33] < 0)  # The leaders of the two clubs.
    True
    """

    regularization: NonNegative = 0
    tolerance: Fraction = 1e-2

    def _embed(self, graph: Graph) -> Embedding:
        vectors = factor.on_large_components(self._solve, graph.adjacency, self.dim, seed=self.seed)
        return Embedding(graph.ids, vectors, scorer="euclidean")

    def _solve(self, adjacency: Any) -> Array:
        values, vectors = factor.laplacian_eigenpairs(
            adjacency,
            self.dim,
            regularization=self.regularization,
            tolerance=self.tolerance,
            seed=self.seed,
        )
        return _cohesive(1 - values, vectors)


class DirectedLaplacian(Estimator):
    """Laplacian eigenmaps of a directed graph, through its PageRank walk.

    Nodes are near if much of the walk's traffic flows between them. Direction shapes the vectors,
    but distances are symmetric: to predict which way a link points, use HOPE or NRP. The vectors
    solve (Φ - (ΦP + PᵀΦ) / 2)y = λΦy, for the teleporting walk P with stationary distribution Φ.
    Time and memory are those of ``LaplacianEigenmaps``.

    Chen, Yang and Tang, "Directed Graph Embedding", IJCAI 2007.

    Departures: those of ``LaplacianEigenmaps``.

    Parameters
    ----------
    teleport
        The probability of a jump to a random node. From a node with no edge out, the walk jumps.
    tolerance
        The largest residual of an eigenvector, as a share of the spread of the eigenvalues.

    Examples
    --------
    >>> from gravec.datasets import block_model
    >>> DirectedLaplacian(dim=4).fit_transform(block_model(directed=True)).shape
    (400, 4)
    """

    presets: ClassVar = {"paper": {"teleport": 0.01}}

    teleport: Fraction = 0.01
    tolerance: Fraction = 1e-2

    def _embed(self, graph: Graph) -> Embedding:
        vectors = factor.on_large_components(
            self._solve, graph.adjacency, self.dim, directed=graph.directed, seed=self.seed
        )
        return Embedding(graph.ids, vectors, scorer="euclidean")

    def _solve(self, adjacency: Any) -> Array:
        degree, size = factor.degrees(adjacency), adjacency.shape[0]
        follow = sparse.diags_array((1 - self.teleport) * reciprocal(degree)) @ adjacency
        jump = np.where(degree > 0, self.teleport, 1) / size
        mass = (degree + degree.mean()) / (2 * degree.sum())
        for _ in range(2000):
            mass, before = follow.T @ mass + jump @ mass, mass
            if np.abs(mass - before).sum() < 1e-5 * self.tolerance:
                break
        root = np.sqrt(mass)
        half = sparse.diags_array(root / 2) @ follow @ sparse.diags_array(1 / root)
        jumps = np.column_stack([root * jump * size / 2, 1 / (root * size)])
        edges = half + half.T
        operator = factor.plus_low_rank(factor.Sparse(edges, symmetric=True), jumps, jumps[:, ::-1])
        settings: dict[str, Any] = {"tolerance": self.tolerance, "seed": self.seed}

        def direct() -> factor.Eigenpairs | None:
            # Only the constant solution lies above those of the edges alone, so it is moved away.
            sides = np.c_[jumps, root], np.c_[jumps[:, ::-1], -root]
            ceiling = (edges @ root / root).max()
            rest = by_inversion(edges, self.dim, ceiling=ceiling, low_rank=sides, **settings)
            return rest and factor.Eigenpairs(
                np.r_[1, rest.values], np.hstack([root[:, None], rest.vectors], dtype=np.float32)
            )

        pairs = factor.eigenpairs(operator, self.dim + 1, floor=-1, fallback=direct, **settings)
        values, vectors = without_constant(pairs, mass)
        return _cohesive(1 - values, vectors)


class SocioDim(Estimator):
    """The leading eigenvectors of the modularity matrix B = A - kkᵀ / 2m.

    Each column is a soft split into two communities with more edges inside than degrees alone
    would give. It favours the communities of hubs, and suits dense social graphs. Time is
    O(edges x dim + nodes x dim²) per step and memory O(edges + nodes x dim): B is never formed.

    Tang and Liu, "Relational Learning via Latent Social Dimensions", KDD 2009.

    Departures: small components are left out. Splits that lower modularity are dropped unless
    there are no others. One factor scales all the vectors to a length of about 1.

    Parameters
    ----------
    tolerance
        The largest residual of an eigenvector, as a share of the spread of the eigenvalues.

    Examples
    --------
    >>> from gravec.datasets import karate
    >>> first = SocioDim(dim=2).fit_transform(karate())[:, 0]
    >>> int((first * first[0] > 0).sum())  # Newman's split of the club.
    16
    """

    tolerance: Fraction = 1e-2

    def _embed(self, graph: Graph) -> Embedding:
        vectors = factor.on_large_components(self._solve, graph.adjacency, self.dim, seed=self.seed)
        return Embedding(graph.ids, vectors)

    def _solve(self, adjacency: Any) -> Array:
        adjacency = factor.unit_weights(adjacency)
        degree = factor.degrees(adjacency)[:, None]
        expected = -degree / degree.sum(), degree
        pairs = factor.leading_eigenpairs(
            adjacency, self.dim, expected, tolerance=self.tolerance, seed=self.seed
        )
        return _cohesive(*pairs)


class GLEE(Estimator):
    """The geometric Laplacian eigenmap: UΛ^½ from the largest eigenpairs of L = D - A.

    At full rank a vector's squared length is the node's degree, and the inner product of two
    vectors is minus the weight of their edge. Pick it to rebuild the edges around hubs. It does
    not find communities. Time is O(edges x dim + nodes x dim²) per step and memory
    O(edges + nodes x dim).

    Torres, Chan and Eliassi-Rad, "GLEE: Geometric Laplacian Eigenmap Embedding", Journal of
    Complex Networks, 2020.

    Departures: small components are left out, and weights are taken relative to their mean.

    Parameters
    ----------
    tolerance
        The largest residual of an eigenvector, as a share of the spread of the eigenvalues.

    Examples
    --------
    >>> from gravec.datasets import karate
    >>> embedding = GLEE(dim=34).fit(karate()).embedding_
    >>> abs(embedding.score(0, [1, 9]).round(3)).tolist()  # A friend of 0, and a stranger.
    [1.0, 0.0]
    """

    tolerance: Fraction = 1e-2

    def _embed(self, graph: Graph) -> Embedding:
        vectors = factor.on_large_components(
            self._solve,
            graph.adjacency,
            self.dim,
            sketch=lambda adjacency, rows: smoothed(adjacency, rows, sign=-1),
            seed=self.seed,
        )
        return Embedding(graph.ids, vectors, scorer="negative-dot")

    def _solve(self, adjacency: Any) -> Array:
        laplacian = factor.laplacian_matrix(factor.unit_weights(adjacency))
        values, vectors = factor.eigenpairs(
            laplacian, self.dim, floor=0, tolerance=self.tolerance, seed=self.seed
        )
        vectors *= np.sqrt(np.maximum(values, 0)).astype(np.float32)
        return vectors


def _cohesive(values: Array, vectors: Array) -> Array:
    """The columns with a positive eigenvalue, or all if none has, at a mean square length of 1.

    With the others too, a graph with fewer nodes than dimensions would have orthogonal rows.
    """
    positive = np.count_nonzero(values > 1e-4)
    vectors = np.ascontiguousarray(vectors[:, : positive or None])
    vectors /= np.sqrt(np.vecdot(vectors, vectors).mean())
    return vectors
