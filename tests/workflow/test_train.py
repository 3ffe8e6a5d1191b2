import logging

import numpy as np
import polars as pl
import pytest
from held_rows import fold_masks, held_out, opened
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

import linsep
from linsep import InputError, Perceptron
from linsep.evaluation.cross_validation import cross_validate
from linsep.evaluation.metrics import Metrics, confusion_of
from linsep.evaluation.sample import SAMPLE_ROWS, Sample
from linsep.evaluation.splits import all_rows
from linsep.workflow.verdicts import quick_verdict


def noisy(rows=400, seed=0):
    """Labels drawn with known probabilities, which are in the column `chance`."""
    generator = np.random.default_rng(seed)
    a, b = generator.normal(size=(2, rows))
    chance = 1 / (1 + np.exp(1 - 2 * a + b))
    label = np.where(generator.random(rows) < chance, "yes", "no")
    return pl.DataFrame({"a": a, "b": 100 * b, "label": label}), chance


def test_the_model_learns_from_every_row():
    frame, _ = noisy()
    given_learner = Perceptron()
    run = linsep.train(frame, learner=given_learner)
    direct = Perceptron().fit(frame.drop("label"), frame["label"])
    np.testing.assert_array_equal(run.model.coef_, direct.coef_)
    assert run.train_accuracy == direct.score(frame.drop("label"), frame["label"])
    assert not hasattr(given_learner, "classes_")


def test_the_estimate_is_that_of_a_model_of_the_other_rows_alone():
    frame, _ = noisy()
    generator = np.random.default_rng(1)
    frame = frame.with_columns(
        pl.when(pl.Series(generator.random(400) < 0.8)).then("a").alias("a"),
        town=pl.Series([f"town{number}" for number in generator.geometric(0.3, 400)]),
    )
    run = linsep.train(frame, "label", holdout=0.3, seed=4)
    held = held_out(frame, 0.3, seed=4, label="label")
    apart = linsep.train(frame.filter(~held), "label", test=frame.filter(held), seed=4)
    assert len(apart.model.plan.feature_names) < len(run.model.plan.feature_names)
    np.testing.assert_array_equal(run.test_sample.planes.coef, apart.model.coef_)
    np.testing.assert_array_equal(run.test_scores.confusion, apart.test_scores.confusion)


def test_test_rows_touch_no_fill():
    frame, _ = noisy(50)
    frame[0, "a"] = None
    with opened(frame) as store:
        [split] = cross_validate(store, [all_rows(store).holdout(0.5, seed=0)], lambda split: split)
    assert split.plan.terms[0].fill == pytest.approx(frame[split.train.positions, "a"].mean())
    assert store.plan.terms[0].fill != pytest.approx(split.plan.terms[0].fill)


def test_random_labels_score_no_better_than_chance():
    generator = np.random.default_rng(0)
    run = linsep.train(np.c_[generator.normal(size=(200, 300)), np.arange(200) % 2], repeats=5)
    assert run.train_accuracy == 1
    assert run.test_accuracy == pytest.approx(0.5, abs=0.1)
    assert run.test_accuracy == pytest.approx(np.mean(run.test_scores.accuracies))
    assert run.test_scores.spread == np.std(run.test_scores.accuracies, ddof=1) > 0


@given(st.lists(st.integers(1, 40), min_size=2, max_size=5), st.integers(2, 7), st.integers(0, 99))
def test_folds_are_stratified_and_hold_each_row_out_once(sizes, count, seed):
    y = np.random.default_rng(seed).permutation(np.repeat(np.arange(len(sizes)), sizes))
    masks = [test for _, test in fold_masks(np.c_[np.sqrt(np.arange(len(y))), y], count, seed)]
    masks = masks or [np.zeros(len(y), bool)]
    np.testing.assert_array_equal(np.sum(masks, axis=0), np.array(sizes)[y] > 1)
    for mask in masks:
        assert set(y[~mask]) == set(y)
        assert (abs(np.bincount(y[mask], minlength=len(sizes)) - np.array(sizes) / count) <= 1).all()


