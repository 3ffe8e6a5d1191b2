import itertools
import subprocess
import sys

import numpy as np
import pytest
from scipy import sparse
from separation.evidence import check, with_gap

from linsep.errors import InputError
from linsep.separation import identical, limits, separability
from linsep.separation.problem import Problem
from linsep.separation.proofs import cancelling_weights, separates

NEVER = limits.Deadline(np.inf)


@pytest.mark.parametrize(
    "x",
    [
        [1e9 - 1, 1e9, 1e9 + 1e-6, 1e9 + 1],
        [-1e18, 0, 1e-18, 1e18],
        [1e-300, 2e-300, 3e-300, 4e-300],
        [-1e300, -1e299, 1e299, 1e300],
    ],
)
def test_extreme_values(x):
    X = np.array(x)[:, None]
    for y, expected in [([0, 0, 1, 1], True), ([0, 1, 0, 1], False)]:
        verdict = separability(X, y)
        assert verdict.separable is expected
        check(verdict, X, y)


def test_neighbouring_floats_leave_no_room_for_a_proof():
    verdict = separability([[0], [1], [np.nextafter(1, 2)], [2]], [0, 0, 1, 1])
    assert verdict.separable is None
    assert str(verdict) == "Undecided: the classes come too close for floating point to tell."


def test_decimals_on_one_line_touch():
    assert separability([[5.1, 0.3], [5.2, 0.6], [5.3, 0.9]], [0, 1, 0]).separable is False


def test_a_plane_that_only_rounding_puts_right_is_refused():
    # In floating point 0.1 × 3 rounds up, to more than the exact product.
    X = np.array([[3.0, 0], [0, 0], [-3.0, 1]])
    problem = Problem(X, np.array([1, 0, 0]))
    assert separates(problem, np.array([[0.1, 0, -0.3]]), NEVER)
    assert not separates(problem, np.array([[0.1, 0, -0.1 * 3]]), NEVER)
    # Added from the left, 1 is lost beside 2**53 and the score comes out as 0.5. Exactly, it is -0.5.
    problem = Problem(sparse.csr_array([[-(2.0**53), -1, 2.0**53]]), np.array([1]))
    planes = np.array([[1, 1, 1, 0.5]])
    assert problem.leads(planes, NEVER) == [0.5]
    assert not separates(problem, planes, NEVER)


@pytest.mark.parametrize(("height", "accepted"), [(0, True), (1e-200, False)])
def test_hulls_that_only_nearly_meet_are_refused(height, accepted):
    problem = Problem(np.array([[0, 0], [2, 0], [1, height]]), np.array([0, 0, 1]))
    assert (cancelling_weights(problem, np.arange(3), np.array([0.5, 0.5, 1])) is not None) is accepted


@pytest.mark.parametrize("store", [np.array, sparse.csr_array])
@pytest.mark.parametrize("colliding", [False, True])
def test_identical_rows_with_different_labels(store, colliding, monkeypatch):
    if colliding:
        monkeypatch.setattr(identical, "_hashes", lambda block, _: np.zeros(block.shape[0], np.uint64))
    X = [[1, 2], [0, 0], [3, 3], [1, 2], [3, 3], [-0.0, 0], [1, 2], [2, 1]]
    verdict = separability(store(X), list("aaaaabbb"))
    assert [group.tolist() for group in verdict.identical_rows] == [[0, 3, 6], [1, 5]]
    assert (verdict.rows.tolist(), verdict.row_weights.tolist()) == ([0, 6], [1, 1])
    assert str(verdict) == "Not separable: some rows have the same features but different labels."


def test_rows_with_no_values_at_all():
    assert separability(sparse.csr_array((3, 500)), [0, 1, 1]).rows.tolist() == [0, 1]


@pytest.mark.parametrize(("n_features", "n_classes"), [(3, 2), (250, 2), (3, 3)])
def test_stopping_at_any_moment_claims_nothing_false(n_features, n_classes, monkeypatch):
    X, y = with_gap(np.random.default_rng(0), 300, n_features, 0.1)
    y[:1] += 2 * (n_classes - 2)
    X[0] *= 1 + 100 * (n_classes - 2)
    final = separability(X, y)
    seen = set()
    for readings in [0, *np.geomspace(1, 5000, 25)]:
        clock = itertools.count()
        monkeypatch.setattr(limits, "monotonic", clock.__next__)
        verdict = separability(X, y, time_limit=readings)
        assert next(clock) < readings + 25
        assert verdict.separable in (None, final.separable)
        for part in [*verdict.pairs.values(), *verdict.against_rest.values()] or [verdict]:
            if part.separable is None:
                assert (part.coef, part.rows, part.reason) == (None, None, "the time limit ran out")
            else:
                check(part, X, y)
        if verdict.widest:
            assert verdict.margin == pytest.approx(final.margin)
        seen.add(verdict.separable)
    assert seen == {None, final.separable}


@pytest.mark.parametrize(
    ("X", "y", "options", "message"),
    [
        ([[0], [1]], [1, 1], {}, "labels have 1"),
        (np.eye(301), np.arange(301), {}, "labels have 301"),
        ([[0], [np.nan]], [0, 1], {}, "row 1, column 0"),
        ([[0], [1]], [0, 1, 1], {}, "2 rows, 3 labels"),
        ([[0], [1]], [0, 1], {"time_limit": -1}, "time_limit"),
        ([[0], [1]], [0, 1], {"time_limit": np.nan}, "time_limit"),
    ],
)
def test_bad_input(X, y, options, message):
    with pytest.raises(InputError, match=message):
        separability(X, y, **options)


def test_a_verdict_is_no_truth_value():
    with pytest.raises(TypeError, match="separable"):
        bool(separability([[0], [1]], [0, 1]))


def test_small_arrays_load_no_compiler():
    code = (
        "import sys, numpy, linsep; linsep.separability(numpy.eye(3), numpy.arange(3));"
        "print({'numba', 'sklearn', 'scipy.optimize'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
