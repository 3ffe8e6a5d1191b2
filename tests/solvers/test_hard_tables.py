"""Tables that mislead a sample, a curvature or a rounded product. Solved must still mean optimal."""

import numpy as np
import pytest
from scipy.optimize import brentq, minimize
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler
from solvers.objectives import (
    SOLVED,
    hinge_objective,
    joint_objective,
    joint_programme,
    log_objective,
    quadratic_programme,
    table,
)

from linsep import SVM, Logistic


def assert_svm_is_optimal(X, y, C, weights=1.0):
    svm = SVM(C=C, scale=None).fit(X, y, weights * np.ones(len(y)))
    best = hinge_objective(*quadratic_programme(X, y, C * weights), X, y, C * weights)
    assert svm.stopped_ in SOLVED
    assert hinge_objective(svm.coef_[0], svm.intercept_[0], X, y, C * weights) <= best * (1 + 1.5e-4)


def rare_categories(n_rows, n_features, seed):
    rng = np.random.default_rng(seed)
    X = 1.0 * (rng.random((n_rows, n_features)) < 0.9 / np.arange(1, n_features + 1) ** 1.5)
    scores = X / (X.std(axis=0) + 1e-9) @ rng.standard_normal(n_features)
    return X, 1 * (scores / scores.std() + rng.standard_normal(n_rows) > np.median(scores) / scores.std() + 2)


@pytest.mark.parametrize("seed", range(2))
def test_svm_on_rare_categories(seed):
    assert_svm_is_optimal(*rare_categories(6000, 30, seed), C=100)


@pytest.mark.parametrize(
    ("n_copies", "shape", "seed"),
    [(12_000, (20, 6), 9), (20_000, (30, 10), 0), (20_000, (30, 10), 25)],
    ids=["a corner that misleads", "a crowded margin", "one class near the margin"],
)
def test_svm_on_many_copies_of_few_rows(n_copies, shape, seed):
    rng = np.random.default_rng(seed)
    X = rng.standard_normal(shape)
    y, copies = 1 * (X[:, 0] > np.median(X[:, 0])), rng.integers(len(X), size=n_copies)
    svm = SVM(C=1e4, scale=None).fit(X[copies], y[copies])
    assert svm.stopped_ == "separated"
    np.testing.assert_allclose(svm.coef_[0], quadratic_programme(X, y, 1e4)[0], atol=1e-3)


@pytest.mark.parametrize("seed", range(2))
def test_svm_drops_a_failed_attempt_on_the_rows_near_the_margin(seed):
    rng = np.random.default_rng(seed)
    X, y = rng.standard_normal((8000, 3)), 1 * (np.arange(8000) < 1)
    weights = 10 ** rng.uniform(-4, 4, len(y))
    weights[0] = 1e-4
    assert_svm_is_optimal(X, y, 100, weights)


def test_svm_on_wide_rows_that_nearly_coincide():
    rng = np.random.default_rng(0)
    X, y = 1e4 + rng.random((60, 1)) ** np.arange(1, 301), rng.integers(2, size=60)
    svm, signs = SVM(C=1e5, scale=None, fit_intercept=False).fit(X, y), 2 * y - 1
    # The same rows in 60 coordinates are no longer wide.
    narrow = np.linalg.qr(X.T, "r").T
    best = SVM(C=1e5, scale=None, fit_intercept=False).fit(narrow, signs)
    assert hinge_objective(svm.coef_[0], 0, X, y, 1e5) == pytest.approx(
        hinge_objective(best.coef_[0], 0, narrow, y, 1e5), rel=1e-4
    )


@pytest.mark.parametrize(
    ("shape", "value"), [((300, 3, 2), 1e8), ((2000, 100, 6), 1e4), ((2000, 100, 6), 1e9)]
)
def test_logistic_is_not_stopped_by_an_outlying_value(shape, value):
    """The value is on its class's side, so at the optimum its row has no loss and might as well be absent."""
    X, y = table(*shape)
    best = LogisticRegression(solver="newton-cholesky", tol=1e-10).fit(X[1:], y[1:])
    effects = best.coef_[0] if shape[2] == 2 else best.coef_[:, 0]
    X[0, 0], y[0] = value, effects[0] > 0 if shape[2] == 2 else effects.argmax()
    ours = Logistic(scale=None).fit(X, y)
    assert ours.stopped_ in SOLVED
    assert log_objective(ours, X, y, 1) == pytest.approx(log_objective(best, X, y, 1), rel=1e-4)


@pytest.mark.parametrize("seed", range(2))
def test_logistic_with_codes_for_missing_values(seed):
    (X, y), rng = table(30_000, 5, 4), np.random.default_rng(seed)
    X[rng.integers(len(y), size=5), rng.integers(5, size=5)] = 99_999
    ours, Z = Logistic(scale="standard").fit(X, y), StandardScaler().fit_transform(X)
    best = LogisticRegression(solver="newton-cholesky", tol=1e-10).fit(Z, y)
    assert ours.stopped_ == "converged"
    np.testing.assert_allclose(ours.predict_proba(X), best.predict_proba(Z), atol=0.01)


