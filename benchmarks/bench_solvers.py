"""Whole `fit` calls of `SVM`, `Logistic` and `LeastSquares`, beside scikit-learn, LIBLINEAR and Snap ML.

Every library gets the same problem: C = 1 (for least squares a ridge of 1), the plain hinge, no scaling, and
both cores where it can use them. Quality is how far the objective lies above the best that any of them
reached. LIBLINEAR and Snap ML also penalise the bias, which the objective does not. The SVM learns more
than two classes one against the rest, as they do.

A peer runs at its default tolerance. One that ends more than 0.1% above linsep within a second is run again
at a hundredth of that tolerance, and if still that far off counts only when all are. A slower one counts
as it is. Each side is also timed with BLAS on one thread, and the better time counts.
"""

import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import scipy.sparse
import snapml
from harness import Line, Timing
from liblinear import liblinearutil
from scipy.special import logsumexp
from sklearn import datasets
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.preprocessing import scale
from sklearn.svm import SVC, LinearSVC
from threadpoolctl import threadpool_limits

from linsep import SVM, LeastSquares, Logistic
from linsep.threads import CORES

NEAR = 1e-3


def labelled(X, n_classes, noise, rng):
    scores = X @ rng.standard_normal((X.shape[1], 1 if n_classes == 2 else n_classes))
    scores = (scores - scores.mean(axis=0)) / scores.std(axis=0) + noise * rng.standard_normal(scores.shape)
    return X, (scores[:, 0] > 0).astype(int) if n_classes == 2 else scores.argmax(axis=1)


def dense(n_rows, n_features, n_classes=2, noise=0.3):
    rng = np.random.default_rng(0)
    return labelled(rng.standard_normal((n_rows, n_features)), n_classes, noise, rng)


def text(n_rows, n_features, words, n_classes=2, noise=0.3):
    """Rows of length 1, whose columns are as unevenly common as words are."""
    rng = np.random.default_rng(0)
    columns = (n_features ** rng.random(n_rows * words) ** 0.6).astype(np.int32) - 1
    starts = np.arange(0, n_rows * words + 1, words, dtype=np.int32)
    X = scipy.sparse.csr_matrix((rng.random(len(columns)), columns, starts), (n_rows, n_features))
    X.sum_duplicates()
    X.data /= np.repeat(scipy.sparse.linalg.norm(X, axis=1), np.diff(X.indptr))
    return labelled(X, n_classes, noise, rng)


def objective(kind, X, y, coef, intercept):
    scores = X @ coef.T.astype(float) + intercept
    signs = np.where(y[:, None] == ([1] if len(coef) == 1 else np.arange(len(coef))), 1, -1)
    if kind is LeastSquares:
        return np.sum(coef**2) + np.sum((scores - signs) ** 2)
    if kind is SVM:
        losses = np.maximum(0, 1 - signs * scores)
    elif len(coef) == 1:
        losses = np.logaddexp(0, -signs * scores)
    else:
        losses = logsumexp(scores, axis=1) - scores[signs > 0]
    return np.sum(coef**2) / 2 + losses.sum()


def estimator(kind, tol, **settings):
    def fit(X, y, tighter):
        longer = {"max_iter": round(1000 / tighter)} if kind is LinearSVC else {}
        model = kind(tol=tol * tighter, **settings, **longer).fit(X, y)
        return np.atleast_2d(model.coef_), model.intercept_

    return fit


def liblinear(solver, tol):
    def fit(X, y, tighter):
        model = liblinearutil.train(y, X, f"-s {solver} -B 1 -e {tol * tighter} -q")
        labels = model.get_labels()
        planes = [
            model.get_decfun(labels.index(label))
            for label in (range(len(labels)) if len(labels) > 2 else [1])
        ]
        return np.array([plane[0] for plane in planes]), np.array([plane[1] for plane in planes])

    return fit


