from itertools import permutations

import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.path import Path

from linsep.hyperplanes import Hyperplanes, sides
from linsep.views import geometry as g

BOX = g.Box(-3, 5, 1000, 3000)


def random_planes(rng, n_classes, multiclass, n_features=2):
    n = len(sides(n_classes, multiclass))
    return Hyperplanes(rng.normal(size=(n, n_features)), rng.normal(size=n), np.arange(n_classes), multiclass)


def planes_in_box(seed, n_classes, multiclass, whole):
    """Whole weights give parallel, equal and empty lines, and lines through corners."""
    planes = random_planes(np.random.default_rng(seed), n_classes, multiclass)
    coef, bias = (planes.coef.round(), planes.intercept.round()) if whole else (planes.coef, planes.intercept)
    box = g.Box(-2, 2, -2, 2) if whole else BOX
    if not whole:
        coef = coef / [4, 1000]
        bias = bias - coef @ [1, 2000]
    return Hyperplanes(coef, bias, planes.classes, multiclass, tie_is_positive=seed % 2 == 0), box


def area(polygon):
    x, y = polygon.T
    return (x @ np.roll(y, -1) - y @ np.roll(x, -1)) / 2


def line(w1, w2, bias):
    return Hyperplanes(np.array([[w1, w2]], float), np.array([bias], float), np.array([0, 1]))


models = given(st.integers(0, 10**6), st.integers(2, 7), st.sampled_from(["joint", "ovo"]), st.booleans())


@models
@settings(max_examples=120, deadline=None, derandomize=True)
def test_regions_tile_the_box_and_agree_with_predict(seed, n_classes, multiclass, whole):
    flat, box = planes_in_box(seed, n_classes, multiclass, whole)
    regions = g.regions(flat, box)
    assert sum(area(p) for polygons in regions for p in polygons) == pytest.approx(area(box.corners))
    points = np.random.default_rng(seed).uniform(*box.corners[::2], size=(300, 2))
    predicted = flat.predict_codes(points)
    for code, polygons in enumerate(regions):
        inside = sum((Path(p).contains_points(points) for p in polygons), np.zeros(len(points)))
        assert inside.tolist() == (predicted == code).tolist()


@models
@settings(max_examples=60, deadline=None, derandomize=True)
def test_a_walk_crosses_a_border_exactly_where_the_prediction_changes(seed, n_classes, multiclass, whole):
    flat, box = planes_in_box(seed, n_classes, multiclass, whole)
    height = box.bottom + 0.4321 * (box.top - box.bottom)
    xs = np.linspace(box.left + 1e-6, box.right - 2e-6, 40_001)
    changes = xs[:-1][np.diff(flat.predict_codes(np.column_stack([xs, np.full_like(xs, height)]))) != 0]
    crossings = [
        x0 + (height - y0) / (y1 - y0) * (x1 - x0)
        for (x0, y0), (x1, y1) in g.borders(flat, box)
        if min(y0, y1) < height < max(y0, y1)
    ]
    assert sorted(x for x in crossings if xs[0] < x < xs[-1]) == pytest.approx(changes, abs=3e-4)


def test_slope_and_intercept():
    assert g.slope_intercept(line(-0.76, 1.108, 0.78)) == (0.76 / 1.108, -0.78 / 1.108)
    assert g.slope_intercept(line(2, 0, 1))[0] == np.inf
    assert np.isnan(g.slope_intercept(line(0, 0, 1))).all()


def test_lines_that_are_missing_far_away_or_through_corners():
    box = g.Box(0, 1, 0, 1)
    assert g.segment(line(0, 0, 0), box) is None
    assert g.segment(line(1, 1, 50), box) is None
    assert g.segment(line(1, -1, 0), box).tolist() == [[0, 0], [1, 1]]


