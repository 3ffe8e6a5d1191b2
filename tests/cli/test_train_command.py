import io
import re
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import linsep
from linsep.cli import COMMANDS, notices
from linsep.learners import LEARNERS, learner_class
from linsep.progress import stage

WATCHED = (
    "--keep best --patience 20 --epochs 100 --learning-rate 0.1 --scale minmax --holdout 0.3 --repeats 5"
)


def test_json_is_what_python_gives(sh):
    result, run = sh.json("train iris --epochs 7 --seed 3"), linsep.train("iris", epochs=7, seed=3)
    expected = {
        "rows": 150,
        "label": "species",
        "features": ["sepal_length", "sepal_width", "petal_length", "petal_width"],
        "classes": ["setosa", "versicolor", "virginica"],
        "weights": run.learner.coef_.tolist(),
        "bias": run.learner.intercept_.tolist(),
        "epochs": 7,
        "updates": run.learner.history_.updates,
        "stopped": "epoch_limit",
        "train_accuracy": run.train_accuracy,
        "test_accuracy": run.test_accuracy,
    }
    assert {key: result[key] for key in expected} == expected
    assert sh.json("train xor")["test_accuracy"] is None


def test_the_summary_says_what_was_read_and_learned(shop):
    assert shop.startswith("Label      sold, the last column. --label could also name town\n")
    for words in [
        "6 rows, 2 columns as 3 features",
        "1 in price",
        "1 row with no label",
        "too small",
        "town=south",
    ]:
        assert words in shop


def test_the_summary_tells_a_slow_run_from_a_hopeless_one(sh):
    assert "Not separable" in sh("train xor")
    slow = sh("train iris --textbook --classes setosa,versicolor --features 1,2 --epochs 10")
    assert "Separable" in slow
    assert "Not separable" not in slow


@pytest.mark.parametrize("name", LEARNERS)
def test_every_learner_and_each_of_its_parameters_is_on_the_command_line(name, sh):
    defaults = learner_class(name)().get_params()
    if "kernel" in defaults:  # its parameters are refused without it
        own = {each: defaults.pop(each) for each in ("degree", "gamma", "coef0", "landmarks")}
        sh(f"train xor --learner {name} --kernel poly {' '.join(f'--{k} {v}' for k, v in own.items())}")
    options = []
    for parameter, value in defaults.items():
        flag = parameter.replace("_", "-")
        if parameter not in ("warm_start", "record", "balanced"):
            options.append(
                f"--{'no-' * (not value)}{flag}" if isinstance(value, bool) else f"--{flag} {value}"
            )
    sh(f"train wine --holdout 0 --learner {name} -o m {' '.join(options)}")
    assert sh.json("show m")["weights"] == linsep.train("wine", learner=name, holdout=0).model.coef_.tolist()
    assert name in sh("show m")


def test_values_that_are_lists_or_negative(sh):
    sh.write("d.csv", "a,b,y", "1,2,-1", "3,1,1", "0,0,5")
    start = sh.json(
        "train d.csv --textbook --classes -1,1 --positive -1 --init -2,0.5 --init-bias -3 --epochs 0"
    )
    assert (start["classes"], start["weights"], start["bias"]) == ([1, -1], [[-2, 0.5]], [-3])
    weighted = sh.json("train d.csv --textbook --classes -1,1 --class-weight 1=3,-1=0 --epochs 1")
    assert weighted["weights"] == [[18, 6]]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("train absent.csv", "no file absent.csv"),
        ("train iris --label colour", "species"),
        ("train iris --momentum 0.9", "perceptron has no --momentum"),
        ("train iris --learner tree", "Choose from perceptron"),
        ("train iris --epochs many", "--epochs must be a whole number"),
        ("train iris --scale log", "'minmax' or 'none'"),
        ("train iris --holdout 1", "--holdout"),
        ("train iris --epoch 3", "--epochs"),
        ("train iris -o absent/m", "no folder"),
        ("train iris -o .", "is a folder"),
        ("train iris -o same --report same", "two outputs"),
        ("train iris --learner svm --steps s.csv", "takes no steps"),
        ("train wine --textbook --learner adaline", "diverge"),
        ("trian iris", "trian"),
    ],
)
def test_a_fault_gets_one_message_and_status_2(line, words, sh):
    message = sh.error(line)
    assert words in message
    assert message.count("Error:") == 1


@pytest.mark.parametrize(
    "line",
    [
        "train shop.csv -o ./shop.csv",
        "train shop.csv --report link.csv",
        "train . --steps shop.csv",
        "train iris --test shop.csv -o shop.csv",
        "predict shop.linsep shop.csv -o shop.csv",
        "predict shop.linsep shop.csv -o shop.linsep",
    ],
)
def test_no_output_may_replace_an_input(line, shop, sh):
    Path("link.csv").symlink_to("shop.csv")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert "is an input" in sh.error(line)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_model_can_be_resumed_in_place(sh):
    sh("train iris --epochs 3 -o m")
    sh("train iris --resume m --epochs 4 -o m")
    assert sh.json("show m")["weights"] == sh.json("train iris --epochs 7")["weights"]


