import os
import resource
import signal
import subprocess
import sys
import time

import numpy as np
import pytest

import linsep
from linsep.errors import InputError
from linsep.model.writing import replacing
from linsep.stores import checkpoint
from linsep.stores.checkpoint import Checkpoint
from linsep.stores.row_cache import RowCache


@pytest.fixture
def model(tmp_path):
    """An older model, alone in its folder, where the run is to save its own."""
    linsep.train("and", output=tmp_path / "m.linsep")
    return tmp_path / "m.linsep"


def start(data, model, *options, **popen):
    command = [sys.executable, "-m", "linsep", "train", data, "--memory", "1M", "-o", model, *options]
    environment = {**os.environ, "TMPDIR": str(model.parent)}
    pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(command, env=environment, **pipes, **popen)


def files_beside(model):
    return sorted(file.name for file in model.parent.iterdir() if file != model)


def outcome(model):
    saved = linsep.load(model)
    weights = np.c_[saved.coef_, saved.intercept_].tolist()
    return weights, saved.training, saved.parameters, saved.state["updates"].tolist()


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_a_killed_run_resumes_to_the_model_of_an_unbroken_one(libsvm, model, tmp_path_factory, how):
    old, options = model.read_bytes(), ["--epochs", "60", "--patience", "60", "--holdout", "0"]
    process = start(libsvm, model, *options)
    while not ((stored := Checkpoint.of(model)) and stored.fits):
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.01)
    process.send_signal(how)
    errors = process.communicate()[1]
    if how == signal.SIGINT:
        assert process.returncode == 130
        assert f"--resume {model}" in errors
    assert model.read_bytes() == old
    assert [name for name in files_beside(model) if not name.endswith(".part")] == ["m.linsep.checkpoint"]
    assert not Checkpoint.of(model).fits["final"].is_finished

    process = start(libsvm, model, *options, "--resume", model)
    assert "Resuming from" in process.communicate()[1]
    unbroken = tmp_path_factory.mktemp("unbroken") / "m"
    linsep.train(libsvm, memory="1M", epochs=60, patience=60, holdout=0, output=unbroken)
    assert outcome(model) == outcome(unbroken)
    assert files_beside(model) == []


