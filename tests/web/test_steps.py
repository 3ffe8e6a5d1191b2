import csv
import io

import numpy as np
import pytest

from linsep import Perceptron
from linsep.cli import main
from linsep.errors import InputError
from linsep.views.steps import MOST_FEATURES, steps_csv


def lines_of(learner, names):
    return list(csv.DictReader(io.StringIO(steps_csv(learner.record_, learner.hyperplanes_, names))))


def test_every_line_agrees_with_the_rule_worked_by_hand(tmp_path):
    main(["train", "and", "--textbook", "--targets", "binary", "--steps", str(tmp_path / "steps.csv")])
    lines = list(csv.DictReader((tmp_path / "steps.csv").read_text().splitlines()))
    weights = np.zeros(3)
    for number, line in enumerate(lines):
        x = np.array([*divmod(number % 4, 2), 1])
        label, score = int(x.all()), weights @ x
        error = label - int(score > 0)
        place = [number + 1, number // 4 + 1, number % 4 + 1]
        expected = [*place, *x[:2], label, *weights, score, score > 0, error, error, *(weights + error * x)]
        assert [float(cell) for cell in line.values()] == expected
        weights += error * x
    assert len(lines) == 24


@pytest.mark.parametrize(
    ("multiclass", "neurons"), [("joint", ["a", "b", "c"]), ("ovo", ["b vs a", "c vs a"])]
)
def test_a_step_has_a_line_for_each_neuron_that_it_asked(multiclass, neurons):
    learner = Perceptron.textbook(record=True, multiclass=multiclass).fit([[0], [1], [2]], ["a", "b", "c"])
    assert [line["neuron"] for line in lines_of(learner, ["x"]) if line["step"] == "1"] == neurons


def test_no_cell_is_a_formula():
    learner = Perceptron.textbook(record=True).fit([[0], [1], [2]], ["=1+1", "-1", "@a"])
    lines = lines_of(learner, ["=2+2"])
    assert [line["label"] for line in lines[:9:3]] == ["'=1+1", "-1", "'@a"]
    assert [line["neuron"] for line in lines[:3]] == ["-1", "'=1+1", "'@a"]
    assert "x[=2+2]" in lines[0]


def test_thinning_is_announced(caplog):
    learner = Perceptron.textbook(record=8, epochs=50).fit([[0], [1], [2]], [0, 1, 0])
    assert lines_of(learner, ["x"])[-1]["step"] == "150"
    assert "of 150" in caplog.text


def test_too_many_features_are_refused():
    learner = Perceptron.textbook(record=True).fit(np.eye(2, MOST_FEATURES + 1), [0, 1])
    with pytest.raises(InputError, match="--features"):
        lines_of(learner, range(MOST_FEATURES + 1))


@pytest.mark.parametrize(("exact", "steps"), [([], 8), (["--exact"], 28)])
def test_no_cell_has_rounding_residue(tmp_path, capsys, exact, steps):
    path = tmp_path / "steps.csv"
    main(
        ["train", "and", "--textbook", "--init", "1", "--learning-rate", "0.3", "--steps", str(path), *exact]
    )
    lines = list(csv.DictReader(path.read_text().splitlines()))
    assert (len(lines), lines[3]["score"]) == (steps, "0.0")
    assert max(len(cell) for line in lines for cell in line.values()) == len("-0.6")
    assert ("At step 4 the score is 0 on paper" in capsys.readouterr().err) == (not exact)


def test_long_numbers_keep_their_digits():
    X = np.random.default_rng(0).normal(size=(20, 2)) * [1e-15, 1e15]
    learner = Perceptron.textbook(record=True, epochs=2).fit(X, np.arange(20) % 2)
    written = [[float(line[f"new_w[{name}]"]) for name in "ab"] for line in lines_of(learner, "ab")]
    np.testing.assert_allclose(written, learner.record_.weights_after[:, 0], rtol=1e-10)
