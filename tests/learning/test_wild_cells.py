"""A few wild cells neither flatten their columns nor wreck an online learner."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.sparse import csr_array

from linsep import Adaline, Logistic, Neuron, PassiveAggressive, Perceptron, Winnow
from linsep.training.examples import Batch
from linsep.training.wild_cells import without_wild_cells

rng = np.random.default_rng(0)
X = np.column_stack([rng.uniform(18, 80, 1000), rng.normal(1e6, 1, 1000), rng.random(1000) < 0.2])
y = X[:, 0] + 5 * (X[:, 1] - 1e6) + rng.normal(0, 2, 1000) > 50

# Each is (row, column, value).
CELLS = [
    [(y.argmax(), 0, 99999)],
    [(y.argmin(), 0, 99999)],
    [(0, 0, 1e12), (5, 0, -1e5), (9, 0, 1e5)],
    [(3, 1, 0), (999, 2, 9999)],
]


def spoiled(cells):
    rows = X.copy()
    for row, column, value in cells:
        rows[row, column] = value
    return rows


@pytest.mark.parametrize("cells", CELLS)
@pytest.mark.parametrize("layout", [np.asarray, csr_array])
@pytest.mark.parametrize("order", [slice(None), slice(None, None, -1)])
def test_the_columns_are_measured_without_them(cells, layout, order):
    weights = np.linspace(1, 2, len(y))
    batch = Batch(layout(spoiled(cells)[order]), y[order], weights[order])
    statistics = without_wild_cells(batch, batch.statistics())
    for j, column in enumerate(X.T):
        kept = ~np.isin(np.arange(len(y)), [row for row, at, _ in cells if at == j])
        mean = np.average(column[kept], weights=weights[kept])
        std = np.average((column[kept] - mean) ** 2, weights=weights[kept]) ** 0.5
        assert_allclose([statistics.mean[j], statistics.std[j]], [mean, std], rtol=1e-8)


@pytest.mark.parametrize("learner", [Perceptron, Winnow, PassiveAggressive, Neuron, Adaline])
def test_they_cost_an_online_learner_under_a_point(learner):
    clean = learner().fit(X, y).score(X, y)
    for cells in CELLS:
        assert learner().fit(spoiled(cells), y).score(X, y) > clean - 0.01


def test_a_wild_cell_on_its_own_side_costs_logistic_regression_nothing():
    assert_allclose(Logistic().fit(spoiled(CELLS[0]), y).coef_, Logistic().fit(X, y).coef_, atol=0.01)


def test_skewed_amounts_and_lone_values_keep_their_scale():
    skewed = np.column_stack([rng.lognormal(0, 1, (1000, 5)), np.where(np.arange(1000), 5, 7)])
    assert_allclose(Perceptron().fit(skewed, y).feature_std_, skewed.std(axis=0))


def test_a_run_beside_a_wild_cell_goes_on_through_its_file(tmp_path):
    rows = spoiled(CELLS[1])
    Perceptron(epochs=3).fit(rows, y).save(tmp_path / "m")
    resumed = Perceptron.load(tmp_path / "m").set_params(warm_start=True).fit(rows, y)
    assert resumed.coef_.tolist() == Perceptron(epochs=6).fit(rows, y).coef_.tolist()
