"""The support vector machine."""

from collections.abc import Mapping
from typing import Any, ClassVar, Self

import numpy as np

from linsep.errors import InputError
from linsep.hyperplanes import Hyperplanes
from linsep.learners.base import UNFITTED, parameters
from linsep.learners.duals import Duals
from linsep.learners.exact import ExactLearner
from linsep.learners.kernel_method import KernelMethod
from linsep.solvers.design import Columns
from linsep.solvers.hinge import solve_hinge
from linsep.solvers.problem import Trace
from linsep.solvers.subproblems import Subproblem
from linsep.training.examples import Batch, Examples
from linsep.training.rare_classes import boosts_for


@parameters
class SVM(KernelMethod, ExactLearner):
    """Minimise  ½‖w‖² + C · Σ max(0, 1 - y·(w·x + b))  for y = ±1.

    C. Cortes and V. Vapnik (1995), "Support-vector networks". With C=inf, separable rows get the
    hyperplane that keeps farthest from them. `support_` numbers the rows on or inside a margin, from 0. With
    more classes, y·f is the own score's lead over the best other (K. Crammer and Y. Singer, 2001).

    >>> clf = SVM.textbook(C=float("inf")).fit([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 0, 0, 1])
    >>> clf.equation(), round(clf.margin_, 6), clf.support_.tolist()
    ('2·x1 + 2·x2 - 3', 0.353553, [1, 2, 3])
    """

    C: float | str = "auto"

    TEXTBOOK: ClassVar = {**ExactLearner.TEXTBOOK, "C": 1.0}

    STREAMING_LOSS: ClassVar[str] = "hinge"

    HAS_DUAL_FORM: ClassVar[bool] = True

    _duals = UNFITTED
    _support = UNFITTED  # format 1 files have this, but no duals

    def _boosts(self, examples: Examples, n_classes: int) -> np.ndarray | None:
        return boosts_for(examples, n_classes) if self._may_boost(self.C) else None

    @property
    def margin_(self) -> float | np.ndarray:
        """Each hyperplane's distance from where its score is ±1, in the units of X or a kernel's space."""
        planes = self.hyperplanes_
        images = planes.coef @ planes.kernel(planes.kernel.landmarks) if planes.kernel else planes.coef
        with np.errstate(divide="ignore"):
            margins = 1 / np.sqrt(np.sum(planes.coef * images, axis=1).clip(0))
        return margins.item() if len(margins) == 1 else margins

    @property
    def support_(self) -> np.ndarray:
        """The training rows on or inside a margin, numbered from 0 and in rising order."""
        return super().support_ if self.hyperplanes_.kernel else self._support

    def _dual_form(self) -> Duals:
        if self.hyperplanes_.kernel:
            return super()._dual_form()
        if not self._duals:
            raise AttributeError("This model was saved without its dual_coef_. Fit it again.")
        return self._duals

    def _fit_dual(self, batch: Batch, classes: np.ndarray, on_epoch: Any) -> np.ndarray:
        self.tol /= 10  # so that the scores agree with other exact solvers', and not just the objective
        self._fit(batch, classes, None, on_epoch)
        # On the way the weights are no sums of rows, so the path has only its start and its end.
        final = np.zeros((len(self.intercept_), batch.n_rows + 1))
        final[:, self.support_], final[:, -1] = self.dual_coef_, self.intercept_
        return np.array([np.zeros_like(final), final, final])

    def _solve(
        self, batch: Batch, columns: Columns, subproblem: Subproblem, totals: np.ndarray, trace: Trace
    ) -> None:
        problem = subproblem.problem(columns, batch)
        solve_hinge(problem, trace)
        if trace.halt.is_set():
            return
        support = np.flatnonzero(trace.support)
        trace.duals = Duals.of(
            -trace.multipliers.take(support, axis=1), subproblem.planes, problem.design.which[support]
        )
        trace.multipliers = trace.support = None

    def _conclude(self, batch: Batch, traces: list[Trace]) -> None:
        if np.inf == self.C and any(any(trace.history.loss[-1:]) for trace in traces):
            raise InputError(
                "C=inf asks for a hard margin, but no hyperplane was found that separates the rows. "
                "Give a finite C, which allows errors. `linsep check` tells which rows are in the way."
            )
        self._duals = Duals.joined([trace.duals for trace in traces if trace.duals], batch.positions)
        self._support = self._duals.support

    def saved_state(self) -> dict[str, np.ndarray]:
        if self._kernel_planes:
            return super().saved_state()
        duals = self._duals.saved_state() if self._duals else {}
        return {**super().saved_state(), "support": self.support_, **duals}

    def restore(self, planes: Hyperplanes, state: Mapping[str, np.ndarray]) -> Self:
        self._support = np.array(state.get("support", ()), np.intp)
        self._duals = Duals.restored(state, len(planes.coef))
        return super().restore(planes, state)
