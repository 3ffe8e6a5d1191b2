"""Hyperplanes through the origin, and the R and γ of the mistake bound."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.optimize import linprog
from separation.test_properties import generators, labelled
from sklearn.datasets import load_iris

from linsep.separation import separability


def through_origin(X, y, **options):
    """The verdict, once its evidence is checked."""
    verdict = separability(X, y, fit_intercept=False, **options)
    signed = (X.toarray() if sparse.issparse(X) else np.asarray(X)) * np.where(y, 1, -1)[:, None]
    if verdict.separable:
        assert verdict.intercept == 0
        assert (signed @ verdict.coef).min() == pytest.approx(verdict.margin)
        assert verdict.margin > 0
    else:
        rows, weights = signed[verdict.rows], verdict.row_weights
        assert (weights > 0).all()
        assert weights.sum() == pytest.approx(1)
        assert (np.abs(weights @ rows) <= 1e-11 * np.abs(rows).max(axis=0)).all()
    return verdict


def test_novikoffs_bound():
    X, y = load_iris(return_X_y=True)
    X, y = X[:100, :2], y[:100]
    for verdict in separability(X, y), through_origin(np.column_stack([X, np.ones(100)]), y):
        figures = verdict.radius, verdict.bound_margin, verdict.mistake_bound
        assert figures == pytest.approx((7.76144, 0.0521692, 22_133.8), rel=3e-6)
    assert verdict.margin == pytest.approx(verdict.bound_margin)


def test_nor_needs_a_bias():
    X = np.array(list(product([0, 1], repeat=3)))
    y = ~X.any(axis=1)
    assert separability(X, y).separable
    assert str(through_origin(X, y)).startswith("Not separable through the origin")


@given(labelled() | labelled(integers=True), generators, st.sampled_from([np.asarray, sparse.csr_array]))
def test_agrees_with_a_linear_program_in_any_units(data, rng, layout):
    X, y = data
    signed = X * np.where(y, 1, -1)[:, None]
    feasible = linprog(np.zeros(X.shape[1]), -signed, -np.ones(len(X)), bounds=(None, None)).status == 0
    assert through_origin(layout(X), y).separable is feasible
    stretched = X * 2.0 ** rng.integers(-300, 300, X.shape[1])
    assert through_origin(layout(stretched), y, widest=False).separable is feasible


@pytest.mark.parametrize("shape", [(300, 4), (20, 300), (60, 20_000)])
def test_the_margin_is_that_of_the_rows_and_their_mirror_images(shape):
    X = np.random.default_rng(0).normal(size=shape) + 0.2
    X[:, 1] = 3
    y = X[:, 0] > 0.5
    verdict, mirrored = through_origin(X, y), separability(np.vstack([X, -X]), [*y, *~y])
    assert verdict.widest
    assert verdict.margin == pytest.approx(mirrored.margin, rel=1e-5)
    assert verdict.radius == pytest.approx(np.linalg.norm(X, axis=1).max())


def test_identical_rows():
    assert through_origin([[1, 2], [3, 1], [1, 2]], [0, 0, 1]).rows.tolist() == [0, 2]


def test_more_classes():
    around = separability([[1, 0], [-1, 1], [-1, -1]], [0, 1, 2], fit_intercept=False)
    assert around.separable
    assert not around.intercept.any()
    in_line = separability([[1], [2], [-1]], [0, 1, 2], fit_intercept=False)
    assert [pair.separable for pair in in_line.pairs.values()] == [False, True, True]
    assert "through the origin" in str(in_line.pairs[0, 1])
    # Each class takes a third of the circle, so none is split from the rest, yet three scores part them.
    angles = np.radians(np.arange(5, 360, 10))
    slices = separability(np.c_[np.cos(angles), np.sin(angles)], np.arange(36) // 12, fit_intercept=False)
    assert (slices.separable, slices.separable_by("ovr")) == (True, False)
    assert not slices.intercept.any()
