"""The scripts in examples/ give the numbers of the courses that they follow."""

import re
import runpy
import sys
from pathlib import Path

import matplotlib.pyplot as plt
import pytest
from PIL import Image

EXAMPLES = Path(__file__).parent.parent / "examples"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Run a script. Return what it printed, and the names of the pictures that it wrote."""

    def run(script, *arguments):
        monkeypatch.chdir(tmp_path)
        monkeypatch.syspath_prepend(EXAMPLES)
        monkeypatch.setattr(sys, "argv", [script, *map(str, arguments)])
        runpy.run_path(str(EXAMPLES / f"{script}.py"), run_name="__main__")
        plt.close("all")
        for file in tmp_path.iterdir():
            with Image.open(file) as picture:
                assert len(picture.convert("L").getcolors()) > 20
        return capsys.readouterr().out, {re.sub(r"^lesson\d_", "", file.stem) for file in tmp_path.iterdir()}

    return run


@pytest.fixture(params=["built in", "the course's file"])
def course(request):
    """The arguments that make a lesson read this file, or none."""
    return lambda name: [] if request.param == "built in" else [request.getfixturevalue("shared_data") / name]


def test_first_perceptron(run, course):
    printed, pictures = run("lesson1_first_perceptron", *course("binary-iris.csv"))
    assert printed.splitlines() == [
        "Limit 0: 1·sepal_length + 1·sepal_width + 1",
        "  50 wrong after 0 epochs",
        "  a sepal of 7.0 by 3.2 is Iris-setosa",
        "Limit 10: -0.502·sepal_length + 0.46·sepal_width + 0.76",
        "  46 wrong after 10 epochs",
        "  a sepal of 7.0 by 3.2 is Iris-versicolor",
        "Limit 1000: -0.76·sepal_length + 1.108·sepal_width + 0.78",
        "  0 wrong after 66 epochs",
        "  a sepal of 7.0 by 3.2 is Iris-versicolor",
        f"Slope {0.76 / 1.108:.4f}, intercept {-0.78 / 1.108:.4f}",
    ]
    assert pictures == {"data", "boundary"}


def test_test_set(run, course):
    printed, pictures = run("lesson2_test_set", *course("dataset.csv"))
    assert printed.splitlines() == [
        "Forward: score 0, prediction 0",
        "Backward: error 1, new score function 1.1·x1 + 2.1·x2 + 1",
        "After one epoch: 1.3·x1 - 0.9·x2 - 3",
        "Accuracy: training 100%, test 100%",
    ]
    assert pictures == {"boundary", "steps"}


def test_slow_convergence(run, course):
    printed, pictures = run("lesson3_slow_convergence", *course("iris.data"))
    assert [line.strip() for line in printed.splitlines() if line.startswith(" ")] == [
        "limit 10: -0.68·x1 + 1.82·x2 - 0.4, 0 wrong",
        "10 updates in 6 epochs, beginning [2, 2, 3, 2, 1, 0]",
        "the widest margin is 0.55, which allows 389.7 updates",
        "limit 10: 1.68·x1 - 1.66·x2 - 0.4, 50 wrong",
        "limit 20: 3.2·x1 - 3.28·x2 - 0.8, 50 wrong",
        "limit 50: 5.6·x1 - 7.78·x2 - 2.4, 15 wrong",
        "limit 100: 8.14·x1 - 11.38·x2 - 4.8, 8 wrong",
        "limit 200: 10.72·x1 - 16.26·x2 - 8, 1 wrong",
        "limit 500: 14.34·x1 - 18.32·x2 - 20.2, 1 wrong",
        "limit 1000: 15.8·x1 - 20.14·x2 - 24.8, 0 wrong",
        "1518 updates in 701 epochs, beginning [2, 2, 2, 2, 2, 3, 2, 2, 2, 3]",
        "the widest margin is 0.121635, which allows 22133.8 updates",
    ]
    assert pictures == {
        "wide_updates",
        "wide_regions",
        "narrow_updates",
        "narrow_regions",
        "snapshots",
        "wrong",
    }


def test_winnow(run, course):
    printed, pictures = run("lesson4_winnow", *course("iris.data"))
    assert printed.splitlines() == [
        "product: 0.31213232·x1 + 35.204838·x2 - 99",
        "  the bias is 1 before the threshold is taken off",
        "  updates [2, 2, 3, 2, 0], 0 wrong",
        "power: 0.4665165·x1 + 36.758347·x2 - 99.5",
        "  the bias is 0.5 before the threshold is taken off",
        "  updates [1, 2, 2, 0], 0 wrong",
    ]
    assert pictures == {
        f"{form}_{kind}" for form in ("product", "power") for kind in ("updates", "regions", "snapshots")
    }


def test_losses_agree_with_keras(run):
    printed, pictures = run("lesson5_losses")
    found = re.findall(r"weights (\S+), (\S+), bias (\S+)", printed)
    keras = [
        (5.01, -6.89, 1.0),
        (0.472783, -0.395721, -0.014719),
        (0.498181, -0.695450, 0.438879),
        (0.439786, -0.427717, -0.023305),
        (0.442240, -0.424316, -0.024230),
        (0.088236, -0.331869, -0.015189),
    ]
    assert [tuple(map(float, row)) for row in found] == [pytest.approx(row, abs=1e-5) for row in keras]
    assert printed.count(", 0 wrong") == 2
    assert pictures == {"data", "boundaries", "loss", "losses", "sigmoid", "fisher", "support"}


def accuracies(printed):
    return [float(number) for number in re.findall(r"splits: ([\d.]+)%", printed)]


def test_watching(run):
    printed, pictures = run("lesson6_watching")
    assert re.findall(r"(\w+): separated", printed) == ["and", "patients"]
    assert re.search("pressure 125 and BMI 105 give [YN]", printed)
    five, fifty = accuracies(printed)
    assert five >= 89  # the article's figure
    assert fifty == pytest.approx(95.1, abs=1.5)  # a plain Python loop's, on other splits
    assert pictures == {
        "and",
        "and_weights",
        "xor",
        "xor_weights",
        "iris_weights",
        "iris_strongest",
        "patients",
    }


@pytest.mark.parametrize(
    ("files", "options", "fee_freeze", "separated"),
    [
        (["vote.arff", "ex_1.arff", "ex_2.arff"], [], "physician-fee-freeze", ["ex_1", "patients"]),
        (["house-votes-84.data"], ["--label", 1], "column5", ["patients"]),
    ],
)
def test_watching_the_articles_files(run, shared_data, files, options, fee_freeze, separated):
    printed, _ = run("lesson6_watching", *(shared_data / name for name in files), *options)
    five, fifty = accuracies(printed)
    assert five >= 93
    assert fifty == pytest.approx(96.0, abs=1.5)
    assert re.findall(r"(\S+) points to (\w+)", printed)[0] == (fee_freeze, "republican")
    assert re.findall(r"(\w+): separated", printed) == separated


def test_lifting(run):
    printed, pictures = run("lesson7_lifting")
    (xor, ring) = re.findall(r"(\d+) wrong with a line, 0 with degree 2", printed)
    assert int(xor) >= 1
    assert int(ring) >= 30
    assert "By hand: 0 wrong\nWith a kernel: 0 wrong" in printed
    assert pictures == {"xor_regions", "xor_lifted", "ring_regions", "ring_lifted", "ring", "kernel"}


def test_winnow_keeps_to_its_bound_among_ten_thousand_features(run):
    printed, _ = run("winnow_many_features")
    perceptron, winnow = map(int, re.findall(r"(\d+) mistakes", printed))
    relevant, largest = re.findall(r"\[.*\]", printed)
    assert winnow <= 216 < perceptron / 5
    assert largest == relevant


def test_the_pictures_of_the_docs(run):
    assert run("pictures")[1] == {"learning", "plots", "curves", "course"}
