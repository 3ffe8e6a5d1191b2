import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from separation.evidence import check, feasible
from sklearn.datasets import load_digits, load_iris

from linsep.errors import InputError
from linsep.separation import separability

STRATEGIES = ("joint", "ovr", "ovo")


def check_all(verdict, X, y):
    for part in [*verdict.pairs.values(), *verdict.against_rest.values()]:
        check(part, X, y)
    if verdict.separable:
        winners = (X @ verdict.coef.T + verdict.intercept).argmax(axis=1)
        assert np.array(verdict.classes)[winners].tolist() == list(y)


def test_iris():
    iris = load_iris()
    X, y = iris.data, iris.target_names[iris.target]
    verdict = separability(X, y)
    assert {pair: part.separable for pair, part in verdict.pairs.items()} == {
        ("setosa", "versicolor"): True,
        ("setosa", "virginica"): True,
        ("versicolor", "virginica"): False,
    }
    assert [part.separable for part in verdict.against_rest.values()] == [True, False, False]
    assert str(verdict) == "Not separable: no hyperplane splits versicolor from virginica."
    assert verdict.sentence("ovr").endswith("splits versicolor from the rest (one of 2 such cases).")
    assert verdict.pairs["setosa", "virginica"].margin == pytest.approx(
        separability(X[y != "versicolor"], y[y != "versicolor"]).margin
    )
    check_all(verdict, X, y)


def test_a_class_between_two_others_defeats_only_one_against_the_rest():
    X, y = np.arange(6.0)[:, None], list("aabbcc")
    verdict = separability(X, y)
    assert [verdict.separable_by(strategy) for strategy in STRATEGIES] == [True, False, True]
    assert verdict.pairs["b", "c"].rows.tolist() == [3, 4]
    check_all(verdict, X, y)
    with pytest.raises(InputError, match="'ovo'"):
        verdict.separable_by("pairs")


def test_a_pinwheel_has_separable_pairs_and_no_joint_model():
    blade = np.array([-1.2 + 1j, 10 + 1j])
    points = np.concatenate([blade * np.exp(2j * np.pi * turn / 3) for turn in range(3)])
    X, y = np.column_stack([points.real, points.imag]), np.arange(3).repeat(2)
    verdict = separability(X, y)
    assert [verdict.separable_by(strategy) for strategy in STRATEGIES] == [False, False, True]
    assert not feasible(X[verdict.rows], y[verdict.rows])
    assert str(verdict) == "Not separable: no set of one linear score per class gets every row right."


@pytest.mark.parametrize("store", [np.array, sparse.csr_array])
def test_digits(store):
    X, y = load_digits(return_X_y=True)
    verdict = separability(store(X), y, widest=False)
    assert [verdict.separable_by(strategy) for strategy in STRATEGIES] == [True, False, True]
    check_all(verdict, X, y)


def test_identical_rows_are_told_to_the_pairs_that_they_concern():
    X, y = np.array([[0, 0], [1, 0], [1, 0], [0, 5], [1, 0]]), list("aabcb")
    verdict = separability(X, y)
    assert [group.tolist() for group in verdict.identical_rows] == [[1, 2, 4]]
    assert [len(part.identical_rows) for part in verdict.pairs.values()] == [1, 0, 0]
    assert [len(part.identical_rows) for part in verdict.against_rest.values()] == [1, 1, 0]
    check_all(verdict, X, y)


@given(st.integers(0, 2**32), st.integers(3, 5), st.integers(1, 4), st.sampled_from([0, 0.05, 0.5]))
def test_every_entry_agrees_with_a_linear_program(seed, n_classes, n_features, noise):
    rng = np.random.default_rng(seed)
    centres = rng.normal(size=(n_classes, n_features))
    X = np.vstack([centres, rng.normal(size=(60, n_features))])
    y = ((X[:, None] - centres) ** 2).sum(axis=2).argmin(axis=1)
    X += noise * rng.normal(size=X.shape)
    stretched = X * 10.0 ** rng.integers(-5, 6, n_features)
    verdict = separability(stretched, y)
    assert verdict.separable is feasible(X, y)
    check_all(verdict, stretched, y)
