"""The defaults rank a rare class as logistic regression does, and make no more errors for it."""

import pickle
from functools import cache

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.metrics import log_loss, roc_auc_score

import linsep
from linsep import SVM, Adaline, LeastSquares, Neuron, PassiveAggressive, Perceptron, Winnow
from linsep.hyperplanes import Hyperplanes
from linsep.training.examples import Batch
from linsep.training.rare_classes import bias_shifts

ONLINE = [Perceptron, Winnow, PassiveAggressive, Neuron, Adaline]
SLOPES = np.array([1.0, -0.7, 0.5, 0, 0, 0])


@cache
def overlapping(rate, rows=60_000):
    """Training and test rows: three measurements that matter, one that does not, and two markers."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2 * rows, 6))
    X[:, 4:] = X[:, 4:] > 1
    risk = X @ SLOPES + rng.logistic(size=len(X))
    y = (risk > np.quantile(risk, 1 - rate)).astype(int)
    return X[:rows], y[:rows], X[rows:], y[rows:]


@pytest.mark.parametrize("rate", [0.5, 0.15, 0.02, 0.001])
def test_every_default_ranks_as_logistic_regression_does(rate):
    X, y, X_test, y_test = overlapping(rate)
    reference = LogisticRegression().fit(X, y)
    auc = roc_auc_score(y_test, reference.decision_function(X_test))
    for learner in *ONLINE, LeastSquares, SVM:
        clf = learner().fit(X, y)
        assert roc_auc_score(y_test, clf.decision_function(X_test)) > auc - 0.02, learner
        assert clf.score(X_test, y_test) > reference.score(X_test, y_test) - 0.002, learner
        assert_array_equal(np.sign(clf.coef_[0, :3]), np.sign(SLOPES[:3]))


@pytest.mark.parametrize("name", ["travel", "hr"])
def test_the_defaults_on_business_tables(shared_data, name):
    train, test = (
        shared_data / "benchmarks/business" / f"{name}-{part}.csv.gz" for part in ("train", "test")
    )
    reference = linsep.train(train, test=test, learner="logistic").test_scores
    runs = [{"learner": learner()} for learner in (*ONLINE, LeastSquares, SVM)] + [{"memory": "600M"}]
    for options in runs:
        scores = linsep.train(train, test=test, **options).test_scores
        assert scores.auc > reference.auc - 0.02, options
        assert scores.accuracy > reference.accuracy - 0.003, options


@pytest.mark.parametrize("multiclass", ["joint", "ovr", "ovo"])
def test_a_rare_class_among_many(multiclass):
    rng = np.random.default_rng(0)
    y = rng.choice(3, 40_000, p=[0.5, 0.495, 0.005])
    X = rng.normal(size=(len(y), 6)) + 1.2 * np.eye(3, 6)[y]
    (X, X_test), (y, y_test) = np.split(X, 2), np.split(y, 2)
    reference, clf = LogisticRegression().fit(X, y), Perceptron(multiclass=multiclass).fit(X, y)
    scores = clf.hyperplanes_.scores(X_test)
    lead = {
        "joint": scores[:, 2] - scores[:, :2].max(axis=1),
        "ovr": scores[:, 2],
        "ovo": scores[:, 1:].min(axis=1),
    }[multiclass]
    auc = roc_auc_score(y_test == 2, reference.predict_proba(X_test)[:, 2])
    assert roc_auc_score(y_test == 2, lead) > auc - 0.02
    assert clf.score(X_test, y_test) > reference.score(X_test, y_test) - 0.003


@pytest.mark.parametrize("rate", [0.15, 0.02, 0.001])
def test_the_logistic_neurons_probabilities_stay_true(rate):
    X, y, X_test, _ = overlapping(rate)
    clf = Neuron().fit(X, y)
    assert clf.predict_proba(X)[:, 1].mean() == pytest.approx(y.mean(), rel=0.01)
    ours, exact = (each.predict_proba(X_test)[:, 1] for each in (clf, LogisticRegression().fit(X, y)))
    assert abs(ours - exact).mean() < 0.3 * rate


def test_the_logistic_neuron_is_not_overconfident_in_a_long_tail():
    rng = np.random.default_rng(0)
    X = np.c_[rng.lognormal(3, 1, 60_000), rng.normal(size=60_000)]
    y = X @ [1 / 60, 1] + rng.logistic(size=len(X)) > 5.7
    fits = (each.fit(X[:10_000], y[:10_000]) for each in (Neuron(), LogisticRegression()))
    ours, exact = (log_loss(y[10_000:], each.predict_proba(X[10_000:])) for each in fits)
    assert ours < 1.04 * exact


@pytest.mark.parametrize("seed", range(5))
def test_the_bias_makes_the_fewest_weighted_errors(seed):
    rng = np.random.default_rng(seed)
    x = rng.integers(-20, 20, 300) + 0.5
    y, weights = (x + rng.normal(0, 6, 300) > 12).astype(int), rng.uniform(0.5, 2, 300)
    planes = Hyperplanes(np.ones((1, 1)), np.zeros(1), np.arange(2))
    [shift] = bias_shifts(Batch(x[:, None], y, weights), planes, np.array([1, 7.0]))
    assert weights @ ((x + shift > 0) != y) == min(weights @ ((x > cut) != y) for cut in range(-21, 22))


@pytest.mark.parametrize("learner", ONLINE)
def test_weights_have_their_effect(learner):
    X, y, X_test, y_test = overlapping(0.001)
    found = LeastSquares(class_weight="balanced").fit(X, y).predict(X_test)
    by_class = learner(class_weight="balanced").fit(X, y)
    by_row = learner().fit(X, y, 0.5 / np.where(y, y.mean(), 1 - y.mean()))
    for predicted in by_class.predict(X_test), by_row.predict(X_test):
        for label in 0, 1:
            assert predicted[y_test == label].mean() == pytest.approx(found[y_test == label].mean(), abs=0.1)


@pytest.mark.parametrize("clf", [Perceptron(), Neuron(l2=0.01)], ids=repr)
def test_a_boosted_run_goes_on_exactly(clf, tmp_path):
    X, y, *_ = overlapping(0.005, 3000)
    whole = clf.clone().set_params(epochs=6).fit(X, y)
    half = clf.clone().set_params(epochs=3).fit(X, y)
    half.save(tmp_path / "m")
    for twin in type(clf).load(tmp_path / "m"), pickle.loads(pickle.dumps(half)):
        twin.set_params(warm_start=True).fit(X, y)
        assert [*twin.coef_[0], *twin.intercept_] == [*whole.coef_[0], *whole.intercept_]
    loaded = type(clf).load(tmp_path / "m")
    for each in loaded, half:
        each.partial_fit(X, y).learn_one(X[0], y[0])
        assert each.score(X, y) > 0.975
    assert_allclose(loaded.decision_function(X), half.decision_function(X))


def test_storage_does_not_change_a_boosted_model():
    X, y, *_ = overlapping(0.02, 3000)
    assert_allclose(
        *(Perceptron().fit(rows, y).decision_function(X) for rows in (X, csr_array(X))), atol=1e-6
    )


def test_a_stated_objective_is_kept():
    X, y, *_ = overlapping(0.02, 3000)
    exact = RidgeClassifier(alpha=1e-9).fit(X, y).decision_function(X)
    for stated in {"l2": 0}, {"scale": None}, {"class_weight": None}:
        assert_allclose(LeastSquares(**stated).fit(X, y).decision_function(X), exact, atol=1e-6)
    assert_array_equal(SVM(C=1).fit(X, y).coef_, SVM(class_weight=None).fit(X, y).coef_)
