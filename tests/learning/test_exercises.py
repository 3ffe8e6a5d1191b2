"""Exercises from several courses, to the digit, and the options that they need."""

from collections import Counter
from functools import partial

import numpy as np
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.datasets import load_iris

from linsep import SVM, Adaline, DivergenceError, InputError, Neuron, Perceptron, Winnow, plot

N = partial(Perceptron.textbook, update="yx")
Pegasos = partial(Neuron.textbook, loss="pegasos")

THREE = [[3, 3], [4, 3], [1, 1]], [1, 1, -1]
QUADRATIC = {"kernel": "poly", "degree": 2, "gamma": 1, "coef0": 1}
IRIS, SPECIES = load_iris(return_X_y=True)
PETALS = IRIS[50:, 2:], SPECIES[50:]


def weights(clf):
    return [*clf.coef_[0], *clf.intercept_]


def wrong(clf, X, y):
    return np.count_nonzero(clf.predict(X) != y)


def test_through_the_origin():
    clf = N(fit_intercept=False).fit([[-1, -1], [1, 0], [-1, 10]], [1, -1, 1])
    assert (sum(clf.history_.errors), weights(clf)) == (6, [-6, 5, 0])


def test_primal_and_dual_form():
    clf = N().fit(*THREE)
    assert (sum(clf.history_.updates), weights(clf)) == (7, [1, 1, -3])
    assert (clf.support_.tolist(), clf.dual_coef_.tolist()) == ([0, 2], [[2, -5]])


def test_hard_margin():
    clf = SVM.textbook(C=float("inf")).fit(*THREE)
    assert_allclose(weights(clf), [0.5, 0.5, -2], atol=1e-6)
    assert clf.support_.tolist() == [0, 2]
    assert_allclose(clf.dual_coef_, [[0.25, -0.25]], atol=1e-6)


def test_kernel_perceptron():
    clf = N(fit_intercept=False, **QUADRATIC).fit([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0])
    assert (clf.dual_coef_.tolist(), clf.n_iter_) == ([[-7, 5, 5, -4]], 8)


def test_kernel_svm():
    clf = SVM.textbook(C=float("inf"), **QUADRATIC).fit([[-1, -1], [-1, 1], [1, -1], [1, 1]], [-1, 1, 1, -1])
    assert_allclose(abs(clf.dual_coef_), [[1 / 8] * 4], atol=1e-6)
    assert_allclose(clf.decision_function([[2, 3], [0.5, -4]]), [-6, 2], atol=1e-5)


def test_on_paper():
    X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 0, 0, 1]
    clf = Perceptron.textbook(init=1, learning_rate=0.3, exact=True, record=True).fit(X, y)
    assert (weights(clf), len(clf.record_)) == ([1.6, 1, -2], 28)


@pytest.mark.parametrize("ties", ["auto", "positive", "negative"])
def test_yx_is_the_binary_rule_by_another_name(ties):
    X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 0, 0, 1]
    spelled_out = Perceptron.textbook(targets="binary", ties=ties.replace("auto", "mistake"))
    assert weights(N(ties=ties).fit(X, y)) == weights(spelled_out.fit(X, y))


@pytest.mark.parametrize("clf", [Perceptron(update="power"), Winnow(update="yx")])
def test_each_learner_has_its_own_updates(clf):
    with pytest.raises(InputError, match="update must be"):
        clf.fit(*THREE)


def test_average_over_all_epochs():
    clf = N(keep="average", epochs=50, all_epochs=True).fit(*THREE)
    assert_allclose(weights(clf), [1.08667, 1.08667, -2.79333], atol=1e-5)
    assert clf.history_.updates == [2, 1, 1, 2, 1] + [0] * 45


@pytest.mark.parametrize("keep", ["auto", "best", "pocket"])
def test_all_epochs_outlasts_patience_and_success(keep):
    for X, y in THREE, PETALS:
        assert Perceptron(all_epochs=True, epochs=60, keep=keep, patience=1).fit(X, y).n_iter_ == 60


def test_average_on_one_class():
    clf = N(keep="average", epochs=2, all_epochs=True).fit([[-1, 0], [1, 2]], [1, 1], classes=[-1, 1])
    assert weights(clf) == [-0.25, 1.5, 1.75]
    assert clf.predict([[0, -5]]) == -1
    with pytest.raises(InputError, match=r"\[1\] are not among"):
        N().fit([[-1, 0], [1, 2]], [1, 1], classes=["a", "b"])


def test_pocket():
    assert wrong(N(keep="pocket", epochs=200).fit(*PETALS), *PETALS) == 8
    assert wrong(N(keep="best", epochs=200).fit(*PETALS), *PETALS) == 35


@pytest.mark.parametrize("options", [{}, {"shuffle": True}, {"pick": "wrong", "epochs": 150}])
def test_the_pocket_holds_the_first_of_the_best_weights(options):
    X, y = PETALS
    clf = N(**{"keep": "pocket", "epochs": 30, "record": True, **options}).fit(X, y)
    seen = np.column_stack([clf.record_.weights_after[:, 0], clf.record_.bias_after])
    counts = [np.count_nonzero((X[:, 0] * a + X[:, 1] * b + c > 0) != (y == 2)) for a, b, c in seen]
    assert min(counts) < 50
    assert weights(clf) == seen[np.argmin(counts)].tolist()


def test_a_pocket_survives_saving(tmp_path):
    N(keep="pocket", epochs=100).fit(*PETALS).save(tmp_path / "half.linsep")
    resumed = Perceptron.load(tmp_path / "half.linsep").set_params(warm_start=True).fit(*PETALS)
    assert weights(resumed) == weights(N(keep="pocket", epochs=200).fit(*PETALS))


