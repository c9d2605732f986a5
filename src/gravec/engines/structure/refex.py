"""ReFeX: ego-net counts, extended over neighbours and pruned (Henderson et al., KDD 2011)."""

import math

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from gravec.arrays import Array
from gravec.engines.structure.motifs import triangles


def refex(adjacency: sparse.csr_array, directed: bool, rounds: int, share: float) -> Array:
    """The log-binned features of each node of a graph without loops.

    Each round adds the neighbours' sums and means of the features that the last round kept.
    In round r, features whose bins differ by less than r at every node are linked, and of each
    linked group only the oldest stays.
    """
    from scipy.spatial.distance import cdist

    both = (adjacency + adjacency.T).tocsr() if directed else adjacency
    linked = (both != 0).astype(np.float64)
    neighbours = np.maximum(np.diff(linked.indptr), 1)[:, None]
    fresh = _ego_counts(adjacency, both, linked, directed)
    bins = log_bins(fresh, share)
    for tolerance in range(rounds):
        sums = linked @ fresh
        fresh, known = np.hstack([sums, sums / neighbours]), len(bins)
        bins = np.vstack([bins, log_bins(fresh, share)])
        alike = cdist(bins[known:], bins, "chebyshev") <= tolerance
        links = sparse.csr_array(np.vstack([np.zeros((known, len(bins)), bool), alike]))
        oldest = np.unique(connected_components(links, directed=False)[1], return_index=True)[1]
        kept = np.sort(oldest[oldest >= known])
        fresh, bins = fresh[:, kept - known], np.vstack([bins[:known], bins[kept]])
        if not len(kept):
            break
    return bins.T


def log_bins(table: Array, share: float) -> Array:
    """A row of bins per column: 0 for the lowest ``share`` of the nodes, 1 for that share of the
    rest, and so on. Equal values share the lower bin, but the greatest has one to itself:
    otherwise the border of a grid would be lost among its interior."""
    bins = np.empty(table.shape[::-1], np.int32)
    for row, column in zip(bins, table.T, strict=True):
        # In float32, so that the order of a sum does not part equal values.
        values = (column / (column.max() or 1)).astype(np.float32)
        rest, tops = np.sort(values), []
        while len(rest):
            below_greatest = np.searchsorted(rest, rest[-1]) or len(rest)
            tops.append(rest[min(math.ceil(share * len(rest)), below_greatest) - 1])
            rest = rest[np.searchsorted(rest, tops[-1], "right") :]
        row[:] = np.searchsorted(tops, values)
    return bins


def _ego_counts(
    adjacency: sparse.csr_array, both: sparse.csr_array, linked: sparse.csr_array, directed: bool
) -> Array:
    """The weight at each node, within its ego net, and across the ego net's border."""
    within = both.sum(axis=1) + triangles(both)
    degrees = [adjacency.sum(axis=axis) for axis in ((1, 0) if directed else (1,))]
    totals = [degree + linked @ degree for degree in degrees]
    across = [total - within * (1 if directed else 2) for total in totals]
    # With weights, the difference leaves rounding noise where nothing crosses the border.
    across = [np.where(a > 1e-12 * total, a, 0) for a, total in zip(across, totals, strict=True)]
    return np.column_stack([*degrees, within, *across])
