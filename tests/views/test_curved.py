"""Curved boundaries, checked against the model's own predictions."""

import re
from datetime import date, timedelta
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pytest
from matplotlib.figure import Figure
from matplotlib.path import Path
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures
from sklearn.svm import SVC

import linsep
from linsep import plot
from linsep.views.geometry import Box, CurvedView
from linsep.views.player import Scene
from linsep.views.player.scene import GRID, LIFT_PEN

POINTS = np.random.default_rng(0).uniform(-2, 2, (300, 2)).round(3)
INNER = np.hypot(*POINTS.T) < 1.3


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
    corners = boundary_of(drawing)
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


def boundary_of(drawing):
    (line,) = (line for line in drawing.ax.lines if line.get_label() == "boundary")
    return line.get_xydata()[np.isfinite(line.get_xdata())]


@pytest.mark.parametrize("last", [linsep.SVM(), SVC(), LogisticRegression()])
@pytest.mark.parametrize("store", [np.asarray, lambda rows: pd.DataFrame(rows, columns=["a", "b"])])
def test_a_pipelines_boundary_has_a_score_of_zero(last, store):
    pipeline = make_pipeline(PolynomialFeatures(), last).fit(store(POINTS), INNER)
    drawing = plot.regions(pipeline, store(POINTS), INNER, figure=Figure())
    assert drawing.wrong == np.count_nonzero(pipeline.predict(store(POINTS)) != INNER)
    assert pipeline.decision_function(store(boundary_of(drawing))) == pytest.approx(0, abs=2e-3)


def test_a_slice_finds_the_rings_columns_and_holds_the_others_at_typical_values():
    noise = np.random.default_rng(1).normal(size=300)
    others = {"noise": noise, "town": np.where(noise > 1, "York", "Leeds"), "day": date(2024, 5, 1)}
    table = pl.DataFrame({**others, "a": POINTS[:, 0], "b": POINTS[:, 1]})
    clf = linsep.TableClassifier(learner="logistic", degree=2).fit(table, INNER)
    drawing = plot.regions(clf, table, INNER, figure=Figure())
    assert (drawing.ax.get_xlabel(), drawing.ax.get_ylabel()) == ("a", "b")
    rows = [
        {**others, "noise": noise.mean(), "town": "Leeds", "a": a, "b": b} for a, b in boundary_of(drawing)
    ]
    assert clf.decision_function(pl.DataFrame(rows)) == pytest.approx(0, abs=2e-3)


def test_where_no_slice_is_fair_height_is_the_score():
    rows = np.random.default_rng(0).normal(size=(300, 6))
    run = linsep.train(pl.DataFrame(rows).with_columns(y=(rows**2).sum(axis=1) > 5), degree=2, holdout=0)
    drawing = plot.regions(run, figure=Figure())
    assert drawing.view.project(run.train_sample.X)[:, 1:] == pytest.approx(run.model.scores(rows))
    assert boundary_of(drawing)[:, 1] == pytest.approx(0)


def test_a_row_far_out_on_a_curve_keeps_its_score_and_is_remarked_on():
    rows = np.vstack([POINTS[:99], [9, 0]])
    run = linsep.train(pl.DataFrame(rows).with_columns(y=INNER[:100]), curves=True, holdout=0, wild="keep")
    drawing = plot.regions(run, figure=Figure())
    points = drawing.view.project(run.train_sample.X)
    assert points[:99] == pytest.approx(rows[:99])
    assert run.model.scores(points) == pytest.approx(run.model.scores(rows))
    assert "Far-out" in drawing.caption


@pytest.mark.parametrize("draw", [plot.regions, partial(plot.snapshots, epochs=1000)])
def test_a_straight_slice_through_hand_made_products_owns_up_to_its_wrong_rows(draw):
    rows, labels = np.array([[0, 0, 0], [0, 1, 0], [1, 0, 0], [1, 1, 1]]), [0, 1, 1, 0]
    drawing = draw(linsep.Perceptron.textbook(), rows, labels, features=[0, 1], figure=Figure())
    assert re.search(
        r"0 .*wrong by the model, [12] by this slice$", drawing.ax.get_title().replace("\n", " ")
    )


def test_the_lifted_rows_of_xor_rise_by_their_product_and_the_plane_is_the_models():
    run = linsep.train("xor", degree=2, textbook=True)
    ax = plot.lifted(run, figure=Figure()).ax
    assert np.transpose(ax.collections[0]._offsets3d).tolist() == [[0, 0, 0], [1, 1, 1]]
    (plane,) = (each for each in ax.collections if each.get_label() == "boundary")
    assert run.model.planes.scores(np.asarray(plane._faces[0])) == pytest.approx(0, abs=1e-9)


def test_a_dates_axis_has_its_unit_and_plain_text_is_refused():
    days = [date(2020, 1, 1) + timedelta(3 * day) for day in range(300)]
    table = pl.DataFrame({"day": days, "a": POINTS[:, 0], "y": np.arange(300) > 150})
    assert "day: trend is in years from 2020-01-01" in plot.data(table, figure=Figure()).caption
    texts = [
        f"this is what visitor {n} had to say about the {'soup' if n % 2 else 'cake'}" for n in range(300)
    ]
    with pytest.raises(linsep.InputError, match="Free text"):
        plot.data(pl.DataFrame({"text": texts, "y": np.arange(300) % 2}), figure=Figure())


@pytest.mark.parametrize("learner", [linsep.SVM, linsep.Perceptron])
def test_a_kernels_boundary_has_a_score_of_zero(learner):
    clf = learner(kernel="rbf").fit(POINTS, INNER)
    scores = clf.decision_function(boundary_of(plot.regions(clf, POINTS, INNER, figure=Figure())))
    assert scores == pytest.approx(0, abs=1e-3 * np.abs(clf.decision_function(POINTS)).max())