@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])
def test_each_step_takes_a_wrong_row(layout):
    X, y = IRIS[:100, [0, 2]], SPECIES[:100]
    clf = N(pick="wrong", record=True).fit(layout(X), y)
    steps = clf.record_
    assert ((2 * steps.label - 1) * steps.score[:, 0] <= 0).all()
    assert (clf.history_.updates, clf.stopped_) == ([1] * len(steps) + [0], "separated")


def test_wrong_rows_are_picked_evenly():
    X, y = np.arange(1.0, 8)[:, None], [0, 1, 1, 0, 1, 0, 1]
    clf = N(pick="wrong", init=1, epochs=1, record=True)
    picks = Counter(clf.set_params(random_state=seed).fit(X, y).record_.row[0] for seed in range(600))
    assert sorted(picks) == [0, 3, 5]
    assert min(picks.values()) > 165  # three standard deviations below 200


def test_pegasos_step():
    clf = Neuron.from_weights([-1, 1], 1, classes=[-1, 1], loss="pegasos", l2=0.2 / 2, learning_rate=0.1)
    assert clf.learn_one([1, 1], 1).score == 1
    assert_allclose(weights(clf), [-0.88, 1.08, 1.1])


def test_pegasos_run():
    clf = Pegasos(l2=1 / 2, learning_rate=1, decay=1, epochs=1).fit([[1, 1], [1, 1]], [1, 1], classes=[-1, 1])
    assert_allclose(weights(clf), [0.2929, 0.2929, 1], atol=1e-4)


@pytest.mark.parametrize("strength", [0.07, 1, 49])
def test_pegasos_with_the_rate_of_the_paper(strength):
    X, y = PETALS[0] - PETALS[0].mean(axis=0), 2 * PETALS[1] - 3
    w, total = np.zeros(2), np.zeros(2)
    for t, (x, label) in enumerate(zip([*X, *X], [*y, *y], strict=True), 1):
        w = (1 - 1 / t) * w + (label * w @ x <= 1) * label * x / (strength * t)
        total += w
    clf = Pegasos(l2=strength / 2, learning_rate=1 / strength, decay="1/t", epochs=2, fit_intercept=False)
    assert_allclose(clf.fit(X, y).coef_[0], w)
    assert_allclose(clf.set_params(keep="average").fit(X, y).coef_[0], total / 200)


def test_one_step_from_given_weights():
    rule = {"targets": "binary", "fit_intercept": False}
    given = Perceptron.from_weights([1, -0.8], **rule)
    declared = Perceptron.textbook(init=[1, -0.8], **rule)
    for clf, step in (
        (given, given.learn_one([1, 2], 1)),
        (declared, declared.learn_one([1, 2], 1, 1, [0, 1])),
    ):
        assert (step.score, step.prediction) == (pytest.approx(-0.6), 0)
        assert_allclose(weights(clf), [2, 1.2, 0])
        with pytest.raises(InputError, match="not among"):
            clf.learn_one([1, 2], 7)


def test_a_model_from_weights_predicts_saves_and_learns_on(tmp_path):
    clf = Perceptron.from_weights([1, 1], -1.5, classes=["no", "yes"], feature_names=["a", "b"])
    clf.save(tmp_path / "gate.linsep")
    for each in clf, Perceptron.load(tmp_path / "gate.linsep"):
        assert each.equation() == "1·a + 1·b - 1.5"
        assert each.predict([[0, 1], [1, 1]]).tolist() == ["no", "yes"]
        assert weights(each.partial_fit([[0, 1]], ["yes"])) == [1, 3, 0.5]
    assert Perceptron.from_weights(np.eye(3)).predict([[0, 0, 2], [1, 0, 0]]).tolist() == [2, 0]


@pytest.mark.parametrize(
    ("given", "options", "message"),
    [
        ([1, 2], {"classes": ["yes", "no"]}, "sorted order"),
        ([1, 2], {"classes": [1]}, "two or more"),
        ([1, 2], {"classes": [0, 1, 2]}, "3 rows of weights"),
        ([[1, 2], [3, 4]], {}, "1 row of weights"),
        ([[1, 2], [3]], {}, "list of weights"),
        ([], {}, "list of weights"),
        ("random", {}, "list of weights"),
        ([1, np.nan], {}, "list of weights"),
        ([1, 2], {"bias": 1, "fit_intercept": False}, "no bias"),
        ([1, 2], {"scale": "auto"}, "nothing to scale"),
        ([1, 2], {"kernel": "rbf"}, "rows for a kernel"),
        ([1, 2], {"feature_names": ["a"]}, "1 names"),
    ],
)
def test_weights_that_make_no_model(given, options, message):
    with pytest.raises(InputError, match=message):
        Perceptron.from_weights(given, **options)


def test_a_diverging_run_leaves_its_curve():
    clf = Adaline.textbook(batch_size="full", learning_rate=0.5, epochs=10)
    with pytest.raises(DivergenceError) as raised:
        clf.fit(IRIS[:100, [0, 2]], SPECIES[:100])
    curve = np.log10(raised.value.history.loss).round(2).tolist()
    assert (len(curve), curve[:4], curve[-1]) == (10, [0, 1.65, 4.84, 8.04], 27.19)
    assert not hasattr(clf, "classes_")
    drawn = plot.loss(clf, IRIS[:100, [0, 2]], SPECIES[:100], figure=Figure()).ax.lines[0].get_ydata()
    assert np.log10(drawn).round(2).tolist() == curve
