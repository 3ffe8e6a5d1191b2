"""Guesses at the Hessian  H = I + Zᵀ · diag(cost · curvature) · Z,  from cheap and rough to exact."""

from collections.abc import Callable

import numpy as np
from scipy.linalg import lapack

from linsep.solvers.gram import column_products
from linsep.solvers.losses import Loss, RoundedHinge, Softmax
from linsep.solvers.problem import Problem, draw

Solve = Callable[[np.ndarray], np.ndarray]

MOST_ENTRIES = 1 << 23  # of the matrices that are factored
MOST_COUPLED = 500  # softmax weights whose Hessian is taken whole, and not class by class
ROWS_PER_WEIGHT = 30
FEWEST_ROWS = 2000
BLAS_SPEED = 12  # multiplications in a matrix product, in the time that a pass over X takes for one
OVERHEAD = 100_000  # Python's time for a step, in such multiplications


def cholesky(matrix: np.ndarray) -> np.ndarray:
    """The lower factor. The diagonal is raised by as little as rounding makes necessary."""
    diagonal, lift = matrix.diagonal().copy(), 1e-15
    while True:
        factor, failed = lapack.dpotrf(matrix.T, lower=True, clean=False)
        if not failed or lift > 1:
            return factor
        lift *= 10
        np.fill_diagonal(matrix, diagonal * (1 + lift) + 1e-300)


def inverse_diagonal(diagonal: np.ndarray, n_rows: int) -> np.ndarray:
    """At most `n_rows` directions curve more than the penalty does, so only so many columns are damped.

    Treating the others alike keeps the steps in the span of the rows, where the optimum is.
    """
    weights = diagonal[..., :-1]
    if n_rows < weights.shape[-1]:
        np.maximum(weights, 2 * np.partition(weights, -n_rows)[..., -n_rows, None], out=weights)
    return reciprocal(diagonal)


def reciprocal(values: np.ndarray) -> np.ndarray:
    return np.divide(1, values, out=np.zeros_like(values), where=values > 0)


