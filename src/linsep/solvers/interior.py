"""The SVM by an interior-point method, which takes 10 to 40 steps however the columns are scaled.

Minimise  ½‖w‖² + Σ cost · ξ  subject to  A·w + ξ - 1 = s,  with slack ξ ≥ 0 and surplus s ≥ 0.
The rows of A are y·z. The multipliers are α, and the room ν = cost - α that is left to it.
Each step solves  (I + AᵀDA) · dw = r,  where D = 1 / (ξ/ν + s/α).
"""

from typing import NamedTuple

import numpy as np

from linsep.kernels.solvers.interior import ALPHA, ROOM, advance, weigh_rows
from linsep.solvers.hessians import cholesky

MOST_STEPS = 200


class Path(NamedTuple):
    weights: np.ndarray  # steps × (features + 1); the last are the best
    excess: float  # the most by which their objective exceeds the optimum, as a share of it


def interior_point(
    A: np.ndarray, costs: np.ndarray, penalised: np.ndarray, goal: float, most_steps: int
) -> Path:
    n_rows, width = A.shape
    state, move, weighed = np.ones((4, n_rows)), np.empty((4, n_rows)), np.empty(A.shape)
    state[ALPHA] = state[ROOM] = costs / 2
    w, dw, margins, firmness = np.zeros(width), np.empty(width), np.zeros(n_rows), np.empty(n_rows)
    penalty, path = np.diag(penalised), []
    unmet, best, kept = 1.0, np.inf, 0  # `unmet` is the share left of the start's breach of the equations
    for _ in range(min(most_steps, MOST_STEPS)):
        weigh_rows(A, state, firmness, weighed)
        upper = cholesky(weighed.T @ weighed + penalty).T
        length, gap = advance(A, penalised, upper, firmness, state, move, w, dw, margins)
        unmet *= 1 - length
        path.append(w.copy())
        value = w[:-1] @ w[:-1] / 2 + costs @ np.maximum(1 - margins, 0)
        excess = max(gap / value, unmet)
        if excess < best or best > 1e-3:
            best, kept = excess, len(path)
        if not excess > goal or len(path) > kept + 3:
            break
    return Path(np.array(path[:kept]), best)
