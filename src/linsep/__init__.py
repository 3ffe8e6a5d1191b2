"""The perceptron and its single-neuron relatives."""

import importlib
from typing import TYPE_CHECKING, Any

from linsep.version import __version__ as __version__

if TYPE_CHECKING:
    from linsep.errors import DivergenceError, InputError
    from linsep.evaluation.comparison import compare
    from linsep.evaluation.scoring import evaluate
    from linsep.learners.least_squares import LeastSquares
    from linsep.learners.logistic import Logistic
    from linsep.learners.neuron import Adaline, Neuron
    from linsep.learners.passive_aggressive import PassiveAggressive
    from linsep.learners.perceptron import Perceptron
    from linsep.learners.svm import SVM
    from linsep.learners.winnow import Winnow
    from linsep.model import Model, load
    from linsep.separation import separability
    from linsep.table_estimators import Features, TableClassifier
    from linsep.workflow.run import Run
    from linsep.workflow.train import train

__all__ = [
    "SVM",
    "Adaline",
    "DivergenceError",
    "Features",
    "InputError",
    "LeastSquares",
    "Logistic",
    "Model",
    "Neuron",
    "PassiveAggressive",
    "Perceptron",
    "Run",
    "TableClassifier",
    "Winnow",
    "compare",
    "evaluate",
    "load",
    "separability",
    "train",
]

# Each name is imported when first used, so that a program pays only for the libraries it needs.
_HOMES = {
    **dict.fromkeys(["DivergenceError", "InputError"], "errors"),
    **dict.fromkeys(["Model", "load"], "model"),
    **dict.fromkeys(["Features", "TableClassifier"], "table_estimators"),
    "Run": "workflow.run",
    "train": "workflow.train",
    "compare": "evaluation.comparison",
    "evaluate": "evaluation.scoring",
    "separability": "separation",
}


def __getattr__(name: str) -> Any:
    return globals().setdefault(name, _imported(name))


def _imported(name: str) -> Any:
    if name == "plot":
        return importlib.import_module("linsep.plot")
    if name in _HOMES:
        return getattr(importlib.import_module(f"linsep.{_HOMES[name]}"), name)
    from linsep.learners import LEARNERS, learner_class

    for learner, path in LEARNERS.items():
        if path.endswith(f".{name}"):
            from linsep.estimators import estimator_class

            return estimator_class(learner_class(learner))
    raise AttributeError(f"module 'linsep' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "plot"]
