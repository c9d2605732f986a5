"""SpaGFT."""

import math
from collections.abc import Sequence
from itertools import chain
from typing import Any, ClassVar, Literal

import numpy as np
from scipy import sparse

from gravec.arrays import Array, as_dense, reciprocal
from gravec.embedding import Embedding
from gravec.engines.factor import Sparse, degrees, eigenpairs, large_components, unit_weights
from gravec.engines.factor.crowded import leading_eigenpairs
from gravec.engines.factor.laplacian import without_constant
from gravec.errors import InputError, suggestion
from gravec.estimator import Estimator
from gravec.graph import Graph
from gravec.graph.adjacency import without_loops
from gravec.graph.neighbours import neighbour_distances
from gravec.messages import note, warn
from gravec.parameters import Count, CountOrZero, Fraction, NonNegative, check


class SpaGFT(Estimator):
    """SpaGFT: each feature column as a signal on the graph, in the graph's Fourier basis.

    The rows of the result are signals, such as genes, and not nodes. A vector holds a
    standardised signal's coefficients on the ``dim`` smoothest modes of L = D - A after the
    constant one, so signals with the same pattern are near. Pick it to find and group spatially
    variable genes. It costs two eigenproblems of ``dim`` vectors, and entries x dim.

    ``arrays["smoothness"]`` is the mean of exp(-λ) over the ``dim`` lowest and ``dim`` highest
    modes, weighted by the size of each coefficient. ``arrays["q_value"]`` tests whether the low
    modes are stronger than chance, adjusted by Benjamini and Hochberg's rule.
    ``flags["variable"]`` marks the signals above the knee of the sorted smoothness whose q-value
    is under ``fdr``.

    Chang et al., "Graph Fourier transform for spatial omics representation and analyses of
    complex organs", Nature Communications 2024.

    Departures: the number of modes is ``dim`` and not a knee of the spectrum. Coefficients keep
    their signs. The knee is the point furthest under the chord. Small components are left out.
    The default test is not the paper's, which misses a strong pattern that lies in few modes.

    Parameters
    ----------
    coordinates
        The names or numbers of the feature columns that hold positions. If given, the graph
        links each node to its nearest ones, and the other columns are the signals.
    n_neighbors
        How many nearest nodes that is. None takes the square root of the number of nodes.
    test
        ``"energy"`` compares the low modes' share of the variance with that of a shuffled signal.
        ``"rank-sum"``, the paper's, compares the sizes of the low and the high coefficients.
    fdr
        The false discovery rate.

    Examples
    --------
    >>> import gravec
    >>> from dataclasses import replace
    >>> row = np.arange(50)
    >>> line = gravec.Graph.from_rows(row[:-1], row[1:], ids=row)
    >>> line = replace(line, features=np.float32([np.cos(row / 16), np.cos(3 * row)]).T)
    >>> gravec.SpaGFT(dim=8).fit(line).embedding_.arrays["q_value"] < 0.05
    array([ True, False])
    """

    presets: ClassVar = {"paper": {"test": "rank-sum"}}

    coordinates: Sequence[CountOrZero | str] | None = None
    n_neighbors: Count | None = None
    test: Literal["energy", "rank-sum"] = "energy"
    fdr: Fraction = 0.05

    def denoise(self, strength: NonNegative = 0.001) -> Array:
        """The fitted signals rebuilt from their low modes, each damped by 1 / (1 + strength x λ).

        There is a row per node of the graph and a column per signal, in the signals' own units.
        """
        check(SpaGFT.denoise, {"strength": strength}, "denoise")
        arrays = self.embedding_.arrays
        damped = self.embedding_.vectors[:, : len(self.frequencies_)]
        damped = damped / (1 + strength * self.frequencies_) * arrays["norm"][:, None]
        return self.modes_ @ damped.T.astype(np.float32) + arrays["mean"].astype(np.float32)

    def _embed(self, graph: Graph) -> Embedding:
        from scipy import stats

        ids, signals, adjacency = self._inputs(graph)
        kept = large_components(adjacency, self.dim)
        if kept.sum() < 3:
            raise InputError(
                "spagft needs three linked nodes or more. For a table without edges, name the "
                "columns that hold the positions: `coordinates=['x', 'y']`."
            )
        if not kept.all():
            note(f"spagft leaves out {(~kept).sum():,} nodes in small components.")
            signals, adjacency = signals[kept], adjacency[kept][:, kept]
        count = min(self.dim, (adjacency.shape[0] - 1) // 2)
        frequencies, modes = _extreme_modes(adjacency, count, self.seed)
        self.frequencies_ = frequencies[:count]
        self.modes_ = np.zeros((graph.n_nodes, count), np.float32)
        self.modes_[kept] = modes[:, :count]

        mean, norm, kurtosis = _moments(signals)
        spectra = signals.T @ modes - np.outer(mean, modes.sum(axis=0))
        spectra *= reciprocal(norm)[:, None]
        sizes = np.abs(spectra)
        smoothness = sizes @ np.exp(-frequencies) * reciprocal(sizes.sum(axis=1))
        if self.test == "energy":
            p = _energy_test(spectra[:, :count], modes[:, :count], kurtosis)
        else:
            p = stats.ranksums(sizes[:, :count], sizes[:, count:], "greater", axis=1).pvalue
        q = stats.false_discovery_control(p)
        variable = (smoothness > _knee(smoothness[norm > 0])) & (q < self.fdr)
        return Embedding(
            ids,
            spectra[:, :count],
            arrays={"smoothness": smoothness, "q_value": q, "mean": mean, "norm": norm},
            flags={"variable": variable, "untrained": norm == 0},
        )

    def _inputs(self, graph: Graph) -> tuple[Array, Any, sparse.csr_array]:
        """The ids of the signals, their table, and the graph that they lie on."""
        table, names = graph.features, graph.feature_names
        ids = np.arange(table.shape[1]) if names is None else names
        if self.coordinates is None:
            if self.n_neighbors:
                warn("spagft ignores n_neighbors without coordinates.")
            return ids, table, unit_weights(without_loops(graph.adjacency))
        if not graph.isolated.all():
            warn("spagft links the nodes by their coordinates and ignores the edges.")
        columns = {key: k for k, name in enumerate(ids) for key in (k, str(name))}
        for name in self.coordinates:
            if name not in columns:
                hint = suggestion(str(name), map(str, ids))
                raise InputError(f"spagft: the features have no column {name!r}.{hint}")
        placing = np.isin(np.arange(len(ids)), [columns[name] for name in self.coordinates])
        if placing.all() or graph.n_nodes < 3:
            raise InputError("spagft needs three nodes, and a column besides the coordinates.")
        links = neighbour_distances(
            as_dense(table[:, placing]), self.n_neighbors or math.isqrt(graph.n_nodes)
        )
        return ids[~placing], table[:, ~placing], ((links + links.T) != 0).astype(np.float64)


def _extreme_modes(adjacency: sparse.csr_array, count: int, seed: int) -> tuple[Array, Array]:
    """The lowest eigenpairs of D - A after the constant one, and then as many of the highest."""
    degree = degrees(adjacency)
    laplacian, identity = sparse.diags_array(degree) - adjacency, sparse.eye_array(len(degree))
    low = leading_eigenpairs(identity - laplacian / degree.max(), count + 1, seed=seed)
    low = without_constant(low, np.ones(len(degree)))
    high = eigenpairs(Sparse(laplacian, symmetric=True), count, floor=0, seed=seed)
    frequencies = np.concatenate([np.maximum(low.values, 0) * degree.max(), high.values])
    return frequencies, np.hstack([low.vectors, high.vectors], dtype=np.float64)


def _moments(signals: Any) -> tuple[Array, Array, Array]:
    """Each column's mean, its length once that is taken away, and its excess kurtosis."""
    signals = signals.astype(np.float64)
    varies = as_dense(signals.max(axis=0) > signals.min(axis=0))
    if not varies.any():
        raise InputError("Every signal is constant: spagft has nothing to learn.")
    squares = signals * signals
    powers = (signals, squares), (squares * power for power in (signals, squares))
    mean, second, third, fourth = (power.mean(axis=0) for power in chain(*powers))
    variance = np.maximum(second - mean**2, 0) * varies
    fourth += -4 * mean * third + 6 * mean**2 * second - 3 * mean**4
    return mean, np.sqrt(variance * signals.shape[0]), fourth * reciprocal(variance, 2) - 3


def _energy_test(spectra: Array, modes: Array, kurtosis: Array) -> Array:
    """How likely shuffled signals of length 1 are to put as much energy in these modes.

    A gamma law has the mean and variance of the shuffles. The kurtosis widens it for a signal
    that is zero nearly everywhere, whose energy depends on where its few values fall.
    """
    from scipy.stats import gamma

    n, count = modes.shape
    mean = count / (n - 1)
    variance = 2 * mean * (1 - mean) / n + kurtosis.clip(0, n) * (modes**2).sum(axis=1).var() / n
    return gamma.sf((spectra**2).sum(axis=1), mean**2 / variance, scale=variance / mean)


def _knee(scores: Array) -> float:
    """The sorted score that lies furthest under the line from the least to the greatest."""
    ordered = np.sort(scores)
    return ordered[np.argmax(np.linspace(ordered[0], ordered[-1], len(ordered)) - ordered)]
