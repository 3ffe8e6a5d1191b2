"""Passive-aggressive learning."""

from typing import ClassVar

from linsep.compiled.online import optimisers, rules
from linsep.learners.base import parameters
from linsep.learners.online import OnlineLearner
from linsep.training.settings import Method

VARIANTS = {"pa": rules.PA, "pa-i": rules.PA_I, "pa-ii": rules.PA_II}


@parameters
class PassiveAggressive(OnlineLearner):
    """For each row:  w ← w + τ · y · x,  where the loss is ℓ = max(0, 1 - y·(w·x + b)) and τ is

        "pa": ℓ / ‖x‖²      "pa-i": min(C, ℓ / ‖x‖²)      "pa-ii": ℓ / (‖x‖² + 1/2C)

    The bias is a weight on a constant 1, which counts in ‖x‖². K. Crammer, O. Dekel, J. Keshet,
    S. Shalev-Shwartz and Y. Singer (2006), "Online passive-aggressive algorithms".

    >>> clf = PassiveAggressive.textbook(variant="pa")
    >>> clf.learn_one([1, 1, 1], 1)
    Step(score=0.0, prediction=1, error=0.25, step=0.25)
    >>> clf.decision_function([[1, 1, 1]])
    array([1.])
    """

    variant: str = "pa-i"
    C: float | str = "auto"

    TEXTBOOK: ClassVar = {**OnlineLearner.TEXTBOOK, "C": 1.0}

    def _method(self, n_features: int) -> Method:
        params: dict[str, float] = {"form": VARIANTS[self.variant]}
        # The automatic C is in units of 1 / ‖x‖² for a typical row.
        params |= {"C": 0.25, "rate_exponent": 1} if self.C == "auto" else {"C": float(self.C)}
        return Method(rules.passive_aggressive, optimisers.add, params, automatic_steps=self.C == "auto")