def test_softmax_counts_losses_below_rounding():
    """By symmetry the weights are a multiple of the three corners, which leaves one number to find."""
    angles, C = np.arange(3) * 2 * np.pi / 3, 1e20
    X = np.c_[np.cos(angles), np.sin(angles)]
    size = brentq(lambda size: size - 3 * C / (np.exp(1.5 * size) + 2), 1, 100)
    np.testing.assert_allclose(Logistic.textbook(C=C).fit(X, [0, 1, 2]).coef_, size * X, atol=1e-4)


def test_svm_goes_on_while_an_outlier_widens_the_gap():
    for seed in range(40):
        rng = np.random.default_rng(seed)
        X = rng.standard_normal((30, 4))
        y = 1 * (X[:, 0] + rng.standard_normal(30) > 1)
        X[rng.integers(30, size=3), rng.integers(4, size=3)] = 1e6
        assert_svm_is_optimal(X, y, C=1)


def with_two_codes(shape, value, seed):
    (X, y), rng = table(*shape), np.random.default_rng(seed)
    X[rng.integers(len(y), size=2), rng.integers(shape[1], size=1 + seed % 2)] = value
    return X, y


@pytest.mark.parametrize("shape", [(400, 8), (6000, 6)])
@pytest.mark.parametrize("seed", range(3))
def test_svm_beside_two_huge_values(shape, seed):
    """Beside 1e9, a weight of 1e-9 puts a row right for nothing. So only the weight's sign is constrained."""
    X, y = with_two_codes(shape, 1e9, seed)
    svm = SVM(scale=None).fit(X, y)
    # With 1e5 in its place the problem is within a general solver's reach, and its optimum all but the same.
    milder = X.clip(max=1e5)
    best = hinge_objective(*quadratic_programme(milder, y, 1), milder, y, 1)
    assert svm.stopped_ == "converged"
    assert hinge_objective(svm.coef_[0], svm.intercept_[0], X, y, 1) == pytest.approx(best, rel=2e-4)


@pytest.mark.parametrize("seed", range(2))
def test_joint_svm_beside_two_huge_values(seed):
    X, y = with_two_codes((400, 5, 3), 1e9, seed)
    svm, milder = SVM(scale=None).fit(X, y), X.clip(max=1e5)
    best = joint_objective(*joint_programme(milder, y, 1), milder, y, 1)
    assert svm.stopped_ == "converged"
    assert joint_objective(svm.coef_, svm.intercept_, X, y, 1) == pytest.approx(best, rel=2e-4)


@pytest.mark.parametrize("l1", [0, 0.01])
@pytest.mark.parametrize("shape", [(400, 8), (6000, 6)])
@pytest.mark.parametrize("seed", range(2))
def test_logistic_beside_two_huge_values(shape, seed, l1):
    """In the limit a huge value's row only constrains the sign of one weight, which SciPy can handle."""
    X, y = with_two_codes(shape, 1e12, seed)
    ours, tame = Logistic(scale=None, l1=l1).fit(X, y), X.max(axis=1) < 1e12
    signs, n = 2 * y - 1, X.shape[1]
    allowed = [~((X == 1e12) & (signs[:, None] == -side)).any(axis=0) for side in (1, -1)]

    def objective(parts):
        w, b = parts[:n] - parts[n:-1], parts[-1]
        margins = signs * (X * (X < 1e12) @ w + b)
        # Two such rows of opposite classes in one column can only share their margins out evenly.
        margins[~tame] = np.inf if np.any(allowed, axis=0).all() else margins[~tame].mean()
        return w @ w / 2 + np.logaddexp(0, -margins).sum() + l1 * len(y) * parts[:-1].sum()

    bounds = [(0, None if free else 0) for free in np.concatenate(allowed)] + [(None, None)]
    best = minimize(objective, np.zeros(2 * n + 1), bounds=bounds, tol=1e-12).fun
    reached = log_objective(ours, X, y, 1) + l1 * len(y) * np.abs(ours.coef_).sum()
    assert ours.stopped_ == "converged"
    assert reached == pytest.approx(best, rel=2e-4)


@pytest.mark.parametrize("C", [1e6, 1e10])
def test_a_large_c_on_badly_scaled_columns(C):
    """The penalty hardly counts, so the optimum is at most the loss's own, which scaling does not change."""
    X, y = table(400, 8, decades=4)
    Z = StandardScaler().fit_transform(X)
    svm, logistic = (kind(C=C, scale=None).fit(X, y) for kind in (SVM, Logistic))
    assert svm.stopped_ == logistic.stopped_ == "converged"
    w, b = quadratic_programme(Z, y, 1e4)
    w = w / X.std(axis=0)
    best = hinge_objective(w, b - w @ X.mean(axis=0), X, y, C)
    assert hinge_objective(svm.coef_[0], svm.intercept_[0], X, y, C) <= best * (1 + 1e-4)
    best = LogisticRegression(C=C, solver="newton-cholesky", tol=1e-12).fit(X, y)
    assert log_objective(logistic, X, y, C) <= log_objective(best, X, y, C) * (1 + 1e-4)


@pytest.mark.parametrize("kind", [SVM, Logistic])
def test_what_rounding_hides_is_not_called_converged(kind, caplog):
    X, y = table(300, 4)
    assert kind(scale=None).fit(X * 1e40, y).stopped_ == "no_progress"
    assert "short of the optimum" in caplog.text
