import contextlib
import io
import json
import os
import pickle
import signal
import subprocess
import sys
import zipfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import load_iris

import linsep
from linsep import InputError, Neuron, Perceptron
from linsep.learners import LEARNERS, learner_class
from linsep.learners.saving import learner_of

X, y = load_iris(return_X_y=True)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "iris.linsep"
    linsep.train("iris", epochs=5, output=path)
    return path


def edited(saved, folder, header=lambda header: None, **arrays):
    with zipfile.ZipFile(saved) as old, zipfile.ZipFile(folder / "edited.linsep", "w") as new:
        members = {name: old.read(name) for name in old.namelist()}
        header(stored := json.loads(members["model.json"]))
        members["model.json"] = json.dumps(stored)
        for name, array in arrays.items():
            np.save(buffer := io.BytesIO(), array)
            members[f"planes/{name}.npy"] = buffer.getvalue()
        for name, content in members.items():
            new.writestr(name, content)
    return folder / "edited.linsep"


@pytest.mark.parametrize("name", LEARNERS)
def test_a_loaded_model_scores_as_its_learner_does(name, tmp_path):
    learner = learner_class(name)(epochs=20).fit(X, y)
    learner.save(tmp_path / "m")
    model = linsep.load(tmp_path / "m")
    np.testing.assert_array_equal(model.decision_function(X), learner.decision_function(X))
    assert model.equation() == learner.equation()
    assert learner_of(model).get_params() == learner.get_params()
    assert model.has_probabilities == hasattr(learner, "predict_proba")


@pytest.mark.parametrize("labels", [[1, 2], [-1, 1], [False, True], ["ham", "spam"], [1.0, 2.0], ["1", "2"]])
def test_labels_come_back_with_their_type(labels, tmp_path):
    Perceptron().fit([[0], [1]], labels).save(tmp_path / "m")
    predicted = linsep.load(tmp_path / "m").predict([[0], [1]]).tolist()
    assert [(label, type(label)) for label in predicted] == [(label, type(label)) for label in labels]


@pytest.mark.parametrize(("ties", "label"), [("negative", 0), ("positive", 1)])
def test_the_rule_for_a_tie_is_stored(ties, label, tmp_path):
    Perceptron.textbook(ties=ties, epochs=0).fit([[0], [1]], [0, 1]).save(tmp_path / "m")
    assert linsep.load(tmp_path / "m").predict_one([5]) == label


def test_a_frame_is_matched_by_name(tmp_path):
    frame = pd.DataFrame(X, columns=list("abcd"))
    learner = Perceptron(epochs=5).fit(frame, y)
    learner.save(tmp_path / "m")
    model = linsep.load(tmp_path / "m")
    np.testing.assert_array_equal(model.predict(frame[list("dcba")]), learner.predict(frame))
    assert model.predict_one(dict(frame.iloc[70])) == learner.predict(frame)[70]


@pytest.mark.parametrize(
    "learner",
    [
        Perceptron(class_weight={0: 2.0, 1: 1.0, 2: 0.5}, init=np.ones((3, 4))),
        Neuron(optimizer="adam", batch_size=7, l1=1e-3),
    ],
)
def test_training_goes_on_exactly_through_a_file(learner, tmp_path):
    learner.set_params(epochs=3, patience=None).fit(X, y).save(tmp_path / "m")
    resumed = learner_of(linsep.load(tmp_path / "m")).set_params(warm_start=True).fit(X, y)
    unbroken = learner.set_params(epochs=6).fit(X, y)
    np.testing.assert_array_equal(resumed.coef_, unbroken.coef_)
    assert resumed.history_.updates == unbroken.history_.updates


@pytest.mark.parametrize("way", [*LEARNERS, "partial_fit"])
def test_the_file_holds_no_training_row(way, tmp_path):
    rows = np.random.default_rng(0).normal(size=(60, 8))
    labels = (rows[:, 0] + rows[:, 1] > 0).astype(int)
    if way == "partial_fit":
        Perceptron().partial_fit(rows, labels).save(tmp_path / "m")
    else:
        linsep.train(np.c_[rows, labels], learner=way, output=tmp_path / "m")
    content = (tmp_path / "m").read_bytes()
    assert not any(all(value.tobytes() in content for value in row) for row in rows)


