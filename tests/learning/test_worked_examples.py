"""Course exercises, to the digit."""

import random

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.datasets import load_iris

from linsep import Neuron, Perceptron, Winnow


def read(path, **options):
    table = pd.read_csv(path, **options)
    return table.iloc[:, :-1].to_numpy(float), table.iloc[:, -1].to_numpy()


@pytest.fixture(scope="module")
def two_irises(shared_data):
    X, y = read(shared_data / "iris.data", header=None)
    return X[:100], y[:100]


@pytest.mark.parametrize(
    ("limit", "weights", "bias", "wrong", "epochs"),
    [(0, [1, 1], 1, 50, 0), (10, [-0.502, 0.46], 0.76, 46, 10), (1000, [-0.76, 1.108], 0.78, 0, 66)],
)
def test_first_perceptron(shared_data, limit, weights, bias, wrong, epochs):
    X, y = read(shared_data / "binary-iris.csv")
    y = y == "Iris-setosa"
    clf = Perceptron.textbook(init=1, learning_rate=0.01, epochs=limit).fit(X, y)
    assert_allclose(clf.coef_, [weights])
    assert_allclose(clf.intercept_, [bias])
    assert ((clf.predict(X) != y).sum(), clf.n_iter_) == (wrong, epochs)
    assert clf.stopped_ == ("epoch_limit" if wrong else "separated")


def test_labels_zero_and_one(shared_data):
    X, y = read(shared_data / "dataset.csv")
    order = list(range(100))
    random.Random(123).shuffle(order)
    train, test = order[:80], order[80:]
    clf = Perceptron.textbook(targets="binary", learning_rate=1, epochs=1).fit(X[train], y[train])
    assert_allclose(clf.coef_, [[1.3, -0.9]])
    assert_allclose(clf.intercept_, [-3])
    assert clf.score(X[train], y[train]) == clf.score(X[test], y[test]) == 1


@pytest.mark.parametrize(
    ("columns", "limit", "weights", "bias", "wrong", "updates"),
    [
        ([0, 2], 10, [-0.68, 1.82], -0.4, 0, [2, 2, 3, 2, 1, 0]),
        ([0, 1], 10, [1.68, -1.66], -0.4, 50, [2, 2, 2, 2, 2, 3, 2, 2, 2, 3]),
        ([0, 1], 20, [3.2, -3.28], -0.8, 50, None),
        ([0, 1], 50, [5.6, -7.78], -2.4, 15, None),
        ([0, 1], 100, [8.14, -11.38], -4.8, 8, None),
        ([0, 1], 200, [10.72, -16.26], -8.0, 1, None),
        ([0, 1], 500, [14.34, -18.32], -20.2, 1, None),
        ([0, 1], 1000, [15.8, -20.14], -24.8, 0, None),
    ],
)
def test_slow_convergence(two_irises, columns, limit, weights, bias, wrong, updates):
    X, y = two_irises[0][:, columns], two_irises[1]
    clf = Perceptron.textbook(ties="positive", learning_rate=0.1, epochs=limit).fit(X, y)
    assert_allclose(clf.coef_, [weights])
    assert_allclose(clf.intercept_, [bias])
    assert (clf.predict(X) != y).sum() == wrong
    assert [clf.predict_one(x) for x in X] == clf.predict(X).tolist()
    if updates:
        assert clf.history_.updates == updates
    if limit == 1000:
        assert (clf.n_iter_, sum(clf.history_.updates), clf.stopped_) == (701, 1518, "separated")


@pytest.mark.parametrize(
    ("update", "rate", "weights", "bias", "updates"),
    [
        ("product", 1, [0.312132, 35.204838], -99, [2, 2, 3, 2, 0]),
        ("power", 2, [0.466516, 36.758347], -99.5, [1, 2, 2, 0]),
    ],
)
def test_winnow(two_irises, update, rate, weights, bias, updates):
    X, y = two_irises
    clf = Winnow.textbook(update=update, learning_rate=rate, threshold=100).fit(X[:, [0, 2]], y)
    assert_allclose(clf.coef_, [weights], atol=1e-6)
    assert (clf.intercept_[0], clf.history_.updates, clf.stopped_) == (bias, updates, "separated")


MOMENTUM = {"loss": "squared", "learning_rate": 0.001, "momentum": 0.9, "epochs": 10}
ADAM = {"optimizer": "adam", "learning_rate": 0.01, "epochs": 5}


@pytest.mark.parametrize(
    ("parameters", "expected"),
    [
        ({"loss": "perceptron", "learning_rate": 1, "epochs": 2}, [5.01, -6.89, 1]),
        ({"loss": "squared", "learning_rate": 0.01, "epochs": 10}, [0.472783, -0.395721, -0.014719]),
        ({"loss": "hinge", "l2": 0.1, **ADAM}, [0.498181, -0.695450, 0.438879]),
        (MOMENTUM, [0.439786, -0.427717, -0.023305]),
        ({**MOMENTUM, "nesterov": True}, [0.442240, -0.424316, -0.024230]),
        ({"loss": "logistic", "l2": 0.01, "batch_size": 16, **ADAM}, [0.088236, -0.331869, -0.015189]),
    ],
)
def test_one_neuron_three_losses(parameters, expected):
    X, y = load_iris(return_X_y=True)
    order = np.random.RandomState(0).permutation(150)
    clf = Neuron.textbook(init=0.01, init_bias=0, **parameters).fit(X[order][:, 1:3], y[order] == 0)
    assert_allclose([*clf.coef_[0], *clf.intercept_], expected, atol=1e-5)
