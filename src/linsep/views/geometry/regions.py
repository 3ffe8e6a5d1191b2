"""The exact region that a model gives to each class, as convex polygons. No grid is sampled."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from linsep.hyperplanes import Hyperplanes
from linsep.views.geometry.lines import Box, clip, segment

UNIT = Box(0, 1, 0, 1)
HAIR = 1e-9  # points closer than this share of the box count as one


def regions(flat: Hyperplanes, box: Box) -> list[list[np.ndarray]]:
    """For each class, the polygons (corners × 2) that make up its part of the box.

    >>> flat = Hyperplanes(np.array([[1.0, 1.0]]), np.array([-3.0]), np.array([0, 1]))
    >>> regions(flat, Box(0, 2, 0, 2))[1][0].tolist()
    [[2.0, 1.0], [2.0, 2.0], [1.0, 2.0]]
    """
    found: list[list[np.ndarray]] = [[] for _ in flat.classes]
    for code, polygon in _pieces(_on_unit_square(flat, box)):
        found[code].append(_to_box(polygon, box))
    return found


def borders(flat: Hyperplanes, box: Box) -> np.ndarray:
    """The segments (n × 2 ends × 2) along which the predicted class changes."""
    if len(flat.classes) <= 2:
        ends = segment(flat, box)
        return np.empty((0, 2, 2)) if ends is None else ends[None]
    unit = _on_unit_square(flat, box)
    pieces = _pieces(unit)
    corners = np.concatenate([polygon for _, polygon in pieces])
    found = []
    for code, polygon in pieces:
        for start, end in zip(polygon, np.roll(polygon, -1, axis=0), strict=True):
            if (length := np.hypot(*(end - start))) <= HAIR:
                continue
            # An edge may have several neighbours, so it is cut at each corner that lies on it.
            along = (end - start) / length
            outward = np.array([along[1], -along[0]])
            stops = (corners[np.abs((corners - start) @ outward) < HAIR] - start) @ along
            stops = np.unique(np.r_[0, stops.clip(0, length), length])
            parts = start + np.column_stack([stops[:-1], stops[1:]])[np.diff(stops) > HAIR, :, None] * along
            beyond = parts.mean(axis=1) + 10 * HAIR * outward
            inside = ((beyond > 0) & (beyond < 1)).all(axis=1)
            found.extend(parts[inside & (unit.choose(_scores(unit, beyond)) > code)])
    return _to_box(np.array(found).reshape(-1, 2, 2), box)


def _on_unit_square(flat: Hyperplanes, box: Box) -> Hyperplanes:
    """In these coordinates one tolerance suits both axes, whatever their units."""
    low, high = box.corners[::2]
    return replace(flat, coef=flat.coef * (high - low), intercept=flat.intercept + flat.coef @ low)


def _to_box(points: np.ndarray, box: Box) -> np.ndarray:
    low, high = box.corners[::2]
    return low + points * (high - low)


def _scores(flat: Hyperplanes, points: np.ndarray) -> np.ndarray:
    return points @ flat.coef.T + flat.intercept


def _pieces(flat: Hyperplanes) -> list[tuple[int, np.ndarray]]:
    lines = np.column_stack([flat.coef, flat.intercept])
    if len(flat.classes) > 2 and flat.multiclass != "ovo":
        return list(_highest(UNIT.corners, lines, np.arange(len(lines))))
    if len(flat.classes) == 1:
        return [(0, UNIT.corners)]
    return list(_most_votes(flat, lines))  # two classes are one pair


def _highest(cell: np.ndarray, lines: np.ndarray, codes: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """Share a cell among classes by whose linear score is highest. Of equal ones, the first wins."""
    for code in codes:
        leads = lines[code] - lines[codes[codes != code]]
        if (lines[codes[codes < code]] == lines[code]).all(axis=1).any():
            continue
        polygon = cell
        for lead in leads:
            heights = polygon @ lead[:2] + lead[2]
            if (heights < 0).any():
                polygon = clip(polygon, heights)
        if len(polygon) > 2:
            yield int(code), polygon


def _most_votes(flat: Hyperplanes, lines: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """Cut cells along the pairs' lines, but only while a cut could change the winner."""
    down, up = np.array(flat.sides).T
    n_classes = len(flat.classes)
    summed = np.zeros((n_classes, 3))  # each class's summed score, which settles a draw
    np.add.at(summed, up, lines)
    np.subtract.at(summed, down, lines)
    rounding = 1e-12 * np.abs(lines).sum(axis=1)
    cells = [UNIT.corners]
    while cells:
        cell = cells.pop()
        scores = _scores(flat, cell)
        crossing = (scores.min(axis=0) < -rounding) & (scores.max(axis=0) > rounding)
        winners = np.where(flat.is_positive(scores.mean(axis=0)), up, down)
        sure = np.bincount(winners[~crossing], minlength=n_classes)
        open_ = np.bincount(np.r_[up[crossing], down[crossing]], minlength=n_classes)
        hope = np.where(sure + open_ >= sure.max(), sure + open_, 0)
        promise = (hope[up] + hope[down]) * crossing
        if np.count_nonzero(hope) > 1 and promise.any():
            heights = scores[:, promise.argmax()]
            cells += [clip(cell, heights), clip(cell, -heights)]
        else:
            yield from _highest(cell, summed, hope.nonzero()[0])
