"""Minimise a smooth convex function by L-BFGS (Nocedal, 1980), built on a guess at the Hessian.

With the exact Hessian as the guess, this is Newton's method.
"""

from collections import deque
from collections.abc import Callable
from typing import Protocol

import numpy as np
from scipy.linalg.blas import daxpy

from linsep.solvers.problem import Point, Trace

ROUNDING = 1e-15
MOST_TRIALS = 40
DOUBT = 1e-6  # the promise must be this much smaller again, unless the gradient bears it out


class Hessian(Protocol):
    """A guess at the second derivatives."""

    power: int  # the better the guess, the faster the last digits come: aim for tol ** power
    least: float  # if the guess is only a diagonal, the least curvature that the penalty ensures; else 0

    def follow(self, weights: np.ndarray, delivered: float) -> bool:
        """Update the guess for new weights. `delivered` is the last step's fall over its predicted fall.

        Return True if the guess was rebuilt so well that L-BFGS should forget its earlier steps.
        """

    def solve(self, gradient: np.ndarray) -> np.ndarray: ...


def minimise(
    evaluate: Callable[[np.ndarray], Point],
    hessian: Hessian,
    start: np.ndarray,
    trace: Trace,
    floor: float = 0.0,
    cautious: bool = False,
) -> np.ndarray:
    """Descend from `start`. An objective below `floor` counts as that large when the tolerance is applied.

    Be `cautious` if a row can curve the objective sharply but only nearby, as an outlier does under the log
    loss, or a row on a narrow corner. Then even the exact Hessian may promise far too little.
    """
    point = evaluate(start)
    values, delivered = [point.value], 1.0
    steps: deque = deque(maxlen=20 if start.size < 20_000 else 6)
    while True:
        if hessian.follow(point.weights, delivered):
            steps.clear()
        direction = _direction(point.gradient, steps, hessian)
        size = max(point.value, floor)
        promised = -np.vdot(point.gradient, direction) / 2
        tol = trace.tol * (
            DOUBT ** (1 / hessian.power) if cautious and not _is_flat(point, 1, trace.tol * size) else 1
        )
        if promised <= ROUNDING * size or _is_near(point, values, promised, size, tol, hessian):
            trace.stopped = "converged"
            break
        if not trace.left:
            break
        reached = _search_line(evaluate, point, direction, -2 * promised)
        if reached is None:
            trace.stopped = "converged" if promised <= trace.tol * size else "no_progress"
            break
        step, change = reached.weights - point.weights, reached.gradient - point.gradient
        if (bend := np.vdot(step, change)) > 0:
            steps.append((step, change, bend))
        point, delivered = reached, (point.value - reached.value) / promised
        values.append(point.value)
        trace.record(point.weights, point.tally)
    if len(values) == 1 and trace.left:
        trace.record(point.weights, point.tally)
    return point.weights


def _is_near(
    point: Point, values: list[float], promised: float, size: float, tol: float, hessian: Hessian
) -> bool:
    if hessian.power > 1:
        return promised <= tol**hessian.power * size
    if hessian.least and not _is_flat(point, hessian.least, tol * size):
        return False
    # A rough Hessian may promise far too little, so the last quarter of the run must agree.
    recent = max(2, len(values) // 4)
    return len(values) > recent and max(10 * promised, values[-1 - recent] - values[-1]) <= tol * size


def _is_flat(point: Point, least: float, excess: float) -> bool:
    """The objective exceeds its optimum by no more than ‖gradient‖² / (2 · least curvature)."""
    return bool(np.vdot(point.gradient, point.gradient) <= 20 * least * excess)


def _direction(gradient: np.ndarray, steps: deque, hessian: Hessian) -> np.ndarray:
    """-H⁻¹·gradient, for the guess H as corrected by the latest steps."""
    direction, shares = -gradient, []
    for step, change, bend in reversed(steps):
        shares.append(np.vdot(step, direction) / bend)
        daxpy(change.ravel(), direction.ravel(), a=-shares[-1])
    direction = np.ascontiguousarray(hessian.solve(direction))
    if steps and hessian.power == 1:
        _, change, bend = steps[-1]
        direction *= bend / np.vdot(change, hessian.solve(change))
    for step, change, bend in steps:
        daxpy(step.ravel(), direction.ravel(), a=shares.pop() - np.vdot(change, direction) / bend)
    return direction


def _search_line(
    evaluate: Callable[[np.ndarray], Point], start: Point, direction: np.ndarray, slope: float
) -> Point | None:
    """A point that is lower and less steep (Wolfe's conditions), found by fitting parabolas."""
    short, short_slope, long, long_value, length = 0.0, slope, np.inf, np.inf, 1.0
    best = start
    for _ in range(MOST_TRIALS):
        point = evaluate(start.weights + (direction if length == 1 else length * direction))
        if not point.value - start.value <= 1e-4 * length * slope + 10 * ROUNDING * start.value:
            long, long_value = length, point.value
        elif (new_slope := np.vdot(point.gradient, direction)) < 0.9 * slope:
            short, short_slope, best = length, new_slope, point
        else:
            return point
        if long == np.inf:
            length *= 4
            continue
        fall = -short_slope * (long - short)
        share = fall / (2 * (long_value - best.value + fall))
        length = short + (long - short) * min(0.9, max(0.3 if short else 0.02, share))
    return best if best.value < start.value else None
