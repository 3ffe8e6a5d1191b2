"""The rows in their feature space, and the boundaries that a model draws through it."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from linsep.errors import InputError
from linsep.views import geometry
from linsep.views.geometry.view import view_of_columns
from linsep.views.plots import marks
from linsep.views.plots.canvas import Drawing, add_caption, add_legend, panels, set_title
from linsep.views.plots.scene import MAX_POINTS, Scene, draw_model, sample_note, shown_rows
from linsep.views.plots.subject import Rows, Subject, is_model, plain_rows, positions_of
from linsep.views.text import short_names

Features = Sequence[str | int] | None
SCATTER = 0.2  # of the way from 0 to 1


def data(
    X: Any,
    y: Any = None,
    *more: Any,
    features: Features = None,
    feature_names: Sequence[str] | None = None,
    max_points: int | None = MAX_POINTS,
    ax: Any = None,
    figure: Any = None,
) -> Drawing:
    """The rows by class. X may also be a file or a raw table, with y the name of its label.

    Three `features`, or X with three columns, give a 3-D picture. Of more columns, those are shown in which
    the classes differ most. With a model first, this is `boundary`.
    """
    if is_model(X):
        return boundary(
            X,
            y,
            *more,
            features=features,
            feature_names=feature_names,
            max_points=max_points,
            ax=ax,
            figure=figure,
        )
    if more:
        raise TypeError("data() takes X and y; give ax and the other options by name.")
    rows, classes, names = plain_rows(X, y, feature_names)
    chosen = positions_of(features, names) or geometry.telling_features(
        rows.X, rows.codes, 3 if _is_solid(ax) or (ax is None and len(names) == 3) else 2
    )
    drawing = _panels(ax, figure, 1, len(chosen))
    drawing.view = view_of_columns(rows.X[:1], chosen, names)
    points = drawing.view.project(rows.X)
    shown = shown_rows(rows, max_points, points)
    placed, piled = _out_of_piles(points[shown])
    marks.scatter(drawing.ax, placed, rows.codes[shown], classes)
    marks.frame(drawing.ax, geometry.limits(placed), drawing.view.names)
    which = "" if features else ", in which the classes differ most"
    some = f"Projection onto {len(chosen)} of the {len(names):,} features{which}." * (
        len(chosen) < len(names)
    )
    add_legend(drawing)
    moved = "Rows are scattered around their yes/no values only to keep them apart." * piled
    add_caption(drawing, drawing.view.caption, some, moved, sample_note(len(shown), rows.total))
    return drawing


def _out_of_piles(points: np.ndarray) -> tuple[np.ndarray, bool]:
    """Along yes/no features alone, a whole table would be drawn as four points."""
    if not np.isin(points, (0, 1)).all() or len(np.unique(points, axis=0)) == len(points):
        return points, False
    return points + np.random.default_rng(0).uniform(-SCATTER, SCATTER, points.shape), True


def boundary(model: Any, X: Any = None, y: Any = None, **options: Any) -> Drawing:
    """`regions` without the shading or the margin. Without X, it adds the line to what `ax` already shows."""
    return regions(model, X, y, **{"shaded": False, "margin": False, **options})


def regions(
    model: Any,
    X: Any = None,
    y: Any = None,
    *,
    test: Any = None,
    features: Features = None,
    feature_names: Sequence[str] | None = None,
    shaded: bool = True,
    margin: bool = True,
    max_points: int | None = MAX_POINTS,
    ax: Any = None,
    figure: Any = None,
    **line: Any,
) -> Drawing:
    """Each class's exact region, with the margin dashed and the wrong rows circled.

    Args:
        test: Rows for a second panel on the same axes: (X, y), a raw table, or True for a run's own.
        features: The two or three features to slice along, by name or by position from 0.
        feature_names: The features' names and units, if X does not carry them.
        max_points: Larger data is sampled for drawing, but counted in full. None draws every row.
        **line: Properties of the boundary line, such as `color` and `label`.
    """
    subject = Subject.of(model, X, y, feature_names)
    rows, chosen = subject.rows(X, y), positions_of(features, subject.names)
    if rows is None:
        return _model_alone(subject, ax, figure, shaded, line)
    if chosen is None and (_is_solid(ax) or (ax is None and not shaded and len(subject.names) == 3)):
        chosen = geometry.telling_features(rows.X, rows.codes, 3)
    view = geometry.choose_view(subject.planes, rows.X, subject.names, chosen, subject.plan)
    scenes = [Scene(subject.planes, rows, view, max_points)]
    if test is not None and test is not False:
        scenes.append(_test_scene(subject, scenes[0], test, features))
    drawing = _panels(ax, figure, len(scenes), len(view.names))
    shared = scenes[-1].view.names == view.names  # a separate fit may be shown best by other features
    ranges = [geometry.limits(scene.points, pad=0).T for scene in scenes]
    svm = hasattr(type(subject.learner), "margin_") or (subject.model and subject.model.learner == "svm")
    notes, level = [], scenes[0].margin_level(bool(svm)) if margin else 0.0
    for panel, scene, own, role in zip(drawing.axes, scenes, ranges, ["Training: ", "Test: "], strict=False):
        limits = geometry.limits(np.vstack(ranges) if shared else own)
        scene.draw_rows(panel, limits)
        notes += [draw_model(panel, scene.view.restrict(scene.planes), limits, shaded, **line), *scene.notes]
        scene.draw_margin(panel, limits, level * (scene.planes is subject.planes))
        set_title(panel, role * (len(scenes) > 1) + scene.tally)
    if len(scenes) > 1 and shared and len(limits) == 2 and drawing.fills_figure:
        drawing.axes[1].sharex(drawing.ax)
        drawing.axes[1].sharey(drawing.ax)
    if scenes[-1].planes is not subject.planes:
        notes.append("The test rows are shown with a separate fit that never saw them.")
    drawing.wrong = int(scenes[0].wrong.sum()) if rows.labelled else None
    return _finish(drawing, subject, view, notes)


def _test_scene(subject: Subject, training: Scene, test: Any, features: Features) -> Scene:
    if test is not True:
        is_pair = isinstance(test, tuple | list) and len(test) == 2
        rows = subject.required_rows(*(test if is_pair else (test, None)))
        return Scene(subject.planes, rows, training.view, training.max_points)
    sample = subject.run and subject.run.test_sample
    if not sample:
        why = subject.run.estimate.note if subject.run else "only a Run has its own; give test=(X, y)"
        raise InputError(f"There are no test rows to show: {why}.")
    # A hold-out has its own weights, and may even have other categories.
    solid = len(training.view.names) == 3
    chosen = positions_of(training.view.names if features or solid else None, sample.feature_names)
    same = sample.planes is subject.planes
    view = (
        training.view
        if same
        else geometry.choose_view(sample.planes, sample.X, sample.feature_names, chosen, sample.plan)
    )
    return Scene(sample.planes, Rows(sample.X, sample.y, sample.total), view, training.max_points)


def _model_alone(subject: Subject, ax: Any, figure: Any, shaded: bool, line: dict[str, Any]) -> Drawing:
    planes, count = subject.planes, len(subject.names)
    if count > 3 or (count == 3 and ax is not None and not _is_solid(ax)):
        raise InputError(f"A model of {count:,} features needs rows to choose a view by: give X and y.")
    drawing = _panels(ax, figure, 1, count)
    view = view_of_columns(np.zeros((1, count)), range(count), subject.names)
    flat, panel = view.restrict(planes), drawing.ax
    if panel.has_data() or not panel.get_autoscale_on():
        limits = np.sort([getattr(panel, f"get_{letter}lim")() for letter in "xyz"[: len(view.names)]])
    else:
        lengths = np.linalg.norm(flat.coef, axis=1)
        reach = 2 * np.abs(flat.intercept / np.where(lengths > 0, lengths, np.inf)).max() or 1
        limits = np.tile([-reach, reach], (len(view.names), 1))
        marks.frame(panel, limits, view.names)
    panel.set_autoscale_on(False)
    return _finish(drawing, subject, view, [draw_model(panel, flat, limits, shaded, **line)])


def _finish(
    drawing: Drawing, subject: Subject, view: geometry.View | geometry.CurvedView, notes: list[str]
) -> Drawing:
    drawing.view, planes = view, subject.planes
    if len(planes.classes) == 2 and len(view.names) == 2 and isinstance(view, geometry.View):
        drawing.slope, drawing.intercept = geometry.slope_intercept(view.restrict(planes))
    if len(planes.classes) == 2 and len(subject.names) <= 3 and drawing.fills_figure and not any(notes):
        notes = [f"Boundary: {planes.equation(short_names(subject.names))} = 0"]
    add_legend(drawing)
    add_caption(drawing, *notes)
    return drawing


def _is_solid(ax: Any) -> bool:
    return ax is not None and np.ravel(ax)[0].name == "3d"


def _panels(ax: Any, figure: Any, count: int, dimensions: int) -> Drawing:
    if ax is not None and _is_solid(ax) != (dimensions == 3):
        raise InputError("Three features need an ax made with projection='3d', and such an ax needs three.")
    size = (5.8, 5.0) if dimensions == 3 else (6.0, 4.6) if count == 1 else (4.6, 4.1)
    return panels(ax, figure, count, size, solid=dimensions == 3)
