"""The SVM on many rows, of which only the few near the margin need an exact method."""

import numpy as np

from linsep.solvers.duality import is_proved, multipliers_at
from linsep.solvers.interior import interior_point
from linsep.solvers.losses import Hinge, RoundedHinge
from linsep.solvers.margins import record_weights
from linsep.solvers.problem import Problem, Trace
from linsep.solvers.smooth import rough_start, solve_smooth

WIDEST = 2000  # features that the interior-point method can take
NARROWING = 4
ROUGH = 0.03
SHARP = 1e-4  # with a corner narrower than this, descent becomes slow
MOST_CROWD = 1 << 22  # values of repeated rows on the margin that may be copied


def working_rows(problem: Problem) -> int:
    return 500 + 7 * problem.design.width


def solve_by_rounding(problem: Problem, trace: Trace) -> None:
    """Round the hinge's corner less and less, until few rows are on it or the rounding no longer matters."""
    loss, tol = RoundedHinge(1.0), ROUGH
    weights = rough_start(problem, loss, trace)
    while trace.left:
        stage = trace.unrecorded(tol, trace.most_iterations)
        weights = solve_smooth(problem, loss, weights, stage, prove=tol <= trace.tol / 2)
        margins, value = record_weights(problem, weights, trace)
        gap, on_corner = _rounding_gap(margins, problem.costs, loss.reach)
        count, width = working_rows(problem), problem.design.width
        # Repeated rows can crowd the margin itself, so that no narrowing thins them out.
        if loss.reach < SHARP and on_corner * width <= MOST_CROWD:
            count = min(count + on_corner, problem.design.n_rows - 1)
        few = width <= WIDEST and min(on_corner, problem.design.n_rows - 1) <= count
        if few and _solve_near_margin(problem, margins, count, trace):
            return
        if gap > trace.tol / 2 * value:
            loss, tol = RoundedHinge(loss.reach / NARROWING), np.clip(10 * gap / value, trace.tol / 2, ROUGH)
        elif tol > trace.tol / 2:
            tol = trace.tol / 2
        else:
            if few:  # the latest weights are those of the attempt that failed
                trace.pop()
                record_weights(problem, weights, trace)
            trace.support = margins < 1 + loss.reach
            trace.finish(is_proved(problem, Hinge(), value, multipliers_at(problem, loss, weights), trace))
            return
    trace.multipliers = multipliers_at(problem, loss, weights)


def _rounding_gap(margins: np.ndarray, costs: np.ndarray, reach: float) -> tuple[float, int]:
    """The duality gap with the rounded hinge's slopes as the multipliers, and the rows on the corner."""
    corner = (margins > 1 - reach) & (margins < 1 + reach)
    distances = np.abs(1 - margins[corner])
    return costs[corner] @ (distances * (1 - distances / reach)) / 2, len(distances)


def _solve_near_margin(problem: Problem, margins: np.ndarray, count: int, trace: Trace) -> bool:
    """Solve exactly for the rows near the margin, with each class's rows inside it merged into their mean.

    Merging can only lower the optimum, and leaves it as it is if no merged or omitted row crosses the
    margin (Portnoy and Koenker, 1997). Those that do cross join the near ones for another round.
    Return False if too many do.
    """
    design = problem.design
    distances, inside = np.abs(1 - margins, dtype=np.float32), margins < 1
    near = np.zeros(design.n_rows, bool)
    near[distances.argpartition(count)[:count]] = True
    if abs(problem.labels[near].sum()) == count:  # copies of one row may have crowded the other class out
        near[np.where(problem.labels == problem.labels[near][0], np.inf, distances).argmin()] = True
    while trace.left and np.count_nonzero(near) <= 8 * count:
        A, costs = _merged(problem, near, inside & ~near)
        path = interior_point(
            A, costs, design.columns.penalised, trace.unrecorded(trace.tol, trace.most_iterations)
        )
        margins, value = record_weights(problem, path.weights[-1:], trace)
        crossed = np.flatnonzero(((margins < 1) != inside) & ~near)
        if problem.costs[crossed] @ np.abs(1 - margins[crossed]) <= trace.tol / 10 * value:
            trace.multipliers = _unmerged(problem, near, inside & ~near, path.alpha / costs)
            # The merged problem's optimum is no higher than the whole one's, so its bound holds for both.
            trace.stopped = "converged" if value - path.bound <= trace.tol * value else "epoch_limit"
            return trace.stopped == "converged"
        near[crossed[distances[crossed].argsort()[: len(costs)]]] = True
    return False


def _merged(problem: Problem, near: np.ndarray, merged: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    part = problem.subset(near)
    rows, costs = [part.design.dense(part.labels.astype(float))], [part.costs]
    for sign in (-1, 1):
        group = problem.subset(merged & (problem.labels == sign))
        if total := group.costs.sum():
            rows.append(group.design.combine(group.costs[None] * (sign / total)))
            costs.append(np.array([total]))
    return np.concatenate(rows), np.concatenate(costs)


def _unmerged(problem: Problem, near: np.ndarray, merged: np.ndarray, pulls: np.ndarray) -> np.ndarray:
    """Every row's multiplier, from α / cost for the rows that `_merged` gave."""
    count = np.count_nonzero(near)
    multipliers = np.zeros(len(near))
    if len(pulls) > count:
        multipliers = merged * np.where(problem.labels < 0, pulls[count], pulls[-1])
    multipliers[near] = pulls[:count]
    multipliers *= problem.costs
    multipliers *= -problem.labels
    return multipliers[None]
