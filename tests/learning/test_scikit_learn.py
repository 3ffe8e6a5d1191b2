"""The online learners keep scikit-learn's contract."""

import pickle

import numpy as np
import pyarrow
import pytest
import sklearn
from numpy.testing import assert_array_equal
from sklearn import datasets
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.datasets import load_iris, load_wine
from sklearn.decomposition import PCA
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import linsep
from linsep import Adaline, InputError, Neuron, PassiveAggressive, Perceptron, Winnow
from linsep.learners import LEARNERS
from linsep.readers.builtin import CLASSICS, built_in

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
    with pytest.raises(InputError, match="the order differs"):
        Perceptron().fit(pyarrow.table(X), y).predict(pyarrow.table(X[X.columns[::-1]]))


@pytest.mark.parametrize("name", LEARNERS)
def test_every_learner_that_users_are_handed_is_an_estimator(name, tmp_path):
    run = linsep.train("iris", learner=name, holdout=0, output=tmp_path / "iris.linsep")
    kind = getattr(linsep, type(run.learner).__name__)
    loaded, unpickled = kind.load(tmp_path / "iris.linsep"), pickle.loads(pickle.dumps(run.learner))
    for learner in run.learner, loaded, unpickled, clone(run.learner), run.learner.clone():
        assert type(learner) is kind
        assert isinstance(learner, BaseEstimator)
        assert is_classifier(learner)
        assert kind.__name__ in learner._repr_html_()
    assert_array_equal(unpickled.coef_, run.learner.coef_)


def test_weights_are_routed_through_a_pipeline():
    X, y = load_wine(return_X_y=True)
    weights = np.arange(len(y)) % 3
    with sklearn.config_context(enable_metadata_routing=True):
        routed = make_pipeline(Perceptron().set_fit_request(sample_weight=True))
        routed.fit(X, y, sample_weight=weights)
    assert_array_equal(routed[-1].coef_, Perceptron().fit(X, y, weights).coef_)


def test_no_seed_follows_numpys_own():
    def fit(seed):
        np.random.seed(seed)  # noqa: NPY002
        return Perceptron(random_state=None).fit(*load_wine(return_X_y=True)).coef_.tolist()

    assert fit(1) == fit(1) != fit(2)


@pytest.mark.parametrize("name", CLASSICS)
def test_the_built_in_sets_are_scikit_learns(name):
    bunch, run = getattr(datasets, "load_" + name.replace("-", "_"))(), linsep.train(name, holdout=0)
    names = [column.removesuffix(" (cm)").replace(" ", "_") for column in bunch.feature_names]
    assert built_in(name).columns[:-1] == names
    assert_array_equal(built_in(name).numbers, bunch.data)
    classes = [str(label).replace("class_", "cultivar_") for label in bunch.target_names]
    assert np.mean(run.model.predict(name).astype(str) == np.take(classes, bunch.target)) > 0.95