@pytest.mark.parametrize(
    ("data", "options", "note"),
    [("xor", {}, "too small"), ("iris", {"holdout": 0}, "no rows"), ("iris", {"textbook": True}, "no rows")],
)
def test_no_estimate(data, options, note):
    run = linsep.train(data, epochs=2, **options)
    assert run.test_accuracy is None
    assert note in run.estimate.note


def test_textbook_holds_out_when_asked():
    assert linsep.train("iris", textbook=True, epochs=2, holdout=0.3).test_scores.rows == 45
    assert linsep.train("iris", textbook=True, epochs=2, repeats=2).test_scores.rows == 60


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=1, max_size=30))
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_scores_agree_with_scikit_learn(pairs):
    true, predicted = np.array(pairs).T
    scores = Metrics((0, 1, 2, 3), confusion_of(true, predicted, 4))
    np.testing.assert_array_equal(
        scores.confusion, metrics.confusion_matrix(true, predicted, labels=range(4))
    )
    assert scores.balanced_accuracy == pytest.approx(metrics.balanced_accuracy_score(true, predicted))
    assert scores.baseline == max(np.mean(true == label) for label in range(4))
    for ours, theirs in (scores.precision, metrics.precision_score), (scores.recall, metrics.recall_score):
        expected = theirs(true, predicted, labels=range(4), average=None, zero_division=np.nan)
        np.testing.assert_allclose(np.array(list(ours.values()), float), expected)


@pytest.mark.parametrize("learner", ["perceptron", "svm", "winnow", "least-squares"])
def test_calibration_finds_the_true_probabilities(learner):
    model = linsep.train(noisy(4000)[0], learner=learner, calibrate=True, holdout=0).model
    fresh, chance = noisy(1000, seed=1)
    assert np.abs(model.predict_proba(fresh)[:, 1] - chance).mean() < 0.025


def test_calibration_is_not_fooled_by_rows_learned_by_heart():
    rows = np.random.default_rng(0).normal(size=(400, 300))
    model = linsep.train(np.c_[rows[:200], np.arange(200) % 2], calibrate=True, holdout=0).model
    assert model.predict_proba(rows[200:]).max(axis=1).mean() < 0.6


@pytest.mark.parametrize("multiclass", ["joint", "ovr", "ovo"])
def test_calibration_of_three_classes_changes_no_prediction(multiclass):
    plain = linsep.train("wine", multiclass=multiclass, holdout=0).model
    with pytest.raises(InputError, match="--calibrate"):
        plain.predict_proba("wine")
    model = linsep.train("wine", multiclass=multiclass, holdout=0, calibrate=True).model
    probabilities = model.predict_proba("wine")
    np.testing.assert_array_equal(model.coef_, plain.coef_)
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    assert np.mean(model.classes_[probabilities.argmax(axis=1)] == model.predict("wine")) > 0.98


def test_resuming_equals_an_unbroken_run(tmp_path):
    frame, _ = noisy()
    linsep.train(frame, epochs=3, patience=None, output=tmp_path / "m")
    resumed = linsep.train(frame.select("label", "b", "a"), resume=tmp_path / "m")
    unbroken = linsep.train(frame, epochs=6, patience=None)
    np.testing.assert_array_equal(resumed.model.coef_, unbroken.model.coef_)
    assert resumed.to_dict()["updates"] == unbroken.to_dict()["updates"]
    assert resumed.test_accuracy is None
    assert resumed.record.epoch[[0, -1]].tolist() == [4, 6]


@pytest.mark.parametrize(
    ("first", "then", "message"),
    [
        ({}, {"holdout": 0.2}, "may have seen"),
        ({}, {"calibrate": True}, "has not seen"),
        ({}, {"learner": "winnow"}, "learner is perceptron"),
        ({"learner": "svm"}, {}, "optimum"),
    ],
)
def test_what_cannot_be_resumed(first, then, message):
    with pytest.raises(InputError, match=message):
        linsep.train("and", resume=linsep.train("and", **first).model, **then)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"holdout": 20}, "--holdout is a share"),
        ({"repeats": 0}, "--repeats"),
        ({"holdout": 0, "repeats": 3}, "--holdout 0"),
        ({"holdout": 0.2, "test": "and"}, "Choose one"),
        ({"lable": "y"}, "no option 'lable'"),
        ({"label": np.array([0, 1])}, "name the label's column"),
        ({"learner": object()}, "not a linsep learner"),
        ({"class_weight": {"2": 3}}, "the classes are"),
        ({"calibrate": True}, "2 rows of each class"),
    ],
)
def test_faulty_options(options, message):
    with pytest.raises(InputError, match=message):
        linsep.train("and", **options)


