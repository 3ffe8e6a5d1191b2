"""Littlestone's Winnow."""

from collections.abc import Sequence
from typing import ClassVar

from linsep.compiled.online import optimisers, rules
from linsep.errors import InputError
from linsep.learners.base import parameters
from linsep.learners.online import OnlineLearner
from linsep.training.scaling import ColumnStatistics
from linsep.training.settings import Method

BALANCED_RATE = 1.03
BALANCED_MARGIN = 1.0


@parameters
class Winnow(OnlineLearner):
    """A row is positive if w·x + b ≥ threshold. An underestimate multiplies each wⱼ by η^xⱼ; an
    overestimate divides it.

    Mistakes grow only with the logarithm of the number of features, so it suits rows in which few of them
    matter. `update="product"` multiplies by η·xⱼ instead. The `balanced` form, the default, lets each weight
    be the difference of two such weights, and so learns negative ones too. N. Littlestone (1988), "Learning
    quickly when irrelevant attributes abound".

    >>> X, y = [[0, 0, 1], [0, 1, 1], [1, 0, 0], [1, 1, 0]], [0, 0, 1, 1]
    >>> Winnow.textbook(fit_intercept=False).fit(X, y).equation()
    '4·x1 + 1·x2 + 1·x3 - 3'
    """

    learning_rate: float | str = "auto"
    threshold: float | None = None
    update: str = "power"
    balanced: bool | str = "auto"
    margin: float | str = "auto"

    TEXTBOOK: ClassVar = {**OnlineLearner.TEXTBOOK, "balanced": False, "margin": 0, "learning_rate": 2.0}

    def _method(self, n_features: int) -> Method:
        if self.update not in ("power", "product"):
            raise InputError(f"Winnow's update must be 'power' or 'product', not {self.update!r}.")
        product = self.update == "product"
        balanced = not product if self.balanced == "auto" else self.balanced
        if balanced and product:
            raise InputError("The balanced form needs update='power'.")
        rate = (
            (BALANCED_RATE if balanced else 2.0)
            if self.learning_rate == "auto"
            else float(self.learning_rate)
        )
        if rate <= 1 and not product:
            raise InputError(f"Winnow multiplies by learning_rate, so it must be above 1, not {rate:g}.")
        params = {
            "rate": rate,
            "tie": 1,
            "threshold": (0 if balanced else n_features) if self.threshold is None else self.threshold,
            "margin": (BALANCED_MARGIN if balanced else 0) if self.margin == "auto" else float(self.margin),
            "form": optimisers.BALANCED if balanced else optimisers.PRODUCT if product else optimisers.POWER,
        }
        method = Method(rules.perceptron, optimisers.multiply, params, start=0.0 if balanced else 1.0)
        method.automatic_steps = bool(balanced) and self.learning_rate == "auto"
        if product:
            if self.scale not in ("auto", None):
                raise InputError("Scaling gives values of 0 and below, which update='product' cannot use.")
            method.scale, method.check_columns = None, _require_positive
        elif not balanced:
            method.scale = "minmax"
        return method


def _require_positive(columns: ColumnStatistics, names: Sequence[str] | None) -> None:
    for j in (columns.lowest <= 0).nonzero()[0].tolist():
        column = f"{j} (counting from 0)" if names is None else repr(names[j])
        raise InputError(
            f"update='product' multiplies by the values, so they must be above 0, but column {column} "
            f"goes down to {columns.lowest[j]:g}. Use update='power'."
        )
