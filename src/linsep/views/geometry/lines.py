"""Straight lines in a picture's frame, and the convex polygons that they cut."""

from typing import NamedTuple, Self

import numpy as np

from linsep.hyperplanes import Hyperplanes


class Box(NamedTuple):
    left: float
    right: float
    bottom: float
    top: float

    @classmethod
    def around(cls, points: np.ndarray, pad: float = 0.08) -> Self:
        """The points' range, widened on each side by a share of itself."""
        edges = []
        for values in points.T:
            low, high = float(values.min()), float(values.max())
            room = pad * (high - low) if high - low > 1e-12 * abs(high) else max(1.0, pad * abs(high))
            edges += [low - room, high + room]
        return cls(*edges)

    @property
    def corners(self) -> np.ndarray:
        """Anticlockwise, as every polygon here is."""
        left, right, bottom, top = self
        return np.array([[left, bottom], [right, bottom], [right, top], [left, top]], float)


def clip(polygon: np.ndarray, heights: np.ndarray) -> np.ndarray:
    """The part of a convex polygon where a linear function, given at the corners, is 0 or more."""
    kept = []
    for i, height in enumerate(heights):
        before = heights[i - 1]
        if min(before, height) < 0 < max(before, height):
            kept.append(polygon[i - 1] + before / (before - height) * (polygon[i] - polygon[i - 1]))
        if height >= 0:
            kept.append(polygon[i])
    return np.array(kept).reshape(-1, polygon.shape[1])


def section(corners: np.ndarray, heights: np.ndarray) -> np.ndarray:
    """The points of a convex polygon's outline where a linear function, given at the corners, is 0."""
    part = clip(corners, heights)
    above = (part[:, None] == corners[heights > 0]).all(axis=2).any(axis=1)
    return part[~above]


def segment(flat: Hyperplanes, box: Box, plane: int = 0, level: float = 0.0) -> np.ndarray | None:
    """The two ends of the line on which a plane's score is `level`; None if no such line crosses the box.

    >>> flat = Hyperplanes(np.array([[1.0, 0.0]]), np.array([-2.0]), np.array([0, 1]))
    >>> segment(flat, Box(0, 4, 0, 1)).tolist(), segment(flat, Box(0, 4, 0, 1), level=3)
    ([[2.0, 0.0], [2.0, 1.0]], None)
    """
    ends = section(box.corners, box.corners @ flat.coef[plane] + (flat.intercept[plane] - level))
    return ends if len(ends) == 2 else None


def slope_intercept(flat: Hyperplanes, plane: int = 0) -> tuple[float, float]:
    """-w1/w2 and -b/w2. A vertical line has the slope inf and the intercept NaN; with w = 0 both are NaN."""
    (w1, w2), bias = flat.coef[plane].tolist(), flat.intercept.item(plane)
    if w2 == 0:
        return np.inf if w1 else np.nan, np.nan
    return -w1 / w2 + 0.0, -bias / w2 + 0.0
