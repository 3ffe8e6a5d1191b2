"""One model with its rows, in one panel."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from linsep.errors import InputError
from linsep.hyperplanes import Hyperplanes
from linsep.views import geometry
from linsep.views.geometry import Box, Curved, CurvedView, View
from linsep.views.plots import marks
from linsep.views.plots.subject import Rows
from linsep.wording import counted

MAX_POINTS = 10_000
MOST_PAIRED_CLASSES = 30  # where every pair has a boundary, the work grows with their square and more


@dataclass(eq=False)
class Scene:
    planes: Hyperplanes
    rows: Rows
    view: View | CurvedView
    max_points: int | None

    @cached_property
    def points(self) -> np.ndarray:
        return self.view.project(self.rows.X)

    @cached_property
    def wrong(self) -> np.ndarray:
        """By the real predictions, whatever the view shows."""
        return self.planes.predict_codes(self.rows.X) != self.rows.codes

    @cached_property
    def shown(self) -> np.ndarray:
        sample, wrong = shown_rows(self.rows, self.max_points, self.points), self.wrong.nonzero()[0]
        # A few wrong rows are what a reader looks for, and a sample would miss them.
        missed = len(sample) < len(self.wrong) and len(wrong) <= len(sample) // 100
        return np.union1d(sample, wrong) if missed else sample

    @property
    def tally(self) -> str:
        return tally(int(self.wrong.sum()), self.rows) if self.rows.labelled else "rows by predicted class"

    @property
    def notes(self) -> list[str]:
        return [self.view.caption, sample_note(len(self.shown), self.rows.total)]

    def draw_rows(self, ax: Any, limits: np.ndarray, scale: float = 1) -> None:
        points, wrong = self.points.take(self.shown, axis=0), self.wrong[self.shown]
        marks.scatter(ax, points, self.rows.codes[self.shown], self.planes.classes.tolist(), scale)
        if wrong.any():
            marks.ring(ax, points[wrong], len(points), scale)
        marks.frame(ax, limits, self.view.names)

    def margin_level(self, is_svm: bool) -> float:
        """The score at the margin: 1 for an SVM, else the nearest row's if none is wrong, else 0."""
        if len(self.planes.classes) != 2 or not self.planes.coef.any():
            return 0.0
        if is_svm or not (self.rows.labelled and self.view.faithful) or self.wrong.any():
            return float(is_svm)
        return float(np.abs(self.planes.scores(self.rows.X)).min())

    def draw_margin(self, ax: Any, limits: np.ndarray, level: float) -> None:
        if level and len(limits) == 2:
            flat, box = self.view.restrict(self.planes), Box(*limits.ravel())
            if isinstance(flat, Curved):
                sides = [*flat.borders(box, -level), *flat.borders(box, level)]
            else:
                sides = [geometry.segment(flat, box, level=side * level) for side in (-1, 1)]
            look = {"linewidth": 0.9, "linestyle": (0, (4, 3)), "alpha": 0.65}
            width = level / np.linalg.norm(self.planes.coef)
            marks.stroke(
                ax, [side for side in sides if side is not None], label=f"margin {width:.3g}", **look
            )


def draw_model(ax: Any, flat: Hyperplanes | Curved, limits: np.ndarray, shaded: bool, **style: Any) -> str:
    """Draw the boundaries. Return what a reader must be told about them, if anything."""
    if isinstance(flat, Curved):
        box = Box(*limits.ravel())
        if shaded:
            marks.shade(ax, flat.regions(box), flat.planes.classes)
        marks.stroke(ax, curve := flat.borders(box), **{"label": "boundary", **style})
        return "" if len(curve) else "No boundary crosses this view."
    if len(flat.classes) > MOST_PAIRED_CLASSES and (len(limits) == 3 or flat.multiclass == "ovo"):
        raise InputError(
            f"Boundaries in 3-D, or of pairs that vote, are drawn for up to {MOST_PAIRED_CLASSES} classes, "
            f"not {len(flat.classes):,}. Choose fewer classes, or draw a joint model in 2-D."
        )
    if len(limits) == 3:
        drawn = marks.sheets(ax, flat, limits)
        if drawn and len(flat.classes) > 2 and flat.multiclass == "ovo":
            return "Each plane is the boundary of one pair; the pairs vote."
    else:
        box = Box(*limits.ravel())
        if shaded:
            marks.shade(ax, geometry.regions(flat, box), flat.classes)
        drawn = len(borders := geometry.borders(flat, box))
        marks.stroke(ax, borders, **{"label": "boundary", **style})
    if drawn:
        return ""
    if flat.coef.any():
        return "The boundary lies outside this view."
    return "There is no boundary: the weights along these axes are all 0."


def shown_rows(rows: Rows, max_points: int | None, points: np.ndarray | None = None) -> np.ndarray:
    """A sample; with `points`, also the outermost of them, which set the axes' range."""
    if max_points is not None and max_points < 1:
        raise InputError(f"max_points must be 1 or more, or None for every row, not {max_points}.")
    sample = geometry.sample_rows(rows.codes, max_points or len(rows.codes))
    if points is None or len(sample) == len(points):
        return sample
    return np.union1d(sample, [end for values in points.T for end in (values.argmin(), values.argmax())])


def sample_note(shown: int, total: int) -> str:
    return f"A sample of {shown:,} of the {total:,} rows is drawn." if shown < total else ""


def tally(wrong: int, rows: Rows) -> str:
    count = len(rows.codes)
    return f"{wrong:,} of {counted(count, 'sampled row' if count < rows.total else 'row')} wrong"
