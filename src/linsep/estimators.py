"""The learners as scikit-learn estimators, which is how `linsep.Perceptron` and the others are handed out.

Importing scikit-learn takes longer than most runs of the command. So each learner is a plain class, and its
estimator is a subclass that adds scikit-learn's base classes and takes Dask collections.
"""

import functools
from collections.abc import Callable
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin

from linsep.learners.base import LinearClassifier
from linsep.matrices import Matrix, as_matrix


def _is_dask(X: Any) -> bool:
    return type(X) is not np.ndarray and type(X).__module__.startswith("dask.")


def _distributed() -> Any:
    """Imports Dask, so it waits until a Dask collection turns up."""
    from linsep.stores.cluster import arrays

    return arrays


class Estimator(ClassifierMixin, BaseEstimator, LinearClassifier):
    def fit(self, X: Any, y: Any, sample_weight: Any = None, classes: Any = None) -> Self:
        """Learn from the rows of X: an array, a sparse matrix or a numeric data frame, also one of Dask's."""
        if _is_dask(X):
            return _distributed().fit(self, X, y, sample_weight, classes)
        return super().fit(X, y, sample_weight, classes)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of the rows that are predicted right."""
        if _is_dask(X):
            return _distributed().accuracy(self.hyperplanes_, self.matching_rows(X), y, sample_weight)
        return super().score(X, y, sample_weight)

    def _answer(self, answer: Callable[[Matrix], np.ndarray], X: Any) -> np.ndarray:
        """For a Dask collection, a Dask array that is yet to be computed."""
        X = self.matching_rows(X)
        return _distributed().lazily(answer, X) if _is_dask(X) else answer(X)

    def _as_rows(self, X: Any) -> Matrix:
        return _distributed().by_rows(X) if _is_dask(X) else as_matrix(X, by_rows=False)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


@functools.cache
def estimator_class(learner: type[LinearClassifier]) -> type:
    # pickle looks a class up by its module and name.
    return type(learner.__name__, (learner, Estimator), {"__module__": "linsep", "__doc__": learner.__doc__})


def as_estimator(learner: LinearClassifier) -> LinearClassifier:
    """Make this very learner, fitted or not, a scikit-learn estimator."""
    if not isinstance(learner, Estimator):
        learner.__class__ = estimator_class(type(learner))
    return learner
