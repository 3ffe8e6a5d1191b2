"""Starting, stopping, going on, and keeping track."""

import pickle
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.datasets import load_iris, make_classification
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from linsep import Adaline, InputError, Neuron, PassiveAggressive, Perceptron, Winnow
from linsep.compiled.order import fill_shuffled
from linsep.training import history

X, y = load_iris(return_X_y=True)
HARD = X[50:], y[50:]


def table(clf):
    return np.column_stack([clf.coef_, clf.intercept_])


@pytest.mark.parametrize(
    "clf",
    [
        Perceptron(),
        Perceptron(keep="best", multiclass="ovo"),
        Winnow(),
        PassiveAggressive(),
        Adaline(l1=0.01, l2=0.1),
        Neuron(optimizer="adam", batch_size=16),
    ],
    ids=repr,
)
def test_three_epochs_twice_are_six(clf):
    whole = clone(clf).set_params(epochs=6).fit(X, y)
    half = clone(clf).set_params(epochs=3, warm_start=True).fit(X, y)
    restored = clone(half).restore(half.hyperplanes_, half.saved_state())
    for twin in (restored, pickle.loads(pickle.dumps(half)), half):
        assert_array_equal(table(twin.fit(X, y)), table(whole))
        assert twin.history_.updates == whole.history_.updates


@pytest.mark.parametrize(("scale", "scaler"), [("standard", StandardScaler), ("minmax", MinMaxScaler)])
def test_scaling_inside_equals_scaling_before(scale, scaler):
    Z = scaler().fit_transform(X)
    inside, before = Neuron(scale=scale, epochs=5).fit(X, y), Neuron(scale=None, epochs=5).fit(Z, y)
    assert_allclose(inside.decision_function(X), before.decision_function(Z), atol=1e-9)


def test_the_start_is_in_the_units_of_x():
    clf = Perceptron(epochs=0, init=[1, 2, 3, 4], init_bias=-5).fit(*HARD)
    assert_allclose(table(clf), [[1, 2, 3, 4, -5]])
    assert clf.equation(list("abcd")) == "1·a + 2·b + 3·c + 4·d - 5"
    starts = [Perceptron(epochs=0, init="random", random_state=seed).fit(*HARD).coef_ for seed in (1, 1, 2)]
    assert (starts[0] == starts[1]).all()
    assert (starts[0] != starts[2]).all()


def test_no_intercept_means_none_even_with_scaling():
    assert Perceptron(fit_intercept=False, init=1).fit(X, y).intercept_.tolist() == [0, 0, 0]


def test_the_pocket_holds_the_best_epoch():
    clf = Perceptron.textbook(keep="best", shuffle=True, patience=20).fit(*HARD)
    scores = clf.history_.weights[1:, 0] @ HARD[0].T + clf.history_.bias[1:]
    accuracy = ((scores > 0) == (HARD[1] == 2)).mean(axis=1)
    assert clf.score(*HARD) == accuracy.max()
    assert (clf.stopped_, clf.n_iter_) == ("no_progress", accuracy.argmax() + 21)


@given(st.integers(0, 1000), st.sampled_from(["auto", "last", "best", "average"]), st.sampled_from([2, 3]))
def test_separated_is_a_promise(seed, keep, n_classes):
    rng = np.random.default_rng(seed)
    rows, labels = rng.normal(5, 1, (9, 3)), np.arange(9) % n_classes
    clf = Perceptron(keep=keep).fit(rows, labels)
    if clf.stopped_ != "epoch_limit":
        assert (clf.stopped_ == "separated") == (clf.score(rows, labels) == 1)


def test_a_long_path_is_thinned(monkeypatch):
    monkeypatch.setattr(history, "PATH_VALUES", 50)
    clf = Perceptron.textbook(epochs=101).fit(*HARD)
    assert clf.history_.path_epochs == [0, 16, 32, 48, 64, 80, 96, 101]
    assert_array_equal(clf.history_.weights[2], Perceptron.textbook(epochs=32).fit(*HARD).coef_)


def test_threads_do_not_change_the_model():
    rows, labels = make_classification(20_000, 60, n_informative=10, n_classes=5, random_state=0)
    one, two = (Perceptron(multiclass="ovr", epochs=2, n_jobs=n).fit(rows, labels) for n in (1, 2))
    assert_array_equal(table(one), table(two))
    assert one.history_.updates == two.history_.updates


@given(st.integers(1, 5000), st.integers(0, 2**62), st.integers(0, 1000))
def test_a_shuffle_is_a_permutation(n, seed, epoch):
    order = np.empty(n, np.uint32)
    fill_shuffled(order, seed, epoch)
    assert_array_equal(np.sort(order), np.arange(n))


def test_shuffles_are_even():
    order, seen = np.empty(4, np.uint32), Counter()
    for epoch in range(24_000):
        fill_shuffled(order, 0, epoch)
        seen[order.tobytes()] += 1
    assert len(seen) == 24
    assert 850 < min(seen.values()) < max(seen.values()) < 1150
    order = np.empty(100_000, np.uint32)
    for epoch in range(20):
        fill_shuffled(order, 0, epoch)
        # Neighbours in a shuffled, class-sorted file must differ in class half of the time.
        assert abs(np.mean(np.diff(order < 50_000)) - 0.5) < 0.01


def test_the_record_replays_the_run():
    clf = Perceptron.textbook(learning_rate=0.1, epochs=3, record=True).fit(*HARD)
    steps = clf.record_
    assert (steps.row.tolist(), steps.epoch[[0, -1]].tolist(), steps.thinned) == (
        [*range(100)] * 3,
        [1, 3],
        False,
    )
    assert_allclose(
        steps.score, np.sum(steps.weights_before[:, 0] * steps.x, 1)[:, None] + steps.bias_before, atol=1e-9
    )
    assert_array_equal(steps.error[:, 0], 2 * (steps.label - steps.prediction))
    assert_allclose(steps.weights_after[:, 0], steps.weights_before[:, 0] + steps.step * steps.x)
    assert_array_equal(steps.weights_after[-1], clf.coef_)


def test_a_thinned_record_is_part_of_the_whole_and_changes_nothing():
    whole, thinned, plain = (Perceptron(epochs=30, record=size).fit(X, y) for size in (True, 100, False))
    assert_array_equal(table(thinned), table(plain))
    part = thinned.record_
    assert 50 < len(part) <= 100
    assert (part.number[0], part.number[-1], part.thinned) == (1, 4500, True)
    assert_array_equal(part.weights_before, whole.record_.weights_before[part.number - 1])


def test_a_damaged_state_never_reaches_a_kernel():
    clf = Perceptron(epochs=1).fit(X, y)
    with pytest.raises(InputError, match="'centre' is missing or misshapen"):
        Perceptron().restore(clf.hyperplanes_, {**clf.saved_state(), "centre": np.zeros(2)})


def test_a_run_goes_on_through_its_file(tmp_path):
    Perceptron(epochs=3).fit(X, y).save(tmp_path / "half.linsep")
    resumed = Perceptron.load(tmp_path / "half.linsep").set_params(warm_start=True).fit(X, y)
    assert_array_equal(table(resumed), table(Perceptron(epochs=6).fit(X, y)))
    with pytest.raises(InputError, match="holds a Perceptron, not a Winnow"):
        Winnow.load(tmp_path / "half.linsep")
