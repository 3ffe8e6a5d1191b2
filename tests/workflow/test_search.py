import itertools

import numpy as np
import polars as pl
import pytest

import linsep
from linsep.errors import InputError
from linsep.evaluation import validation
from linsep.evaluation.estimate import by_holdout
from linsep.evaluation.validation import Losses
from linsep.workflow import trials


def table(log_odds, rows=1200, seed=0):
    rng = np.random.default_rng(seed)
    a, b, c, d = rng.normal(size=(4, rows))
    y = rng.logistic(size=rows) < log_odds(a, b, c)
    return pl.DataFrame({"a": a, "b": b, "c": c, "d": d, "y": np.where(y, "up", "down")})


def bent(a, b, c):
    return 3 * a * b + 3 * np.sin(3 * c)


@pytest.fixture(scope="module")
def run():
    return linsep.train(table(bent), auto=True)


def test_a_line_stays_a_line():
    options = linsep.train(table(lambda a, b, c: 2 * a - b), auto=True, holdout=0).search.options
    assert options.keys() == {"learner", "C"}
    assert options["learner"] == "logistic"


def test_a_logistic_model_is_judged_by_its_own_probabilities():
    """A far stronger penalty would rank these rows as well, with probabilities that are all near a half."""
    found = linsep.train(table(lambda a, b, c: 2 * a), auto=True, curves=False, pairs=0, holdout=0)
    assert found.model.coef_[0, 0] == pytest.approx(2, abs=0.3)


def test_it_finds_the_curve_and_the_one_pair(run):
    assert (run.search.options["curves"], run.search.options["pairs"]) == (True, 1)
    assert run.model.plan.term_names == ["a", "b", "c", "d", "a × b"]


def test_its_options_repeat_the_model_and_the_test_score(run):
    again = linsep.train(table(bent), **run.search.options)
    assert np.array_equal(again.model.coef_, run.model.coef_)
    assert again.test_scores.log_loss == run.test_scores.log_loss


def test_it_says_what_it_tried(run):
    told = run.to_dict()["search"]
    assert {trial["options"]["learner"] for trial in told["tried"]} == {"logistic", "svm", "perceptron"}
    assert told["flags"] == f"--learner logistic --C {told['options']['C']:g} --curves --pairs 1"
    assert (told["rows"], told["folds"]) == (960, 5)


def test_a_truth_table_gets_the_simplest_model_without_errors():
    assert "pairs" not in linsep.train("and", auto=True).search.options
    xor = linsep.train("xor", auto=True)
    assert (xor.train_accuracy, xor.search.options["pairs"], xor.search.measure) == (1, 1, "errors")


@pytest.fixture
def searches(monkeypatch):
    """The `Validation` of each search."""
    made = []

    def keep(*arguments):
        made.append(validation.Validation(*arguments))
        return made[-1]

    monkeypatch.setattr(trials, "Validation", keep)
    return made


def column(store, rows, name):
    chosen = store.subset(rows.choice).chunk.table
    return set(chosen.number(chosen.columns.index(name)).tolist())


def test_no_search_sees_the_rows_that_test_it(searches, monkeypatch):
    tested = []

    def watch(store, folds, *others):
        tested.extend(column(store, fold.test, "a") for fold in folds)
        return by_holdout(store, folds, *others)

    monkeypatch.setattr("linsep.workflow.train.by_holdout", watch)
    linsep.train(table(bent, 200), auto=True, repeats=2, curves=False, pairs=0)
    for own, test in zip(searches, tested, strict=True):
        seen = set(own.store.chunk.table.number(0).tolist())
        assert (len(seen), len(test), len(seen | test)) == (160, 40, 200)


@pytest.mark.parametrize("role", ["group", "time"])
def test_its_folds_honour_groups_and_time(searches, role):
    frame = table(bent, 300).select(pl.int_range(300).alias("week") // 10, pl.all())
    linsep.train(frame, auto=True, holdout=0, curves=False, pairs=0, **{role: "week"})
    (own,) = searches
    assert len(own.folds) == 5
    for fold in own.folds:
        train, test = (column(own.store, side, "week") for side in (fold.train, fold.test))
        assert max(train) < min(test) if role == "time" else not train & test


def test_rows_count_by_their_weights_whatever_their_unit():
    frame = table(lambda a, b, c: 2 * a, 600).select(pl.lit(1.0).alias("w"), pl.all())
    # These would call for a pair if they counted.
    light = table(lambda a, b, c: 9 * a * b, 600, seed=1).select(pl.lit(1e-4).alias("w"), pl.all())
    both = pl.concat([frame, light])
    small, large = (
        linsep.train(both.with_columns(pl.col("w") * unit), weight="w", auto=True, curves=False, holdout=0)
        for unit in (1, 1000)
    )
    assert "pairs" not in small.search.options
    assert large.search.options["C"] == pytest.approx(small.search.options["C"] / 1000)


def test_options_that_are_given_stay():
    found = linsep.train(table(bent, 300), auto=True, learner="svm", C=0.5, pairs=2, holdout=0)
    assert [trial.flags for trial in found.search.trials] == [
        "--learner svm --pairs 2",
        "--learner svm --curves --pairs 2",
    ]
    assert found.model.parameters["C"] == 0.5


def test_it_stops_at_its_time_limit(monkeypatch):
    clock = itertools.count()
    monkeypatch.setattr(trials, "time", type("Clock", (), {"monotonic": lambda: next(clock)}))
    found = linsep.train(table(bent), auto=True, time_limit=5, holdout=0).search
    assert len(found.trials) == 1
    assert "time limit of 5 s" in found.summary


def test_streamed_rows_get_a_learner_that_streams(tmp_path):
    table(bent, 3000).write_csv(path := tmp_path / "rows.csv")
    found = linsep.train(path, auto=True, memory="100K", curves=False, epochs=20)
    assert found.train_rows is None
    assert found.model.learner in ("neuron", "perceptron")
    assert "a × b" in found.model.plan.term_names


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"time_limit": 5}, "Add --auto"),
        ({"auto": True, "time_limit": 0}, "seconds above 0"),
        ({"auto": True, "wobble": 1}, "no option 'wobble'"),
    ],
)
def test_what_makes_no_sense_is_refused(options, words):
    with pytest.raises(InputError, match=words):
        linsep.train("iris", **options)


def test_a_gain_must_exceed_its_standard_error():
    weights, base = np.full(4, 0.25), np.ones(4)
    assert Losses(base - 0.01, weights).beats(Losses(base, weights))
    assert not Losses(base - [1, -0.8, 0.5, -0.4], weights).beats(Losses(base, weights))


def test_a_plain_run_names_the_next_step():
    assert "--degree 2" in linsep.train("xor").advice
    assert "--auto" in linsep.train(table(bent, 300)).advice


def test_a_separate_test_is_encoded_as_the_choice_requires():
    test = table(bent, 200, seed=1)
    found = linsep.train(table(bent, 400), auto=True, curves=False, test=test)
    assert found.model.plan.lifts.pairs
    assert found.test_accuracy == (found.model.predict(test) == test["y"].to_numpy()).mean()
