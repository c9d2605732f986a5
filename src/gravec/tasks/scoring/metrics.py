"""Scores from predictions. Every function returns a dict from metric names to numbers."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from gravec.arrays import Array
from gravec.errors import NumericalError

type Metrics = dict[str, float]

LOWER_IS_BETTER = frozenset(
    {"mean_rank", "mse", "rmse", "mae", "change_ratio", "change_range", "movement"}
)


def merit(metric: str, value: Any) -> Any:
    """The value with the sign that makes higher better."""
    return -value if metric in LOWER_IS_BETTER else value


def averaged(runs: Iterable[Metrics]) -> Metrics:
    """The mean of each metric that all of them have."""
    first, *rest = every = list(runs)
    shared = [name for name in first if all(name in run for run in rest)]
    return {name: float(np.mean([run[name] for run in every])) for name in shared}


def require_numbers(scores: Array) -> Array:
    """Raise unless all scores are finite: a NaN loses no comparison, and would rank first."""
    if not np.isfinite([scores.min(), scores.max()]).all():
        raise NumericalError("Some scores are NaN or infinite, so they cannot be ranked.")
    return scores


def separation(true: Array, false: Array) -> Metrics:
    """How well the scores of true pairs stand above those of false ones.

    These are scikit-learn's AUC and AP. Importing it takes longer than a small evaluation does.
    """
    require_numbers(np.concatenate([true, false]))
    true, false = np.sort(true), np.sort(false)
    below, up_to = (np.searchsorted(false, true, side) for side in ("left", "right"))
    found = len(true) - np.searchsorted(true, true)
    return {
        "auc": float(np.mean(below + up_to) / (2 * len(false))),
        "ap": float(np.mean(found / (found + len(false) - below))),
    }


def retrieval(ranks: list[Array]) -> Metrics:
    """From each query's sorted ranks among wrong candidates.

    MRR, hits and mean rank are means over answers. The rest are means over queries, of lists
    that hold all of a query's answers.
    """
    every = np.concatenate(ranks)
    sizes, query, ideal, places = _places(ranks)
    hits = np.bincount(query, places <= 10)
    return {
        "mrr": np.mean(1 / every),
        **{f"hits@{k}": np.mean(every <= k) for k in (1, 10, 100)},
        "map": np.mean(np.bincount(query, ideal / places) / sizes),
        "precision@10": hits.mean() / 10,
        "recall@10": np.mean(hits / sizes),
        "mean_rank": every.mean(),
    }


def _places(ranks: list[Array]) -> tuple[Array, Array, Array, Array]:
    """How many answers each query has; and each answer's query, best place and actual place."""
    sizes = np.array([len(rank) for rank in ranks])
    query = np.repeat(np.arange(len(ranks)), sizes)
    ideal = np.arange(len(query)) - (sizes.cumsum() - sizes)[query] + 1
    return sizes, query, ideal, np.concatenate(ranks) + ideal - 1


def top_lists(ranks: list[Array], lengths: list[int]) -> Metrics:
    """Recall, NDCG and precision of lists of these lengths, as means over the queries."""
    (sizes, query, ideal, places), scores = _places(ranks), dict[str, Any]()
    for k in lengths:
        gain, best = (np.bincount(query, (p <= k) / np.log2(p + 1)) for p in (places, ideal))
        hits = np.bincount(query, places <= k)
        scores[f"recall@{k}"], scores[f"ndcg@{k}"] = np.mean(hits / sizes), np.mean(gain / best)
        scores[f"precision@{k}"] = hits.mean() / k
    return scores


def top_labels(scores: Array, counts: Array) -> Array:
    """A mask of each row's ``counts`` best labels; the first of equals wins."""
    if counts.max() == 1:
        return np.arange(scores.shape[1]) == scores.argmax(axis=1)[:, None]
    best = np.argsort(-scores, axis=1, kind="stable")
    chosen = np.empty(scores.shape, bool)
    np.put_along_axis(chosen, best, np.arange(scores.shape[1]) < counts[:, None], axis=1)
    return chosen


def f1(truth: Array, predicted: Array) -> Metrics:
    """Micro- and macro-F1 of two masks, the latter over the labels that either holds."""
    right, size = (truth & predicted).sum(axis=0), truth.sum(axis=0) + predicted.sum(axis=0)
    return {
        "micro_f1": 2 * right.sum() / size.sum(),
        "macro_f1": np.mean(2 * right[size > 0] / size[size > 0]),
    }


def single_label(truth: Array, scores: Array) -> Metrics:
    """Precision and recall are means over classes. Two classes also get an AUC."""
    predicted = top_labels(scores, np.ones(1))
    right, used = (truth & predicted).sum(axis=0), (truth | predicted).any(axis=0)
    metrics = {
        "accuracy": right.sum() / len(truth),
        **f1(truth, predicted),
        "precision": np.mean(right[used] / np.maximum(predicted.sum(axis=0)[used], 1)),
        "recall": np.mean(right[used] / np.maximum(truth.sum(axis=0)[used], 1)),
    }
    if truth.shape[1] == 2 and truth.any(axis=0).all():
        odds = np.nan_to_num(scores[:, 1], posinf=1e30, neginf=-1e30)
        metrics["auc"] = separation(odds[truth[:, 1]], odds[truth[:, 0]])["auc"]
    return metrics


def multi_label(truth: Array, scores: Array) -> Metrics:
    """F1 given each row's true number of labels, as papers report it, and without that help.

    The thresholded figures take the labels with positive log odds, and the best one at least.
    Accuracy, precision and recall are their means over rows.
    """
    predicted = (scores > 0) | top_labels(scores, np.ones(1))
    shared = (truth & predicted).sum(axis=1)
    return {
        **f1(truth, top_labels(scores, truth.sum(axis=1))),
        **{f"thresholded_{name}": value for name, value in f1(truth, predicted).items()},
        "accuracy": np.mean(shared / (truth | predicted).sum(axis=1)),
        "precision": np.mean(shared / predicted.sum(axis=1)),
        "recall": np.mean(shared / truth.sum(axis=1)),
    }


def regression(truth: Array, predicted: Array) -> Metrics:
    from sklearn.metrics import r2_score

    errors = require_numbers(predicted) - truth
    mse = np.mean(errors**2)
    r2 = r2_score(truth, predicted) if len(truth) > 1 else 0.0
    return {"r2": r2, "rmse": np.sqrt(mse), "mae": np.abs(errors).mean(), "mse": mse}


def agreement(classes: Array, clusters: Array) -> Metrics:
    """How well clusters match classes. F1 is the mean over classes, matched one to one."""
    from scipy.optimize import linear_sum_assignment
    from sklearn.metrics import adjusted_rand_score, cluster, normalized_mutual_info_score

    table = cluster.contingency_matrix(classes, clusters)
    each = 2 * table / np.add.outer(table.sum(axis=1), table.sum(axis=0))
    return {
        "nmi": normalized_mutual_info_score(classes, clusters),
        "ari": adjusted_rand_score(classes, clusters),
        "f1": each[linear_sum_assignment(each, maximize=True)].sum() / len(table),
    }


def modularity(adjacency: Any, clusters: Array) -> Metrics:
    """The share of weight inside clusters, less the share that degrees alone would put there."""
    entries = adjacency.tocoo()
    share = np.abs(entries.data) / np.abs(entries.data).sum()
    ends = clusters[entries.row], clusters[entries.col]
    leaving, entering = (np.bincount(end, share, clusters.max() + 1) for end in ends)
    return {"modularity": share[ends[0] == ends[1]].sum() - leaving @ entering}
