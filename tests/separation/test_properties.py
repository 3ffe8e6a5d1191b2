import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy import sparse
from scipy.optimize import minimize
from separation.evidence import check, feasible, with_gap, word_counts

from linsep.separation import separability

generators = st.integers(0, 2**32).map(np.random.default_rng)


@st.composite
def labelled(draw, integers=False):
    """About as often separable as not."""
    rng = draw(generators)
    shape = draw(st.sampled_from([5, 20, 80, 400])), draw(st.sampled_from([1, 2, 3, 8, 30]))
    X = np.unique(rng.integers(0, 4, shape).astype(float) if integers else rng.normal(size=shape), axis=0)
    scores = X @ rng.normal(size=shape[1]) + draw(st.sampled_from([0, 0.5, 5])) * rng.normal(size=len(X))
    y = scores > np.median(scores)
    assume(y.any())
    return X, y


@given(labelled() | labelled(integers=True), st.booleans())
def test_agrees_with_a_linear_program(data, widest):
    verdict = separability(*data, widest=widest)
    assert verdict.separable is feasible(*data)
    assert verdict.widest is (widest and verdict.separable)
    check(verdict, *data)


@given(labelled(integers=True), generators)
def test_units_and_offsets_do_not_change_the_verdict(data, rng):
    X, y = data
    moved = (X + rng.choice([0, 1e9, -1e12], X.shape[1])) * 2.0 ** rng.integers(-300, 300, X.shape[1])
    verdict = separability(moved, y)
    assert verdict.separable is feasible(X, y)
    check(verdict, moved, y)


@given(labelled(), generators)
def test_columns_a_billion_times_apart_keep_their_widest_margin(data, rng):
    X, y = data
    stretched = X * rng.choice([1e-3, 1e6], X.shape[1])
    verdict = separability(stretched, y)
    assert verdict.separable is verdict.widest is feasible(X, y)
    check(verdict, stretched, y)


@given(labelled(integers=True))
def test_a_column_computed_from_others_adds_nothing(data):
    X, y = data
    decimals = X / 10 + 5
    extended = np.column_stack([decimals, decimals.sum(axis=1), decimals[:, 0] * 2.54])
    assert separability(extended, y).separable is feasible(X, y)


@given(generators, st.sampled_from([1, 2, 10]), st.sampled_from([1e-3, 1e-6, 1e-9]))
def test_narrow_gaps(rng, n_features, gap):
    X, y = with_gap(rng, 600, n_features, gap)
    verdict = separability(X, y)
    assert verdict.margin == pytest.approx(gap / 2, rel=1e-4)
    check(verdict, X, y)


@given(generators, st.sampled_from([1, 2, 10]), st.sampled_from([1e-3, 1e-6, 1e-9]))
def test_narrow_overlaps(rng, n_features, depth):
    X, y = with_gap(rng, 600, n_features, -depth)
    verdict = separability(X, y)
    assert verdict.separable is False
    check(verdict, X, y)


@given(generators)
def test_the_margin_is_that_of_a_general_solver(rng):
    X = rng.normal(size=(40, 3)) + 2
    y = X[:, 0] - X[:, 1] > np.median(X[:, 0] - X[:, 1])
    X[y, 0] += 0.3
    signed = np.column_stack([X, np.ones(40)]) * np.where(y, 1, -1)[:, None]

    def shortest(counted):
        constraint = {"type": "ineq", "fun": lambda w: signed @ w - 1, "jac": lambda w: signed}
        return minimize(lambda w: w[:counted] @ w[:counted], np.ones(4), constraints=constraint, tol=1e-10)

    verdict, widest = separability(X, y), shortest(3)
    assert verdict.margin == pytest.approx(widest.fun**-0.5, rel=1e-5)
    assert verdict.rows.tolist() == np.flatnonzero(signed @ widest.x < 1 + 1e-5).tolist()
    assert verdict.mistake_bound == pytest.approx((signed**2).sum(axis=1).max() * shortest(4).fun, rel=1e-5)


@given(labelled(integers=True))
def test_storage_does_not_matter(data):
    X, y = data
    expected = separability(X, y)
    for stored in (sparse.csr_matrix(X), sparse.coo_array(X), np.asfortranarray(X), X.astype(np.float32)):
        verdict = separability(stored, y)
        assert (verdict.separable, verdict.margin) == (expected.separable, pytest.approx(expected.margin))
        check(verdict, X, y)


@pytest.mark.parametrize("shape", [(20, 300), (60, 20_000)])
def test_more_features_than_rows(shape):
    X, y = np.random.default_rng(0).normal(size=shape), np.arange(shape[0]) % 2
    verdict = separability(X, y)
    check(verdict, X, y)
    # A rotation onto the rows' own span keeps every distance, and takes the exact solver's path.
    narrow = separability(np.linalg.qr(X.T, mode="r").T, y)
    assert verdict.widest
    assert verdict.margin == pytest.approx(narrow.margin, rel=1e-5)
    assert verdict.mistake_bound == pytest.approx(narrow.mistake_bound, rel=1e-4)


def test_four_bad_rows_are_found_in_wide_sparse_data():
    rng = np.random.default_rng(0)
    X, y = word_counts(rng, 3000, 100_000), rng.integers(2, size=3000)
    assert separability(X, y, widest=False).separable is True
    corners = sparse.vstack([X[[0]] + X[[2]], X[[0]] + X[[3]], X[[1]] + X[[2]], X[[1]] + X[[3]]])
    verdict = separability(sparse.vstack([X[4:], corners]), [*y[4:], 0, 1, 1, 0])
    assert verdict.rows.tolist() == [2996, 2997, 2998, 2999]
    assert verdict.row_weights == pytest.approx([0.5] * 4)


def test_one_wrong_label_is_found_among_many_rows():
    X = np.random.default_rng(0).normal(size=(200_000, 5))
    y = X.sum(axis=1) > 0
    assert separability(X, y).separable is True
    wrong = np.abs(X.sum(axis=1) - 0.01).argmin()
    y[wrong] = False
    verdict = separability(X, y)
    assert wrong in verdict.rows
    check(verdict, X, y)
