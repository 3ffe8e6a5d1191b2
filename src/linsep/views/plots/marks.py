"""The marks of which the pictures of a feature space are made."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.patches import PathPatch
from matplotlib.path import Path

from linsep.hyperplanes import Hyperplanes
from linsep.views import geometry
from linsep.views.geometry import Box
from linsep.views.plots.canvas import ink, name_axes, paper
from linsep.views.plots.text import legend_label

VECTOR_POINTS = 2000  # more are drawn as one image, which keeps an SVG or PDF small
LEGEND_CLASSES = 36


def frame(ax: Any, limits: np.ndarray, names: Sequence[str]) -> None:
    """Fix the axes to the data, so that no line can pull the view away from it."""
    ax.set(**{f"{letter}lim": tuple(pair) for letter, pair in zip("xyz", limits, strict=False)})
    name_axes(ax, *names)
    if not names[1]:
        ax.set_yticks([])
    if ax.name == "3d":
        ax.view_init(elev=20, azim=-65)
        ax.set_box_aspect(None, zoom=0.92)
        ax.locator_params(nbins=5)


def marker_area(count: int, scale: float = 1.0) -> float:
    return scale * float(np.clip(520 / np.sqrt(count), 2, 46))


def scatter(ax: Any, points: np.ndarray, codes: np.ndarray, classes: Sequence[Any], scale: float = 1) -> None:
    crowded = len(points) > VECTOR_POINTS
    style = {
        "s": marker_area(len(points), scale),
        "edgecolors": paper(),
        "linewidths": 0 if crowded else 0.5,
        "alpha": 0.7 if crowded else 0.95,
        "zorder": 3,
        **({"depthshade": False} if ax.name == "3d" else {"rasterized": crowded}),
    }
    # In a crowd the classes take turns, or the last one would cover the others.
    turns = max(1, 24 // len(classes)) if crowded else 1
    named = len(classes) <= LEGEND_CLASSES
    for turn in range(turns):
        some, their = points[turn::turns], codes[turn::turns]
        for code, name in enumerate(classes):
            label = legend_label(name) if named and not turn else None
            look = {"color": geometry.colour(code), "marker": geometry.marker(code), "label": label}
            ax.scatter(*some[their == code].T, **look, **style)


def ring(ax: Any, points: np.ndarray, among: int, scale: float = 1) -> Any:
    """Circle the wrong rows; more faintly when they are many."""
    weight = float(np.clip(6 / np.sqrt(len(points) + 1), 0.25, 1))
    return ax.scatter(
        *points.T,
        s=3 * marker_area(among, scale) + 12,
        facecolors="none",
        edgecolors=ink(),
        linewidths=1.1 * weight,
        alpha=0.3 + 0.6 * weight,
        label="wrong",
        zorder=4,
        **({"depthshade": False} if ax.name == "3d" else {"rasterized": among > VECTOR_POINTS}),
    )


def shade(ax: Any, flat: Hyperplanes, box: Box) -> list[Any]:
    patches = []
    for code, pieces in enumerate(geometry.regions(flat, box)):
        if pieces:
            # As one path, the pieces show no seams.
            path = Path.make_compound_path(*(Path([*piece, piece[0]], closed=True) for piece in pieces))
            patches.append(ax.add_patch(PathPatch(path, facecolor=geometry.colour(code), alpha=0.17, lw=0)))
    return patches


def stroke(ax: Any, segments: Sequence[np.ndarray] | np.ndarray, **style: Any) -> list[Any]:
    """All the segments as one line, with gaps between them."""
    if not len(segments):
        return []
    gapped = np.pad(np.asarray(segments), [(0, 0), (0, 1), (0, 0)], constant_values=np.nan).reshape(-1, 2)
    (line,) = ax.plot(*gapped[:-1].T, color=ink(), linewidth=1.5, zorder=3.5, scalex=False, scaley=False)
    line.set(**style)
    return [line]


def sheets(ax: Any, planes: Hyperplanes, limits: np.ndarray) -> int:
    """Draw the boundaries in three dimensions, and count them."""
    from mpl_toolkits.mplot3d.art3d import Poly3DCollection

    polygons = geometry.sheets(planes, limits)
    if polygons:
        look = {"facecolor": (0.5, 0.5, 0.5, 0.22), "edgecolor": ink(), "linewidth": 0.8, "label": "boundary"}
        ax.add_collection3d(Poly3DCollection(polygons, **look), autolim=False)
    return len(polygons)
