"""Factorizations of the graph through its node features."""

from typing import Any, ClassVar

import numpy as np

from gravec.arrays import Array
from gravec.embedding import Embedding
from gravec.engines import factor
from gravec.engines.factor.als import inductive_factorization
from gravec.engines.factor.series import polynomial
from gravec.engines.factor.svd import svd_bytes
from gravec.engines.factor.tables import normalize_rows
from gravec.errors import InputError
from gravec.estimator import Estimator
from gravec.graph import Graph
from gravec.parameters import Count, NonNegative, Positive
from gravec.recipes.factor.results import flagged


class TADW(Estimator):
    """Text-associated DeepWalk: factorize two-step walks through the node features.

    It minimizes ‖M - W(TH)ᵀ‖² + λ/2 (‖W‖² + ‖H‖²), where M = (P + P²) / 2 and T holds the leading
    singular vectors of the features. The vectors join W, which describes a node's surroundings,
    and TH, which describes its features. Pick it for citation or web graphs with text. With f
    reduced features, time is O((edges + feature entries) x f + nodes x f²) and memory
    O(edges + nodes x f): M is never formed.

    Yang, Liu, Zhao, Sun and Chang, "Network Representation Learning with Rich Text Information",
    IJCAI 2015.

    Departures: each alternating step is solved exactly. Both halves have rows of length 1.

    Parameters
    ----------
    feature_dim
        f, the number of singular vectors of the features.
    regularization
        λ.
    iterations
        Rounds of alternating least squares.

    Examples
    --------
    >>> from dataclasses import replace
    >>> from gravec.datasets import karate
    >>> graph = replace(karate(), features=np.random.default_rng(0).random((34, 10), np.float32))
    >>> TADW(dim=8).fit_transform(graph).shape
    (34, 8)
    """

    presets: ClassVar = {"paper": {"dim": 160, "feature_dim": 200, "regularization": 0.2}}

    feature_dim: Count = 200
    regularization: Positive = 0.2
    iterations: Count = 10

    def memory(self, graph: Graph) -> float:
        beyond = min(self.feature_dim, graph.n_nodes) - 1.5 * self.dim
        solving = super().memory(graph) + 12 * graph.n_nodes * max(beyond, 0)
        assert graph.features is not None
        return max(solving, svd_bytes(graph.features.shape, self.feature_dim))

    def _embed(self, graph: Graph) -> Embedding:
        side = self._reduced(graph.features)
        halves = inductive_factorization(
            polynomial(factor.transition(graph.adjacency), (0, 0.5, 0.5)),
            side,
            -(-self.dim // 2),
            self.regularization / 2,
            self.iterations,
            self._penalty(graph.adjacency),
        )
        return flagged(graph, np.hstack([normalize_rows(half) for half in halves])[:, : self.dim])

    def _reduced(self, features: Any) -> Array:
        side = factor.randomized_svd(features, self.feature_dim, iterations=2, seed=self.seed).left
        if not side.size:
            raise InputError(f"{self.method.name} needs node features that are not all zero.")
        return side

    def _penalty(self, adjacency: Any) -> Any:
        return None


class HSCA(TADW):
    """TADW with homophily: linked nodes are also pulled towards each other.

    It adds μ/4 Σ A_ij ‖z_i - z_j‖² to the objective of ``TADW``, where z joins W and TH. Pick it
    when neighbours tend to share their labels. Time is that of TADW plus
    O(edges x dim x iterations).

    Zhang, Yin, Zhu and Zhang, "Homophily, Structure, and Content Augmented Network Representation
    Learning", ICDM 2016.

    Departures: the step for H is solved exactly. Both halves have rows of length 1. A is taken
    over its mean degree, so that one μ suits sparse and dense graphs.

    Parameters
    ----------
    homophily
        μ.
    feature_dim, regularization, iterations
        As in ``TADW``.

    Examples
    --------
    >>> from dataclasses import replace
    >>> from gravec.datasets import karate
    >>> graph = replace(karate(), features=np.random.default_rng(0).random((34, 10), np.float32))
    >>> HSCA(dim=8).fit_transform(graph).shape
    (34, 8)
    """

    presets: ClassVar = {}

    homophily: NonNegative = 1

    def _penalty(self, adjacency: Any) -> Any:
        adjacency = factor.unit_weights(adjacency)
        mean_degree = max(adjacency.nnz / adjacency.shape[0], 1)
        return self.homophily / (2 * mean_degree) * factor.laplacian_matrix(adjacency)
