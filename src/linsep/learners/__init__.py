"""The learners. This table drives the command line, `compare` and the tests."""

import importlib
from typing import Any

from linsep.errors import InputError

# Names, not classes, so that listing them does not import Numba.
LEARNERS = {
    "perceptron": "perceptron.Perceptron",
    "winnow": "winnow.Winnow",
    "passive-aggressive": "passive_aggressive.PassiveAggressive",
    "neuron": "neuron.Neuron",
    "adaline": "neuron.Adaline",
    "least-squares": "least_squares.LeastSquares",
    "svm": "svm.SVM",
    "logistic": "logistic.Logistic",
}


def learner_class(name: str) -> Any:
    """The plain class. `estimators.estimator_class` makes a scikit-learn estimator of it."""
    if name not in LEARNERS:
        raise InputError(f"There is no learner {name!r}. Choose from {', '.join(LEARNERS)}.")
    module, class_name = LEARNERS[name].split(".")
    return getattr(importlib.import_module(f"{__name__}.{module}"), class_name)


def learner_name(learner: object) -> str:
    """The name in `LEARNERS` of this learner's class, or of its nearest ancestor there."""
    names = {f"{__name__}.{path}": name for name, path in LEARNERS.items()}
    for kind in type(learner).__mro__:
        if name := names.get(f"{kind.__module__}.{kind.__name__}"):
            return name
    raise InputError(f"{learner!r} is not a linsep learner. Choose from {', '.join(LEARNERS)}.")