@pytest.mark.parametrize("store", [np.array, sp.csr_array, sp.csr_matrix, np.float32])
@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("values", ["measured", "yes/no", "two rows"])
def test_a_faithful_view_keeps_every_prediction(store, n_classes, values):
    rng = np.random.default_rng(1)
    units = 10.0 ** rng.integers(-4, 5, 12)
    X = {
        "measured": rng.normal(size=(300, 12)),
        "yes/no": rng.random((300, 12)) < 0.4,
        "two rows": rng.normal(size=(2, 12)),
    }[values] * units
    planes = random_planes(rng, n_classes, "joint", 12)
    planes.coef /= units
    view = g.choose_view(planes, store(X))
    others = store(rng.normal(size=(500, 12)) * units)
    assert view.faithful
    assert "Projection of all 12 features" in view.caption
    assert (view.restrict(planes).predict(view.project(others)) == planes.predict(others)).all()


@pytest.mark.parametrize(("multiclass", "features"), [("joint", None), ("ovo", None), ("joint", [4, 1])])
def test_any_other_view_is_a_true_slice_and_says_how_true_it_is_to_the_rows(multiclass, features):
    rng = np.random.default_rng(2)
    X, planes = rng.normal(size=(200, 6)), random_planes(rng, 5, multiclass, 6)
    view = g.choose_view(planes, X, features=features)
    points, flat = view.project(X), view.restrict(planes)
    on_sheet = view.origin + points @ view.basis
    assert view.project(on_sheet) == pytest.approx(points)
    assert flat.scores(points) == pytest.approx(planes.scores(on_sheet))
    assert not view.faithful
    assert f"{(flat.predict(points) == planes.predict(X)).sum() // 2}% of the rows" in view.caption


def test_the_only_weighted_features_are_shown_as_they_are():
    planes = Hyperplanes(np.array([[0.0, 2, 0, -1]]), np.zeros(1), np.array([0, 1]))
    view = g.choose_view(planes, np.ones((3, 4)), list("abcd"))
    assert (view.names, view.faithful) == (("b", "d"), True)


@given(st.lists(st.integers(0, 400), min_size=1, max_size=8), st.integers(8, 300))
@settings(deadline=None, derandomize=True)
def test_a_sample_fills_its_limit_and_loses_no_class(counts, limit):
    codes = np.repeat(np.arange(len(counts)), counts)
    rows = g.sample_rows(codes, limit)
    assert len(set(rows)) == len(rows) == min(limit, len(codes))
    assert set(codes[rows]) == set(codes)


def test_classes_differ_by_colour_and_by_marker():
    assert len({g.colour(c) for c in range(10)}) == len({g.marker(c) for c in range(10)}) == 10
    assert len({(g.colour(c), g.marker(c)) for c in range(100)}) == 100


@pytest.mark.parametrize(("n_classes", "multiclass"), [(2, "joint"), (4, "joint"), (3, "ovo")])
def test_a_stack_of_states_gives_each_state_its_own_regions(n_classes, multiclass):
    states = [planes_in_box(2 * seed, n_classes, multiclass, whole=True) for seed in range(60)]
    flat, box = states[0]
    coef, intercept = np.array([s.coef for s, _ in states]), np.array([s.intercept for s, _ in states])
    for (state, _), outlines in zip(states, g.region_stack(flat, coef, intercept, box), strict=True):
        expected = [sum(map(area, pieces)) for pieces in g.regions(state, box)]
        assert [area(outline) for outline in outlines] == pytest.approx(expected, abs=1e-9)


def test_a_plane_through_a_cube_is_the_known_hexagon():
    planes = Hyperplanes(np.ones((1, 3)), np.array([-3.0]), np.array([0, 1]))
    (hexagon,) = g.sheets(planes, np.array([[0, 2]] * 3))
    assert {tuple(corner) for corner in hexagon.round(9)} == set(permutations([0, 1, 2]))


def test_the_two_highest_scores_are_equal_on_every_sheet():
    planes = random_planes(np.random.default_rng(0), 4, "joint", 3)
    sheets = g.sheets(planes, np.array([[-9, 9]] * 3))
    scores = np.sort(planes.scores(np.vstack(sheets)))
    assert len(sheets) == 6
    assert scores[:, -1] == pytest.approx(scores[:, -2])
