"""Least squares: regression on the targets ±1."""

from typing import ClassVar

import numpy as np

from linsep.learners.base import parameters
from linsep.learners.exact import ExactLearner
from linsep.solvers.design import Columns
from linsep.solvers.problem import Trace
from linsep.solvers.squares import ALWAYS_DIRECT, solve_squares
from linsep.solvers.subproblems import Subproblem
from linsep.training.examples import Examples
from linsep.training.rare_classes import boosts_for

# A rare class has few rows to learn from. This holds the weights back about as much as `Logistic` does.
RARE_RIDGE = 5


@parameters
class LeastSquares(ExactLearner):
    """Minimise  mean (y - w·x - b)² + l2·‖w‖²  for y = ±1, which is where `Adaline` is heading.

    With two classes and l2 = 0, w points along R. A. Fisher's discriminant (1936). l2="auto" is 0, unless
    the table is so wide that an exact fit would learn its noise; then it is 1 / rows.

    >>> LeastSquares().fit([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 0, 0, 1]).equation()
    '1·x1 + 1·x2 - 1.5'
    """

    l2: float | str = "auto"

    TEXTBOOK: ClassVar = {**ExactLearner.TEXTBOOK, "l2": 0}
    streams: ClassVar[bool] = True

    def _boosts(self, examples: Examples, n_classes: int) -> np.ndarray | None:
        return boosts_for(examples, 2) if n_classes == 2 and self._may_boost(self.l2) else None

    def _solve(
        self, examples: Examples, columns: Columns, subproblem: Subproblem, totals: np.ndarray, trace: Trace
    ) -> None:
        total, n_features = subproblem.class_costs @ totals, examples.n_features
        if self.l2 == "auto":
            rows = max(examples.n_rows, totals.sum())
            share = totals[subproblem.class_costs > 0].sum() / totals.sum()
            is_wide = n_features > ALWAYS_DIRECT or 2 * n_features > rows * share
            ridge = total / (rows * share) if is_wide else 0.0
            if self.class_weight == "auto":  # the costs then differ only by a rare class's boost
                ridge += RARE_RIDGE * np.ptp(subproblem.class_costs[subproblem.class_costs > 0])
        else:
            ridge = float(self.l2) * total
        solve_squares(examples, columns, subproblem, ridge, total, trace)
