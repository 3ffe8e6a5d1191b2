"""A fitted model's regions with a million rows, from the call to a 1080 × 735 PNG in memory.

The peer is scikit-learn's `DecisionBoundaryDisplay` on its default 100 × 100 grid, with one `scatter` per
class. It draws every row, and neither finds nor marks the wrong ones. By default linsep predicts every row
but draws a sample; the line that says "every row" does the peer's work in full. The peer cannot draw more
than two features.
"""

import io
from collections.abc import Iterator

import numpy as np
from harness import Line, time_call
from matplotlib.figure import Figure
from scipy.sparse import random_array
from sklearn.inspection import DecisionBoundaryDisplay

from linsep import Perceptron, plot

ROWS = 1_000_000


def fitted(X, n_classes: int):
    rng = np.random.default_rng(1)
    scores = X @ rng.normal(size=(X.shape[1], n_classes))
    y = (scores + 0.1 * scores.std() * rng.normal(size=scores.shape)).argmax(axis=1)
    return Perceptron(epochs=3).fit(X, y), X, y


def normal(n_features: int) -> np.ndarray:
    return np.random.default_rng(0).standard_normal((ROWS, n_features), np.float32)


def render(figure: Figure) -> None:
    figure.savefig(io.BytesIO(), format="png", dpi=150)


def time_ours(problem, **options):
    return time_call(lambda: render(plot.regions(*problem, figure=Figure(), **options).figure))


def with_scikit_learn(clf, X, y) -> None:
    figure = Figure((7.2, 4.9))
    ax = figure.subplots()
    DecisionBoundaryDisplay.from_estimator(clf, X, response_method="predict", alpha=0.2, ax=ax)
    for label in clf.classes_:
        ax.scatter(*X[y == label].T, s=2, linewidths=0, alpha=0.7)
    render(figure)


def two_features() -> Iterator[Line]:
    problem = fitted(normal(2), 2)
    peers = {"scikit-learn": time_call(lambda: with_scikit_learn(*problem))}
    yield Line("1M × 2, two classes, a sample drawn", time_ours(problem), {})
    yield Line("1M × 2, two classes, every row", time_ours(problem, max_points=None), peers)


def many_features() -> Iterator[Line]:
    X = normal(100)
    for n_classes in 2, 10:
        yield Line(f"1M × 100, {n_classes} classes, a sample drawn", time_ours(fitted(X, n_classes)), {})
    sparse = random_array((ROWS, 100_000), density=1e-4, format="csr", rng=0)
    yield Line("1M × 100k sparse, two classes, a sample drawn", time_ours(fitted(sparse, 2)), {})


TITLE = "Plots"
CASES = [two_features, many_features]
