"""The features that a student can add to a point's two values."""

from collections.abc import Collection
from typing import Literal

import numpy as np

from linsep.features.lifts.products import product_name
from linsep.views.geometry import CurvedView, View
from linsep.views.geometry.view import view_of_columns

Lift = Literal["product", "squares"]
FACTORS: dict[Lift, list[list[int]]] = {"product": [[0, 1]], "squares": [[0, 0], [1, 1]]}


def lifted(
    points: np.ndarray, names: tuple[str, str], lifts: Collection[Lift]
) -> tuple[np.ndarray, list[str], View | CurvedView]:
    """The points' features, the features' names, and the view that shows the points."""
    if not lifts:
        return points, list(names), view_of_columns(points, (0, 1), names)
    factors = [[0], [1], *(each for name in FACTORS if name in lifts for each in FACTORS[name])]

    def lift(places: np.ndarray) -> np.ndarray:
        return np.column_stack([places[:, each].prod(axis=1) for each in factors])

    titles = [product_name([names[axis] for axis in each]) for each in factors]
    return lift(points), titles, CurvedView(names, lift, lambda X: X[:, :2])
