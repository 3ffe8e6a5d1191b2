"""One neuron, trained by gradient descent on a loss of your choice."""

import math
from typing import ClassVar

from linsep.compiled.online import optimisers, rules
from linsep.errors import InputError
from linsep.learners.base import parameters
from linsep.learners.online import OnlineLearner
from linsep.rounding import RESIDUE
from linsep.training.settings import Method

# Each loss's rule, and its automatic rate in units of 1 / ‖x‖² for a typical row.
LOSSES = {
    "perceptron": (rules.perceptron, 1.0),
    "squared": (rules.squared, 0.1),
    "hinge": (rules.hinge, 1.0),
    "pegasos": (rules.pegasos, 1.0),
    "logistic": (rules.logistic, 2.0),
}
ADAM_RATE = 0.01


@parameters
class _GradientDescent(OnlineLearner):
    learning_rate: float | str = "auto"
    decay: float | str = 1e-4
    optimizer: str = "sgd"
    momentum: float = 0.0
    nesterov: bool = False
    batch_size: int | str | None = 1
    l2: float | str = 0.0
    l1: float = 0.0

    TEXTBOOK: ClassVar = {**OnlineLearner.TEXTBOOK, "learning_rate": 0.01, "decay": 0}

    def _descent(self, loss: str, n_features: int) -> Method:
        rule, rate = LOSSES[loss]
        adam = self.optimizer == "adam"
        if adam and (self.momentum or self.nesterov):
            raise InputError(
                "momentum and nesterov belong to optimizer='sgd'; Adam has a momentum of its own."
            )
        if self.nesterov and not self.momentum:
            raise InputError("nesterov needs a momentum above 0, such as 0.9.")
        batch_size = math.inf if self.batch_size in ("full", None) else float(self.batch_size)
        l2 = 0.0 if self.l2 == "auto" else float(self.l2)
        params: dict[str, float] = {
            **({"harmonic": 1} if self.decay == "1/t" else {"decay": float(self.decay)}),
            "adam": adam,
            "momentum": self.momentum,
            "nesterov": self.nesterov,
            "batch_size": batch_size,
            "l2": l2,
            "l1": self.l1,
            "tie": 0,  # or a start at zero would never move
        }
        if self.learning_rate != "auto":
            params["rate"] = float(self.learning_rate)
            if not adam and 2 * params["rate"] * l2 > 1 + RESIDUE:
                raise InputError(
                    "Training would diverge: lower learning_rate or l2 until their product is at most 0.5."
                )
        elif adam:
            # Adam's steps are as long as its rate in every column, so the columns' size must set it.
            params |= {"rate": ADAM_RATE * math.sqrt(n_features + 1), "rate_exponent": 0.5}
        else:
            calm = 1 - self.momentum
            params |= {"rate": rate * calm, "rate_exponent": 1}
            if rule.traits.is_regression:
                params["max_reach"] = calm / 2  # no step overshoots its own row, however long the row is
        plain = not adam and not self.momentum and batch_size == 1
        optimiser = optimisers.descend if plain else optimisers.gather
        return Method(rule, optimiser, params, automatic_steps=self.learning_rate == "auto")


@parameters
class Neuron(_GradientDescent):
    """Minimise  mean loss(y, w·x + b) + l2·‖w‖² + l1·‖w‖₁  by steps down its slope, for y = ±1.

        "perceptron": max(0, -y·f)     "squared": (y - f)²
        "hinge": max(0, 1 - y·f)       "logistic": log(1 + exp(-y·f))

    "pegasos" is the hinge, but also updates where y·f is exactly 1.

    >>> clf = Neuron.textbook(loss="logistic", learning_rate=1, epochs=1).fit([[-2], [2]], ["no", "yes"])
    >>> clf.equation()
    '1.365·x1 - 0.3176'
    >>> clf.predict_proba([[1]]).round(2)
    array([[0.26, 0.74]])
    """

    loss: str = "logistic"

    def _method(self, n_features: int) -> Method:
        return self._descent(self.loss, n_features)

    def _has_probabilities(self) -> bool:
        if self._training:
            return self.hyperplanes_.has_probabilities
        return self.loss == "logistic" and self.multiclass != "ovo"


@parameters
class Adaline(_GradientDescent):
    """The neuron with the squared loss:  w ← w + 2η · (y - w·x - b) · x,  the delta rule.

    B. Widrow and M. Hoff (1960), "Adaptive switching circuits".

    >>> Adaline.textbook(learning_rate=0.1).fit([[-1], [3]], [0, 1]).equation()
    '0.5·x1 - 0.5'
    """

    def _method(self, n_features: int) -> Method:
        return self._descent("squared", n_features)
