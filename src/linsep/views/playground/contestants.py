"""The learners on offer, and how the page's few choices become their parameters."""

from typing import Any, NamedTuple

import numpy as np

from linsep.learners import learner_class
from linsep.learners.base import LinearClassifier
from linsep.learners.online import OnlineLearner

STARTS = {"zero": "Zero", "ones": "Ones", "1": "Random 1", "2": "Random 2", "3": "Random 3"}
RATES = (0.0001, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1)
PENALTIES = (0.001, 0.01, 0.1, 1, 10, 100)


class Offer(NamedTuple):
    title: str
    parameter: str | None  # the one that the page calls the rate
    rates: tuple[float, ...]
    rate: float | None  # the one to begin with


OFFERS = {
    "perceptron": Offer("Perceptron", "learning_rate", RATES, 0.1),
    "passive-aggressive": Offer("Passive-aggressive", "C", PENALTIES, 1),
    "winnow": Offer("Winnow", "learning_rate", (1.01, 1.05, 1.1, 1.2, 1.5, 2), 1.2),
    "adaline": Offer("Adaline", "learning_rate", RATES, 0.003),
    "neuron": Offer("Logistic neuron", "learning_rate", RATES, 0.1),
    "least-squares": Offer("Least squares", None, (), None),
    "svm": Offer("SVM", "C", PENALTIES, 10),
    "logistic": Offer("Logistic regression", "C", PENALTIES, 1),
}
TIES_MATTER = ("perceptron", "passive-aggressive", "winnow")  # the others update on every row anyway
SOLVERS = ("least-squares", "svm", "logistic")


def menu() -> dict[str, Any]:
    """What the page offers for each learner."""
    return {
        name: {
            "title": offer.title,
            "rateName": "C" if offer.parameter == "C" else "Rate",
            "rates": [f"{rate:g}" for rate in offer.rates] + ["auto"] * bool(offer.rates),
            "rate": f"{offer.rate:g}" if offer.rate else "auto",
            "starts": [] if name in SOLVERS else list(STARTS.items())[name == "winnow" :],
        }
        for name, offer in OFFERS.items()
    }


def contestant(
    name: str,
    rate: float | str,
    start: str,
    textbook: bool,
    shape: tuple[int, int],
    targets: str,
    **schedule: Any,
) -> LinearClassifier:
    """`shape` is neurons × features. `schedule` has the parameters that only online learners take."""
    kind, parameter = learner_class(name), OFFERS[name].parameter
    parameters: dict[str, Any] = {parameter: rate} if parameter else {}
    if issubclass(kind, OnlineLearner):
        parameters |= schedule | _start(start, *shape, positive=name == "winnow")
    if textbook and name in TIES_MATTER:
        parameters["exact"] = True  # so that a student's own sums come out the same
    if name == "perceptron":
        parameters["targets"] = targets
    return kind.textbook(**parameters) if textbook else kind(**parameters)


def _start(start: str, n_planes: int, n_features: int, positive: bool) -> dict[str, Any]:
    if not start.isdigit():
        return {"init": 1} if start == "ones" else {}
    # init="random" is so near zero that one update would hide it.
    drawn = np.random.RandomState(int(start)).uniform(-1, 1, (n_planes, n_features + 1))
    drawn = (np.exp(drawn) if positive else drawn).round(1)
    return {"init": drawn[:, :-1], "init_bias": drawn[:, -1]}
