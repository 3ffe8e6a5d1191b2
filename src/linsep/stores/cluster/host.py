"""The process that runs the cluster of `--workers N`: python -m linsep.stores.cluster.host N BYTES FOLDER

It prints the scheduler's address and credentials, and serves until its standard input closes. That happens
however the training process ends, so even a kill leaves no worker and no file. And since a new worker first
runs its parent's main module, it runs this one and not the user's script.
"""

import json
import logging
import shutil
import signal
import sys
from contextlib import suppress

import dask
from distributed import LocalCluster, Security

LOOPBACK = "127.0.0.1"
CREDENTIALS = ("require_encryption", "tls_ca_file", "tls_client_cert", "tls_client_key")

SETTINGS = {
    # No web pages: Dask would serve some even without a dashboard.
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
    "distributed.worker.profile.enabled": False,
    # The budget is for the rows, as it is when streaming. Beyond it they go to disk, and no worker is ended.
    "distributed.worker.memory.target": 1.0,
    "distributed.worker.memory.spill": False,
    "distributed.worker.memory.pause": False,
    "distributed.worker.memory.terminate": False,
}


def serve(workers: int, budget: int, folder: str) -> None:
    dask.config.set({**SETTINGS, "temporary-directory": folder})
    security = Security.temporary()
    with LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        memory_limit=max(budget // workers, 1),
        host=LOOPBACK,
        security=security,
        dashboard_address=f"{LOOPBACK}:0",
        scheduler_kwargs={"dashboard": False},
        silence_logs=logging.CRITICAL,
    ) as cluster:
        credentials = {name: getattr(security, name) for name in CREDENTIALS}
        with suppress(BrokenPipeError), open(sys.stdout.fileno(), "w", closefd=False) as pipe:
            print(json.dumps([cluster.scheduler_address, credentials]), file=pipe)
        sys.stdin.read()


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    try:
        serve(int(sys.argv[1]), int(sys.argv[2]), sys.argv[3])
    finally:
        shutil.rmtree(sys.argv[3], ignore_errors=True)
