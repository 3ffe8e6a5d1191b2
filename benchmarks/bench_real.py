"""Each library's defaults on public tables, from the folder that `LINSEP_TEST_DATA` names.

A whole `fit` call on four fifths of the rows, as linsep's column plan encodes them, with the accuracy on the
other fifth. The peer is `StandardScaler` and the nearest scikit-learn classifier. Each side stops by its own
rule, so the work differs: this is what a user waits for.
"""

import os
import warnings
from functools import partial
from pathlib import Path

import numpy as np
from harness import Line, time_call
from peers import averaged_perceptron
from sklearn import linear_model, svm
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import linsep
from linsep.data import Selection, load, open_source

LABELS = {"sonar.csv": None, "credit-g.arff": None, "letter-recognition.data": 1, "adult.data": None}
PEERS = {
    linsep.Perceptron: averaged_perceptron(random_state=0),
    linsep.Neuron: linear_model.SGDClassifier(loss="log_loss", random_state=0),
    linsep.LeastSquares: linear_model.RidgeClassifier(),
    linsep.SVM: svm.LinearSVC(loss="hinge", random_state=0),
    linsep.Logistic: linear_model.LogisticRegression(),
}


def accuracy(X, y, clf):
    return f"{clf.score(X, y):.1%}"


def tables():
    warnings.simplefilter("ignore")
    for name, label in LABELS.items():
        data = load(open_source(Path(os.environ["LINSEP_TEST_DATA"], name)), Selection(label=label))
        X = data.plan.encode(data.table).X
        X = X if isinstance(X, np.ndarray) else X.toarray()
        X, X_test, y, y_test = train_test_split(X, data.y, test_size=0.2, stratify=data.y, random_state=0)
        for learner, peer in PEERS.items():
            ours, theirs = (
                time_call(
                    partial(clf.fit, X, y), partial(accuracy, X_test, y_test), 10 if len(y) < 5000 else 2
                )
                for clf in (learner(), make_pipeline(StandardScaler(), peer))
            )
            work = f"`{learner.__name__}`, {Path(name).stem}, {len(y):,} × {X.shape[1]}"
            yield Line(work, ours, {"scikit-learn": theirs})


def auc(X, y, clf):
    return f"AUC {roc_auc_score(y, clf.decision_function(X)):.3f}, {clf.score(X, y):.1%}"


def rare_class():
    """Against logistic regression, whose AUC every default should come within 0.02 of."""
    data = load(
        open_source(Path(os.environ["LINSEP_TEST_DATA"], "benchmarks/business/travel-train.csv.gz")),
        Selection(),
    )
    X = data.plan.encode(data.table).X.toarray()
    X, X_test, y, y_test = train_test_split(X, data.y, test_size=0.2, stratify=data.y, random_state=0)
    peer = make_pipeline(StandardScaler(), linear_model.LogisticRegression())
    theirs = time_call(partial(peer.fit, X, y), partial(auc, X_test, y_test), 2)
    for learner in linsep.Perceptron, linsep.Neuron, linsep.LeastSquares, linsep.SVM:
        ours = time_call(partial(learner().fit, X, y), partial(auc, X_test, y_test), 2)
        yield Line(f"`{learner.__name__}`, travel, 1.5% claims", ours, {"logistic regression": theirs})


TITLE = "Real tables"
CASES = [tables, rare_class]
