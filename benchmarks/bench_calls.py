"""Calls whose cost is mostly overhead, prediction, and data frames. River gets each row as the dictionary it
needs; the comparison with scaling puts its `StandardScaler` in front."""

import warnings
from functools import partial
from itertools import cycle

import numpy as np
import pandas as pd
import polars as pl
from harness import Line, time_call
from made_up import dense, words
from river import linear_model as river_models
from river import preprocessing
from sklearn import linear_model

import linsep

warnings.simplefilter("ignore")


def line(work, ours, peer_name, theirs, target=2.0, loops=1):
    timings = (time_call(call, repeats=5, loops=loops) for call in (ours, theirs))
    return Line(work, next(timings), {peer_name: next(timings)}, target)


def fit_new(learner, X, y, **parameters):
    return learner(**parameters).fit(X, y)


def small_fits():
    for n_rows, n_features, n_classes, target in [(100, 2, 2, 5), (1000, 20, 2, 2), (2000, 30, 7, 2)]:
        X, y = dense(n_rows, n_features, n_classes, noise=0.1)
        for name, options in [("no scaling", {"scale": None}), ("with scaling", {})]:
            yield line(
                f"`fit`, {n_rows} × {n_features}, {n_classes} classes, 10 epochs, {name}",
                partial(fit_new, linsep.Perceptron, X, y, epochs=10, patience=None, **options),
                "scikit-learn",
                partial(fit_new, linear_model.Perceptron, X, y, max_iter=10, tol=None),
                target,
                loops=30,
            )


def one_row():
    X, y = dense(1000, 20)
    ours, theirs = linsep.Perceptron().fit(X, y), linear_model.Perceptron().fit(X, y)
    yield line(
        "`predict`, one row",
        lambda: ours.predict(X[:1]),
        "scikit-learn",
        lambda: theirs.predict(X[:1]),
        10,
        1000,
    )
    rows = cycle(list(zip(X, y.tolist(), strict=True)))
    records = cycle(
        [(dict(enumerate(x)), label == 1) for x, label in zip(X.tolist(), y.tolist(), strict=True)]
    )
    scaled = preprocessing.StandardScaler() | river_models.Perceptron()
    for name, ours, theirs in [
        ("no scaling", linsep.Perceptron.textbook(), river_models.Perceptron()),
        ("with scaling", linsep.Perceptron(), scaled),
    ]:
        for work, use in [("`learn_one`", learn), ("`predict_one`", predict), ("Both in turn", both)]:
            calls = use(ours, rows), use(theirs, records)
            yield line(f"{work}, 20 features, {name}", calls[0], "River", calls[1], loops=10_000)


def learn(model, rows):
    return lambda: model.learn_one(*next(rows))


def predict(model, rows):
    x = next(rows)[0]
    return lambda: model.predict_one(x)


def both(model, rows):
    def step():
        x, label = next(rows)
        model.predict_one(x)
        model.learn_one(x, label)

    return step


def batches():
    X, y = dense(200, 50)
    ours, theirs = linsep.Perceptron().partial_fit(X, y), linear_model.Perceptron().partial_fit(X, y, [0, 1])
    yield line(
        "`partial_fit`, 200 × 50",
        lambda: ours.partial_fit(X, y),
        "scikit-learn",
        lambda: theirs.partial_fit(X, y),
        loops=100,
    )


def predictions(work, X, y, target):
    ours = linsep.Perceptron(epochs=1).fit(X[:5000], y[:5000])
    theirs = linear_model.Perceptron(max_iter=1).fit(X[:5000], y[:5000])
    return line(
        f"`predict`, {work}", lambda: ours.predict(X), "scikit-learn", lambda: theirs.predict(X), target
    )


def large_predictions():
    yield predictions("1M × 100", *dense(10**6, 100), 1.5)
    yield predictions("1M × 100 float32", *dense(10**6, 100, dtype=np.float32), 1.5)
    yield predictions("3M × 4", *dense(3 * 10**6, 4), 1.5)
    yield predictions("200k × 300, 12 classes", *dense(200_000, 300, 12), 1.5)
    yield predictions("sparse 400k × 30k", *words(400_000, 30_000, 60), 1.5)


def frames():
    X, y = dense(400_000, 40)
    names, labels = [f"c{j}" for j in range(40)], np.array(["no", "yes"])[y]
    for library, frame, column in [
        ("pandas", pd.DataFrame(X, columns=names), pd.Series(labels)),
        ("Polars", pl.DataFrame(X, schema=names), pl.Series(labels)),
    ]:
        ours, theirs = (
            linsep.Perceptron(epochs=5, patience=None, scale=None),
            linear_model.Perceptron(max_iter=5, tol=None),
        )
        for work, use in [
            ("`fit`, 5 epochs, text labels", lambda clf, X, y: clf.fit(X, y)),
            ("`predict`", lambda clf, X, y: clf.predict(X)),
        ]:
            calls = [partial(use, clf, frame, column) for clf in (ours, theirs)]
            yield line(
                f"{work}, {library} 400k × 40",
                calls[0],
                "scikit-learn",
                calls[1],
                1.5 if "predict" in work else 2,
            )


TITLE = "Small calls, prediction and frames"
CASES = [small_fits, one_row, batches, large_predictions, frames]
