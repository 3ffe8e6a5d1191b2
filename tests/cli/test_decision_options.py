"""Cautions, scores and cutoffs, as the commands give them."""

import re

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score


@pytest.fixture
def claims(sh):
    generator = np.random.default_rng(0)
    a, noise, size = (
        generator.normal(size=3000),
        generator.normal(size=3000),
        generator.integers(4, size=3000),
    )
    y = generator.random(3000) < 1 / (1 + np.exp(4.2 - 1.1 * a))
    table = pl.DataFrame({"a": a, "noise": noise, "size": size, "claim": np.where(y, "yes", "no")})
    table.write_csv("t.csv")
    return table


def test_the_summary_begins_with_the_cautions_and_a_cutoff_answers_them(sh, claims):
    result, page = sh.json("train t.csv --learner logistic"), sh("train t.csv --learner logistic")
    assert [line.split(maxsplit=1) for line in page.split("\n\n")[0].splitlines()] == [
        ["Caution", c] for c in result["cautions"]
    ]
    assert (
        "AUC {:.3f} (95% interval {:.3f} to {:.3f})".format(
            result["test"]["auc"], *result["test"]["auc_interval"]
        )
        in page
    )
    page = sh("train t.csv --learner logistic --cutoff balanced -o m.linsep")
    assert "Caution" not in page
    for shown in page, sh("show m.linsep"):
        assert re.search(r"Cutoff +predicts yes above a probability of 0\.0\d+, chosen for balanced", shown)


@pytest.mark.parametrize(("option", "cutoff"), [("", 0.05), ("--cutoff 0.02", 0.02)])
def test_predict_and_evaluate_honour_the_stored_cutoff_or_the_given_one(sh, claims, option, cutoff):
    sh("train t.csv --cutoff 0.05 -o m.linsep")
    rows = sh.csv(f"predict m.linsep t.csv --probabilities {option}")
    flags = [row["prediction"] == "yes" for row in rows]
    assert flags == [float(row["probability_yes"]) > cutoff for row in rows]
    assert 0 < sum(flags) == np.sum(sh.json(f"evaluate m.linsep t.csv {option}")["confusion"], axis=0)[1]


def test_a_cutoff_at_prediction_needs_a_number_and_probabilities(sh, claims):
    sh("train t.csv -o m.linsep")
    assert "--calibrate" in sh.error("predict m.linsep t.csv --cutoff 0.2")
    assert "between 0 and 1" in sh.error("evaluate m.linsep t.csv --cutoff 20")
    assert "are for `linsep train`" in sh.error("predict m.linsep t.csv --cutoff f1")


def test_test_rows_are_weighted_like_the_training_rows(sh, claims):
    trained = sh.json("train t.csv --learner logistic --weight size --test t.csv -o m.linsep")
    scores = [float(row["score"]) for row in sh.csv("predict m.linsep t.csv --scores")]
    expected = roc_auc_score(claims["claim"] == "yes", scores, sample_weight=claims["size"])
    evaluated = sh.json("evaluate m.linsep t.csv --weight size")
    assert [each["auc"] for each in (trained["train"], trained["test"], evaluated)] == pytest.approx(
        [expected] * 3
    )


def test_compare_tries_a_list_and_names_its_measure(sh, claims):
    page = sh("compare t.csv --learners logistic --C 0.01,1 --class-weight none,balanced")
    assert "ranked by AUC" in page
    assert len(re.findall(r"logistic (C=\S+ class_weight=\S+) ", page)) == 4
    assert "--C must be" in sh.error("train t.csv --learner logistic --C 0.01,1")


def test_the_summary_counts_the_features_that_l1_leaves(sh, claims):
    command = "train t.csv --learner neuron --l1 0.005"
    assert f"{np.count_nonzero(sh.json(command)['weights'])} of 3 features remain" in sh(command)
