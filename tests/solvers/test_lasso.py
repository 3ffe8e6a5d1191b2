"""Logistic regression with an L1 penalty, against its optimality conditions and against scikit-learn."""

import numpy as np
import pytest
import scipy.sparse
from sklearn import datasets
from sklearn.linear_model import LogisticRegression
from solvers.objectives import SOLVED, log_objective, table

from linsep import Logistic, Neuron

TABLES = {
    "raw breast cancer": lambda: datasets.load_breast_cancer(return_X_y=True),
    "tall": lambda: table(20_000, 10, offset=5),
    "wide": lambda: table(100, 1500),
    "sparse": lambda: table(2000, 3000, density=0.005),
    "three classes": lambda: datasets.load_wine(return_X_y=True),
    "many classes": lambda: table(300, 200, 6),
    "sparse, many classes": lambda: table(500, 800, 4, density=0.02),
}


def slopes_of_mean_loss(model, X, y):
    misses = model.predict_proba(X) - np.eye(y.max() + 1)[y]
    misses = misses[:, -len(model.coef_) :] / len(y)
    return (X.T @ misses).T, misses.sum(axis=0)


@pytest.mark.parametrize("name", TABLES)
@pytest.mark.parametrize(("C", "l1"), [(1, 1e-3), (np.inf, 1e-3), (np.inf, 0.03)])
def test_no_weight_can_move_to_any_gain(name, C, l1):
    X, y = TABLES[name]()
    model = Logistic(C=C, l1=l1, scale=None, tol=1e-8).fit(X, y)
    (slopes, bias_slopes), w = slopes_of_mean_loss(model, X, y), model.coef_
    slopes += w / (C * len(y))
    assert model.stopped_ in SOLVED
    np.testing.assert_allclose(bias_slopes, 0, atol=1e-6)
    np.testing.assert_allclose(slopes[w != 0], -l1 * np.sign(w[w != 0]), rtol=0.01)
    assert np.abs(slopes[w == 0]).max(initial=0) <= l1 * 1.01


@pytest.mark.parametrize("name", ["tall", "wide", "sparse"])
def test_it_reaches_liblinears_optimum(name):
    (X, y), l1 = TABLES[name](), 1e-3
    ours = Logistic(C=np.inf, l1=l1, scale=None, fit_intercept=False).fit(X, y)
    settings = {"l1_ratio": 1, "solver": "liblinear", "tol": 1e-6, "random_state": 0, "max_iter": 1000}
    theirs = LogisticRegression(C=1 / (l1 * len(y)), fit_intercept=False, **settings).fit(X, y)
    reached, best = (
        log_objective(model, X, y, 1) - np.sum(model.coef_**2) / 2 + l1 * len(y) * np.abs(model.coef_).sum()
        for model in (ours, theirs)
    )
    assert reached == pytest.approx(best, rel=1e-4)


@pytest.mark.parametrize("name", ["raw breast cancer", "three classes", "sparse"])
def test_a_vanishing_penalty_has_a_vanishing_effect(name):
    X, y = TABLES[name]()
    slight, none = (Logistic(l1=l1, tol=1e-7).fit(X, y) for l1 in (1e-9, 0))
    assert slight.stopped_ in SOLVED
    np.testing.assert_allclose(slight.predict_proba(X), none.predict_proba(X), atol=5e-4)


def test_it_means_what_it_does_for_the_neuron():
    X, y = table(200, 6)
    descent = {"batch_size": "full", "learning_rate": 1, "epochs": 3000}
    exact, neuron = (
        Logistic.textbook(C=np.inf, l1=0.04).fit(X, y),
        Neuron.textbook(l1=0.04, **descent).fit(X, y),
    )
    assert 0 < np.count_nonzero(exact.coef_) < 6
    assert np.array_equal(exact.coef_ != 0, neuron.coef_ != 0)
    np.testing.assert_allclose(exact.coef_, neuron.coef_, atol=1e-4)


def test_a_strong_penalty_leaves_only_the_bias():
    X, y = table(200, 6)
    model = Logistic(l1=10).fit(X, y)
    assert (model.coef_.any(), model.stopped_) == (False, "converged")
    assert model.predict_proba(X)[0, 1] == pytest.approx(y.mean(), abs=1e-5)


@pytest.mark.parametrize("name", ["sparse", "sparse, many classes"])
def test_storage_does_not_change_the_model(name):
    X, y = TABLES[name]()
    one, other = (Logistic(l1=1e-3).fit(rows, y).coef_ for rows in (X.toarray(), scipy.sparse.csc_matrix(X)))
    np.testing.assert_allclose(one, other, atol=1e-8)
