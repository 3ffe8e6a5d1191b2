"""Curved boundaries, checked against the model's own predictions."""

import numpy as np
import polars as pl
import pytest
from matplotlib.figure import Figure
from matplotlib.path import Path

import linsep
from linsep import plot
from linsep.views.geometry import Box, CurvedView
from linsep.views.player import Scene
from linsep.views.player.scene import GRID, LIFT_PEN

POINTS = np.random.default_rng(0).uniform(-2, 2, (300, 2)).round(3)


def rings_run(classes, **lifts):
    distance = np.hypot(*POINTS.T)
    table = pl.DataFrame(POINTS * [1, 100], ["a", "b"])
    labels = np.digitize(distance, [1, 1.7][: classes - 1])
    return linsep.train(table.with_columns(y=labels), epochs=20, holdout=0, **lifts)


def inside(rings, points):
    return sum(Path(ring).contains_points(points).astype(int) for ring in rings if len(ring)) % 2 == 1


@pytest.mark.parametrize(
    ("classes", "lifts"), [(2, {"degree": 2}), (3, {"degree": 2}), (2, {"curves": True})]
)
def test_each_row_lies_in_the_region_of_its_prediction(classes, lifts):
    run = rings_run(classes, **lifts)
    planes, X = run.model.planes, run.train_sample.X
    view, predicted = CurvedView.of_plan(run.model.plan), planes.predict_codes(X)
    points = view.project(X)
    np.testing.assert_allclose(points, POINTS * [1, 100], atol=1e-9)
    regions = view.restrict(planes).regions(Box.around(points))
    assert np.mean(np.argmax([inside(rings, points) for rings in regions], axis=0) == predicted) > 0.99

    scene = Scene.sampled(planes, X, run.train_sample.y, run.model.plan.feature_names, 300, run.model.plan)
    (outlines,) = scene.pictures(planes, np.c_[planes.coef, planes.intercept][None])["regions"]
    low, high = scene.box.corners[::2]
    painted = np.zeros(len(points))
    for code, outline in enumerate(outlines.reshape(classes, -1, 2)):
        rings = [
            ring[ring[:, 0] != LIFT_PEN] for ring in np.split(outline, *np.nonzero(outline[:, 0] == LIFT_PEN))
        ]
        painted[inside(rings, (points - low) / (high - low) * GRID)] = code
    assert np.mean(painted == predicted) > 0.98  # the page's grid is coarser


def test_the_line_that_is_drawn_has_a_score_of_zero():
    run = linsep.train("xor", degree=2, textbook=True)
    drawing = plot.regions(run, figure=Figure())
    (line,) = (line for line in drawing.ax.lines if line.get_label() == "boundary")
    corners = line.get_xydata()[np.isfinite(line.get_xdata())]
    assert (drawing.ax.get_xlabel(), drawing.ax.get_title(), drawing.slope) == (
        "x1",
        "0 of 4 rows wrong",
        None,
    )
    assert len(corners) > 100
    np.testing.assert_allclose(run.model.scores(pl.DataFrame(corners, ["x1", "x2"])), 0, atol=1e-9)


def test_snapshots_keep_the_two_columns_as_their_axes():
    drawing = plot.snapshots(rings_run(2, degree=2), figure=Figure())
    assert {(ax.get_xlabel(), ax.get_ylabel()) for ax in drawing.axes} == {("a", "b")}
