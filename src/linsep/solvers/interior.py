"""The SVM by an interior-point method, which takes 10 to 40 steps however the columns are scaled.

Minimise  ½‖w‖² + Σ cost · ξ  subject to  A·w + ξ - 1 = s,  with slack ξ ≥ 0 and surplus s ≥ 0.
The rows of A are y·z. The multipliers are α, and the room ν = cost - α that is left to it.
Each step solves  (I + AᵀDA) · dw = r,  where D = 1 / (ξ/ν + s/α).
"""

from typing import NamedTuple

import numpy as np

from linsep.compiled.solvers.interior import ALPHA, ROOM, SLACK, SURPLUS, advance, dual_objective, weigh_rows
from linsep.solvers.design import COPIED_VALUES
from linsep.solvers.hessians import cholesky
from linsep.solvers.margins import record_margins, record_weights
from linsep.solvers.problem import Problem, Trace

MOST_STEPS = 200


class Path(NamedTuple):
    weights: np.ndarray  # steps × (features + 1); the last are the best
    alpha: np.ndarray
    bound: float  # their dual objective, below which the optimum does not lie


def solve_by_interior_point(problem: Problem, trace: Trace) -> None:
    A = problem.design.dense(problem.labels.astype(float))
    path = interior_point(A, problem.costs, problem.design.columns.penalised, trace)
    if len(path.weights) > 1:
        record_margins(path.weights[:-1, None], path.weights[:-1] @ A.T, problem.costs, trace)
    value = record_weights(problem, path.weights[-1:], trace)[1]
    trace.multipliers = -(path.alpha * problem.labels)[None]
    trace.finish(value - path.bound <= trace.tol * value)


def interior_point(A: np.ndarray, costs: np.ndarray, penalised: np.ndarray, limits: Trace) -> Path:
    """Steps are cheap near the end, so it aims far below the tolerance, which settles the support rows."""
    goal = min(max(limits.tol**3, 1e-13), 1e-3)
    n_rows, width = A.shape
    state, move = np.ones((4, n_rows)), np.empty((4, n_rows))
    buffer = np.empty((min(n_rows, max(width, COPIED_VALUES // width)), width))
    # An outlier starts as it will end: with a multiplier as small as the row is long.
    lengths = np.einsum("ij,ij->i", A, A)
    state[SURPLUS] = np.sqrt(
        np.maximum(lengths / (100 * np.partition(lengths, n_rows // 2)[n_rows // 2] or np.inf), 1)
    )
    state[ALPHA] = costs / 2 / state[SURPLUS]
    state[ROOM] = costs - state[ALPHA]
    w, dw, margins, diagonal = np.zeros(width), np.empty(width), np.zeros(n_rows), np.empty(n_rows)
    penalty, path = np.diag(penalised), []
    unmet, best, kept = 1.0, np.inf, 0  # `unmet` is the share left of the start's breach of the equations
    kept_value, alpha, bound, gained = np.inf, np.zeros(n_rows), 0.0, 0
    for _ in range(min(max(limits.left, 1), MOST_STEPS)):
        matrix = penalty
        for start in range(0, n_rows, len(buffer)):
            weigh_rows(A, state, diagonal, start, weighed := buffer[: n_rows - start])
            matrix = matrix + weighed.T @ weighed
        upper = cholesky(matrix).T
        length, gap, value = advance(A, costs, penalised, upper, diagonal, state, move, w, dw, margins)
        unmet *= 1 - length
        path.append(w.copy())
        excess = max(gap / value, unmet)
        # Beside an outlier the objective can fall faster than the gap, which is progress too.
        if excess < best or best > 1e-3 or value < kept_value * (1 - 1e-6):
            best, kept, kept_value = excess, len(path), value
        if (dual := dual_objective(A, state, dw)) > bound:
            alpha, bound, gained = state[ALPHA].copy(), dual, len(path)
        proved = bound >= (kept_value if best > 1e-9 else w[:-1] @ w[:-1] / 2 + costs @ state[SLACK]) * (
            1 - limits.tol / 10
        )
        patience = 3 if best < 1e-9 and proved else 20  # a stall among the last digits is rounding
        stalled = len(path) > (kept if proved else max(kept, gained)) + patience
        if (excess <= goal and proved) or stalled or np.isnan(excess) or limits.halt.is_set():
            break
    return Path(np.array(path[:kept]), alpha, bound)
