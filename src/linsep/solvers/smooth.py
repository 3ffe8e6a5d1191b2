"""Minimise  ½‖w‖² + Σ cost · loss(w·z + b, label)  for a smooth loss."""

from functools import partial

import numpy as np

from linsep.solvers.descent import minimise
from linsep.solvers.hessians import SampledHessian
from linsep.solvers.losses import LogLoss, Loss, Softmax
from linsep.solvers.problem import Problem, Trace, draw
from linsep.solvers.row_space import solve_smooth_wide

THINNING = 16
ROWS_PER_FEATURE = 20  # a smaller sample gives too poor a start to be worth solving
FEWEST_ROWS = 1000


def solve_logistic(problem: Problem, trace: Trace) -> None:
    loss = LogLoss() if problem.n_planes == 1 else Softmax()

    def solve(problem: Problem, trace: Trace) -> None:
        solve_smooth(problem, loss, rough_start(problem, loss, trace), trace, cautious=True)

    solve_smooth_wide(problem, solve, trace)


def solve_smooth(
    problem: Problem, loss: Loss, start: np.ndarray, trace: Trace, cautious: bool = False
) -> np.ndarray:
    return minimise(
        partial(problem.evaluate, loss), SampledHessian(problem, loss), start, trace, cautious=cautious
    )


def rough_start(problem: Problem, loss: Loss, trace: Trace) -> np.ndarray:
    """The optimum of a sample, which saves most passes over all the rows. Rare classes are favoured."""
    count = problem.design.n_rows // THINNING
    if count < max(FEWEST_ROWS, ROWS_PER_FEATURE * problem.design.width):
        return problem.zeros()
    classes = problem.labels.astype(np.intp) + 1
    chosen, counts = draw((1 / np.sqrt(np.bincount(classes) + 1)).take(classes), count)
    sample = problem.subset(chosen)
    sample.costs *= counts
    return solve_smooth(sample, loss, rough_start(sample, loss, trace), trace.unrecorded(0.01, 30))
