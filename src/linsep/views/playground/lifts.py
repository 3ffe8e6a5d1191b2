"""The features that a student can add to a point's two values, outright or by a kernel."""

from collections.abc import Collection
from typing import Any, Literal

import numpy as np

from linsep.features.lifts.products import product_name
from linsep.views.geometry import CurvedView, View
from linsep.views.geometry.view import view_of_columns

Lift = Literal["product", "squares"]
FACTORS: dict[Lift, list[list[int]]] = {"product": [[0, 1]], "squares": [[0, 0], [1, 1]]}
KERNELS: dict[str, dict[str, Any]] = {
    "poly": {"kernel": "poly", "degree": 2, "gamma": 1, "coef0": 1},  # (1 + x·z)², as in the courses
    "rbf": {"kernel": "rbf"},
}


def lifted(
    points: np.ndarray, names: tuple[str, str], lifts: Collection[Lift], kernel: str | None = None
) -> tuple[np.ndarray, list[str], View | CurvedView]:
    """The points' features, the features' names, and the view that shows the points."""
    if kernel:
        return points, list(names), CurvedView(names, np.asarray, np.asarray)
    if not lifts:
        return points, list(names), view_of_columns(points, (0, 1), names)
    factors = [[0], [1], *(each for name in FACTORS if name in lifts for each in FACTORS[name])]

    def lift(places: np.ndarray) -> np.ndarray:
        return np.column_stack([places[:, each].prod(axis=1) for each in factors])

    titles = [product_name([names[axis] for axis in each]) for each in factors]
    return lift(points), titles, CurvedView(names, lift, lambda X: X[:, :2])


def space_of(kernel: str, points: np.ndarray) -> np.ndarray:
    """Features in which the points can be separated just if they can with this kernel."""
    if kernel == "poly":
        return lifted(points, ("", ""), FACTORS)[0]
    # In the Gaussian kernel's space, each distinct point has a direction of its own.
    distinct, places = np.unique(points, axis=0, return_inverse=True)
    return np.eye(len(distinct))[places.ravel()]
