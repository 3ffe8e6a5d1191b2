"""Everything that the driver needs to know of an online learner."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from linsep.compiled.online import contests, optimisers, rules
from linsep.compiled.online.loop import Part
from linsep.training.scaling import ColumnStatistics


@dataclass(slots=True)
class Method:
    """What sets one learner apart: the parts that it composes, and their settings."""

    rule: Part
    optimiser: Part
    settings: dict[str, float]  # those that differ from compiled.online.state.DEFAULT_SETTINGS
    start: float = 0.0  # each weight on the scaled columns, when `init` is left open
    scale: str | None = "auto"  # what scale="auto" stands for
    check_columns: Callable[[ColumnStatistics, Any], None] | None = None  # also gets the columns' names

    @property
    def needs_row_length(self) -> bool:
        """Whether the margin, the rate or the watch for divergence depends on how long rows are."""
        return bool(
            self.settings.get("margin_steps") or self.settings.get("rate_exponent") or self.can_diverge
        )

    @property
    def can_diverge(self) -> bool:
        """Only squared errors grow with the score. Adam and the automatic rate bound steps."""
        return self.rule is rules.squared and not (self.settings.get("adam") or "max_reach" in self.settings)

    @property
    def rests_after_clean_epoch(self) -> bool:
        """Penalties and momentum keep moving the weights when no row asks for it."""
        return not any(map(self.settings.get, ("l1", "l2", "momentum", "adam")))

    @property
    def gains_by_averaging(self) -> bool:
        """An average would undo the zeros of an L1 penalty, and only lag behind full-batch steps."""
        return not self.settings.get("l1") and self.settings.get("batch_size") != math.inf

    @property
    def allows_negative_weights(self) -> bool:
        return self.optimiser is not optimisers.multiply or self.settings["form"] == optimisers.BALANCED

    def contest(self, n_classes: int, multiclass: str) -> Part:
        # Squared errors are separate problems anyway, and weights that stay positive need their threshold.
        joint = multiclass == "joint" and self.rule is not rules.squared and self.allows_negative_weights
        if n_classes <= 2 or not joint:
            return contests.separately
        return contests.softmax if self.rule is rules.logistic else contests.against_rival


@dataclass(slots=True)
class Recipe:
    """A method, and the parameters that all online learners share."""

    method: Method
    epochs: int
    patience: int | str | None
    keep: str
    init: Any
    init_bias: Any
    shuffle: bool
    seed: int
    scale: str | None
    multiclass: str
    fit_intercept: bool
    n_jobs: int | None
    record: int  # the most steps to keep

    @property
    def averages(self) -> bool:
        return self.keep in ("auto", "average")
