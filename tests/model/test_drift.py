"""Notices of new rows that are unlike those of training."""

import numpy as np
import polars as pl
import pytest

import linsep

A, B = pl.col("a"), pl.col("b")


def table(rows, seed):
    generator = np.random.default_rng(seed)
    a, b = generator.uniform(20, 70, rows), generator.lognormal(size=rows)
    kind = generator.choice(np.array(["p", "q", None]), rows).tolist()
    return pl.DataFrame({"a": a, "b": b, "kind": kind, "label": a + 5 * b > 50})


@pytest.fixture(scope="module")
def model():
    return linsep.train(table(2000, 0), holdout=0).model


@pytest.mark.parametrize("rows", [1, 10, 5000])
def test_rows_like_those_of_training_get_none(model, rows, caplog):
    for seed in range(1, 6):
        model.predict(table(rows, seed))
    assert caplog.messages == []


@pytest.mark.parametrize("rows", [100, 5000])
@pytest.mark.parametrize(
    ("change", "words"),
    [
        (A * None, "Missing far more often than in training: 'a' (100% of the rows, against 0%)"),
        (pl.when(A < 30).then("kind"), "Missing far more often than in training: 'kind'"),
        (A * 12, "Far outside the range of training: 'a'"),
        (A / 100, "Far outside the range of training: 'a'"),
        (pl.when(A < 23).then(-999).otherwise(B).alias("b"), "Far outside the range of training: 'b' (-999"),
    ],
)
def test_a_changed_column_is_named(model, change, words, rows, caplog):
    changed = table(rows, 1).with_columns(change)
    model.predict(changed)
    linsep.evaluate(model, changed)
    assert [message.startswith(words) for message in caplog.messages] == [True, True]