def peers_of(kind, X, y):
    two_classes, small, sparse = y.max() == 1, X.shape[0] < 5000, scipy.sparse.issparse(X)
    snap = {"fit_intercept": True, "n_jobs": CORES, "regularizer": 1.0}
    if kind is LeastSquares:
        return {"scikit-learn": estimator(RidgeClassifier, 1e-4)}
    if kind is SVM:
        return {
            "Snap ML": estimator(snapml.SupportVectorMachine, 1e-3, **snap),
            # For dense rows, scikit-learn's copy of LIBLINEAR is much quicker to take them in.
            "LIBLINEAR": liblinear(3, 0.1)
            if sparse
            else estimator(LinearSVC, 0.1, loss="hinge", random_state=0),
            **({"scikit-learn": estimator(SVC, 1e-3, kernel="linear")} if small and two_classes else {}),
        }
    peers = {"scikit-learn": estimator(LogisticRegression, 1e-4, max_iter=1000)}
    if two_classes:  # the others have no softmax
        peers["Snap ML"] = estimator(snapml.LogisticRegression, 1e-3, **snap)
        peers["LIBLINEAR"] = (
            liblinear(0, 0.01) if sparse else estimator(LogisticRegression, 0.01, solver="liblinear")
        )
    return peers


def best_time(fit: Callable, measure: Callable, runs: int) -> tuple[float, float]:
    """The best time, with BLAS on one thread and on all in turn, and the objective."""
    times = []
    for threads in None, 1:
        with threadpool_limits(threads, "blas"):
            for _ in range(runs):
                start = time.perf_counter()
                planes = fit()
                times.append(time.perf_counter() - start)
    return min(times), measure(*planes)


def compare(name: str, X, y) -> Iterator[Line]:
    warnings.simplefilter("ignore")
    for kind in SVM, Logistic, LeastSquares:
        measure = partial(objective, kind, X, y)
        own = {LeastSquares: {"l2": 1 / len(y)}, SVM: {"multiclass": "ovr"}, Logistic: {}}
        learner = kind(scale=None, **own[kind])
        runs = 8 if X.size < 1e5 else 1

        def fit_ours(learner=learner):
            return learner.fit(X, y).coef_, learner.intercept_

        fit_ours()  # loads the kernels
        seconds, value = best_time(fit_ours, measure, runs)
        ours, results, stalled = Timing(seconds), {}, set()
        for peer, fit in peers_of(kind, X, y).items():
            seconds, reached = results[peer] = best_time(partial(fit, X, y, 1), measure, runs)
            if reached > value * (1 + NEAR) and seconds < 1:
                results[peer] = best_time(partial(fit, X, y, 0.01), measure, runs)
                if results[peer][1] > value * (1 + NEAR):
                    stalled.add(peer)
        best = min(value, *(reached for _, reached in results.values()))
        ours.quality = f"+{value / best - 1:.0e}"
        peers = {
            peer: Timing(seconds, quality=f"+{reached / best - 1:.0e}")
            for peer, (seconds, reached) in results.items()
            if peer not in stalled or len(stalled) == len(results)
        }
        yield Line(f"`{kind.__name__}`, {name}", ours, peers)


def large() -> Iterator[Line]:
    yield from compare("500k × 100", *dense(500_000, 100))


def sparse() -> Iterator[Line]:
    yield from compare("sparse 200k × 50k, 60 a row", *text(200_000, 50_000, 60))


def small() -> Iterator[Line]:
    for name in ("iris", "breast_cancer", "digits"):
        X, y = getattr(datasets, f"load_{name}")(return_X_y=True)
        yield from compare(f"{name}, standardised", scale(X), y)


def shapes() -> Iterator[Line]:
    yield from compare("300k × 8", *dense(300_000, 8))
    yield from compare("20k × 50, 10 classes", *dense(20_000, 50, 10))
    yield from compare("500 × 10k", *dense(500, 10_000))
    yield from compare("sparse 8k × 30k, 20 classes", *text(8000, 30_000, 100, 20))


TITLE = "Solvers"
CASES = [large, sparse, small, shapes]
