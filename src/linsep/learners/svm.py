"""The linear support vector machine."""

from collections.abc import Mapping
from typing import ClassVar, Self

import numpy as np

from linsep.hyperplanes import Hyperplanes
from linsep.learners.base import parameters
from linsep.learners.exact import ExactLearner
from linsep.solvers.design import Columns
from linsep.solvers.hinge import solve_hinge
from linsep.solvers.problem import Trace
from linsep.solvers.subproblems import Subproblem
from linsep.training.examples import Batch, Examples
from linsep.training.rare_classes import boosts_for


@parameters
class SVM(ExactLearner):
    """Minimise  ½‖w‖² + C · Σ max(0, 1 - y·(w·x + b))  for y = ±1.

    C. Cortes and V. Vapnik (1995), "Support-vector networks". With a large C, separable rows get the
    hyperplane that keeps farthest from them. `support_` numbers the rows on or inside a margin, from 0.

    >>> clf = SVM.textbook(C=1000).fit([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 0, 0, 1])
    >>> clf.equation(), round(clf.margin_, 6), clf.support_.tolist()
    ('2·x1 + 2·x2 - 3', 0.353553, [1, 2, 3])
    """

    C: float | str = "auto"

    TEXTBOOK: ClassVar = {**ExactLearner.TEXTBOOK, "C": 1.0}

    STREAMING_LOSS: ClassVar[str] = "hinge"

    def _boosts(self, examples: Examples, n_classes: int) -> np.ndarray | None:
        return boosts_for(examples, n_classes) if self._may_boost(self.C) else None

    @property
    def margin_(self) -> float | np.ndarray:
        """Each hyperplane's distance from where its score is ±1, in the units of X."""
        with np.errstate(divide="ignore"):
            margins = 1 / np.linalg.norm(self.coef_, axis=1)
        return margins.item() if len(margins) == 1 else margins

    def _strategy(self) -> str:
        return "ovr" if self.multiclass == "joint" else self.multiclass

    def _solve(
        self, batch: Batch, columns: Columns, subproblem: Subproblem, totals: np.ndarray, trace: Trace
    ) -> None:
        problem = subproblem.problem(columns, batch)
        solve_hinge(problem, trace)
        trace.support = problem.design.which[trace.support]

    def _fitted_attributes(self, batch: Batch, traces: list[Trace]) -> dict[str, np.ndarray]:
        supports = np.zeros(batch.n_rows, bool)
        for trace in traces:
            supports[trace.support] = True
        return {"support_": supports.nonzero()[0] if batch.positions is None else batch.positions[supports]}

    def saved_state(self) -> dict[str, np.ndarray]:
        return {**super().saved_state(), "support": self.support_}

    def restore(self, planes: Hyperplanes, state: Mapping[str, np.ndarray]) -> Self:
        self.support_ = np.array(state.get("support", ()), np.intp)
        return super().restore(planes, state)
