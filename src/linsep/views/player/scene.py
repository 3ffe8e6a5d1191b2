"""The fixed picture in which a run is replayed, and how it looks under each state of the weights."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from linsep.hyperplanes import Hyperplanes
from linsep.matrices import Matrix
from linsep.views import geometry
from linsep.views.text import short

MOST_POINTS = 400
LONGEST_AXIS_NAME = 100
MOST_SHADED = {"joint": 100, "ovr": 100, "ovo": 12}  # classes; the work for exact regions grows steeply

GRID = 10_000  # the page's units along each axis
OVERHANG = 200  # regions reach past the frame, so that only their real borders show inside it


def class_styles(classes: Sequence[object] | np.ndarray) -> list[dict[str, str]]:
    return [
        {"name": short(label), "colour": geometry.colour(code), "shape": geometry.shape(code)}
        for code, label in enumerate(classes)
    ]


@dataclass(eq=False)
class Scene:
    """Some rows, with their classes as positions in the model's, seen in one view."""

    X: Matrix
    codes: np.ndarray
    feature_names: Sequence[str]
    view: geometry.View
    box: geometry.Box

    @classmethod
    def sampled(cls, planes: Hyperplanes, X: Matrix, codes: np.ndarray, names: Sequence[str]) -> Self:
        view, rows = geometry.choose_view(planes, X, names), geometry.sample_rows(codes, MOST_POINTS)
        return cls(X[rows], codes[rows], names, view, geometry.Box.around(view.project(X[rows])))

    def backdrop(self) -> dict[str, Any]:
        """The axes, and the points as x, y and class."""
        left, right, bottom, top = self.box
        limits = zip(self.view.names, (left, bottom), (right, top), strict=True)
        return {
            "axes": [
                {"name": short(name, LONGEST_AXIS_NAME), "low": low, "high": high}
                for name, low, high in limits
            ],
            "points": np.column_stack([self.view.project(self.X), self.codes]),
        }

    def pictures(self, planes: Hyperplanes, states: np.ndarray) -> dict[str, Any]:
        """For each of states × planes × (features + 1): the regions, and the points that it gets wrong."""
        coef, intercept = states[..., :-1], states[..., -1]
        stacked = replace(planes, coef=coef.reshape(-1, coef.shape[-1]), intercept=intercept.ravel())
        chosen = planes.choose(stacked.scores(self.X).reshape(-1, len(planes.coef)))
        wrong = self.codes != chosen.reshape(-1, len(states)).T
        regions, borders = self._regions(planes, *self.view.restrict_weights(coef, intercept))
        # An empty region is one repeated corner.
        in_view = (regions[..., 2:] != regions[..., :-2]).any(axis=2).sum(axis=1)
        return {
            "undivided": (in_view == 1).view(np.uint8),
            "allZero": (~coef.any(axis=(1, 2))).view(np.uint8),
            "regions": regions,
            "borders": borders,
            "wrong": np.packbits(wrong, axis=1),
            "wrongCount": wrong.sum(axis=1),
        }

    def _regions(self, planes: Hyperplanes, coef: np.ndarray, intercept: np.ndarray) -> tuple[Any, Any]:
        """Each class's outline; and the borders, unless the outlines themselves can be drawn for them."""
        if not is_shaded(planes):
            return np.zeros((len(coef), 0, 0), np.int16), None
        low, high = self.box.corners[::2]
        coef, intercept = coef * (high - low) / GRID, intercept + coef @ low
        box = geometry.Box(*[-OVERHANG, GRID + OVERHANG] * 2)
        regions = _on_grid(geometry.region_stack(planes, coef, intercept, box))
        if not votes(planes):
            return regions, None
        each = zip(coef, intercept, strict=True)
        segments = [geometry.borders(replace(planes, coef=w, intercept=b), box) for w, b in each]
        padded = np.full((len(coef), max(map(len, segments)), 2, 2), float(-OVERHANG))
        for state, found in zip(padded, segments, strict=True):
            state[: len(found)] = found
        return regions, _on_grid(padded)


def votes(planes: Hyperplanes) -> bool:
    return len(planes.classes) > 2 and planes.multiclass == "ovo"


def is_shaded(planes: Hyperplanes) -> bool:
    return len(planes.classes) <= MOST_SHADED[planes.multiclass]


def _on_grid(outlines: np.ndarray) -> np.ndarray:
    return outlines.round().astype(np.int16).reshape(*outlines.shape[:2], 2 * outlines.shape[2])
