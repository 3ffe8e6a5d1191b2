"""The defaults, on raw public tables, against scikit-learn."""

import warnings

import numpy as np
from sklearn import linear_model
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from linsep import Perceptron
from linsep.data import Selection, load, open_source
from linsep.readers.options import ReadOptions

LABELS = {
    "banknote_authentication.csv": None,
    "breast-cancer-wisconsin.data": None,
    "Heart.csv": None,
    "house-votes-84.data": 1,
    "ionosphere.csv": None,
    "iris.data": None,
    "letter-recognition.data": 1,
    "pendigits.tra": None,
    "penguins.csv": 1,
    "pima-indians-diabetes.csv": None,
    "processed.cleveland.data": None,
    "seeds_dataset.txt": None,
    "sonar.csv": None,
    "winequality-red.csv": None,
}


SEEDS = 5


def test_defaults_match_logistic_regression_and_halve_the_plain_perceptrons_errors(shared_data):
    logistic = make_pipeline(StandardScaler(), linear_model.LogisticRegression())
    learners, accuracies = (Perceptron(), logistic, linear_model.Perceptron()), []
    for name, label in LABELS.items():
        data = load(open_source(shared_data / name, ReadOptions()), Selection(label=label))
        X = data.plan.encode(data.table).X
        # On a small table, the luck of one set of folds outweighs the difference between the first two.
        seeds = range(SEEDS if len(data.y) < 5000 else 1)
        folds = [
            fold
            for seed in seeds
            for fold in StratifiedKFold(5, shuffle=True, random_state=seed).split(X, data.y)
        ]
        with warnings.catch_warnings(action="ignore"):
            accuracies.append([cross_val_score(clf, X, data.y, cv=folds).mean() for clf in learners])
    ours, scaled_logistic, plain = np.mean(accuracies, axis=0)
    print(f"linsep {ours:.2%}, logistic regression {scaled_logistic:.2%}, plain perceptron {plain:.2%}")
    assert ours >= scaled_logistic
    assert 1 - ours <= (1 - plain) / 2
