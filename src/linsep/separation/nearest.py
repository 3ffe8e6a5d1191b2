"""The point of a convex hull that is nearest to the origin, by Lawson and Hanson's active-set method.

    minimise ‖Σ λᵢ aᵢ‖² + (Σ λᵢ - 1)²  over λ ≥ 0

If the first sum can be 0, no w has aᵢ·w > 0 for all i, and λ proves it (Gordan's theorem). Otherwise that
sum is the direction w with the widest margin. So one method yields both kinds of evidence.
`scipy.optimize.nnls` solves the same problem, but can neither resume with more points nor stop on time.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import LinAlgError, qr, qr_delete, qr_insert
from scipy.linalg.lapack import dtrtrs

from linsep.separation.limits import Deadline

EPSILON = float(np.finfo(np.float64).eps)
STEPS_PER_POINT = 20  # only a cycle caused by rounding comes near this


class Nearest(NamedTuple):
    support: np.ndarray  # the points with λ > 0, which are affinely independent
    weights: np.ndarray  # their λ
    direction: np.ndarray  # w, about as long as the distance to the hull


def nearest(
    points: np.ndarray,
    support: np.ndarray,
    weights: np.ndarray,
    *,
    tolerance: float,
    free_bias: bool,
    deadline: Deadline,
) -> Nearest:
    """Improve on `support` and `weights` until no point is inside the margin by `tolerance` of its width.

    Each row of `points` is aᵢ and then a 1. With `free_bias`, the last entry of w does not count towards
    its length; in return the last entries of λᵢ aᵢ must sum to 0, as they must for the `weights` given.
    """
    q, r = qr(points[support].T, mode="economic", check_finite=False)
    target = np.zeros(points.shape[1])
    target[-1] = 1
    residual = target
    for _ in range(STEPS_PER_POINT * len(points)):
        deadline.check()
        if free_bias:
            target[-2] = -(q[-2] @ q[-1]) / (q[-2] @ q[-2])
        projection = target @ q
        wanted, singular = dtrtrs(r, projection)
        if singular or not 0 < wanted.max() < np.inf:
            break  # rounding has taken over
        if wanted.min() < 0:
            if weights[-1] == 0 and wanted[-1] < 0:
                break  # the newest point looked useful only through rounding
            weights, leaving = _step_until_zero(weights, wanted)
            staying = np.arange(len(support)) != leaving
            support, weights = support[staying], weights[staying]
            q, r = qr_delete(q, r, leaving, which="col", overwrite_qr=True, check_finite=False)
            q, r = q[:, : len(support)], r[: len(support)]
            continue

        weights = wanted
        residual = target - q @ projection
        residual -= q @ (residual @ q)  # a second time, or a narrow margin would drown in rounding
        distance = np.sqrt(residual @ residual)
        if distance < EPSILON or len(support) == len(target):
            break  # the hull holds the origin
        shortfalls = points @ residual
        shortfalls[support] = 0
        entering = shortfalls.argmax()
        if shortfalls[entering] <= max(tolerance * residual[-1], EPSILON * distance):
            break
        try:
            q, r = qr_insert(q, r, points[entering], len(support), which="col", check_finite=False)
        except LinAlgError:
            break  # to within rounding, the support spans that point already
        support, weights = np.append(support, entering), np.append(weights, 0)
    return Nearest(support[weights > 0], weights[weights > 0], -residual[:-1])


def _step_until_zero(weights: np.ndarray, wanted: np.ndarray) -> tuple[np.ndarray, int]:
    """Move towards `wanted` until the first weight reaches 0, and say which one that is."""
    falling = np.flatnonzero(wanted < 0)
    steps = weights[falling] / (weights[falling] - wanted[falling])
    first = steps.argmin()
    return np.maximum(weights + steps[first] * (wanted - weights), 0), falling[first]
