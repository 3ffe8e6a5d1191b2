"""Straight lines in a picture's frame, and the convex polygons that they cut."""

from typing import NamedTuple, Self

import numpy as np

from linsep.hyperplanes import Hyperplanes


def limits(points: np.ndarray, pad: float = 0.08) -> np.ndarray:
    """Dimensions × (low, high): the points' range, widened on each side by a share of itself."""
    low, high = np.array([(values.min(), values.max()) for values in points.T], float).T
    room = np.where(high - low > 1e-12 * abs(high), pad * (high - low), np.maximum(1, pad * abs(high)))
    return np.column_stack([low - room, high + room])


class Box(NamedTuple):
    left: float
    right: float
    bottom: float
    top: float

    @classmethod
    def around(cls, points: np.ndarray, pad: float = 0.08) -> Self:
        return cls(*limits(points, pad).ravel().tolist())

    @property
    def corners(self) -> np.ndarray:
        """Anticlockwise, as every polygon here is."""
        left, right, bottom, top = self
        return np.array([[left, bottom], [right, bottom], [right, top], [left, top]], float)


UNIT = Box(0, 1, 0, 1)


def clip(polygons: np.ndarray, heights: np.ndarray) -> np.ndarray:
    """The parts of convex polygons (… × corners × dimensions) where a linear function is 0 or more.

    `heights` are its values at the corners. Polygons with fewer corners than others repeat their last one,
    and an empty one is a single point.
    """
    n_corners, dimensions = polygons.shape[-2:]
    now, corners = heights.reshape(-1, n_corners), polygons.reshape(-1, n_corners, dimensions)
    previous = np.arange(n_corners) - 1
    before, starts = now[:, previous], corners[:, previous]
    crossed = np.sign(before) * np.sign(now) < 0
    crossings = starts + (before / np.where(crossed, before - now, np.inf))[..., None] * (corners - starts)
    candidates = np.concatenate([crossings, corners], axis=2).reshape(len(now), -1, dimensions)
    kept = np.dstack([crossed, now >= 0]).reshape(len(now), -1)
    last, each = kept.sum(axis=1, keepdims=True).clip(min=1) - 1, np.arange(len(now))[:, None]
    chosen = np.argsort(~kept, kind="stable")[each, np.minimum(np.arange(last.max() + 1), last)]
    return candidates[each, chosen].reshape(*heights.shape[:-1], -1, dimensions)


def section(corners: np.ndarray, heights: np.ndarray) -> np.ndarray:
    """The points of a convex polygon's outline where a linear function, given at the corners, is 0."""
    part = clip(corners, heights)
    above = (part[:, None] == corners[heights > 0]).all(axis=2).any(axis=1)
    return part[~above]


def segment(flat: Hyperplanes, box: Box, level: float = 0.0) -> np.ndarray | None:
    """The two ends of the line on which the score is `level`; None if no such line crosses the box.

    >>> flat = Hyperplanes(np.array([[1.0, 0.0]]), np.array([-2.0]), np.array([0, 1]))
    >>> segment(flat, Box(0, 4, 0, 1)).tolist(), segment(flat, Box(0, 4, 0, 1), level=3)
    ([[2.0, 0.0], [2.0, 1.0]], None)
    """
    ends = section(box.corners, box.corners @ flat.coef[0] + (flat.intercept[0] - level))
    return ends if len(ends) == 2 else None


def slope_intercept(flat: Hyperplanes) -> tuple[float, float]:
    """-w1/w2 and -b/w2. A vertical line has the slope inf and the intercept NaN; with w = 0 both are NaN."""
    (w1, w2), bias = flat.coef[0].tolist(), flat.intercept.item(0)
    if w2 == 0:
        return np.inf if w1 else np.nan, np.nan
    return -w1 / w2 + 0.0, -bias / w2 + 0.0
