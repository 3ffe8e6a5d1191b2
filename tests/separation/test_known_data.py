import numpy as np
import pytest
from separation.evidence import check
from sklearn.datasets import load_iris, load_svmlight_file
from sklearn.preprocessing import OneHotEncoder

from linsep.separation import separability

CORNERS = [[0, 0], [0, 1], [1, 0], [1, 1]]
IRIS, SPECIES = load_iris(return_X_y=True)


def cells(path):
    return np.array([line.split(",") for line in path.read_text().splitlines() if line[:1] not in "@%"])


@pytest.mark.parametrize(
    ("X", "y", "margin", "bound"),
    [
        (CORNERS, [0, 0, 0, 1], 0.353553, 51),
        (IRIS[:100, [0, 2]], SPECIES[:100], 0.55, 389.69),
        (IRIS[:100, [0, 1]], SPECIES[:100], 0.121635, 22_133.8),
        ([[100, 80], [150, 100], [120, 90], [130, 60]], list("NYNN"), 15.8114, 3_250_230),
    ],
)
def test_margin_and_mistake_bound(X, y, margin, bound):
    verdict = separability(X, y)
    check(verdict, X, y)
    assert verdict.widest
    assert (verdict.margin, verdict.mistake_bound) == pytest.approx((margin, bound), rel=1e-5)


def test_and_is_touched_by_three_corners():
    verdict = separability(CORNERS, ["no", "no", "no", "yes"])
    assert verdict.classes == ("no", "yes")
    assert verdict.rows.tolist() == [1, 2, 3]
    assert [*verdict.coef, verdict.intercept] == pytest.approx(np.array([2, 2, -3]) / 8**0.5)
    assert str(verdict) == (
        "Separable: a hyperplane puts every row on its own class's side, with a margin of 0.353553."
    )


def test_the_diagonals_of_xor_cross():
    verdict = separability(CORNERS, [0, 1, 1, 0])
    assert verdict.rows.tolist() == [0, 1, 2, 3]
    assert verdict.row_weights == pytest.approx([0.5] * 4)
    assert (verdict.coef, verdict.margin, verdict.identical_rows) == (None, None, ())
    assert str(verdict).startswith("Not separable: no hyperplane splits the classes, as 4 of the rows")


def test_sonar(shared_data):
    table = cells(shared_data / "sonar.csv")
    verdict = separability(table[:, :-1].astype(float), table[:, -1])
    check(verdict, table[:, :-1], table[:, -1])
    assert (verdict.margin, verdict.mistake_bound) == pytest.approx((0.00108045, 14_104_539), rel=1e-5)


@pytest.mark.parametrize("name", ["agaricus-lepiota.data", "house-votes-84.data"])
def test_separable_categories(shared_data, name):
    table = cells(shared_data / name)
    X, y = OneHotEncoder().fit_transform(table[:, 1:]), table[:, 0]
    verdict = separability(X, y)
    assert (verdict.separable, verdict.widest) == (True, True)
    check(verdict, X, y)


@pytest.mark.parametrize(
    "name", ["ex_2.arff", "banknote_authentication.csv", "ionosphere.csv", "pima-indians-diabetes.csv"]
)
def test_overlapping_tables(shared_data, name):
    table = cells(shared_data / name)
    X, y = table[:, :-1].astype(float), table[:, -1]
    verdict = separability(X, y)
    assert verdict.separable is False
    check(verdict, X, y)


def test_overlapping_categories_without_their_repeated_rows(shared_data):
    X, y = load_svmlight_file(shared_data / "a1a")
    first = np.unique(X.toarray(), axis=0, return_index=True)[1]
    verdict = separability(X[first], y[first])
    assert (verdict.separable, verdict.identical_rows) == (False, ())
    check(verdict, X[first], y[first])
