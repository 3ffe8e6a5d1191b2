"""A temporary folder for the workers, which goes however this process ends."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from linsep.stores.scratch import explained, scratch_folder

# Dask's files have names, so after a kill only another process can remove them. Its input ends when this
# one does. Workers that are still dying may write some more.
SWEEPER = """
import shutil, signal, sys, time
for stop in signal.SIGINT, signal.SIGTERM:
    signal.signal(stop, signal.SIG_IGN)
told = sys.stdin.read()
for pause in [0] if told else [0, 0.5, 2]:
    time.sleep(pause)
    shutil.rmtree(sys.argv[1], ignore_errors=True)
"""


@contextmanager
def swept_folder() -> Iterator[str]:
    with explained():
        folder = tempfile.mkdtemp(prefix="linsep-", dir=Path(scratch_folder()).resolve())
    sweeper = subprocess.Popen(
        [sys.executable, "-I", "-S", "-c", SWEEPER, folder],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,  # out of reach of a signal to the whole job
    )
    try:
        yield folder
    finally:
        sweeper.communicate(b"the workers have ended")
