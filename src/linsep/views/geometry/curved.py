"""A model of two columns whose features are lifted, so that its boundary bends in the columns' own plane."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from contourpy import contour_generator

from linsep.features.lifts.lifting import plain_terms
from linsep.features.lifts.shapes import Curve
from linsep.features.numbers import Number
from linsep.features.plan import ColumnPlan
from linsep.hyperplanes import Hyperplanes
from linsep.matrices import Matrix
from linsep.readers.frames import from_matrix
from linsep.views.geometry.lines import Box
from linsep.views.geometry.sample import columns_of

CELLS = 200  # along each side of the grid on which a curve is traced


@dataclass(eq=False)
class CurvedView:
    """Like a `View`, but the point p of the picture stands for the row `lift(p)`."""

    names: tuple[str, ...]
    lift: Callable[[np.ndarray], Matrix]
    project: Callable[[Matrix], np.ndarray]
    caption: str = ""
    faithful: bool = True

    @classmethod
    def of_plan(cls, plan: ColumnPlan) -> Self | None:
        """None unless the plan has two columns of numbers, and curves, pairs or products of them."""
        if plan.indices or plan.n_features <= 2 or len(plan.column_names) != 2:
            return None
        numbers = [term for term in plain_terms(plan.terms) if isinstance(term, Number)]
        if len(numbers) != 2:
            return None
        names, units = (
            tuple(term.name for term in numbers),
            {at: t.unit for at, t in enumerate(numbers) if t.unit},
        )

        def lift(points: np.ndarray) -> Matrix:
            return plan.encode(replace(from_matrix(points), columns=names, named=True, units=units)).X

        def project(X: Matrix) -> np.ndarray:
            firsts = zip(plan.terms, columns_of(X, plan.starts[:2]).T, strict=False)
            return np.column_stack(
                [t.number_of(first) if isinstance(t, Curve) else first for t, first in firsts]
            )

        return cls(names, lift, project)

    def restrict(self, planes: Hyperplanes) -> "Curved":
        return Curved(planes, self)

    def grid(self, box: Box, cells: int = CELLS) -> tuple[np.ndarray, np.ndarray, Matrix]:
        """Places across, places up, and the features at each crossing, row after row."""
        across, up = np.linspace(box.left, box.right, cells + 1), np.linspace(box.bottom, box.top, cells + 1)
        return across, up, self.lift(np.dstack(np.meshgrid(across, up)).reshape(-1, 2))


@dataclass(eq=False)
class Curved:
    """A model as a `CurvedView` sees it."""

    planes: Hyperplanes
    view: CurvedView

    def regions(self, box: Box) -> list[list[np.ndarray]]:
        """For each class, the rings that bound its part of the box. A hole runs clockwise."""
        across, up, features = self.view.grid(box)
        return [rings(across, up, lead) for lead in leads(self.planes, self.planes.scores(features))]

    def borders(self, box: Box, level: float = 0.0) -> np.ndarray:
        """The segments (n × 2 ends × 2) along which the class changes, or one of two leads by `level`."""
        across, up, features = self.view.grid(box)
        lines = [
            np.asarray(line)
            for lead in leads(self.planes, self.planes.scores(features))[1:]
            for line in contour_generator(across, up, lead.reshape(len(up), -1)).lines(level)
        ]
        return np.vstack([np.empty((0, 2, 2)), *(np.stack([line[:-1], line[1:]], axis=1) for line in lines)])


def leads(planes: Hyperplanes, scores: np.ndarray) -> np.ndarray:
    """Classes × rows: how far each class is ahead of the best other; above 0 just where it wins."""
    decision, codes = planes.decision(scores), np.arange(len(planes.classes))[:, None]
    wins = planes.choose(scores) == codes
    if decision.ndim == 1:
        distance = np.abs(decision)
    else:
        second, best = np.partition(decision, -2)[:, -2:].T
        distance = np.where(wins, best - second, best - decision.T)
    return np.where(wins, 1, -1) * np.maximum(distance, 1e-200)


def rings(across: np.ndarray, up: np.ndarray, lead: np.ndarray) -> list[np.ndarray]:
    """The closed outlines (corners × 2) of the parts of a grid where `lead` is above 0."""
    tracer = contour_generator(across, up, lead.reshape(len(up), -1), fill_type="ChunkCombinedOffset")
    (corners,), (starts,) = tracer.filled(0, np.inf)  # type: ignore[misc]
    return [] if corners is None or starts is None else np.split(corners, starts[1:-1])
