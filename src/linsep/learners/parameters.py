"""What each parameter means and may be. A name means the same in every learner, and on the command line."""

import math
from collections.abc import Callable, Mapping
from numbers import Integral, Real
from typing import Any, NamedTuple

from linsep.errors import InputError


class Values(NamedTuple):
    description: str
    include: Callable[[Any], bool]


def _is_number(value: object) -> bool:
    return isinstance(value, (float, int, Real)) and math.isfinite(value)


def _is_whole(value: object) -> bool:
    return isinstance(value, (int, Integral))


def _are_numbers(values: Any) -> bool:
    if (
        isinstance(values, str | Mapping)
        or not hasattr(values, "__iter__")
        or getattr(values, "ndim", 1) == 0
    ):
        return _is_number(values)
    return all(map(_are_numbers, values))


NUMBER = Values("a number", _is_number)
POSITIVE = Values("a number above 0", lambda value: _is_number(value) and value > 0)
UNBOUNDED = Values(POSITIVE.description, lambda value: isinstance(value, Real) and float(value) > 0)
NOT_NEGATIVE = Values("a number, 0 or more", lambda value: _is_number(value) and value >= 0)
FRACTION = Values("a number from 0 to below 1", lambda value: _is_number(value) and 0 <= value < 1)
COUNT = Values("a whole number, 0 or more", lambda value: _is_whole(value) and 0 <= value < 2**63)
POSITIVE_COUNT = Values("a whole number above 0", lambda value: _is_whole(value) and value > 0)
THREADS = Values("a whole number other than 0", lambda value: _is_whole(value) and value != 0)
NUMBERS = Values("a number or an array of numbers", _are_numbers)
FLAG = Values("True or False", lambda value: type(value).__name__ == "bool")
GENERATOR = Values("a RandomState", lambda value: hasattr(value, "randint"))
CLASS_WEIGHTS = Values(
    "a weight, 0 or more, for each class",
    lambda value: isinstance(value, Mapping) and all(map(NOT_NEGATIVE.include, value.values())),
)


class Parameter(NamedTuple):
    meaning: str
    values: Values | None
    words: tuple[str | None, ...] = ()

    @property
    def allowed(self) -> str:
        *most, last = [*([self.values.description] if self.values else []), *map(repr, self.words)]
        return f"{', '.join(most)} or {last}" if most else last

    def allows(self, value: object) -> bool:
        if value is None or isinstance(value, str):
            return value in self.words
        return self.values is not None and self.values.include(value)


PARAMETERS = {
    "learning_rate": Parameter("The size of a step, η.", POSITIVE, ("auto",)),
    "epochs": Parameter("The most passes over the rows.", COUNT),
    "all_epochs": Parameter("Run every one of the epochs, even once they are clean.", FLAG),
    "patience": Parameter("Stop after this many epochs without progress.", POSITIVE_COUNT, ("auto", None)),
    "keep": Parameter(
        "Which of the run's weights to return.", None, ("auto", "last", "best", "pocket", "average")
    ),
    "init": Parameter("The starting weights.", NUMBERS, ("random", None)),
    "init_bias": Parameter("The starting bias; follows init unless given.", NUMBERS, (None,)),
    "shuffle": Parameter("Visit the rows in a new random order each epoch.", FLAG),
    "random_state": Parameter(
        "The seed of everything random.",
        Values(COUNT.description, lambda value: COUNT.include(value) or GENERATOR.include(value)),
        (None,),
    ),
    "scale": Parameter("How columns are scaled inside.", None, ("auto", "standard", "minmax", None)),
    "multiclass": Parameter("How more than two classes are learned.", None, ("joint", "ovr", "ovo")),
    "fit_intercept": Parameter("Learn a bias.", FLAG),
    "class_weight": Parameter("How much each class's rows count.", CLASS_WEIGHTS, ("auto", "balanced", None)),
    "warm_start": Parameter("Let fit go on from the last fit.", FLAG),
    "n_jobs": Parameter("Threads to use; every core unless given.", THREADS, (None,)),
    "record": Parameter(
        "Keep every step for replay, or at most this many.",
        Values("True, False or a whole number", lambda value: FLAG.include(value) or COUNT.include(value)),
    ),
    "targets": Parameter("Perceptron: targets and outputs are ±1, or 0/1.", None, ("signed", "binary")),
    "ties": Parameter(
        "Perceptron: what a score of exactly 0 is.", None, ("auto", "negative", "positive", "mistake")
    ),
    "pick": Parameter(
        "Perceptron: take each row in turn, or one random wrong row an epoch.", None, ("each", "wrong")
    ),
    "exact": Parameter("A score that is 0 but for rounding is a tie, as on paper.", FLAG),
    "margin": Parameter("Also update on rows whose y·score is below this.", NOT_NEGATIVE, ("auto",)),
    "threshold": Parameter("Winnow: a sum of at least this is positive.", NUMBER, (None,)),
    "update": Parameter(
        "Perceptron: add η·error·x, or η·y·x. Winnow: multiply by η^x, or η·x.",
        None,
        ("error", "yx", "power", "product"),
    ),
    "balanced": Parameter("Winnow: let weights be negative too.", FLAG, ("auto",)),
    "variant": Parameter("Passive-aggressive: how C tempers a step.", None, ("pa", "pa-i", "pa-ii")),
    "C": Parameter("How much errors count against the size of the weights.", UNBOUNDED, ("auto",)),
    "loss": Parameter(
        "Neuron: what it minimises.", None, ("perceptron", "squared", "hinge", "pegasos", "logistic")
    ),
    "optimizer": Parameter("Neuron: how gradients become steps.", None, ("sgd", "adam")),
    "momentum": Parameter("The share of the last step that the next one keeps.", FRACTION),
    "nesterov": Parameter("Use Nesterov's form of momentum.", FLAG),
    "decay": Parameter(
        "After t steps the rate is η / √(1 + decay·t). With 1/t, step t has η / t.", NOT_NEGATIVE, ("1/t",)
    ),
    "l2": Parameter("The penalty on the sum of squared weights.", NOT_NEGATIVE, ("auto",)),
    "l1": Parameter("The penalty on the sum of absolute weights.", NOT_NEGATIVE),
    "batch_size": Parameter("Rows for each step.", POSITIVE_COUNT, ("full", None)),
    "kernel": Parameter("Bend the boundary with this kernel.", None, ("poly", "rbf", "linear", None)),
    "degree": Parameter(
        "The power of the poly kernel.",
        Values("a whole number from 1 to 50", lambda value: _is_whole(value) and 0 < value <= 50),
    ),
    "gamma": Parameter("The kernel's factor on x·s or on ‖x - s‖².", POSITIVE, ("scale", "auto")),
    "coef0": Parameter("The poly kernel's constant.", NOT_NEGATIVE),
    "landmarks": Parameter(
        "The most rows that a kernel keeps. It is exact on so many.", POSITIVE_COUNT, ("auto",)
    ),
    "tol": Parameter("How near to the optimum a solver must come.", POSITIVE),
}
OF_KERNELS = ("kernel", "degree", "gamma", "coef0", "landmarks")


def check_parameter(name: str, value: object) -> None:
    if not PARAMETERS[name].allows(value):
        raise InputError(f"{name} must be {PARAMETERS[name].allowed}, not {value!r}.")
