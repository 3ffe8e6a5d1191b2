"""The learners as scikit-learn estimators, which is how `linsep.Perceptron` and the others are handed out.

Importing scikit-learn takes longer than most runs of the command. So each learner is a plain class, and its
estimator is a subclass that adds scikit-learn's base classes and no logic.
"""

import functools
from typing import Any

from sklearn.base import BaseEstimator, ClassifierMixin

from linsep.learners.base import LinearClassifier


class Estimator(ClassifierMixin, BaseEstimator, LinearClassifier):
    score = LinearClassifier.score  # unlike scikit-learn's, it takes Dask collections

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