def test_equal_runs_write_equal_files(saved, tmp_path):
    linsep.train("iris", epochs=5, output=tmp_path / "again")
    assert (tmp_path / "again").read_bytes() == saved.read_bytes()


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


def test_nothing_is_unpickled(saved, tmp_path):
    trap = Trap(tmp_path / "sprung")
    (tmp_path / "m").write_bytes(pickle.dumps(trap))
    with pytest.raises(InputError, match="is a pickle"):
        linsep.load(tmp_path / "m")
    with pytest.raises(InputError, match="damaged"):
        linsep.load(edited(saved, tmp_path, coef=np.array([trap])))
    assert not trap.path.exists()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"header": lambda header: header.update(version=3)}, "format version 3.*Upgrade"),
        ({"header": lambda header: header.update(format="other")}, "not a linsep model"),
        ({"header": lambda header: header.pop("labels")}, "'labels' is missing"),
        ({"header": lambda header: header["planes"].update(multiclass="all")}, "multiclass"),
        ({"header": lambda header: header["training"].update(rows="many")}, "wrong type"),
        ({"coef": np.zeros((3, 5))}, "3 × 4 finite"),
        ({"intercept": np.array([0, np.nan, 0])}, "3 finite"),
    ],
)
def test_a_faulty_file_is_refused(change, message, saved, tmp_path):
    with pytest.raises(InputError, match=message):
        linsep.load(edited(saved, tmp_path, **change))


def test_what_is_no_model_is_refused(saved, tmp_path):
    cases = {b"": "not a linsep", b"a,b\n1,2\n": "not a linsep", saved.read_bytes()[:-30]: "cut off"}
    for content, message in cases.items():
        (tmp_path / "m").write_bytes(content)
        with pytest.raises(InputError, match=message):
            linsep.load(tmp_path / "m")
    for path in tmp_path, tmp_path / "absent":
        with pytest.raises(InputError, match="Cannot read the model"):
            linsep.load(path)


@given(place=st.floats(0, 1, exclude_max=True), flip=st.integers(1, 255))
def test_a_damaged_byte_never_changes_a_score(saved, place, flip):
    content = bytearray(saved.read_bytes())
    content[int(place * len(content))] ^= flip
    (damaged := saved.with_name("damaged")).write_bytes(content)
    with contextlib.suppress(InputError):
        np.testing.assert_array_equal(linsep.load(damaged).scores(X), linsep.load(saved).scores(X))


SAVE_PAST_A_LIMIT = """
import resource, signal, sys, linsep
model = linsep.load(sys.argv[1])
model.planes.coef[:] = 0
signal.signal(signal.SIGXFSZ, getattr(signal, sys.argv[2]))
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))
model.save(sys.argv[1])
"""


@pytest.mark.parametrize("killed", [False, True])
def test_a_full_disk_or_a_kill_leaves_the_old_model(killed, saved, tmp_path):
    (path := tmp_path / "m").write_bytes(saved.read_bytes())
    command = [sys.executable, "-B", "-c", SAVE_PAST_A_LIMIT, path, "SIG_DFL" if killed else "SIG_IGN"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert path.read_bytes() == saved.read_bytes()
    if killed:
        assert result.returncode == -signal.SIGXFSZ
    else:
        assert "InputError: Cannot write" in result.stderr
        assert list(tmp_path.iterdir()) == [path]


def test_saving_keeps_a_link_and_private_permissions(saved, tmp_path):
    (tmp_path / "real").touch(0o600)
    (tmp_path / "link").symlink_to("real")
    linsep.load(saved).save(tmp_path / "link")
    assert (tmp_path / "real").read_bytes() == saved.read_bytes()
    assert (tmp_path / "real").stat().st_mode & 0o777 == 0o600


def test_a_header_with_nan_is_damaged(tmp_path):
    with zipfile.ZipFile(tmp_path / "m.linsep", "w") as archive:
        archive.writestr("model.json", '{"format": "linsep-model", "version": 1, "parameters": {"C": NaN}}')
    with pytest.raises(InputError, match="it holds NaN"):
        linsep.load(tmp_path / "m.linsep")
