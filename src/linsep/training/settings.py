"""Everything that the driver needs to know of an online learner."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from linsep.compiled.online import optimisers
from linsep.compiled.online.loop import Compiled
from linsep.compiled.online.multiclass import against_rival, separately, softmax
from linsep.compiled.online.rules import Traits
from linsep.training.scaling import ColumnStatistics


@dataclass(slots=True)
class Method:
    """What sets one learner apart: the parts that it composes, and their params."""

    rule: Any  # one of compiled.online.rules
    optimiser: Compiled
    params: dict[str, float]  # those that differ from compiled.online.state.DEFAULT_PARAMS
    start: float = 0.0  # each weight on the scaled columns, when `init` is left open
    scale: str | None = "auto"  # what scale="auto" stands for
    check_columns: Callable[[ColumnStatistics, Any], None] | None = None  # also gets the columns' names

    # Whether the step's size was left to linsep, which then also suits it to the size of the rows' weights.
    automatic_steps: bool = False
    picks_wrong_rows: bool = False  # an epoch is then one step, on a random one of the rows that are wrong

    @property
    def traits(self) -> Traits:
        return self.rule.traits

    @property
    def needs_row_length(self) -> bool:
        """Whether the margin, the rate or the watch for divergence depends on how long rows are."""
        return bool(self.params.get("margin_steps") or self.params.get("rate_exponent") or self.can_diverge)

    @property
    def can_diverge(self) -> bool:
        """Only squared errors grow with the score. Adam and the automatic rate bound steps."""
        return self.traits.is_regression and not (self.params.get("adam") or "max_reach" in self.params)

    @property
    def rests_after_clean_epoch(self) -> bool:
        """Penalties and momentum keep moving the weights when no row asks for it."""
        return not any(map(self.params.get, ("l1", "l2", "momentum", "adam")))

    @property
    def gains_by_averaging(self) -> bool:
        """An average would only lag behind full-batch steps."""
        return self.params.get("batch_size") != math.inf

    @property
    def allows_negative_weights(self) -> bool:
        return self.optimiser is not optimisers.multiply or self.params["form"] == optimisers.BALANCED

    def strategy(self, n_classes: int, multiclass: str) -> Compiled:
        # Squared errors are separate problems anyway, and weights that stay positive need their threshold.
        joint = multiclass == "joint" and not self.traits.is_regression and self.allows_negative_weights
        if n_classes <= 2 or not joint:
            return separately
        return softmax if self.traits.gives_log_odds else against_rival


@dataclass(slots=True)
class Settings:
    """A method, and the parameters that all online learners share."""

    method: Method
    epochs: int
    all_epochs: bool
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
    exact: bool

    @property
    def averages(self) -> bool:
        return self.keep in ("auto", "average")

    @property
    def keeps_best(self) -> bool:
        return self.keep in ("best", "pocket")

    def can_boost(self, n_classes: int) -> bool:
        """Whether rare classes may get more weight. It is taken back through the bias of the average."""
        # A regression of each class against the rest ranks a rare class well as it is.
        needs_it = n_classes == 2 or not self.method.traits.is_regression
        return needs_it and self.averages and self.fit_intercept
