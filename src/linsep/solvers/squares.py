"""Minimise  Σ cost · (w·z + b - target)² + ridge · ‖w‖²  over rows that come batch by batch."""

from functools import partial

import numpy as np
from scipy.linalg import eigh, lapack

from linsep.solvers.contests import Contest
from linsep.solvers.descent import minimise
from linsep.solvers.design import Columns, add_up
from linsep.solvers.hessians import inverse_diagonal, reciprocal
from linsep.solvers.losses import Squared
from linsep.solvers.problem import Point, Trail
from linsep.training.examples import Batch, Examples

ALWAYS_DIRECT, NEVER_DIRECT = 1000, 3000  # features
COLLINEAR = 1e-13  # an eigenvalue of the correlations this small, beside the largest, is rounding


def solve_squares(
    examples: Examples, columns: Columns, contest: Contest, ridge: float, total_cost: float, trail: Trail
) -> np.ndarray:
    penalty, width = 2 * ridge * columns.penalised, len(columns.penalised)

    def evaluate(weights: np.ndarray) -> Point:
        return Point.of(weights, penalty, *add_up(examples.map(partial(_sweep, contest, columns, weights))))

    hessian: ExactHessian | DiagonalHessian
    if width <= (NEVER_DIRECT if not ridge or 10 * columns.row_values > width else ALWAYS_DIRECT):
        (gram,) = add_up(examples.map(partial(_gram, contest, columns)))
        hessian = ExactHessian(2 * gram + np.diag(penalty))
    else:
        hessian = DiagonalHessian(2 * total_cost * columns.mean_squares + penalty, 2 * ridge, examples.n_rows)
    # With no penalty, wide rows can be fitted exactly, and no share of 0 can be reached.
    floor = 0.0 if ridge else 1e-6 * total_cost
    return minimise(evaluate, hessian, np.zeros((len(contest.planes), width)), trail, floor)


def _sweep(contest: Contest, columns: Columns, weights: np.ndarray, batch: Batch) -> tuple:
    return contest.problem(columns, batch).sweep(Squared(), weights)


def _gram(contest: Contest, columns: Columns, batch: Batch) -> tuple:
    problem = contest.problem(columns, batch)
    return (problem.design.gram(problem.costs),)


class ExactHessian:
    """One step solves the normal equations. Collinear columns share their weight."""

    power, least = 4, 0.0

    def __init__(self, matrix: np.ndarray) -> None:
        self.sizes = np.sqrt(reciprocal(matrix.diagonal()))
        matrix = matrix * self.sizes * self.sizes[:, None]
        np.fill_diagonal(matrix, 1)
        self.factor, failed = lapack.dpotrf(matrix, lower=True)
        self.inverse = None
        if failed or self.factor.diagonal().min() < 1e-4:
            values, vectors = eigh(matrix, driver="evd", check_finite=False)
            self.inverse = vectors * reciprocal(values * (values > COLLINEAR * values[-1])) @ vectors.T

    def follow(self, weights: np.ndarray) -> bool:
        return True

    def solve(self, gradient: np.ndarray) -> np.ndarray:
        if self.inverse is not None:
            return gradient * self.sizes @ self.inverse * self.sizes
        return lapack.dpotrs(self.factor, (gradient * self.sizes).T, lower=True)[0].T * self.sizes


class DiagonalHessian:
    power = 1

    def __init__(self, diagonal: np.ndarray, least: float, n_rows: int) -> None:
        self.inverse, self.least = inverse_diagonal(diagonal, n_rows), least

    def follow(self, weights: np.ndarray) -> bool:
        return False

    def solve(self, gradient: np.ndarray) -> np.ndarray:
        return gradient * self.inverse
