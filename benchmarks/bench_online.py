"""Whole `fit` calls of five epochs without scaling, unless a line says otherwise, on generated rows with 5%
wrong labels. The limit is one matrix-vector product per epoch on one core. Quality is the training accuracy,
or the objective where the learner has one."""

import gzip
import warnings
from pathlib import Path

import numpy as np
from harness import Line, time_call
from made_up import dense, words
from peers import averaged_perceptron
from sklearn import linear_model
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

import linsep

EPOCHS = 5
FASHION = Path("/usr/share/datasets/fashion-mnist")
OURS = {"scale": None, "epochs": EPOCHS, "patience": None}
THEIRS = {"max_iter": EPOCHS, "tol": None}
L2 = 1e-4

warnings.simplefilter("ignore")


def race(work, X, y, ours, theirs, target=2.0, quality=None, test=None, limited=True):
    quality = quality or (lambda clf: f"{clf.score(*(test or (X, y))):.2%}")
    limit = None
    if limited:
        weights = np.ones(X.shape[1], X.dtype)
        with threadpool_limits(1):
            limit = EPOCHS * time_call(lambda: X @ weights).seconds
    peer = time_call(lambda: theirs.fit(X, y), quality)
    return Line(work, time_call(lambda: ours.fit(X, y), quality), {"scikit-learn": peer}, target, limit)


def perceptrons(work, X, y, target=2.0, orders=(True, False), **options):
    for shuffle in orders:
        ours = linsep.Perceptron(shuffle=shuffle, multiclass="ovr", **OURS)
        theirs = averaged_perceptron(shuffle=shuffle, n_jobs=2, **THEIRS)
        yield race(f"{work}, {'shuffled' if shuffle else 'in order'}", X, y, ours, theirs, target, **options)


def tall():
    for dtype in (np.float64, np.float32):
        yield from perceptrons(f"Perceptron, 1M × 100 {dtype.__name__}", *dense(10**6, 100, dtype=dtype), 3)


def narrow():
    yield from perceptrons("Perceptron, 2M × 8", *dense(2 * 10**6, 8))


def wide():
    yield from perceptrons("Perceptron, 50k × 2000", *dense(50_000, 2000))


def sparse():
    yield from perceptrons("Perceptron, sparse 700k × 47k, 75 a row", *words(700_000, 47_000, 75))


def ten_classes():
    yield from perceptrons("Perceptron, 60k × 784, ten classes", *dense(60_000, 784, 10), 6, [True])


def fashion_mnist(part):
    images, labels = (gzip.decompress(next(FASHION.glob(f"{part}-{kind}*")).read_bytes()) for kind in "il")
    return np.frombuffer(images, np.uint8, offset=16).reshape(-1, 784) / 255, np.frombuffer(
        labels, np.uint8, offset=8
    )


def defaults():
    X, y = dense(1_100_000, 100)
    scaled = make_pipeline(StandardScaler(), averaged_perceptron(n_jobs=2))
    options = {"test": (X[10**6 :], y[10**6 :]), "limited": False}
    yield race(
        "Defaults with scaling, 1M × 100, test accuracy",
        X[: 10**6],
        y[: 10**6],
        linsep.Perceptron(),
        scaled,
        3,
        **options,
    )


def fashion():
    X, y = fashion_mnist("train")
    test = fashion_mnist("t10k")
    yield from perceptrons("Perceptron, Fashion-MNIST, test accuracy", X, y, 6, [True], test=test)
    scaled = make_pipeline(StandardScaler(), averaged_perceptron(n_jobs=2))
    yield race(
        "Defaults with scaling, Fashion-MNIST, test accuracy",
        X,
        y,
        linsep.Perceptron(),
        scaled,
        test=test,
        limited=False,
    )


LOSSES = {
    "hinge": ("hinge", lambda margin: np.maximum(0, 1 - margin)),
    "logistic": ("log_loss", lambda margin: np.logaddexp(0, -margin)),
}


def relatives(shape, X, y):
    for loss, (their_name, formula) in LOSSES.items():

        def objective(clf, formula=formula):
            losses = formula((2 * y - 1) * clf.decision_function(X))
            return f"{losses.mean() + L2 / 2 * np.sum(clf.coef_**2):.4f}"

        theirs = linear_model.SGDClassifier(loss=their_name, alpha=L2, **THEIRS)
        yield race(
            f"Neuron, {loss}, {shape}",
            X,
            y,
            linsep.Neuron(loss=loss, l2=L2 / 2, **OURS),
            theirs,
            2.5,
            objective,
        )
    theirs = linear_model.SGDClassifier(learning_rate="pa1", penalty=None, eta0=1.0, **THEIRS)
    yield race(f"PassiveAggressive, {shape}", X, y, linsep.PassiveAggressive(C=1, **OURS), theirs, 2.5)
    theirs = averaged_perceptron(**THEIRS)
    ours = linsep.Perceptron(keep="average", margin=0, **OURS)
    yield race(f"Averaged perceptron with no margin, {shape}", X, y, ours, theirs, 2.5)
    theirs = linear_model.SGDClassifier(loss="squared_error", eta0=1e-3, learning_rate="constant", **THEIRS)
    yield race(f"Adaline, {shape}", X, y, linsep.Adaline(**OURS), theirs)
    winnow = linsep.Winnow(**OURS)
    yield Line(
        f"Winnow, {shape}", time_call(lambda: winnow.fit(X, y), lambda clf: f"{clf.score(X, y):.2%}"), {}
    )


def dense_relatives():
    yield from relatives("500k × 100", *dense(500_000, 100))


def sparse_relatives():
    yield from relatives("sparse 500k × 47k", *words(500_000, 47_000, 75))


TITLE = "Online learners"
CASES = [tall, narrow, wide, sparse, ten_classes, defaults, fashion, dense_relatives, sparse_relatives]