def test_a_fault_in_the_test_file_replaces_no_model(tmp_path):
    (tmp_path / "test.csv").write_text("x1,x2,y\n0,1,maybe\n")
    (tmp_path / "m").write_text("old")
    with pytest.raises(InputError, match="maybe"):
        linsep.train("and", test=tmp_path / "test.csv", output=tmp_path / "m")
    assert (tmp_path / "m").read_text() == "old"


def test_a_plain_run_can_be_replayed_later():
    run = linsep.train(noisy()[0], keep="last", random_state=None)
    np.testing.assert_allclose(run.record.weights_after[-1], run.model.coef_)
    assert linsep.train("and", learner="svm").record is None


def test_samples_are_bounded_and_drawn_from_all_the_rows():
    frame = noisy(30_000)[0].sort("label")
    run = linsep.train(frame, test=frame)
    for sample in run.train_sample, run.test_sample:
        assert SAMPLE_ROWS / 3 < len(sample.y) <= SAMPLE_ROWS
        assert sample.total == 30_000
        assert sample.y.mean() == pytest.approx((frame["label"] == "yes").mean(), abs=0.03)
        assert np.isin(sample.X[:, 0], frame["a"]).all()


def test_evaluate_skips_and_counts_rows_that_it_cannot_score(caplog):
    model = linsep.train(pl.DataFrame({"x": [0.0, 1, 5, 9], "y": list("aabc")}), classes=["a", "b"]).model
    rows = pl.DataFrame({"x": [0.0, 0, 6, 6, 6], "truth": ["a", "b", "b", "c", None]})
    with caplog.at_level(logging.WARNING, "linsep"):
        scores = linsep.evaluate(model, rows, label="truth")
    assert scores.confusion.tolist() == [[1, 0], [1, 1]]
    assert "1 row with no label" in caplog.text
    assert "1 row of classes" in caplog.text


SEPALS = {"classes": ["setosa", "versicolor"], "features": [1, 2], "textbook": True}
BANDS = pl.DataFrame({"x": [0.0, 1, 4, 5, 8, 9], "band": list("aabbcc")})


@pytest.mark.parametrize(
    ("data", "options", "words"),
    [
        ("xor", {}, ["Not separable", "Accept"]),
        ("iris", {**SEPALS, "epochs": 10}, ["Separable", "--epochs", "--scale"]),
        ("iris", {**SEPALS, "patience": 2}, ["Separable", "--patience none"]),
        ("and", {"textbook": True, "fit_intercept": False}, ["Not separable through the origin", "bias"]),
        (
            BANDS,
            {"multiclass": "ovr", "textbook": True, "epochs": 1},
            ["b from the rest", "--multiclass joint"],
        ),
    ],
)
def test_advice(data, options, words):
    advice = linsep.train(data, **options).advice
    assert [word for word in words if word not in advice] == []


def test_a_flawless_run_needs_no_advice():
    assert linsep.train("and").advice == ""


def test_a_sample_can_prove_only_that_rows_are_not_separable():
    X = np.arange(9.0)[:, None]
    apart, mixed = np.repeat([0, 1, 2], 3), np.array([0, 0, 0, 1, 2, 1, 2, 1, 2])
    assert quick_verdict(Sample(X, apart, 1000, None, ["x"]), None, "abc") is None
    verdict = quick_verdict(Sample(X, mixed, 1000, None, ["x"]), None, "abc")
    assert {classes: pair.separable for classes, pair in verdict.pairs.items()} == {
        ("a", "b"): None,
        ("a", "c"): None,
        ("b", "c"): False,
    }
