"""Crammer and Singer's SVM, the hard margin, and the dual coefficients."""

import numpy as np
import pytest
import scipy.sparse
from sklearn import datasets
from sklearn.svm import SVC, LinearSVC
from solvers.objectives import SOLVED, joint_objective, joint_programme, table

from linsep import SVM
from linsep.errors import InputError

TABLES = {
    "raw wine": lambda: datasets.load_wine(return_X_y=True),
    "tall, badly scaled": lambda: table(1500, 5, 4, decades=1.5, offset=3),
    "coordinates": lambda: table(200, 60, 4),
    "sparse": lambda: table(150, 400, 3, density=0.03),
    "too wide for Newton's method": lambda: table(60, 1100, 3, density=0.02),
}


@pytest.mark.parametrize("name", TABLES)
@pytest.mark.parametrize("C", [0.01, 1, 1000])
def test_it_reaches_the_optimum(name, C):
    X, y = TABLES[name]()
    weights = np.random.default_rng(0).uniform(0.5, 2, len(y))
    svm = SVM(C=C, scale=None).fit(X, y, weights)
    best = joint_objective(*joint_programme(X, y, C * weights), X, y, C * weights)
    assert svm.stopped_ in SOLVED
    assert joint_objective(svm.coef_, svm.intercept_, X, y, C * weights) == pytest.approx(best, rel=1.1e-4)


def test_without_a_bias_it_is_liblinears():
    X, y = table(300, 8, 5)
    ours = SVM(scale=None, fit_intercept=False).fit(X, y)
    theirs = LinearSVC(multi_class="crammer_singer", fit_intercept=False, tol=1e-6, random_state=0).fit(X, y)
    reached, best = (joint_objective(model.coef_, 0, X, y, 1) for model in (ours, theirs))
    assert not ours.intercept_.any()
    assert reached == pytest.approx(best, rel=1e-4)


def test_ordered_classes_are_separated():
    y = np.arange(200) // 40
    X = y[:, None] + np.random.default_rng(0).uniform(-0.2, 0.2, (200, 1))
    assert SVM().fit(X, y).stopped_ == "separated"
    assert SVM(multiclass="ovr").fit(X, y).score(X, y) < 0.9


def test_hard_margin_of_three_points(tmp_path):
    SVM.textbook(C=np.inf).fit([[3, 3], [4, 3], [1, 1]], [1, 1, -1]).save(tmp_path / "svm.linsep")
    svm = SVM.load(tmp_path / "svm.linsep")
    assert (svm.equation(), svm.support_.tolist(), svm.C) == ("0.5·x1 + 0.5·x2 - 2", [0, 2], np.inf)
    np.testing.assert_allclose(svm.dual_coef_, [[0.25, -0.25]], atol=1e-7)


@pytest.mark.parametrize("unit", [1e-6, 1, 1e6])
@pytest.mark.parametrize("shape", [(200, 4, 2), (200, 4, 3), (4000, 4, 2), (40, 400, 2), (40, 400, 3)])
def test_a_hard_margin_is_the_limit_of_soft_ones_in_any_unit(shape, unit):
    X, y = table(*shape, noise=0)
    hard, soft = SVM.textbook(C=np.inf).fit(X * unit, y), SVM.textbook(C=1e8).fit(X, y)
    assert hard.stopped_ == "separated"
    assert np.linalg.norm(hard.coef_) * unit == pytest.approx(np.linalg.norm(soft.coef_), rel=2e-4)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_a_hard_margin_needs_separable_rows(n_classes):
    with pytest.raises(InputError, match="no hyperplane was found that separates the rows"):
        SVM(C=np.inf).fit(*table(100, 3, n_classes))


def test_dual_coefficients_are_libsvms():
    X, y = table(200, 5)
    ours, theirs = SVM(scale=None).fit(X, y), SVC(kernel="linear", tol=1e-9).fit(X, y)
    order = theirs.support_.argsort()
    assert ours.support_.tolist() == theirs.support_[order].tolist()
    np.testing.assert_allclose(ours.dual_coef_, theirs.dual_coef_[:, order], atol=1e-4)


@pytest.mark.parametrize("multiclass", ["joint", "ovr", "ovo"])
@pytest.mark.parametrize("shape", [(9000, 4, 3), (50, 300, 3), (600, 300, 3, 0.5, 0.03)])
def test_the_weights_are_a_sum_of_the_support_rows(shape, multiclass):
    X, y = table(*shape)
    svm = SVM(scale=None, multiclass=multiclass).fit(X, y)
    summed = svm.dual_coef_ @ scipy.sparse.csr_array(X)[svm.support_]
    np.testing.assert_allclose(summed, svm.coef_, atol=0.01 * np.abs(svm.coef_).max())
