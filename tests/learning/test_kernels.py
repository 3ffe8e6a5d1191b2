"""Kernels and the dual form, against course exercises, a naive dual perceptron and LIBSVM."""

import pickle
import subprocess
import sys

import numpy as np
import pytest
import scipy.sparse
from sklearn import datasets
from sklearn.kernel_approximation import Nystroem
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.preprocessing import scale
from sklearn.svm import SVC

import linsep
from linsep import SVM, Logistic, Perceptron
from linsep.errors import InputError
from linsep.training import feature_space

N = {"targets": "binary", "ties": "mistake"}
SQUARE = {"kernel": "poly", "degree": 2, "gamma": 1, "coef0": 1}
CORNERS, XOR = np.array([[0, 0], [0, 1], [1, 0], [1, 1]]), np.array([-1, 1, 1, -1])
MOONS = datasets.make_moons(300, noise=0.25, random_state=0)
IRIS = datasets.load_iris(return_X_y=True)
kernels = pytest.mark.parametrize("kernel", [{"kernel": "rbf"}, {"kernel": "poly", "coef0": 1}], ids=str)
learners = pytest.mark.parametrize("kind", [Perceptron, SVM, Logistic])


def test_the_dual_form_of_three_points():
    clf = Perceptron.textbook(**N).fit([[3, 3], [4, 3], [1, 1]], [1, 1, -1])
    assert (sum(clf.history_.updates), clf.equation()) == (7, "1·x1 + 1·x2 - 3")
    assert (clf.support_.tolist(), clf.dual_coef_.tolist()) == ([0, 2], [[2, -5]])


@pytest.mark.parametrize("keep", ["auto", "last", "best", "average"])
@pytest.mark.parametrize("multiclass", ["joint", "ovr", "ovo"])
def test_the_perceptrons_weights_are_a_sum_of_scaled_rows(keep, multiclass):
    X, y = IRIS
    clf = Perceptron(scale="standard", keep=keep, multiclass=multiclass, epochs=30).fit(X, y)
    np.testing.assert_allclose(clf.dual_coef_ @ scale(X)[clf.support_], clf.coef_ * X.std(axis=0), atol=1e-8)


def test_a_pickled_linear_perceptron_holds_no_rows():
    X, y = MOONS
    stored = pickle.dumps(Perceptron().fit(X, y))
    assert X[100:110].tobytes() not in stored
    assert not hasattr(pickle.loads(stored), "dual_coef_")


def test_kernel_perceptron_on_xor():
    clf = Perceptron.textbook(fit_intercept=False, **N, **SQUARE).fit(CORNERS, XOR)
    assert (clf.dual_coef_.tolist(), clf.support_.tolist()) == ([[-7, 5, 5, -4]], [0, 1, 2, 3])
    assert (clf.n_iter_, clf.history_.updates[-1], clf.stopped_) == (8, 0, "separated")
    assert clf.equation() == (
        "-7·K(x, [0, 0]) + 5·K(x, [0, 1]) + 5·K(x, [1, 0]) - 4·K(x, [1, 1])\nwhere K(x, s) = (1·x·s + 1)^2"
    )


def test_kernel_svm_on_xor():
    svm = SVM.textbook(C=np.inf, **SQUARE).fit(2 * CORNERS - 1, XOR)
    np.testing.assert_allclose(svm.dual_coef_, [XOR / 8], atol=1e-8)
    points = np.random.default_rng(0).standard_normal((20, 2))
    np.testing.assert_allclose(svm.decision_function(points), -points.prod(axis=1), atol=1e-6)
    assert svm.margin_ == pytest.approx(2**0.5)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("kernel", [SQUARE, {"kernel": "rbf", "gamma": 0.3}], ids=str)
def test_the_perceptron_is_the_naive_dual_one(kernel, seed):
    """Small whole numbers make many ties."""
    rng = np.random.default_rng(seed)
    X, y = rng.integers(-2, 3, (25, 3)), rng.choice([-1, 1], 25)
    K = pairwise_kernels(X, metric=kernel["kernel"], filter_params=True, **kernel)
    parts = np.zeros(len(y))
    for _ in range(15):
        for i in range(len(y)):
            parts[i] += y[i] * (y[i] * round(parts @ K[i] + parts.sum(), 12) <= 0)
    clf = Perceptron.textbook(epochs=15, **N, **kernel).fit(X, y)
    assert clf.dual_coef_[0].tolist() == parts[parts != 0].tolist()
    np.testing.assert_allclose(clf.decision_function(X), K @ parts + parts.sum(), atol=1e-9)


@pytest.mark.parametrize("C", [0.1, 100])
@pytest.mark.parametrize(
    "kernel",
    [
        {"kernel": "rbf"},
        {"kernel": "rbf", "gamma": "auto"},
        {"kernel": "poly"},
        {"kernel": "poly", "coef0": 2},
    ],
    ids=str,
)
@pytest.mark.parametrize("name", ["moons", "cancer"])
def test_scores_are_libsvms(name, kernel, C):
    X, y = MOONS if name == "moons" else datasets.load_breast_cancer(return_X_y=True)
    X = scale(X) + 0.5
    ours, theirs = SVM(C=C, scale=None, **kernel), SVC(C=C, tol=1e-8, **kernel)
    scores = [model.fit(X[::2], y[::2]).decision_function(X) for model in (ours, theirs)]
    np.testing.assert_allclose(*scores, atol=1e-3, rtol=1e-3)
    assert len(set(ours.support_) ^ set(theirs.support_)) <= 1


