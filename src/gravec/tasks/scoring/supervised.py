"""A linear model on frozen vectors, for whatever nodes or edges are to be told apart."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from scipy import sparse

from gravec.arrays import Array, reciprocal, unit_rows
from gravec.embedding import Embedding
from gravec.errors import InputError
from gravec.tasks.scoring import metrics
from gravec.tasks.scoring.logistic import fit_logistic
from gravec.tasks.scoring.metrics import Metrics

type Scaling = Literal["rows", "columns", "none"]

# Methods differ in the length of their vectors, and a fixed penalty would punish short ones.
_LENGTH = 5


def scaling_of(embedding: Embedding) -> Scaling:
    """Only directions count, unless the method preserves distances."""
    return "columns" if embedding.by_distance else "rows"


def scaler(train: Any, scaling: Scaling) -> Callable[[Any], Any]:
    """Brings rows to a common length, or columns to a common spread over ``train``."""
    if scaling == "none":
        return lambda x: x
    if sparse.issparse(train):
        return lambda x: (x * _LENGTH * reciprocal((x * x).sum(axis=1), 0.5)[:, None]).tocsr()
    if scaling == "rows":
        return lambda x: _LENGTH * unit_rows(x)
    mean, spread = train.mean(axis=0, dtype=np.float64), train.std(axis=0, dtype=np.float64)
    spread[spread <= 1e-7 * np.abs(mean)] = 0
    factor = reciprocal(spread) * _LENGTH / np.sqrt(np.count_nonzero(spread) or 1)
    return lambda x: ((x - mean) * factor).astype(np.float32)


@dataclass(frozen=True)
class Classes:
    """Boolean matrices of the labels of the training and the test items."""

    train: Array
    test: Array
    multiple: bool
    guess = "majority class"

    def learn(self, train: Any, test: Any, scaling: Scaling) -> Metrics:
        """Fit on the training items' vectors and score the test items'."""
        scale = scaler(train, scaling)
        return self.score(fit_logistic(scale(train), self.train).scores(scale(test)))

    def average(self, weights: Any = None) -> Metrics:
        """Score the mean label of the training items, under a row of weights per test item."""
        share = np.clip(_weighted_mean(self.train, weights, len(self.test)), 1e-12, 1 - 1e-12)
        return self.score(np.log(share / (1 - share)))

    def score(self, odds: Array) -> Metrics:
        return (metrics.multi_label if self.multiple else metrics.single_label)(self.test, odds)

    @property
    def protocol(self) -> str:
        model = f"One-versus-rest logistic regression on {self.train.shape[1]:,} classes."
        top = " F1 is given each item's true number of labels; thresholded F1 is not."
        return model + top * self.multiple


@dataclass(frozen=True)
class Numbers:
    """The numbers to predict for the training and the test items."""

    train: Array
    test: Array
    guess = "mean"
    protocol = "Ridge regression, its penalty chosen by leaving out training items in turn."

    def learn(self, train: Any, test: Any, scaling: Scaling) -> Metrics:
        from sklearn.linear_model import RidgeCV

        if len(self.train) < 3:
            return self.average()
        scale = scaler(train, scaling)
        model = RidgeCV(np.logspace(-2, 4, 7)).fit(scale(train).astype(np.float64), self.train)
        return metrics.regression(self.test, model.predict(scale(test)))

    def average(self, weights: Any = None) -> Metrics:
        mean = _weighted_mean(self.train[:, None], weights, len(self.test))
        return metrics.regression(self.test, mean[:, 0])


def _weighted_mean(values: Array, weights: Any, rows: int) -> Array:
    """The overall mean breaks ties, and stands in where a row has no weight."""
    overall = np.broadcast_to(values.mean(axis=0), (rows, values.shape[1]))
    if weights is None:
        return overall
    return (weights @ values + 1e-3 * overall) / (weights.sum(axis=1)[:, None] + 1e-3)


def require_unseen(trained: Array, test: Array) -> None:
    """``trained`` is a mask of the rows whose labels went into some vectors."""
    if trained[test].any():
        raise InputError(
            "These vectors were trained on labels that would test them. Give the method's "
            "name in place of the vectors, and it is trained again without those labels."
        )