@pytest.fixture
def train_until(monkeypatch):
    """Train, with Ctrl-C after so many epochs of all the fits together. Returns the number of epochs run."""
    monkeypatch.setattr(checkpoint, "WORK_PER_WRITE", 0)
    run_epoch = RowCache.run_epoch

    def train(limit, data, **options):
        epochs = []

        def run_or_interrupt(cache, trainer, epoch):
            if len(epochs) == limit:
                raise KeyboardInterrupt
            epochs.append(run_epoch(cache, trainer, epoch))

        monkeypatch.setattr(RowCache, "run_epoch", run_or_interrupt)
        try:
            linsep.train(data, **{"memory": "1M", **options})
        except KeyboardInterrupt:
            assert len(epochs) == limit
        else:
            assert limit is None
        return len(epochs)

    return train


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"keep": "best", "epochs": 3},
        {"learner": "neuron", "optimizer": "adam", "batch_size": 7, "epochs": 2},
    ],
)
def test_a_run_resumes_from_any_epoch_and_repeats_none(train_until, csv, model, options):
    total = train_until(None, csv, output=model, **options)
    unbroken = outcome(model)
    for limit in sorted({0, 1, total // 2, total - 1}):
        train_until(limit, csv, output=model, **options)
        assert train_until(None, csv, output=model, resume=model, **options) == total - limit
        assert outcome(model) == unbroken


def test_resuming_needs_neither_the_parameters_nor_the_budget_again(train_until, libsvm, tmp_path):
    options = {"output": tmp_path / "m", "holdout": 0}
    train_until(2, libsvm, epochs=3, seed=5, **options)
    train_until(None, libsvm, resume=tmp_path / "m", memory="4G", **options)
    train_until(None, libsvm, epochs=3, seed=5, holdout=0, output=tmp_path / "unbroken")
    assert outcome(tmp_path / "m") == outcome(tmp_path / "unbroken")


@pytest.mark.parametrize(("output", "resume"), [("old", "old"), ("new", "old"), ("new", "new")])
def test_the_continuation_of_a_finished_model_resumes_too(train_until, libsvm, tmp_path, output, resume):
    old = tmp_path / "old"
    train_until(None, libsvm, epochs=1, patience=None, holdout=0, output=old)
    train_until(None, libsvm, epochs=3, resume=old, output=tmp_path / "unbroken")
    train_until(2, libsvm, epochs=3, resume=old, output=tmp_path / output)
    assert train_until(None, libsvm, epochs=3, resume=tmp_path / resume, output=tmp_path / output) == 1
    assert outcome(tmp_path / output) == outcome(tmp_path / "unbroken")


def test_resuming_with_other_rows_or_options_is_refused(train_until, libsvm, model, tmp_path_factory):
    options = {"memory": "1M", "output": model, "holdout": 0}
    train_until(1, libsvm, epochs=3, **options)
    kept = Checkpoint.of(model).path.read_bytes()
    (edited := tmp_path_factory.mktemp("edited") / "rows.svm").write_text(libsvm.read_text()[:-4])
    with pytest.raises(InputError, match="does not give the rows"):
        linsep.train(edited, resume=model, **options)
    with pytest.raises(InputError, match="was started with epochs=3"):
        linsep.train(libsvm, resume=model, epochs=4, **options)
    with pytest.raises(InputError, match="was started with learner='perceptron'"):
        linsep.train(libsvm, resume=model, learner="winnow", **options)
    assert Checkpoint.of(model).path.read_bytes() == kept


def test_a_new_model_supersedes_the_checkpoint_and_its_drafts(train_until, libsvm, model):
    model = model.rename(model.with_name("a-long-name-" * 6))
    train_until(1, libsvm, output=model)
    unfinished = replacing(Checkpoint.of(model).path)
    unfinished.__enter__()
    assert len(files_beside(model)) == 2
    linsep.train("or", output=model)
    assert files_beside(model) == []


def test_another_file_with_the_name_of_the_checkpoint_is_left_alone(libsvm, model):
    (other := model.with_name("m.linsep.checkpoint")).write_text("notes")
    with pytest.raises(InputError, match="is no checkpoint"):
        linsep.train(libsvm, memory="1M", output=model)
    linsep.train("or", output=model)
    assert other.read_text() == "notes"


def test_no_room_for_the_cache_is_a_clear_error_that_harms_nothing(libsvm, model):
    linsep.train(libsvm, memory="1M", epochs=1)  # compiles, since the limit also holds for Numba's cache
    old = model.read_bytes()
    process = start(
        libsvm, model, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2**20, 2**20))
    )
    errors = process.communicate()[1]
    assert process.returncode == 2
    assert f"Cannot keep the temporary cache of the rows in {model.parent}: File too large" in errors
    assert (model.read_bytes(), files_beside(model)) == (old, [])


@pytest.mark.parametrize(
    ("data", "line", "message"),
    [
        ("libsvm", "1 5:x\n", "line 40,001: the value in '5:x'"),
        ("libsvm", "1 5:1e200\n", r"1e\+200"),
        ("csv", "1,12 kg,3,4,5,6,7,8,red,a\n", "line 60,002: '12 kg'"),
        ("csv", "1,inf,3,4,5,6,7,8,red,a\n", "line 60,002"),
    ],
)
def test_a_bad_last_line_is_named_and_harms_nothing(model, tmp_path_factory, request, data, line, message):
    (bad := tmp_path_factory.mktemp("bad") / "rows").write_text(
        request.getfixturevalue(data).read_text() + line
    )
    old = model.read_bytes()
    with pytest.raises(InputError, match=message):
        linsep.train(bad, memory="1M", holdout=0, output=model)
    assert (model.read_bytes(), files_beside(model)) == (old, [])


@pytest.mark.parametrize("stop", ["fault", "Ctrl-C"])
def test_saved_epochs_outlast_another_run_that_saves_none(train_until, csv, model, caplog, stop):
    train_until(2, csv, output=model, epochs=3, holdout=0)
    kept = Checkpoint.of(model).path.read_bytes()
    caplog.clear()
    if stop == "fault":
        with pytest.raises(InputError, match="no column 'typo'"):
            linsep.train(csv, "typo", memory="1M", output=model)
    else:
        train_until(0, csv, output=model)
    assert Checkpoint.of(model).path.read_bytes() == kept
    assert "To finish this run" not in caplog.text


def test_ctrl_c_ends_the_wait_for_a_silent_pipe(csv, model):
    process = start("-", model, stdin=subprocess.PIPE)
    try:
        process.stdin.write(csv.read_text())
        process.stdin.flush()
        time.sleep(1)  # for it to reach the wait
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130
    finally:
        process.kill()
        process.communicate()


def test_a_tmpdir_that_is_missing_is_not_passed_over(libsvm, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path / "unmounted"))
    with pytest.raises(InputError, match="unmounted: No such file"):
        linsep.train(libsvm, memory="1M")
