"""Ctrl-C ends whatever is under way, and leaves the earlier model. Each case is a process of its own."""

import os
import signal
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals")

# Polars installs a signal handler of its own, under which waits go on after Ctrl-C.
SCRIPT = """
import threading, numpy as np, polars, scipy.sparse, linsep
{prepare}
timer = threading.Timer(1, print, ["busy"], {{"flush": True}})
timer.start()
try:
    {endless}
except KeyboardInterrupt:
    timer.join()
    print({outcome}, threading.active_count())
"""


def interrupted(prepare, endless, outcome):
    command = [sys.executable, "-c", SCRIPT.format(prepare=prepare, endless=endless, outcome=outcome)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout.readline() == "busy\n"
            process.send_signal(signal.SIGINT)
            process.wait(60)
            return process.stdout.read().split()
        finally:
            process.kill()


def test_in_mid_epoch():
    prepare = """
X = scipy.sparse.eye_array(1_000_000, format="csr")  # with Adam, one epoch would take an hour
clf = linsep.Neuron(optimizer="adam", epochs=1, scale=None).fit(X[:2], [0, 1])
before = clf.coef_
"""
    assert interrupted(prepare, "clf.fit(X, np.arange(1_000_000) % 2)", "clf.coef_ is before") == [
        "True",
        "1",
    ]


@pytest.mark.parametrize("learner", ["SVM", "Logistic"])
def test_while_threads_solve(learner):
    prepare = f"""
X = scipy.sparse.random_array((3000, 3500), density=0.01, rng=0).multiply(np.logspace(-3, 4, 3500)).tocsr()
y = np.arange(3000) % 6
clf = linsep.{learner}(multiclass="ovr", scale=None, C=1e6, tol=1e-15, epochs=3, n_jobs=2).fit(X, y)
before = clf.set_params(epochs=10**9).coef_
"""
    assert interrupted(prepare, "clf.fit(X, y)", "clf.coef_ is before") == ["True", "1"]


def test_while_waiting_for_standard_input():
    assert interrupted("linsep.train('iris')", "linsep.train('-')", "'stopped'") == ["stopped", "1"]
