import gzip
import logging
import re
import subprocess
import sys
import tracemalloc

import numpy as np
import polars as pl
import pytest

import linsep
from linsep.errors import InputError
from linsep.progress import watching
from linsep.stores.row_cache import RowCache

ONLINE = ["perceptron", "winnow", "passive-aggressive", "neuron", "adaline"]


@pytest.fixture
def stream(caplog):
    """`linsep.train`, with proof that it streamed."""

    def train(data, memory="1M", **options):
        caplog.clear()
        with caplog.at_level(logging.INFO, "linsep"):
            run = linsep.train(data, memory=memory, **options)
        assert "streamed from disk" in caplog.text
        return run

    return train


def weights(model):
    return np.c_[model.coef_, model.intercept_]


@pytest.mark.parametrize("learner", ONLINE)
def test_textbook_order_gives_exactly_the_in_memory_weights(stream, libsvm, learner):
    options = {"learner": learner, "textbook": True, "epochs": 2}
    ours, theirs = stream(libsvm, **options), linsep.train(libsvm, **options)
    assert weights(ours.model).tolist() == weights(theirs.model).tolist()
    assert ours.to_dict()["updates"] == theirs.to_dict()["updates"]
    assert ours.train_accuracy == theirs.train_accuracy


@pytest.mark.parametrize("form", ["csv", "gzip", "parquet", "folder", "files", "frame"])
def test_every_kind_of_table_gives_the_in_memory_model(stream, frame, csv, tmp_path, form):
    parts = [tmp_path / f"part-{number}.csv" for number in range(3)]
    data = {"csv": csv, "folder": tmp_path, "files": parts, "frame": frame}.get(form, tmp_path / "rows")
    if form == "gzip":
        data.write_bytes(gzip.compress(csv.read_bytes(), 1))
    elif form == "parquet":
        frame.write_parquet(data)
    for path, part in zip(parts, frame.iter_slices(20_000), strict=True):
        part.write_csv(path)
    ours, theirs = stream(data, textbook=True, epochs=2), linsep.train(csv, textbook=True, epochs=2)
    assert ours.model.plan.terms == theirs.model.plan.terms
    assert ours.findings == theirs.findings
    assert weights(ours.model).tolist() == weights(theirs.model).tolist()


@pytest.mark.parametrize(("memory", "streams"), [("1M", True), ("1G", False)])
def test_standard_input_streams_only_if_it_must(csv, tmp_path, memory, streams):
    options = ["--textbook", "--epochs", "2", "--memory", memory, "-o", tmp_path / "m"]
    command = [sys.executable, "-m", "linsep", "train", "-", *options]
    done = subprocess.run(command, input=csv.read_bytes(), capture_output=True, check=True)
    assert (b"streamed from disk" in done.stderr) == streams
    expected = linsep.train(csv, textbook=True, epochs=2).model
    assert weights(linsep.load(tmp_path / "m")).tolist() == weights(expected).tolist()
    assert [file.name for file in tmp_path.iterdir()] == ["m"]


@pytest.mark.parametrize("learner", ONLINE)
def test_a_sorted_file_ends_within_half_a_point(stream, frame, unseen, learner):
    options = {"data": frame.sort("kind"), "learner": learner, "test": unseen}
    assert stream(**options).test_accuracy == pytest.approx(linsep.train(**options).test_accuracy, abs=0.005)


@pytest.mark.parametrize("data", ["csv", "libsvm"])
def test_least_squares_finds_the_same_optimum(stream, data, request):
    options = {"data": request.getfixturevalue(data), "learner": "least-squares", "holdout": 0}
    np.testing.assert_allclose(
        weights(stream(**options).model), weights(linsep.train(**options).model), 0, 1e-7
    )


@pytest.mark.parametrize(("learner", "loss"), [("svm", "hinge"), ("logistic", "logistic")])
def test_a_solver_that_cannot_stream_names_a_learner_that_can(csv, learner, loss):
    with pytest.raises(InputError, match=f"--learner neuron --loss {loss}"):
        linsep.train(csv, learner=learner, memory="1M")


def test_a_class_a_category_and_an_index_may_first_appear_on_the_last_line(stream, csv, libsvm, tmp_path):
    (late := tmp_path / "late").write_text(csv.read_text() + "1,2,3,4,5,6,7,8,pink,d\n")
    model = stream(late, epochs=1).model
    assert model.classes_.tolist() == ["a", "b", "c", "d"]
    assert model.coef_[3, model.plan.feature_names.index("colour=pink")] > 0
    late.write_text(libsvm.read_text() + "7 0:1 999:1\n")
    model = stream(late, epochs=1).model
    assert model.coef_.shape == (3, 1000)
    assert model.coef_[2, [0, 999]].min() > 0


def test_hold_out_scores_calibration_and_report(stream, csv, tmp_path):
    ours, theirs = stream(csv, repeats=2, calibrate=True, record=200), linsep.train(csv, repeats=2)
    assert ours.estimate.note == theirs.estimate.note
    assert (
        ours.test_scores.confusion.sum(axis=1).tolist() == theirs.test_scores.confusion.sum(axis=1).tolist()
    )
    assert ours.test_accuracy == pytest.approx(theirs.test_accuracy, abs=0.01)
    assert ours.model.predict_proba(csv).max(axis=1).mean() == pytest.approx(ours.train_accuracy, abs=0.02)
    ours.save_report(tmp_path / "report.html")
    assert "60,000" in (tmp_path / "report.html").read_text()


def test_the_hold_out_fit_learns_nothing_from_its_test_rows(stream):
    rng = np.random.default_rng(0)
    frame = pl.DataFrame({"name": rng.integers(3000, size=6000).astype(str), "y": rng.integers(2, size=6000)})
    run = stream(frame, "8K", features=["name"], categorical=["name"], epochs=5)
    assert len(run.test_sample.feature_names) < run.model.plan.n_features
    assert run.test_accuracy < 0.55 < 0.7 < run.train_accuracy


def test_one_hot_columns_count_towards_the_budget(stream):
    codes = np.arange(20_000) % 30
    frame = pl.DataFrame({"shop": [f"shop {code}" for code in codes], "y": codes % 2})
    assert stream(frame, "2M", holdout=0).train_accuracy == 1


def test_a_finished_model_goes_on_as_if_it_had_not_stopped(stream, csv):
    options = {"holdout": 0, "patience": None}
    resumed = stream(csv, resume=stream(csv, epochs=2, **options).model, epochs=2)
    assert weights(resumed.model).tolist() == weights(stream(csv, epochs=4, **options).model).tolist()


def test_progress_has_a_rate_and_the_time_left(stream, csv, monkeypatch):
    lines, load = [], RowCache._load
    with watching() as stages:
        monkeypatch.setattr(RowCache, "_load", lambda *given: lines.extend(map(str, stages)) or load(*given))
        stream(csv, epochs=2, holdout=0)
    assert any(re.fullmatch(r"Epoch 2: [\d,]+ rows, [\d,]+ rows/s, \d+%, \d+ s left", line) for line in lines)
    assert not stages


def test_memory_does_not_grow_with_the_input(stream, libsvm):
    def peak(copies):
        tracemalloc.start()
        stream([libsvm] * copies, epochs=1)
        traced = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return traced

    peak(1)  # imports and compiles
    assert peak(8) < peak(2) + libsvm.stat().st_size / 2
