"""Cutoffs and honest probabilities, from `train` to the saved model."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import spearmanr
from sklearn import metrics as reference

import linsep
from linsep import InputError
from linsep.evaluation.cutoffs import Cutoff
from linsep.evaluation.ranking import Ranking


def rare(rows, seed=0):
    """About 6% are "yes"; and each row's true probability."""
    generator = np.random.default_rng(seed)
    a, b = generator.normal(size=(2, rows))
    chance = 1 / (1 + np.exp(3.8 - 1.5 * a + 0.7 * b))
    return pl.DataFrame({"a": a, "b": b, "y": np.where(generator.random(rows) < chance, "yes", "no")}), chance


TRAIN, (FRESH, CHANCE) = rare(8000)[0], rare(40_000, seed=1)
TRUTH = FRESH["y"].to_numpy() == "yes"
MERITS = {
    "balanced": lambda y, flags: flags[y].mean() - flags[~y].mean(),
    "f1": lambda y, flags: 2 * (flags & y).sum() / (flags.sum() + y.sum()),
    "cost=3": lambda y, flags: (3 * (flags & y).sum() - (flags & ~y).sum()) / (3 * y.sum()),
    "recall=0.5": lambda y, flags: -flags.sum() if flags[y].mean() >= 0.5 else -np.inf,
}


@settings(max_examples=50, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.integers(-4, 4), st.booleans()), max_size=25), st.sampled_from(list(MERITS)))
def test_no_threshold_beats_the_chosen_one(rows, rule):
    scores, y = np.array([*rows, (0, False), (0, True)], float).T
    threshold = Cutoff.parse(rule).threshold(Ranking.of(scores, y == 1).curve())
    best = max(MERITS[rule](y == 1, scores > other) for other in np.arange(-4.5, 5))
    assert MERITS[rule](y == 1, scores > threshold) == pytest.approx(best)


@pytest.mark.parametrize("learner", ["perceptron", "logistic"])
@pytest.mark.parametrize("rule", ["balanced", "f1", "cost=3"])
def test_a_rule_nears_the_best_cutoff_on_the_true_probabilities(rule, learner):
    flags = linsep.train(TRAIN, learner=learner, cutoff=rule, holdout=0).model.predict(FRESH) == "yes"
    best = max(MERITS[rule](TRUTH, other < CHANCE) for other in np.arange(0.02, 0.6, 0.01))
    assert MERITS[rule](TRUTH, flags) == pytest.approx(best, abs=0.03)


@pytest.mark.parametrize(("goal", "value"), [("recall", 0.8), ("precision", 0.4)])
def test_a_goal_is_met_on_new_rows(goal, value):
    run = linsep.train(TRAIN, learner="least-squares", cutoff=f"{goal}={value}")
    assert getattr(linsep.evaluate(run.model, FRESH), goal)["yes"] == pytest.approx(value, abs=0.05)
    assert getattr(run.test_scores, goal)["yes"] == pytest.approx(value, abs=0.1)


def test_a_goal_is_met_where_the_training_rows_are_learned_by_heart():
    generator = np.random.default_rng(0)
    y = np.arange(3600) % 3 == 0
    table = np.c_[generator.normal(size=(len(y), 300)) + 0.1 * y[:, None], y]
    model = linsep.train(table[:600], learner="logistic", cutoff="recall=0.9", holdout=0).model
    assert model.predict(table[600:, :-1])[y[600:]].mean() == pytest.approx(0.9, abs=0.07)


def test_a_goal_is_met_where_many_rows_share_a_score():
    coarse = TRAIN.with_columns(pl.col("a").round(), b=pl.col("b") > 0)
    for goal in np.arange(0.3, 1, 0.1):
        assert (
            linsep.train(coarse, cutoff=f"recall={goal}", holdout=0).train_scores.recall["yes"] >= goal - 1e-9
        )


def test_the_test_rows_have_no_say_in_the_cutoff_that_they_test():
    first = linsep.train(TRAIN, learner="logistic", cutoff="f1")
    held_out = TRAIN["a"].is_in(first.test_sample.X[:, 0].tolist())
    alone = linsep.train(
        TRAIN.filter(~held_out), learner="logistic", cutoff="f1", test=TRAIN.filter(held_out)
    )
    assert first.test_scores.confusion.tolist() == alone.test_scores.confusion.tolist()


