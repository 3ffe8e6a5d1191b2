"""The SVM:  minimise  ½‖w‖² + Σ cost · max(0, 1 - y·(w·z + b))."""

import numpy as np

from linsep.solvers.coordinates import Dual, may_move
from linsep.solvers.hessians import BLAS_SPEED
from linsep.solvers.interior import interior_point
from linsep.solvers.losses import RoundedHinge
from linsep.solvers.problem import Problem, Trail
from linsep.solvers.row_space import NARROW, solve_in_row_space, suits_row_space
from linsep.solvers.smooth import rough_start, solve_smooth

ON_MARGIN = 1e-5
WIDEST = 2000  # features that the interior-point method can take
NARROWING = 4
MOST_PASSES = 300  # of coordinate descent, before a method that ill-conditioning hurts less takes over


def solve_hinge(problem: Problem, trail: Trail) -> None:
    design = problem.design
    if design.width > NARROW:
        _solve_by_coordinates(problem, trail)
    if trail.stopped == "converged" or not trail.left:
        return
    if suits_row_space(problem):
        solve_in_row_space(problem, _solve_whole, trail)
    elif design.width <= WIDEST and design.n_rows <= 2 * _working_rows(problem):
        _solve_whole(problem, trail)
    else:
        _solve_by_rounding(problem, trail)


def _working_rows(problem: Problem) -> int:
    return 500 + 8 * problem.design.width


def _note(problem: Problem, weights: np.ndarray, margins: np.ndarray, trail: Trail) -> float:
    """Record an iteration, and return its objective."""
    loss = problem.costs @ np.maximum(1 - margins, 0)
    trail.support = margins <= 1 + ON_MARGIN
    trail.note(weights, (loss, np.count_nonzero(margins <= 0), np.count_nonzero(trail.support)))
    return loss + weights[0, :-1] @ weights[0, :-1] / 2


def _margins(problem: Problem, weights: np.ndarray) -> np.ndarray:
    return problem.design.scores(weights)[0] * problem.labels


def _solve_by_coordinates(problem: Problem, trail: Trail) -> None:
    """Each iteration cuts the gap over the rows that may move, then checks it on all of them."""
    design, dual = problem.design, Dual(problem)
    rows, side = min(design.n_rows, _working_rows(problem)), min(design.n_rows, design.width)
    exact_passes = 20 * rows * side**2 / BLAS_SPEED / (design.n_rows * design.columns.row_values)
    budget = min(MOST_PASSES, max(30, exact_passes / 2))
    active, goal = np.arange(design.n_rows, dtype=np.uint32), problem.costs.sum() / 100
    while trail.left and dual.passes < budget:
        gap = np.inf
        while gap > goal and dual.passes < budget and not trail.halt.is_set():
            active, gap = dual.epoch(active)
        weights, bound = dual.solution()
        margins = _margins(problem, weights)
        value = _note(problem, weights, margins, trail)
        if abs(value - bound) <= trail.tol * value:
            trail.stopped, trail.support = "converged", dual.alpha > 0
            return
        active = may_move(dual.rests(margins)).nonzero()[0].astype(np.uint32)
        goal = max(min(gap, value - bound) / 20, min(gap / 2, trail.tol * value / 2))


def _solve_whole(problem: Problem, trail: Trail) -> np.ndarray:
    A = problem.design.dense(problem.labels)
    path = interior_point(
        A, problem.costs, problem.design.columns.penalised, max(trail.tol**3, 1e-13), trail.left
    )
    for weights, margins in zip(path.weights[:, None], path.weights @ A.T, strict=True):
        _note(problem, weights, margins, trail)
    trail.stopped = (
        "converged" if path.excess <= trail.tol else "no_progress" if trail.left else "epoch_limit"
    )
    return weights


def _solve_by_rounding(problem: Problem, trail: Trail) -> np.ndarray:
    """Round the hinge's corner less and less, until few rows are on it or the rounding no longer matters."""
    loss = RoundedHinge(1.0)
    weights = rough_start(problem, loss, trail)
    while trail.left:
        stage = trail.detour(trail.tol**0.5 / 3, trail.most_iterations)
        weights = solve_smooth(problem, loss, weights, stage)
        margins = _margins(problem, weights)
        value = _note(problem, weights, margins, trail)
        distances = np.abs(1 - margins)
        corner = distances < loss.reach
        if problem.design.width <= WIDEST and np.count_nonzero(corner) <= _working_rows(problem):
            return _solve_near_margin(problem, margins, trail)
        # The duality gap, with the rounded hinge's slopes as the multipliers.
        gap = problem.costs[corner] @ (distances[corner] * (1 - distances[corner] / loss.reach)) / 2
        if gap <= trail.tol * value / 2:
            trail.support = margins < 1 + loss.reach
            trail.stopped = stage.stopped
            break
        loss = RoundedHinge(loss.reach / NARROWING)
    return weights


def _solve_near_margin(problem: Problem, margins: np.ndarray, trail: Trail) -> np.ndarray:
    """Solve exactly for the rows near the margin, with each class's rows inside it merged into their mean.

    Merging can only lower the optimum, and leaves it as it is if no merged or omitted row crosses the
    margin (Portnoy and Koenker, 1997). Those that do cross join the near ones for another round.
    """
    design, count = problem.design, _working_rows(problem)
    distances, inside = np.abs(1 - margins), margins < 1
    near = np.zeros(design.n_rows, bool)
    near[distances.argpartition(count)[:count]] = True
    while trail.left:
        A, costs = _merged(problem, near, inside & ~near)
        path = interior_point(A, costs, design.columns.penalised, 1e-10, trail.most_iterations)
        weights = path.weights[-1:]
        margins = _margins(problem, weights)
        value = _note(problem, weights, margins, trail)
        crossed = np.flatnonzero(((margins < 1) != inside) & ~near)
        if problem.costs[crossed] @ np.abs(1 - margins[crossed]) <= trail.tol / 10 * value:
            trail.stopped = "converged" if path.excess <= trail.tol / 2 else "no_progress"
            break
        near[crossed[distances[crossed].argsort()[: len(costs)]]] = True
    return trail.history.path[-1]


def _merged(problem: Problem, near: np.ndarray, merged: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    part = problem.subset(near)
    rows, costs = [part.design.dense(part.labels)], [part.costs]
    for sign in (-1, 1):
        group = problem.subset(merged & (problem.labels == sign))
        if total := group.costs.sum():
            rows.append(group.design.combine(group.costs[None] * (sign / total)))
            costs.append(np.array([total]))
    return np.concatenate(rows), np.concatenate(costs)
