import numpy as np
import pytest
from held_rows import fold_masks
from sklearn.datasets import load_wine
from sklearn.model_selection import cross_val_score

import linsep
from linsep import Adaline, InputError, Perceptron
from linsep.learners import LEARNERS


def test_every_learner_gets_what_scikit_learn_measures_on_the_same_folds():
    X, y = load_wine(return_X_y=True)
    splits = fold_masks("wine", 3, seed=2)
    comparison = linsep.compare("wine", folds=3, seed=2)
    assert sorted(entry.name for entry in comparison) == sorted(LEARNERS)
    assert (np.diff([entry.accuracy for entry in comparison]) <= 0).all()
    for entry in comparison:
        estimator = getattr(linsep, type(entry.learner).__name__)(**entry.learner.get_params())
        np.testing.assert_allclose(entry.scores.accuracies, cross_val_score(estimator, X, y, cv=splits))


def test_a_learner_that_fails_does_not_stop_the_others():
    good, bad = linsep.compare("wine", learners=[Adaline.textbook(), "perceptron"])
    assert (good.name, good.error, bad.name, bad.accuracy) == ("perceptron", None, "adaline", None)
    assert "diverge" in bad.error


def test_a_parameter_goes_to_the_learners_that_have_it():
    entries = {entry.name: entry for entry in linsep.compare("wine", learners=["svm", "perceptron"], C=0.5)}
    assert entries["svm"].learner.C == 0.5
    with pytest.raises(InputError, match="has no --C"):
        linsep.compare("wine", learners=["perceptron"], C=0.5)


def test_learners_of_one_kind_are_told_apart():
    comparison = linsep.compare("wine", learners=[Perceptron(), Perceptron(keep="last")])
    assert {entry.name for entry in comparison} == {"Perceptron()", "Perceptron(keep='last')"}


def test_a_list_tries_each_value_on_the_learners_that_have_it():
    entries = {entry.name: entry for entry in linsep.compare("wine", learners=["svm", "winnow"], C=[1e-4, 1])}
    assert entries.keys() == {"svm C=0.0001", "svm C=1", "winnow"}
    assert entries["svm C=0.0001"].accuracy == linsep.compare("wine", learners="svm", C=1e-4)[0].accuracy


@pytest.mark.parametrize(
    ("counts", "measure"),
    [((150, 150), "accuracy"), ((280, 20), "auc"), ((260, 20, 20), "balanced_accuracy")],
)
def test_the_measure_suits_the_classes(counts, measure):
    y = np.repeat(range(len(counts)), counts)
    table = np.c_[np.random.default_rng(0).normal(size=(len(y), 3)) + y[:, None] / 2, y]
    comparison = linsep.compare(table, learners=["logistic", "perceptron", "least-squares"]).to_dict()
    figures = [entry[measure] for entry in comparison["learners"]]
    assert comparison["ranked_by"] == measure
    assert figures == sorted(figures, reverse=True)


@pytest.mark.parametrize("count", [1, 5])
def test_folds_that_cannot_be_had(count):
    with pytest.raises(InputError, match="--folds"):
        linsep.compare("xor", folds=count)
