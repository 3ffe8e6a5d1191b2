"""The online learners keep scikit-learn's contract."""

import pytest
from numpy.testing import assert_array_equal
from sklearn.datasets import load_iris, load_wine
from sklearn.decomposition import PCA
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from linsep import Adaline, InputError, Neuron, PassiveAggressive, Perceptron, Winnow

STEP_SIZES = "A weight scales one step; a repeated row takes several, so the runs differ."


@parametrize_with_checks(
    [Perceptron(), Winnow(), PassiveAggressive(), Neuron(), Adaline()],
    expected_failed_checks=lambda _: {
        "check_sample_weight_equivalence_on_dense_data": STEP_SIZES,
        "check_sample_weight_equivalence_on_sparse_data": STEP_SIZES,
    },
)
def test_estimator_checks(estimator, check):
    check(estimator)


def test_grid_search_in_worker_processes():
    pipeline = make_pipeline(PCA(3), Perceptron())
    grid = {"perceptron__margin": [0, "auto"], "perceptron__keep": ["last", "average"]}
    here, there = (GridSearchCV(pipeline, grid, n_jobs=n).fit(*load_wine(return_X_y=True)) for n in (1, 2))
    assert_array_equal(here.cv_results_["mean_test_score"], there.cv_results_["mean_test_score"])


def test_a_frames_names_are_kept_and_checked():
    X, y = load_iris(return_X_y=True, as_frame=True)
    clf = Perceptron().fit(X[:100], y[:100])
    assert "·petal width (cm)" in clf.equation()
    with pytest.raises(InputError, match="the order differs"):
        clf.predict(X[X.columns[::-1]])
