"""A model of the graphs' labels, whose settings are chosen within its training graphs."""

import warnings
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product

import numpy as np

from gravec.arrays import Array, reciprocal
from gravec.embedding import Embedding
from gravec.kernels import pool
from gravec.tasks.scoring.supervised import scaler

# Beyond so many graphs, a matrix over their pairs takes too long to learn from.
MOST_FOR_KERNELS = 4000
STRENGTHS, INNER_FOLDS = (0.1, 1, 10, 100, 1000), 3
# Strong fits take by far the longest, so a kernel gets no more once a fold is past its best.
_STAGES = (0, 1, 2), (3,), (4,)
_STEPS_PER_GRAPH = 100
NEVER = -30.0  # The score of a class that no training graph has.

# From some rows to their kernel values with the training rows.
type View = Callable[[Array], Array]
# From kernel values with the training rows to scores.
type Model = Callable[[Array], Array]


def dealt(truth: Array, folds: int, rng: np.random.Generator) -> Array:
    """A fold for each row of ``truth``. Each class is spread evenly over the folds."""
    order = rng.permutation(len(truth))
    if truth.dtype == bool:
        order = order[np.argsort(truth[order].argmax(axis=1), kind="stable")]
    return np.argsort(order) % folds


def learn(embedding: Embedding, train: Array, truth: Array, test: Array) -> Array:
    """Scores for the ``test`` rows, from the ``truth`` of the ``train`` rows.

    ``truth`` has a boolean column per class, or columns of numbers in which NaN is unknown. The
    model reads the array ``"kernel"`` if the embedding has one, and else the vectors.
    """
    from sklearn.exceptions import ConvergenceWarning

    scores = np.zeros((len(test), truth.shape[1]))
    masks, kind = np.unique(~np.isnan(truth), axis=1, return_inverse=True)
    for k, known in enumerate(masks.T):
        if known.any():
            model = _linear if known.sum() > MOST_FOR_KERNELS else _nested
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                scores[:, kind == k] = model(
                    embedding, train[known], truth[known][:, kind == k], test
                )
    return scores


def _linear(embedding: Embedding, train: Array, truth: Array, test: Array) -> Array:
    from sklearn.linear_model import RidgeCV

    vectors, scale = embedding.vectors, scaler(embedding.vectors[train], "columns")
    model = RidgeCV(np.logspace(-2, 4, 7)).fit(scale(vectors[train]).astype(float), truth * 1.0)
    return model.predict(scale(vectors[test])).reshape(len(test), -1)


@pool.serial_blas()
def _nested(embedding: Embedding, train: Array, truth: Array, test: Array) -> Array:
    views = [_centred(view, train) for view in _views(embedding, train)]
    total = _validated([matrix for matrix, _ in views], truth)
    best, k = np.unravel_index(total.argmin(), total.shape)
    model = _learner(views[best][0], truth)(STRENGTHS[k])
    parts = np.array_split(test, 1 + len(test) // 2**11)
    return np.vstack([model(views[best][1](rows)) for rows in parts])


def _validated(matrices: list[Array], truth: Array) -> Array:
    """The error of each matrix at each strength, over the inner folds; infinite if not tried."""
    fold = dealt(truth, INNER_FOLDS, np.random.default_rng(0))
    errors = np.full((len(STRENGTHS), len(matrices), INNER_FOLDS), np.inf)
    hopeful = np.full(len(matrices), len(truth) > INNER_FOLDS)

    def validate(job: int, _: int) -> None:
        view, part = jobs[job]
        known, out = np.flatnonzero(fold != part), fold == part
        columns = matrices[view].take(known, axis=1)
        learner, outer = _learner(columns[known], truth[known]), columns[out]
        for k in stage:
            errors[k, view, part] = _error(learner(STRENGTHS[k])(outer), truth[out], truth)

    for stage in _STAGES:
        jobs = [*product(np.flatnonzero(hopeful), range(INNER_FOLDS))]
        pool.for_ranges(validate, len(jobs), 1)
        *earlier, last = errors[: stage[-1] + 1]
        hopeful &= ~((last > earlier[-1]) & (earlier[-1] > np.min(earlier, axis=0))).any(axis=1)
    return errors.sum(axis=2).T


def _views(embedding: Embedding, train: Array) -> Iterator[View]:
    """A kernel as it is and as cosines; or Gaussian kernels of vectors, plain and standardised."""
    if (kernel := embedding.arrays.get("kernel")) is not None:
        yield lambda rows: kernel[rows][:, train]
        if not np.allclose(own := kernel.diagonal(), own.max()):
            unit = reciprocal(own, 0.5)
            yield lambda rows: kernel[rows][:, train] * np.outer(unit[rows], unit[train])
        return
    for scaling in ("none", "columns"):
        yield _gaussian(embedding.vectors, train, scaler(embedding.vectors[train], scaling))


def _gaussian(vectors: Array, train: Array, scale: Callable[[Array], Array]) -> View:
    from sklearn.metrics.pairwise import rbf_kernel

    known = scale(vectors[train]).astype(np.float64)
    gamma = 0.5 / (known.var(axis=0).sum() or 1)
    return lambda rows: rbf_kernel(scale(vectors[rows]).astype(np.float64), known, gamma)


def _centred(view: View, train: Array) -> tuple[Array, View]:
    """The view about the training graphs' mean and in units of their variance, so that one list
    of strengths suits every kernel; and its matrix among the training graphs."""
    matrix = view(train)
    means = matrix.mean(axis=0)
    variance = max(matrix.diagonal().mean() - means.mean(), 1e-9 * abs(means.mean())) or 1

    def centre(values: Array) -> Array:
        values = values - means
        return (values - values.mean(axis=1, keepdims=True)) / variance

    return centre(matrix), lambda rows: centre(view(rows))


def _learner(matrix: Array, truth: Array) -> Callable[[float], Model]:
    """From a strength to a support vector machine for classes, or kernel ridge regression."""
    if truth.dtype != bool:
        return partial(_ridge, matrix, truth)
    # LIBSVM caches the kernel in float32 but not its diagonal, and the two must agree.
    return partial(_machine, matrix.astype(np.float32).astype(np.float64, "C"), truth)


def _ridge(matrix: Array, truth: Array, strength: float) -> Model:
    mean = truth.mean(axis=0)
    weights = np.linalg.solve(matrix + np.eye(len(matrix)) / strength, truth - mean)
    return lambda values: values @ weights + mean


def _machine(matrix: Array, truth: Array, strength: float) -> Model:
    from sklearn.svm import SVC

    seen = truth.sum(axis=0) > 0
    # LIBSVM can cycle for ever on equal graphs of unequal classes, so its steps are limited.
    steps = _STEPS_PER_GRAPH * len(truth)
    machine = SVC(kernel="precomputed", C=strength, tol=0.01, max_iter=steps, random_state=0)
    if seen.sum() > 1:
        machine.fit(matrix, truth.argmax(axis=1))

    def scores(values: Array) -> Array:
        found = machine.decision_function(values) if seen.sum() > 1 else np.zeros((len(values), 1))
        out = np.full((len(values), len(seen)), NEVER)
        out[:, seen] = np.column_stack([-found, found]) if found.ndim == 1 else found
        return out

    return scores


def _error(scores: Array, truth: Array, whole: Array) -> float:
    if truth.dtype == bool:
        return float(np.sum(scores.argmax(axis=1) != truth.argmax(axis=1)))
    return float(((scores - truth) ** 2 * reciprocal(whole.var(axis=0))).sum())