def test_pairs_are_libsvms():
    X, y = IRIS
    ours = SVM.textbook(kernel="rbf", multiclass="ovo").fit(X, y)
    theirs = SVC(tol=1e-8, decision_function_shape="ovo").fit(X, y)
    np.testing.assert_allclose(ours.hyperplanes_.scores(X), -theirs.decision_function(X), atol=1e-3)


def test_a_hard_margin_parts_any_distinct_rows():
    X, y = MOONS
    svm = SVM(kernel="rbf", gamma=20, C=np.inf).fit(X, y)
    assert svm.stopped_ == "separated"
    assert (svm.decision_function(X) * (2 * y - 1)).min() == pytest.approx(1, abs=1e-3)


@kernels
def test_landmarks_are_nystroems_features(kernel):
    X, y = datasets.make_classification(500, 8, random_state=0)
    ours = Logistic(scale=None, gamma=0.1, landmarks=40, **kernel).fit(X, y)
    features = Nystroem(gamma=0.1, n_components=40, **kernel).fit(X[ours.support_]).transform(X)
    assert len(ours.support_) == 40
    np.testing.assert_allclose(
        ours.predict_proba(X), Logistic(scale=None).fit(features, y).predict_proba(features), atol=1e-4
    )


@learners
@kernels
@pytest.mark.parametrize("landmarks", ["auto", 30])
def test_it_survives_saving_and_pickling(kind, kernel, landmarks, tmp_path, caplog):
    X, y = IRIS
    clf = kind(landmarks=landmarks, **kernel).fit(X, y, np.arange(150) > 0)
    clf.save(path := tmp_path / "kernel.linsep")
    assert f"contains {clf.hyperplanes_.kernel.n_landmarks} training rows" in caplog.text
    for twin in kind.load(path), pickle.loads(pickle.dumps(clf)):
        assert np.array_equal(twin.decision_function(X), clf.decision_function(X))
        assert np.array_equal(twin.dual_coef_, clf.dual_coef_)
        assert np.array_equal(X[twin.support_], clf.hyperplanes_.kernel.landmarks)
    model = linsep.load(path)
    assert model.predict(X).tolist() == [clf.predict_one(x) for x in X]
    assert (model.strongest(), hasattr(model, "coef_"), hasattr(clf, "coef_")) == ([], False, False)


@kernels
@pytest.mark.parametrize("stays_sparse", [False, True])
def test_sparse_rows_give_the_same_model(kernel, stays_sparse, monkeypatch, tmp_path):
    monkeypatch.setattr(feature_space, "DENSE_LANDMARKS", 0 if stays_sparse else 1 << 20)
    X, y = datasets.load_digits(n_class=2, return_X_y=True)
    sparse, expected = (
        scipy.sparse.csr_matrix(X[:80]),
        Logistic(**kernel).fit(X[:80], y[:80]).decision_function(X),
    )
    Logistic(**kernel).fit(sparse, y[:80]).save(tmp_path / "sparse.linsep")
    clf = Logistic.load(tmp_path / "sparse.linsep")
    for rows in X, scipy.sparse.csr_array(X):
        np.testing.assert_allclose(clf.decision_function(rows), expected, atol=1e-6)


@learners
def test_a_learner_can_change_its_kernel(kind):
    X, y = MOONS
    clf = kind().fit(X, y)
    for kernel in "rbf", "linear":
        fresh = kind(kernel=kernel).fit(X, y)
        assert np.array_equal(
            clf.set_params(kernel=kernel).fit(X, y).decision_function(X), fresh.decision_function(X)
        )
        assert clf.predict_one(X[0]) == fresh.predict(X)[0]


def test_predicting_needs_neither_numba_nor_scikit_learn(tmp_path):
    SVM(kernel="rbf").fit(CORNERS, XOR).save(tmp_path / "xor.linsep")
    code = (
        "import sys, linsep; print(*linsep.load('xor.linsep').predict([[0, 0], [0, 1]]), "
        "{'numba', 'sklearn'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True) == "-1 1 set()\n"


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: Perceptron(kernel="rbf").partial_fit(CORNERS, XOR), "all its rows at once"),
        (lambda: Perceptron(kernel="rbf").fit(CORNERS, XOR).learn_one([0, 0], 1), "all its rows at once"),
        (lambda: Perceptron(kernel="rbf", init=[1, 1]).fit(CORNERS, XOR), "no init"),
        (lambda: Logistic(kernel="rbf", l1=0.1).fit(CORNERS, XOR), "no weights for l1"),
        (lambda: SVM.textbook(kernel="poly", gamma=1, degree=9).fit(CORNERS * 1e20, XOR), "overflow"),
        (lambda: SVM(kernel="rbf").fit(CORNERS, XOR).predict([[0, np.inf]]), "infinity at row 0"),
    ],
)
def test_refusals(attempt, message):
    with pytest.raises(InputError, match=message):
        attempt()
