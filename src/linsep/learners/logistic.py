"""Logistic regression."""

from typing import ClassVar

import numpy as np

from linsep.learners.base import parameters
from linsep.learners.exact import ExactLearner
from linsep.learners.kernel_method import KernelMethod
from linsep.solvers.design import Columns
from linsep.solvers.problem import Trace
from linsep.solvers.smooth import solve_logistic
from linsep.solvers.subproblems import Subproblem
from linsep.training.examples import Batch


@parameters
class Logistic(KernelMethod, ExactLearner):
    """Minimise  ½‖w‖² + C · Σ log(1 + exp(-y·(w·x + b)))  for y = ±1; with more classes, the softmax loss.

    D. R. Cox (1958), "The regression analysis of binary sequences". Scores are log-odds. `l1` adds
    l1·‖w‖₁ to the mean loss, as for `Neuron`, and sets weights to exactly 0. With C=inf it is the only one.

    >>> clf = Logistic.textbook(C=1e9).fit([[0], [0], [1], [1], [1], [1]], [0, 1, 0, 1, 1, 1])
    >>> clf.predict_proba([[0], [1]]).round(4).tolist()
    [[0.5, 0.5], [0.25, 0.75]]
    """

    C: float | str = "auto"
    l1: float = 0.0

    TEXTBOOK: ClassVar = {**ExactLearner.TEXTBOOK, "C": 1.0}

    # A text's features are so small that with C=1 nearly every score stays on the larger class's side.
    C_FOR_WORDS: ClassVar[float] = 30.0

    STREAMING_LOSS: ClassVar[str] = "logistic"

    def _solve(
        self, batch: Batch, columns: Columns, subproblem: Subproblem, totals: np.ndarray, trace: Trace
    ) -> None:
        problem = subproblem.problem(columns, batch)
        problem.l1 = self.l1 * problem.costs.sum()
        solve_logistic(problem, trace)

    def _is_logistic(self) -> bool:
        return True

    def _has_probabilities(self) -> bool:
        return self._planes.has_probabilities if self._planes else self.multiclass != "ovo"
