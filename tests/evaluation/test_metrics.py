"""Metrics, against scikit-learn's."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import norm
from sklearn import metrics as reference

from linsep.evaluation.metrics import Metrics, measure
from linsep.evaluation.ranking import POINTS
from linsep.hyperplanes import Hyperplanes


def line(logistic=False):
    """Its score is the one feature."""
    return Hyperplanes(np.ones((1, 1)), np.zeros(1), np.array([0, 1]), logistic=logistic)


def in_chunks(planes, X, y, weights=None, chunks=7):
    parts = np.array_split(np.arange(len(y)), chunks)
    return Metrics.total(
        measure(planes, X[at], y[at], None if weights is None else weights[at]) for at in parts
    )


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    st.lists(st.tuples(st.integers(-3, 3), st.integers(0, 1), st.sampled_from([0, 0.5, 1, 7])), max_size=30)
)
def test_weighted_chunks_with_ties_give_scikit_learns_figures(rows):
    scores, y, weights = np.array([*rows, (0, 0, 1), (1, 1, 2)]).T
    y, weighted = y.astype(int), {"sample_weight": weights}
    found = in_chunks(line(logistic=True), scores[:, None], y, weights)
    assert found.rows == len(y)
    assert found.accuracy == pytest.approx(reference.accuracy_score(y, scores > 0, **weighted))
    assert found.recall[1] == pytest.approx(reference.recall_score(y, scores > 0, **weighted))
    assert found.auc == pytest.approx(reference.roc_auc_score(y, scores, **weighted))
    assert found.average_precision == pytest.approx(reference.average_precision_score(y, scores, **weighted))
    assert found.log_loss == pytest.approx(reference.log_loss(y, 1 / (1 + np.exp(-scores)), **weighted))


SHAPES = {
    "plain": lambda scores: scores,
    "tiny differences far from 0": lambda scores: 1e6 + 1e-4 * scores,
    "hundreds of powers of ten": lambda scores: np.exp(60 * scores),
    "a third tied": lambda scores: np.where(abs(scores) < 0.4, 0, scores),
    "a tight cluster": lambda scores: np.where(abs(scores) < 0.7, 0.5 + 1e-9 * scores, scores),
}


@pytest.mark.parametrize(("rate", "ordered"), [(0.5, False), (0.5, True), (5e-5, False)])
@pytest.mark.parametrize("shape", SHAPES)
def test_more_scores_than_are_kept(shape, rate, ordered):
    generator = np.random.default_rng(0)
    y = (generator.random(300_000) < rate).astype(int)
    scores = SHAPES[shape](generator.normal(size=len(y)) + y * (1 if rate > 0.1 else 4))
    order = scores.argsort() if ordered else slice(None)
    found = in_chunks(line(), scores[order, None], y[order], chunks=20)
    assert len(found.rankings[0].negative.scores) <= POINTS
    assert found.auc == pytest.approx(reference.roc_auc_score(y, scores), abs=1e-4)
    assert found.average_precision == pytest.approx(reference.average_precision_score(y, scores), abs=1e-4)


@pytest.mark.parametrize("logistic", [False, True])
def test_many_classes_are_each_set_against_the_rest(logistic):
    generator, size = np.random.default_rng(0), 40
    y = generator.integers(size, size=6000)
    X = generator.normal(size=(len(y), size)) + 2 * np.eye(size)[y]
    planes = Hyperplanes(np.eye(size), np.zeros(size), np.arange(size), logistic=logistic)
    leads = np.array([X[:, code] - np.delete(X, code, axis=1).max(axis=1) for code in range(size)]).T
    found, ranked = in_chunks(planes, X, y), planes.probabilities(X) if logistic else leads
    own = np.eye(size)[y]
    assert found.auc == pytest.approx(reference.roc_auc_score(own, ranked), abs=2e-4)
    assert found.average_precision == pytest.approx(reference.average_precision_score(own, ranked), abs=2e-4)
    assert found.log_loss == (pytest.approx(reference.log_loss(y, ranked)) if logistic else None)


def test_rows_of_one_class_have_no_ranking():
    found = measure(line(), np.array([[1.0], [-1.0]]), np.array([1, 1])).to_dict()
    assert (found["accuracy"], found["auc"], found["average_precision"]) == (0.5, None, None)


def test_pooled_fits_are_ranked_each_on_its_own_scale():
    y = np.array([0, 1])
    fits = [measure(line(), np.array(scores)[:, None], y) for scores in ([-1.0, 1.0], [5.0, 6.0])]
    pooled = Metrics.pooled(fits)
    assert (pooled.auc, pooled.accuracy, pooled.accuracies) == (1, 0.75, (1, 0.5))


@pytest.mark.parametrize("weighted", [False, True])
def test_intervals_hold_the_true_figures_95_times_in_100(weighted):
    generator, held = np.random.default_rng(0), []
    y = (np.arange(400) < 40).astype(int)
    for _ in range(400):
        scores = generator.normal(size=len(y)) + 2 * y - 1
        found = measure(line(), scores[:, None], y, generator.exponential(size=len(y)) if weighted else None)
        truths = (found.accuracy_interval, norm.cdf(1)), (found.auc_interval, norm.cdf(2**0.5))
        held.append([low <= truth <= high for (low, high), truth in truths])
    assert np.mean(held, axis=0) == pytest.approx([0.95, 0.95], abs=0.04)


def test_a_chunk_without_weights_leaves_those_of_the_others_in_force():
    plain = measure(line(), np.array([[1.0]]), np.array([0]))
    assert (plain + measure(line(), np.array([[1.0]]), np.array([1]), np.array([3.0]))).accuracy == 0.75