class SampledHessian:
    """Starts as a diagonal. Whenever the passes have cost as much as a factored matrix would, one is made."""

    def __init__(self, problem: Problem, loss: Loss) -> None:
        self.problem, self.loss = problem, loss
        design, planes = problem.design, problem.n_planes
        self.coupled = 1 < planes <= MOST_COUPLED // design.width
        side, matrices = (planes * design.width, 1) if self.coupled else (design.width, planes)
        self.sample = min(design.n_rows, max(FEWEST_ROWS, ROWS_PER_WEIGHT * side))
        pass_cost = design.n_rows * (design.columns.row_values * (1 + planes / 4) + 10 * planes) + OVERHEAD
        cost = matrices * (self.sample + side) * side**2 / BLAS_SPEED
        self.interval = cost / pass_cost if matrices * side**2 <= MOST_ENTRIES else np.inf
        self.whole = matrices == 1
        self.age, self.power, self.least = 0, 0, 1.0
        self._solve: Solve | None = None

    def follow(self, weights: np.ndarray) -> bool:
        self.age += 1
        if self.age >= self.interval:
            self.age, self._solve = 0, self._factored(weights)
            exact = self.whole and self.sample == self.problem.design.n_rows
            self.power = 4 if exact and self.interval <= 1 else 2 if self.whole else 1
            return self.whole
        if self.power == 0 or (self.least and self.age.bit_count() == 1):
            self.power, self._solve = 1, self._diagonal(weights)
        return False

    def solve(self, gradient: np.ndarray) -> np.ndarray:
        assert self._solve
        direction = self._solve(gradient)
        # Softmax ignores what all classes share, so at the optimum their weights add up to 0.
        return direction - direction.sum(axis=0) / len(direction) if len(direction) > 1 else direction

    def _survey(self, weights: np.ndarray, most_rows: int) -> tuple[Problem, np.ndarray, np.ndarray]:
        """Evenly spaced rows, their scores, and their curvatures times the costs that they stand for."""
        part = self.problem
        # Few rows lie on a hinge's rounded corner, so none can be passed over.
        step = 1 if isinstance(self.loss, RoundedHinge) else part.design.n_rows // most_rows | 1
        if step > 1:
            part = part.subset(slice(None, None, step))
            part.costs = part.costs * step
        scores = part.design.scores(weights)
        return part, scores, self.loss.curvature(scores, part.labels) * part.costs

    def _diagonal(self, weights: np.ndarray) -> Solve:
        self.least, columns = 1.0, self.problem.design.columns
        totals = self._survey(weights, FEWEST_ROWS)[2].sum(axis=1, keepdims=True)
        inverse = inverse_diagonal(
            columns.penalised + np.maximum(totals, self._tiny) * columns.mean_squares,
            self.problem.design.n_rows,
        )
        return lambda gradient: gradient * inverse

    @property
    def _tiny(self) -> float:
        """Keeps the bias's curvature above 0."""
        return 1e-12 * self.problem.costs[0]

    def _factored(self, weights: np.ndarray) -> Solve:
        self.least = 0.0
        part, scores, curvatures = self._survey(weights, 10 * self.sample)
        if self.coupled:
            matrices = [self._softmax_matrix(part, scores, curvatures.sum(axis=0))]
        else:
            matrices = [self._plane_matrix(part, curvature) for curvature in curvatures]
        factors = [cholesky(matrix) for matrix in matrices]

        def solve(gradient: np.ndarray) -> np.ndarray:
            pairs = zip(factors, gradient.reshape(len(factors), -1), strict=True)
            solved = [lapack.dpotrs(factor, piece, lower=True)[0] for factor, piece in pairs]
            return np.concatenate(solved).reshape(gradient.shape)

        return solve

    def _plane_matrix(self, part: Problem, curvature: np.ndarray) -> np.ndarray:
        if len(curvature) <= min(self.sample, FEWEST_ROWS):
            matrix = column_products(part.design, curvature)
        else:
            chosen, counts = draw(curvature, self.sample)
            matrix = column_products(part.design.subset(chosen), curvature[chosen] * counts)
        matrix.flat[:: len(matrix) + 1] += self._ridge(curvature)
        return matrix

    def _softmax_matrix(self, part: Problem, scores: np.ndarray, importance: np.ndarray) -> np.ndarray:
        """The block of classes k and l has the curvatures p_k · (δ_kl - p_l)."""
        chosen, counts = draw(importance, self.sample)
        Z = part.design.subset(chosen).dense(np.sqrt(part.costs[chosen] * counts))
        p, (planes, width) = Softmax().probabilities(scores[:, chosen]), (len(scores), Z.shape[1])
        spread = (p[:, None, :] * np.ascontiguousarray(Z.T)).reshape(planes * width, len(Z))
        matrix = -(spread @ spread.T)
        blocks, each = matrix.reshape(planes, width, planes, width), np.arange(planes)
        blocks[each, :, each, :] += (spread @ Z).reshape(planes, width, width) + np.diag(
            self._ridge(importance)
        )
        blocks[:, -1, :, -1] += importance.sum()  # no step moves all the biases together
        return matrix

    def _ridge(self, curvature: np.ndarray) -> np.ndarray:
        """The penalty, and for columns so empty that a sample may miss them, one row's worth of curvature."""
        columns = self.problem.design.columns
        ridge = np.maximum(columns.penalised, self._tiny)
        ridge[:-1] = 1
        if self.sample < self.problem.design.n_rows:
            rare = np.flatnonzero((columns.filled > 0) & (columns.filled * self.sample < 10))
            ridge[rare] += (
                columns.mean_squares[rare]
                * curvature.sum()
                / np.maximum(columns.filled[rare] * self.sample, 1)
            )
        return ridge