@pytest.mark.parametrize("learner", ["perceptron", "logistic"])
def test_a_saved_cutoff_moves_predictions_and_no_probability(learner, tmp_path):
    plain = linsep.train(TRAIN, learner=learner, calibrate=learner != "logistic", holdout=0).model
    linsep.train(TRAIN, learner=learner, cutoff=0.1, holdout=0, output=tmp_path / "m")
    model, chances = linsep.load(tmp_path / "m"), plain.predict_proba(FRESH)[:, 1]
    expected = np.where(chances > 0.1, "yes", "no")
    np.testing.assert_allclose(model.predict_proba(FRESH)[:, 1], chances)
    assert (model.training["cutoff"], model.training["cutoff_rule"]) == (pytest.approx(0.1), "0.1")
    assert (model.predict(FRESH) == expected).all()
    assert (plain.with_cutoff(0.1).predict(FRESH) == expected).all()
    assert [model.predict_one(row) for row in FRESH[:40].to_dicts()] == expected[:40].tolist()
    assert linsep.evaluate(model, FRESH, cutoff=0.3).recall["yes"] == (chances > 0.3)[TRUTH].mean()


def test_a_streamed_run_chooses_the_same_cutoff(tmp_path):
    rare(60_000)[0].write_csv(tmp_path / "t.csv")
    runs = [
        linsep.train(tmp_path / "t.csv", learner="neuron", cutoff="recall=0.8", memory=m)
        for m in (None, "1M")
    ]
    assert runs[1].train_rows is None
    assert runs[1].model.training["cutoff"] == pytest.approx(runs[0].model.training["cutoff"], rel=0.02)
    for figure in "auc", "average_precision", "log_loss":
        assert getattr(runs[1].test_scores, figure) == pytest.approx(
            getattr(runs[0].test_scores, figure), abs=1e-3
        )


def test_resuming_drops_the_cutoff_and_says_so(caplog):
    first = linsep.train(TRAIN, cutoff="balanced", epochs=2, patience=None, holdout=0).model
    resumed = linsep.train(TRAIN, resume=first).model
    unbroken = linsep.train(TRAIN, epochs=4, patience=None, holdout=0).model
    assert resumed.intercept_ == pytest.approx(unbroken.intercept_)
    assert "cutoff" in caplog.text


@pytest.mark.parametrize(
    ("data", "cutoff", "message"),
    [
        *(
            (TRAIN, bad, "--cutoff must be")
            for bad in (0, 1, "nan", "recall", "recall=80", "cost=-1", "f2", True)
        ),
        ("iris", "f1", "--positive"),
        (TRAIN.with_columns(pl.col("y").shuffle(0)), "precision=0.9", "The best is"),
    ],
)
def test_a_cutoff_that_cannot_be_had(data, cutoff, message):
    with pytest.raises(InputError, match=message):
        linsep.train(data, cutoff=cutoff)


def test_a_rule_about_the_commoner_class_is_questioned(caplog):
    linsep.train(TRAIN.with_columns(pl.col("y").replace("yes", "fraud")), cutoff="f1", holdout=0)
    assert "--positive 'fraud'" in caplog.text


@pytest.mark.parametrize("learner", ["logistic", "neuron"])
@pytest.mark.parametrize("class_weight", ["balanced", {"yes": 5}])
def test_class_weights_move_the_boundary_but_inflate_no_probability(learner, class_weight):
    run = linsep.train(TRAIN, learner=learner, class_weight=class_weight)
    assert np.abs(run.model.predict_proba(FRESH)[:, 1] - CHANCE).mean() < 0.01
    assert run.test_scores.log_loss == pytest.approx(reference.log_loss(TRUTH, CHANCE), abs=0.02)
    assert run.test_scores.recall["yes"] > 0.4


@pytest.mark.parametrize("multiclass", ["joint", "ovr"])
def test_class_weights_keep_the_shares_of_three_classes(multiclass):
    y = np.repeat([0, 1, 2], [900, 80, 20])
    X = np.random.default_rng(0).normal(size=(len(y), 2)) + y[:, None]
    options = {"learner": "logistic", "class_weight": "balanced", "multiclass": multiclass, "holdout": 0}
    model = linsep.train(np.c_[X, y], **options).model
    assert model.predict_proba(X).mean(axis=0) == pytest.approx([0.9, 0.08, 0.02], rel=0.01)


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("seed", range(6))
def test_calibration_keeps_the_ranking_of_useless_scores(seed, n_classes):
    X = np.random.default_rng(seed).normal(size=(150, 4))
    model = linsep.train(np.c_[X, np.arange(150) % n_classes], calibrate=True, holdout=0).model
    scores, chances = model.scores(X), model.predict_proba(X)
    for own, chance in zip(scores.T, chances.T[-scores.shape[1] :], strict=True):
        assert spearmanr(own, chance).statistic > (0.999 if n_classes == 2 else 0)
    assert chances.mean(axis=0) == pytest.approx(1 / n_classes, abs=0.05)
