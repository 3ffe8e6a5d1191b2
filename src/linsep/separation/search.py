"""Solve a problem on a few of its inequalities, and keep adding those that the answer does worst on."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from linsep.separation.limits import TOO_CLOSE, Deadline, NoProofError
from linsep.separation.nearest import nearest
from linsep.separation.problem import Problem, lowest, with_constant

FIRST_BATCH = 128


class Frame(NamedTuple):
    """The coordinates in which the solver sees a row x: (x - centre) / scale, and then `constant`."""

    centre: np.ndarray
    scale: np.ndarray | float
    constant: float = 1.0
    unit_rows: bool = False  # changes the margin but not the verdict, and tames outliers


class Search:
    """The working set only grows, so the search ends even though `frame` is fitted to it anew each round."""

    def __init__(
        self,
        problem: Problem,
        working: np.ndarray,
        frame: Callable[[np.ndarray], Frame],
        tolerance: float,
        free_bias: bool = False,
    ):
        self.problem, self.frame, self.tolerance, self.free_bias = problem, frame, tolerance, free_bias
        start = np.array([problem.codes.argmin(), problem.codes.argmax()]) * problem.rivals
        self.working = np.concatenate([start, np.setdiff1d(working, start)])
        self.support = np.arange(2 if free_bias else 1)  # positions in `working`
        self.solver_weights = np.full(len(self.support), 0.5)

    def solve(self, deadline: Deadline) -> None:
        """Set `planes`, `weights` and `distance` to the best for the working set."""
        problem = self.problem
        values, columns = problem.dense(self.working // problem.rivals)
        centre, scale, constant, unit_rows = self.frame(values)
        deadline.check()
        values = with_constant((values - centre) / scale, constant)
        lengths = np.sqrt(np.einsum("ij,ij->i", values, values)) if unit_rows else np.ones(len(values))
        lengths[lengths == 0] = 1  # a row at the origin, when there is no bias
        values /= lengths[:, None]
        if not np.isfinite(values).all():
            raise NoProofError(TOO_CLOSE)
        deadline.check()
        self.support, self.solver_weights, direction = nearest(
            with_constant(problem.coefficients(self.working, values)),
            self.support,
            self.solver_weights,
            tolerance=self.tolerance,
            free_bias=self.free_bias,
            deadline=deadline,
        )
        self.weights = self.solver_weights / lengths[self.support]
        self.distance = float(np.linalg.norm(direction))
        direction = direction.reshape(problem.rivals, -1) / (self.distance or 1)
        coef = direction[:, :-1] / scale
        self.planes = np.zeros((problem.rivals, problem.n_features + 1))
        self.planes[:, columns] = coef
        self.planes[:, -1] = direction[:, -1] * constant - coef @ centre

    def grow(self, deadline: Deadline) -> bool:
        """Add the inequalities on which `planes` do worst, unless none is worse than the working set."""
        if len(self.working) == self.problem.size:
            return False
        leads = self.problem.leads(self.planes, deadline)
        enough = (1 - self.tolerance) * leads[self.working].min()
        leads[self.working] = np.inf
        if not leads.min() < enough:
            return False
        batch = max(FIRST_BATCH, min(len(self.working), 2 * self.problem.unknowns))
        joining = lowest(leads, min(batch, self.problem.size - len(self.working)))
        self.working = np.concatenate([self.working, joining])
        return True
