"""What the curves draw is what scikit-learn computes."""

import numpy as np
import pytest
from matplotlib.figure import Figure
from sklearn import metrics as reference

from linsep import InputError, Logistic, Perceptron, plot


@pytest.fixture(scope="module")
def fitted():
    generator = np.random.default_rng(0)
    X = generator.normal(size=(20_000, 2))
    y = (generator.random(len(X)) < 1 / (1 + np.exp(3 - 1.5 * X[:, 0]))).astype(int)
    return Logistic().fit(X, y), X, y


def drawn(kind, *subject):
    ax = kind(*subject, figure=Figure()).ax
    return ax.get_title(), [line.get_xydata().T for line in ax.lines]


def test_roc_encloses_the_auc_and_marks_the_cutoff(fitted):
    model, X, y = fitted
    title, ((across, up), _, here) = drawn(plot.roc, *fitted)
    auc, flagged = reference.roc_auc_score(y, model.decision_function(X)), model.predict(X)
    assert f"{auc:.3f}" in title
    assert np.trapezoid(up, across) == pytest.approx(auc, abs=1e-3)
    assert here.ravel() == pytest.approx([flagged[y == 0].mean(), flagged[y == 1].mean()])


def test_precision_and_recall_enclose_the_average_precision(fitted):
    model, X, y = fitted
    _, ((recall, precision), *_) = drawn(plot.precision_recall, *fitted)
    expected = reference.average_precision_score(y, model.decision_function(X))
    assert np.diff(recall) @ precision[1:] == pytest.approx(expected, abs=2e-3)


def test_lift_in_the_top_tenth(fitted):
    model, X, y = fitted
    _, ((shares, lifts), *_) = drawn(plot.lift, *fitted)
    top = np.argsort(-model.decision_function(X))[: len(y) // 10]
    assert np.interp(0.1, shares, lifts) == pytest.approx(y[top].mean() / y.mean())


def test_calibration_shows_inflated_probabilities(fitted):
    _, X, y = fitted
    _, ((given, observed), _) = drawn(plot.calibration, *fitted)
    assert observed == pytest.approx(given, abs=0.04)
    _, ((given, observed), _) = drawn(plot.calibration, Logistic(class_weight="balanced"), X, y)
    assert (observed < given).all()
    with pytest.raises(InputError, match="--calibrate"):
        drawn(plot.calibration, Perceptron(), X, y)


def test_each_cutoff_has_the_recall_that_it_gives(fitted):
    model, X, y = fitted
    _, ((cutoffs, recalls), _, _, (own, _)) = drawn(plot.cutoff, *fitted)
    chances = model.predict_proba(X)[y == 1, 1]
    assert recalls == pytest.approx([(chances >= cutoff - 1e-12).mean() for cutoff in cutoffs])
    assert own.tolist() == [0.5, 0.5]
