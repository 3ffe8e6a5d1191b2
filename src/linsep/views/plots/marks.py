"""The marks of which the pictures of a feature space are made."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.colors import to_rgba
from matplotlib.patches import PathPatch
from matplotlib.path import Path

from linsep.hyperplanes import Hyperplanes
from linsep.views import geometry
from linsep.views.plots.canvas import ink, name_axes, paper
from linsep.views.plots.text import legend_labels

VECTOR_POINTS = 2000  # more are drawn as one image, which keeps an SVG or PDF small
LEGEND_CLASSES = 36
# At one nominal size, a square has twice the ink of a triangle.
AREAS = {"s": 0.8, "D": 0.7, "^": 1.25, "v": 1.25, "<": 1.25, "*": 1.9, "P": 1.2, "X": 1.2, "p": 1.15}


def frame(ax: Any, limits: np.ndarray, names: Sequence[str]) -> None:
    """Fix the axes to the data, so that no line can pull the view away from it."""
    ax.set(**{f"{letter}lim": tuple(pair) for letter, pair in zip("xyz", limits, strict=False)})
    name_axes(ax, *names)
    if not names[1]:
        ax.set_yticks([])
    if ax.name == "3d":
        ax.view_init(elev=18, azim=-55)
        ax.set_box_aspect(None, zoom=0.95)
        ax.locator_params(nbins=5)


def marker_area(count: int, scale: float = 1.0) -> float:
    return scale * float(np.clip(480 / np.sqrt(count), 2, 110))


def scatter(ax: Any, points: np.ndarray, codes: np.ndarray, classes: Sequence[Any], scale: float = 1) -> None:
    crowded, area = len(points) > VECTOR_POINTS, marker_area(len(points), scale)
    style = {
        "edgecolors": paper(),
        "linewidths": 0.5 if area > 20 else 0,
        "alpha": 0.7 if crowded else 0.95,
        "zorder": 3,
        **({"depthshade": False} if ax.name == "3d" else {"rasterized": crowded}),
    }
    # In a crowd the classes take turns, or the last one would cover the others.
    turns = max(1, 24 // len(classes)) if crowded else 1
    labels = legend_labels(classes) if len(classes) <= LEGEND_CLASSES else None
    for turn in range(turns):
        some, their = points[turn::turns], codes[turn::turns]
        for code in range(len(classes)):
            label = labels[code] if labels and not turn else None
            shape = geometry.marker(code)
            look = {"color": geometry.colour(code), "marker": shape, "s": area * AREAS.get(shape, 1)}
            ax.scatter(*some.compress(their == code, axis=0).T, label=label, **look, **style)


def ring(ax: Any, points: np.ndarray, among: int, scale: float = 1) -> Any:
    """Circle the wrong rows; more faintly when they are many."""
    weight = float(np.clip(6 / np.sqrt(len(points) + 1), 0.25, 1))
    return ax.scatter(
        *points.T,
        s=3 * marker_area(among, scale) + 12,
        facecolors=[(0, 0, 0, 0)],  # "none" would take matplotlib's slow path
        edgecolors=[to_rgba(ink(), 0.3 + 0.6 * weight)],
        linewidths=1.1 * weight,
        label="wrong",
        zorder=4,
        **({"depthshade": False} if ax.name == "3d" else {"rasterized": among > VECTOR_POINTS}),
    )


def shade(ax: Any, regions: list[list[np.ndarray]], classes: np.ndarray) -> None:
    named = not ax.collections and len(classes) <= LEGEND_CLASSES  # else the rows are in the legend
    for code, pieces in enumerate(regions):
        if pieces:
            # As one path, the pieces show no seams.
            path = Path.make_compound_path(*(Path([*piece, piece[0]], closed=True) for piece in pieces))
            label = legend_labels(classes)[code] if named else None
            ax.add_patch(PathPatch(path, facecolor=geometry.colour(code), alpha=0.17, lw=0, label=label))


def stroke(ax: Any, segments: Sequence[np.ndarray] | np.ndarray, **style: Any) -> None:
    """All the segments as one line, with gaps between those that do not join."""
    if not len(segments):
        return
    ends = np.asarray(segments)
    joins = np.r_[(ends[1:, 0] == ends[:-1, 1]).all(axis=1), False]
    gapped = np.pad(ends, [(0, 0), (0, 1), (0, 0)], constant_values=np.nan)
    gapped = gapped[np.c_[np.ones(len(ends), bool), ~joins, ~joins]]
    (line,) = ax.plot(*gapped[:-1].T, color=ink(), linewidth=1.5, zorder=3.5, scalex=False, scaley=False)
    line.set(**style)


def sheets(ax: Any, planes: Hyperplanes, limits: np.ndarray) -> int:
    """Draw the boundaries in three dimensions, and count them."""
    from mpl_toolkits.mplot3d.art3d import Poly3DCollection

    polygons = geometry.sheets(planes, limits)
    if polygons:
        look = {"facecolor": (0.5, 0.5, 0.5, 0.22), "edgecolor": ink(), "linewidth": 0.8, "label": "boundary"}
        ax.add_collection3d(Poly3DCollection(polygons, **look), autolim=False)
        _look_along(ax, planes, limits)
    return len(polygons)


def _look_along(ax: Any, planes: Hyperplanes, limits: np.ndarray) -> None:
    """Turn the box until the boundaries are seen nearly edge on, so that they hide few rows."""
    whole = len(planes.classes) <= 2 or planes.multiclass == "ovo"
    normals = (planes.coef if whole else np.diff(planes.coef, axis=0)) * np.ptp(limits, axis=1)
    normals /= ax.get_box_aspect()
    normals /= np.linalg.norm(normals, axis=1, keepdims=True).clip(min=1e-300)
    # Views straight along an axis would lose the sense of depth.
    angles = [
        (up, side + turn) for up in (18, 10, 28) for side in (-90, 0, 90, 180) for turn in (35, 20, 55, 70)
    ]
    up, around = np.radians(angles).T
    sights = np.column_stack([np.cos(up) * np.cos(around), np.cos(up) * np.sin(around), np.sin(up)])
    ax.view_init(*angles[np.abs(np.abs(sights @ normals.T) - 0.1).max(axis=1).round(1).argmin()])
