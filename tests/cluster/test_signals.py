"""Signals to a run with `workers`, and to the workers themselves."""

import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

SCRIPT = """
import sys, time
import polars
from linsep.stores.cluster.tasks import each, gather
from linsep.stores.cluster.connection import connected

def work(flag):
    open(flag, "w").close()
    time.sleep(600)

try:
    with connected(1, None, None):
        gather(each(work, ["working"] * 4))
except KeyboardInterrupt:
    sys.exit(130)
"""


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize(
    ("how", "when"),
    [
        (signal.SIGTERM, "working"),
        (signal.SIGKILL, "working"),
        (signal.SIGINT, "working"),
        (signal.SIGINT, "starting"),
    ],
)
def test_a_signal_to_the_job_leaves_nothing_behind(tmp_path, how, when):
    (scratch := tmp_path / "scratch").mkdir()
    process = psutil.Popen(
        [sys.executable, "-c", SCRIPT],
        cwd=tmp_path,
        env={**os.environ, "TMPDIR": str(scratch)},
        stderr=subprocess.PIPE,
        start_new_session=True,
    )
    try:
        if when == "working":
            wait_until((tmp_path / "working").exists)
        else:
            wait_until(lambda: len(process.children(recursive=True)) > 2)  # a worker, after two helpers
        children = process.children(recursive=True)
        os.killpg(process.pid, how)
        errors = process.communicate(timeout=60)[1]
    finally:
        if not has_ended(process):
            process.kill()
    wait_until(lambda: all(map(has_ended, children)))
    assert list(scratch.iterdir()) == []
    if how == signal.SIGINT:
        assert (process.returncode, errors) == (130, b"")


def test_a_killed_worker_is_replaced(tmp_path):
    script = """
import os
from linsep.stores.cluster.tasks import each, gather
from linsep.stores.cluster.connection import connected

def die_once(flag):
    if not os.path.exists(flag):
        open(flag, "w").close()
        os.kill(os.getpid(), 9)
    return "done"

with connected(1, None, None):
    print(*gather(each(die_once, ["died"])))
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, timeout=60)
    assert done.stdout == b"done\n", done.stderr
