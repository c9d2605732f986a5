import numpy as np
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from gravec.tasks.scoring.logistic import fit_logistic


def problem(n=300, width=12, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.normal(1, 1, (n, width)) @ rng.normal(size=(width, width)) / 3
    odds = (x - x.mean(axis=0)) @ rng.normal(size=(width, 5)) - [0, 1, 2, 4, 6]
    return x, odds + rng.logistic(size=odds.shape) > 0


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("c", [0.01, 1, 10])
def test_probabilities_are_those_of_scikit_learn(form, c):
    x, truth = problem()
    ours = 1 / (1 + np.exp(-fit_logistic(form(x), truth, c).scores(form(x))))
    for label in range(truth.shape[1]):
        exact = LogisticRegression(alpha=1 / c, solver="newton-cholesky", tol=1e-10)
        exact.fit(x, truth[:, label])
        np.testing.assert_allclose(ours[:, label], exact.predict_proba(x)[:, 1], atol=0.01)


def test_label_that_never_varies_is_certain():
    x, truth = problem()
    truth[:, 0], truth[:, 1] = False, True
    scores = fit_logistic(x, truth).scores(x)
    assert (scores[:, :2] == [-np.inf, np.inf]).all()
    assert np.isfinite(scores[:, 2:]).all()


def test_constant_input_gives_the_base_rate():
    _, truth = problem()
    x = np.zeros((len(truth), 3))
    share = truth.mean(axis=0)
    np.testing.assert_allclose(
        fit_logistic(x, truth).scores(x)[0], np.log(share / (1 - share)), atol=1e-3
    )


def test_separable_labels_with_large_input_stay_finite():
    x, _ = problem()
    truth = x[:, :3] > np.median(x[:, :3], axis=0)
    scores = fit_logistic(1e3 * x, truth).scores(1e3 * x)
    assert np.array_equal(scores > 0, truth)
