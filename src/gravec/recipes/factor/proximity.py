"""Methods that factorize a high-order proximity into source and target vectors."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, ClassVar, Literal

import numpy as np
from numpy.polynomial.polynomial import polyval
from scipy import sparse

from gravec.arrays import Array, reciprocal
from gravec.embedding import Embedding
from gravec.engines import factor
from gravec.engines.factor.series import polynomial, series_length, spectral_radius
from gravec.engines.factor.tables import gram, normalize_rows, transform
from gravec.errors import ParameterError
from gravec.estimator import Estimator
from gravec.graph import Graph
from gravec.kernels.reweighting import reweigh
from gravec.parameters import Count, CountOrZero, Fraction, Positive
from gravec.recipes.factor.results import HopWeights, two_sided


class HOPE(Estimator):
    """Source and target vectors whose inner products approximate a directed proximity.

    If u leads to w and w to v, then (u, v) scores high and (v, u) need not. Pick it to predict or
    rebuild directed links. The sides are UΣ^½ and VΣ^½ of the proximity's SVD, and ``vectors``
    joins them in rows of length 1.

    Time is O(edges x dim x terms of the proximity + nodes x dim²) and memory
    O(edges + nodes x dim): the proximity is never formed.

    Ou, Cui, Pei, Zhang and Zhu, "Asymmetric Transitivity Preserving Graph Embedding", KDD 2016.

    Departures: a randomized SVD of the series replaces the generalized SVD. Where the proximity
    is symmetric, the sides differ only in sign, so each has ``dim`` columns and ``vectors`` is the
    source side. Small components are left out.

    Parameters
    ----------
    proximity
        ``"katz"`` is Σ_{k≥1} (decay A)ᵏ, ``"pagerank"`` (1 - decay) Σ_{k≥0} (decay P)ᵏ,
        ``"common-neighbours"`` A², and ``"adamic-adar"`` A D⁻¹ A with D the sums of in- and
        out-degree, as in the paper. The last two take weights relative to their mean.
    decay
        For Katz it must be below the inverse of the spectral radius of A; None takes half the
        inverse of that of (A + Aᵀ) / 2. For PageRank it must be below 1; None takes 0.85.
    iterations
        Power iterations of the randomized SVD.

    Examples
    --------
    >>> from gravec import Graph
    >>> chain = Graph.from_rows([0, 1], [1, 2], ids=["a", "b", "c"], directed=True)
    >>> embedding = HOPE(dim=4, decay=0.5).fit(chain).embedding_
    >>> abs(embedding.score(["a", "c"], ["c", "a"]).round(3)).tolist()
    [0.25, 0.0]
    """

    proximity: Literal["katz", "pagerank", "common-neighbours", "adamic-adar"] = "katz"
    decay: Positive | None = None
    iterations: Count = 3

    def check_params(self) -> None:
        super().check_params()
        if self.decay and self.proximity not in ("katz", "pagerank"):
            raise ParameterError(f"hope: the proximity {self.proximity!r} has no decay.")
        if self.decay and self.proximity == "pagerank" and self.decay >= 1:
            raise ParameterError(f"hope: decay must be below 1 for PageRank, not {self.decay}.")

    def _embed(self, graph: Graph) -> Embedding:
        def solve(adjacency: Any, rank: int) -> tuple[Array, Array]:
            matrix = self._proximity(adjacency, graph.directed)
            svd = factor.randomized_svd(matrix, rank, iterations=self.iterations, seed=self.seed)
            return svd.halves()

        joined = graph.directed or self.proximity == "pagerank"
        embedding = two_sided(graph, solve, self.dim, self.seed, joined=joined)
        # A small decay makes the sides far too short for a regularized classifier.
        return replace(embedding, vectors=normalize_rows(embedding.vectors.copy()))

    def _proximity(self, adjacency: Any, directed: bool) -> factor.Operator:
        if self.proximity == "katz":
            step = adjacency * self._katz_decay(adjacency, directed)
            weights = [0.0] + [1.0] * series_length(step)
            return polynomial(factor.Sparse(step, symmetric=not directed), weights)
        if self.proximity == "pagerank":
            decay = self.decay or 0.85
            step = sparse.diags_array(decay * reciprocal(factor.degrees(adjacency))) @ adjacency
            return polynomial(factor.Sparse(step), [1 - decay] * (series_length(step) + 1))
        adjacency = factor.unit_weights(adjacency)
        second = first = factor.Sparse(adjacency, symmetric=not directed)
        if self.proximity == "adamic-adar":
            both = factor.degrees(adjacency) + factor.degrees(adjacency.T)
            second = factor.Sparse(adjacency, reciprocal(both))
        return factor.Implicit(
            first.shape, lambda x: first @ (second @ x), lambda x: second.T @ (first.T @ x)
        )

    def _katz_decay(self, adjacency: Any, directed: bool) -> float:
        if self.decay is None:
            # Without cycles the radius of A is 0, and would set no scale.
            symmetric = (adjacency + adjacency.T) / 2 if directed else adjacency
            return 0.5 / spectral_radius(symmetric, directed=False)
        radius = spectral_radius(adjacency, directed=directed)
        if self.decay * radius >= 1:
            raise ParameterError(
                f"hope: the Katz series diverges, because decay ({self.decay}) is not below "
                f"{1 / radius:.3g}, the inverse of the spectral radius. Lower it or leave it out."
            )
        return self.decay


class AROPE(Estimator):
    """The best low-rank form of any polynomial Σ w_k Aᵏ, from one eigendecomposition of A.

    Inner products count weighted walks, which suits link prediction on undirected graphs, and any
    order costs the same. ``vectors`` is U|f(Λ)|^½, and the target vectors carry the signs. Time
    is O(edges x dim + nodes x dim²) per step and memory O(edges + nodes x dim).

    Zhang, Cui, Wang, Pei, Yao and Zhu, "Arbitrary-Order Proximity Preserved Network Embedding",
    KDD 2018.

    Departures: the search for the largest |f(λ)| ends at 4 x dim eigenpairs. Small components are
    left out, and weights are taken relative to their mean.

    Parameters
    ----------
    hop_weights
        w_0, w_1 and so on. None takes 0, 1, β and β², where β is half the inverse of the
        spectral radius.
    tolerance
        The largest residual of an eigenvector, as a share of the spread of the eigenvalues.

    Examples
    --------
    >>> from gravec.datasets import karate
    >>> embedding = AROPE(dim=34, hop_weights=(0, 0, 1)).fit(karate()).embedding_
    >>> round(embedding.score(0, 33).item())  # Their common friends.
    4
    """

    hop_weights: HopWeights | None = None
    tolerance: Fraction = 1e-2

    def _embed(self, graph: Graph) -> Embedding:
        return two_sided(graph, self._solve, self.dim, self.seed, joined=False)

    def _searches(self, adjacency: Any, rank: int) -> Iterator[tuple[factor.Eigenpairs, float]]:
        """Ever more eigenpairs. The other eigenvalues lie between the last and a second number."""
        operator = factor.Sparse(adjacency, symmetric=True)
        settings: dict[str, Any] = {"tolerance": self.tolerance, "seed": self.seed}
        if self.hop_weights is None:
            # Where no eigenvalue stands out, the default's f is largest at the positive end alone.
            first = factor.eigenpairs(operator, 8, effort=15, seed=self.seed).values
            if first[-1] > 0.85 * first[0]:
                pairs = factor.leading_eigenpairs(adjacency, rank, **settings)
                yield pairs, -pairs.values[0]
        for count in (rank + rank // 4 + 2, 2 * rank + 4, 4 * rank + 8):
            pairs = factor.eigenpairs(operator, count, magnitude=True, **settings)
            yield pairs, -pairs.values[-1]

    def _solve(self, adjacency: Any, rank: int) -> tuple[Array, Array]:
        # The largest |f(λ)| need not come from the largest |λ|, so look further until they must.
        for (values, vectors), bound in self._searches(factor.unit_weights(adjacency), rank):
            decay = 0.5 / abs(values[0])
            weights = (0, 1, decay, decay**2) if self.hop_weights is None else self.hop_weights
            gains = polyval(values, weights)
            best = np.argsort(-np.abs(gains), kind="stable")[:rank]
            unseen = np.abs(polyval(np.linspace(bound, values[-1], 101), weights)).max()
            if len(values) == len(vectors) or unseen <= (1 + self.tolerance) * abs(gains[best[-1]]):
                break
        source = vectors[:, best] * np.sqrt(np.abs(gains[best])).astype(np.float32)
        return source, source * np.sign(gains[best]).astype(np.float32)


class NRP(Estimator):
    """Personalized PageRank in low rank, reweighted so that scores add up to the degrees.

    Plain PageRank scores are relative to their source, so they cannot rank pairs across a graph.
    NRP fits a forward and a backward weight to each node to put that right. Pick it for link
    prediction, directed or not. ``vectors`` joins the source and the target side. Time is
    O(edges x dim x order + nodes x dim² x epochs) and memory O(edges + nodes x dim).

    Yang, Shi, Xiao, Yang and Bhowmick, "Homogeneous Network Embedding for Massive Graphs via
    Reweighted Personalized PageRank", VLDB 2020.

    Departures: subspace iteration replaces the block Krylov SVD. The coordinate steps are exact
    and go in row order. Small components are left out, and weights are relative to their mean.

    Parameters
    ----------
    teleport, order
        The probability that a walk stops at each step, and the longest walk.
    epochs, regularization
        Passes over the node weights, and the penalty on their squares. With no passes the scores
        are plain PageRank.
    iterations
        Power iterations of the randomized SVD.

    Examples
    --------
    >>> from gravec.datasets import karate
    >>> NRP(dim=8).fit(karate()).embedding_.arrays["target"].shape
    (34, 4)
    """

    presets: ClassVar = {
        "paper": {"teleport": 0.15, "order": 20, "epochs": 10, "regularization": 10}
    }

    teleport: Fraction = 0.15
    order: Count = 20
    epochs: CountOrZero = 10
    regularization: Positive = 10
    iterations: Count = 4

    def _embed(self, graph: Graph) -> Embedding:
        return two_sided(graph, self._solve, self.dim, self.seed, joined=True)

    def _solve(self, adjacency: Any, rank: int) -> tuple[Array, Array]:
        adjacency = factor.unit_weights(adjacency)
        outward, inward = factor.degrees(adjacency), factor.degrees(adjacency.T)
        svd = factor.randomized_svd(adjacency, rank, iterations=self.iterations, seed=self.seed)
        source, target = svd.halves()
        stops = [self.teleport * (1 - self.teleport) ** k for k in range(1, self.order + 1)]
        source = factor.polynomial_filter(
            factor.transition(adjacency), _scaled(source, reciprocal(outward)), stops
        )
        if not self.epochs:
            return source, target
        forward, backward = outward.copy(), np.ones(len(inward))
        for _ in range(self.epochs):
            self._fit_weights(backward, _scaled(source, forward), target, inward, outward)
            self._fit_weights(forward, _scaled(target, backward), source, outward, inward)
        return _scaled(source, forward), _scaled(target, backward)

    def _fit_weights(
        self, weights: Array, fixed: Array, free: Array, column_sums: Array, row_sums: Array
    ) -> None:
        """Improve the weights of ``free`` in the scores ``fixed @ free.T``, in place."""
        own = np.vecdot(fixed, free)
        total = gram(free, weights.astype(np.float32)[:, None])[:, 0]
        errors = fixed @ total.astype(np.float32) - weights * own - row_sums
        pulls, sums = gram(fixed, np.column_stack([errors, np.ones_like(own)]).astype("f4")).T
        nodes = np.array([own, free @ sums.astype(np.float32) - own, column_sums, row_sums])
        tables = fixed, free, transform(free, gram(fixed))
        reweigh(weights, tables, nodes, np.array([total, pulls]), float(self.regularization))


def _scaled(table: Array, weights: Array) -> Array:
    return table * weights.astype(np.float32)[:, None]