def test_the_report_and_the_steps_are_written(sh):
    result = sh.json("train and --textbook --report r.html --steps s.csv")
    assert "<html" in Path("r.html").read_text()
    assert len(Path("s.csv").read_text().splitlines()) == 1 + 4 * result["epochs"]


@pytest.mark.parametrize(("limit", "weights", "bias", "wrong", "epochs"), [
    (10, [-0.502, 0.46], 0.76, 46, 10),
    (1000, [-0.76, 1.108], 0.78, 0, 66),
])  # fmt: skip
def test_a_first_perceptron(limit, weights, bias, wrong, epochs, sh, shared_data):
    options = f"--textbook --positive Iris-setosa --init 1 --learning-rate 0.01 --epochs {limit}"
    result = sh.json(f"train {shared_data}/binary-iris.csv {options}")
    np.testing.assert_allclose([*result["weights"][0], *result["bias"]], [*weights, bias])
    assert (result["train_accuracy"], result["epochs"]) == ((100 - wrong) / 100, epochs)


@pytest.mark.parametrize(
    ("data", "fee_freeze"),
    [("house-votes-84.data --label 1", "column5"), ("vote.arff", "physician-fee-freeze")],
)
def test_the_votes_reach_the_published_accuracy(data, fee_freeze, sh, shared_data):
    result = sh.json(f"train {shared_data}/{data} {WATCHED}")
    assert result["test_accuracy"] >= 0.93
    assert (result["strongest"][0]["feature"], result["strongest"][0]["favours"]) == (
        fee_freeze,
        "republican",
    )


def test_iris_by_pairs_reaches_the_published_accuracy(sh):
    result = sh.json(f"train iris --multiclass ovo {WATCHED}")
    assert result["test_accuracy"] >= 0.89
    assert len(result["test"]["accuracies"]) == 5


def test_four_patients(sh):
    sh.write("patients.csv", "100,80,N", "150,100,Y", "120,90,N", "130,60,N")
    sh.write("new.csv", "125,105")
    result = sh.json("train patients.csv -o m")
    assert result["stopped"] == "separated"
    score = np.dot(result["weights"][0], [125, 105]) + result["bias"][0]
    assert sh("predict m new.csv") == f"prediction\n{'Y' if score > 0 else 'N'}\n"


def test_compare_lists_each_learner_best_first(sh):
    result = sh.json("compare wine --folds 3 --learners perceptron,svm")
    assert [len(entry["accuracies"]) for entry in result["learners"]] == [3, 3]
    page = sh("compare wine --folds 3 --textbook --learners adaline,least-squares")
    assert re.search(r"least-squares +[\d.]+% +± [\d.]+ .* ms\n.*39\.9%\nFailed +adaline: .*diverge", page)


@pytest.mark.parametrize("command", COMMANDS)
def test_help(command, sh):
    assert f"\n  {command} " in sh("--help")
    page = sh(f"{command} --help")
    assert page.startswith(f"Usage: linsep {command} ")
    assert "Options:\n  -" in page


@pytest.mark.parametrize("terminal", [False, True])
def test_progress_shows_on_long_work_only(terminal, monkeypatch):
    monkeypatch.setattr(sys, "stderr", screen := io.StringIO())
    monkeypatch.setattr(screen, "isatty", lambda: terminal)
    setting = "ON_TERMINAL" if terminal else "IN_LOG"
    monkeypatch.setattr(notices, setting, (1000, 1000))
    with notices.progress(), stage("Reading"):
        pass
    assert screen.getvalue() == ""

    monkeypatch.setattr(notices, setting, (0.001, 0.002))
    with notices.progress(), stage("Fold 1"), stage("Reading", lambda: 0.25):
        for _ in range(5000):
            if "Reading" in screen.getvalue():
                break
            time.sleep(0.002)
    assert "Fold 1 › Reading: 25%" in screen.getvalue()
    assert screen.getvalue().endswith(notices.CLEAR_LINE if terminal else "\n")


def test_a_model_never_replaces_a_table(sh, tmp_path):
    sh.write("precious.csv", "x,y")
    assert "named like a table" in sh.error("train -o precious.csv and")
    assert (tmp_path / "precious.csv").read_text() == "x,y\n"


@pytest.mark.parametrize(
    ("line", "separable", "advice"),
    [("and", True, ""), ("xor", False, "Not separable"), ("and --textbook --epochs 1", True, "Separable")],
)
def test_json_has_the_verdict(sh, line, separable, advice):
    result = sh.json(f"train {line}")
    assert (result["separable"], result["advice"].partition(":")[0]) == (separable, advice)


def test_the_printed_equation_holds_for_a_column_far_from_zero(sh):
    times = range(1_700_000_000, 1_700_000_040)
    sh.write("log.csv", "time,late", *[f"{time},{int(time > times[17])}" for time in times])
    summary = sh("train log.csv --features time")
    weight, bias = map(float, re.search(r"Score +(\S+)·time - (\S+)", summary).groups())
    assert [weight * time > bias for time in times] == [time > times[17] for time in times]
