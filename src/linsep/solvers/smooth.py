"""Minimise  ½‖w‖² + Σ cost · loss(w·z + b, label)  for a smooth loss."""

from functools import partial

import numpy as np

from linsep.solvers.descent import minimise
from linsep.solvers.hessians import SampledHessian
from linsep.solvers.losses import LogLoss, Loss, Softmax
from linsep.solvers.problem import Problem, Trail, draw

THINNING = 16
ROWS_PER_FEATURE = 20  # fewer tell too little of the optimum to be worth a start
FEWEST_ROWS = 1000


def solve_logistic(problem: Problem, trail: Trail) -> np.ndarray:
    loss = LogLoss() if problem.n_planes == 1 else Softmax()
    return solve_smooth(problem, loss, rough_start(problem, loss), trail)


def solve_smooth(problem: Problem, loss: Loss, start: np.ndarray, trail: Trail) -> np.ndarray:
    return minimise(partial(problem.evaluate, loss), SampledHessian(problem, loss), start, trail)


def rough_start(problem: Problem, loss: Loss) -> np.ndarray:
    """The optimum of a sample, which saves most passes over all the rows. Rare classes are drawn more often."""
    count = problem.design.n_rows // THINNING
    if count < max(FEWEST_ROWS, ROWS_PER_FEATURE * problem.design.width):
        return problem.zeros()
    classes = problem.labels.astype(np.intp) + 1
    chosen, counts = draw(np.maximum(np.bincount(classes), 1).__pow__(-0.5).take(classes), count)
    sample = problem.subset(chosen)
    sample.costs *= counts
    return solve_smooth(sample, loss, rough_start(sample, loss), Trail(0.01, 30))
