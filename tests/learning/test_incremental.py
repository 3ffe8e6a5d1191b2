"""Learning in batches, and one row at a time."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_iris, load_wine

from linsep import Adaline, DivergenceError, InputError, Neuron, PassiveAggressive, Perceptron, Winnow

X, y = load_iris(return_X_y=True)
ORDER = np.random.default_rng(0).permutation(150)
online = pytest.mark.parametrize("learner", [Perceptron, Winnow, PassiveAggressive, Neuron, Adaline])


def test_learn_one_tells_what_happened():
    clf = Perceptron.textbook(targets="binary", learning_rate=0.5)
    assert clf.learn_one([2, 1], 1)[::2] == (0, 1)
    assert clf.learn_one([1, 0], 0)._asdict() == {"score": 1.5, "prediction": 1, "error": -1, "step": -0.5}
    assert clf.equation() == "0.5·x1 + 0.5·x2"
    assert (clf.predict_one([1, 0]), clf.predict_one(np.array([-1, 1]))) == (1, 0)
    clf.learning_rate = 4
    assert clf.learn_one([0, 0], 1).step == 4


@online
@pytest.mark.parametrize("multiclass", ["joint", "ovr", "ovo"])
def test_rows_batches_and_fit_agree(learner, multiclass):
    rows, labels = X[ORDER] / 4, y[ORDER]
    whole = learner.textbook(epochs=1, multiclass=multiclass, keep="average").fit(rows, labels)
    parts = learner.textbook(multiclass=multiclass, keep="average")
    parts.partial_fit(rows[:1], labels[:1], classes=[0, 1, 2]).partial_fit(rows[1:70], labels[1:70])
    for x, label in zip(rows[70:], labels[70:], strict=True):
        parts.learn_one(x, label)
    assert_allclose(parts.coef_, whole.coef_, atol=1e-12)


@pytest.mark.parametrize("labels", [("a", "b"), ("b", "a"), (1, 0), (1, 2), (0, -1)])
def test_a_batch_of_one_class_is_not_lost(labels):
    told, found = Neuron.textbook(), Neuron.textbook()
    for rows, label in [(X[:50], labels[0]), (X[50:100], labels[1])]:
        told.partial_fit(rows, [label] * 50, classes=labels)
        found.partial_fit(rows, [label] * 50)
    assert_allclose(found.coef_, told.coef_)


@pytest.mark.parametrize("multiclass", ["joint", "ovr", "ovo"])
def test_new_classes_are_taken_on(multiclass):
    rows, labels = load_wine(return_X_y=True)
    clf = Perceptron(multiclass=multiclass)
    for label in (2, 0, 1):
        clf.partial_fit(rows[labels == label], labels[labels == label])
    for _ in range(30):
        clf.partial_fit(rows, labels)
    assert clf.classes_.tolist() == [0, 1, 2]
    assert clf.score(rows, labels) > 0.98


def test_a_new_pair_leaves_the_old_pair_alone():
    clf = Perceptron.textbook(multiclass="ovo").fit(X[50:], y[50:])
    before = clf.coef_[0]
    assert_array_equal(clf.partial_fit(X[:50], y[:50]).coef_[2], before)


def test_declared_classes_are_final():
    clf = Perceptron().partial_fit(X[:100], y[:100], classes=[0, 1])
    with pytest.raises(InputError, match=r"\[2\] are not among classes"):
        clf.partial_fit(X, y)
    with pytest.raises(InputError, match=r"\[2\] are not among classes"):
        clf.learn_one(X[0], 2)


@online
def test_running_statistics_cope_with_raw_columns(learner):
    rows, labels = load_wine(return_X_y=True)
    by_row, by_batch = learner(shuffle=False), learner(shuffle=False)
    for i in np.random.default_rng(0).integers(178, size=700):
        by_row.learn_one(rows[i], labels[i])
        by_batch.partial_fit(rows[i : i + 1], labels[i : i + 1])
    assert_allclose(by_row.decision_function(rows), by_batch.decision_function(rows), rtol=1e-5, atol=1e-7)
    assert by_row.score(rows, labels) > 0.95


def test_a_fitted_model_keeps_its_scaling():
    clf = Perceptron(epochs=2).fit(X, y)
    clf.partial_fit(X * 100, y).learn_one(X[0] * 50, 0)
    assert_allclose(clf.saved_state()["centre"], X.mean(axis=0))


def test_a_refused_batch_or_row_changes_nothing():
    clf = Adaline.textbook().fit(X[:100], y[:100])
    clf.learn_one(X[0], 0)
    twin = pickle.loads(pickle.dumps(clf))
    with pytest.raises(InputError, match="NaN at row 150"):
        clf.partial_fit(np.vstack([X, [np.nan] * 4]), np.append(y, 0))
    with pytest.raises(DivergenceError):
        clf.partial_fit(X * 100, y)
    with pytest.raises(InputError, match="infinity"):
        clf.learn_one([1, np.inf, 1, 1], 0)
    with pytest.raises(InputError, match="1 features"):
        clf.learn_one([1], 0)
    assert clf.learn_one(X[60], 1) == twin.learn_one(X[60], 1)
    assert_array_equal(clf.coef_, twin.coef_)


def test_a_warm_fit_after_single_rows_keeps_their_scaling():
    rows, labels = load_wine(return_X_y=True)
    clf = Perceptron(warm_start=True)
    for i in np.random.default_rng(0).permutation(178):
        clf.learn_one(rows[i], labels[i])
    assert (clf.fit(rows, labels).stopped_, clf.score(rows, labels)) == ("separated", 1)
    assert clf.history_.updates[0] < 178


def test_a_single_row_ends_the_promise_of_separation_unless_it_weighs_nothing():
    clf = Perceptron().fit(X[:100], y[:100])
    before = clf.coef_
    clf.learn_one(X[0], 1, sample_weight=0)
    assert_array_equal(clf.coef_, before)
    assert clf.stopped_ == "separated"
    clf.learn_one(X[0], 1)
    assert clf.stopped_ == "epoch_limit"


@pytest.mark.parametrize("change", [{"scale": "minmax"}, {"fit_intercept": False}, {"balanced": False}])
def test_what_the_weights_depend_on_cannot_change(change):
    clf = Winnow().partial_fit(X, y).set_params(**change)
    with pytest.raises(InputError, match=f"{next(iter(change))} cannot change"):
        clf.partial_fit(X, y)


def test_class_weights_can_be_taken_away_again():
    first = {"class_weight": {0: 0, 1: 1, 2: 3}, "epochs": 2, "warm_start": True}
    one, other = (
        Perceptron(**first).fit(X, y).set_params(class_weight=then).fit(X, y)
        for then in (None, {0: 1, 1: 1, 2: 1})
    )
    assert_array_equal(one.coef_, other.coef_)


def test_a_file_holds_the_parameters_that_were_trained_with(tmp_path):
    Neuron(epochs=3).fit(X, y).set_params(optimizer="adam").save(tmp_path / "m.linsep")
    assert Neuron.load(tmp_path / "m.linsep").optimizer == "sgd"


def test_misuse_is_named():
    frame, labels = load_iris(return_X_y=True, as_frame=True)
    clf = Perceptron().fit(frame, labels)
    assert clf.predict_one(frame.iloc[0]) == 0
    with pytest.raises(InputError, match="the order differs"):
        clf.predict_one(frame.iloc[0][::-1])
    with pytest.raises(InputError, match="one row of numbers"):
        clf.learn_one("1234", 0)
    with pytest.raises(AttributeError, match="init="):
        clf.coef_ = np.zeros((3, 4))
