"""Calibrated probabilities against those of the model that made the labels, fitted to the same rows."""

import numpy as np
import pytest
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

import linsep


@pytest.mark.parametrize(
    ("n_rows", "n_classes", "seed", "options"),
    [(2000, 6, 0, {}), (2000, 6, 2, {}), (400, 10, 0, {"multiclass": "ovo"})],
    ids=["scores that hardly vary", "weights of 0 in every fold", "many planes for few rows"],
)
def test_calibration_nears_the_logistic_model(n_rows, n_classes, seed, options):
    """Some planes of the SVM have no weights here, so a gap remains."""
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((n_rows + 5000, 8))
    chances = softmax(X @ rng.normal(0, 0.5, (8, n_classes)), axis=1)
    y = (chances.cumsum(axis=1) < rng.random((len(X), 1))).sum(axis=1)
    ours = linsep.train(np.c_[X, y][:n_rows], learner="svm", calibrate=True, holdout=0, **options).model
    theirs = LogisticRegression().fit(X[:n_rows], y[:n_rows])
    reached, best = (log_loss(y[n_rows:], model.predict_proba(X[n_rows:])) for model in (ours, theirs))
    assert reached == pytest.approx(best, rel=0.16)
