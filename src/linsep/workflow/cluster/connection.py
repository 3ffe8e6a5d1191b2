"""Start a cluster on this machine, or join one."""

import logging
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from numbers import Integral
from types import ModuleType
from typing import Any

import dask
from distributed import Client, KilledWorker, LocalCluster
from distributed.comm import CommClosedError

from linsep.errors import InputError
from linsep.threads import CORES
from linsep.workflow.progress import stage
from linsep.workflow.streaming.budget import memory_budget
from linsep.workflow.streaming.scratch import scratch_folder

LOOPBACK = "127.0.0.1"
CONNECT_SECONDS = 3
MOST_WORKERS = max(16, 4 * CORES)

LOCAL_SETTINGS = {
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


@contextmanager
def connected(workers: int | None, cluster: Any, memory: int | str | None) -> Iterator[None]:
    """Send Dask's work to the cluster that was asked for, if any. `cluster` may be a client."""
    if workers is not None and cluster is not None:
        raise InputError("--workers starts a cluster and --cluster joins one. Choose one of them.")
    if memory is not None and workers is None:
        raise InputError("A cluster's workers have their own memory limits. Leave --memory out.")
    with ExitStack() as stack:
        if workers is not None:
            cluster = stack.enter_context(local_cluster(workers, memory_budget(memory)))
        if cluster is not None:
            client = cluster if isinstance(cluster, Client) else stack.enter_context(_join(cluster))
            if not client.nthreads():
                logging.getLogger("linsep").warning("The cluster has no workers yet. Waiting for one.")
            stack.enter_context(client.as_current())
            stack.enter_context(dask.config.set(scheduler=client))
        stack.enter_context(_explained())
        yield


@contextmanager
def local_cluster(workers: int, budget: int) -> Iterator[LocalCluster]:
    """Processes of one thread each, which only this machine can reach."""
    if isinstance(workers, bool) or not isinstance(workers, Integral) or not 1 <= workers <= MOST_WORKERS:
        raise InputError(
            f"--workers must be a whole number from 1 to {MOST_WORKERS}, not {workers!r}. "
            f"This machine has {CORES} cores."
        )
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="linsep-", dir=scratch_folder()))
        stack.enter_context(dask.config.set({**LOCAL_SETTINGS, "temporary-directory": folder}))
        stack.enter_context(_without_main())
        with stage("Starting the workers"):
            cluster = LocalCluster(
                n_workers=int(workers),
                threads_per_worker=1,
                memory_limit=max(budget // workers, 1),
                host=LOOPBACK,
                dashboard_address=f"{LOOPBACK}:0",
                scheduler_kwargs={"dashboard": False},
                silence_logs=logging.CRITICAL,
            )
        yield stack.enter_context(cluster)


@contextmanager
def _without_main() -> Iterator[None]:
    """A new process would first run the user's script again, and so start workers of its own."""
    main, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
    try:
        yield
    finally:
        sys.modules["__main__"] = main


def _join(cluster: Any) -> Client:
    try:
        if cluster == "":
            raise ValueError("the address is empty")
        return Client(cluster, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        reason = str(error.__cause__ or error).rpartition(": ")[2]
        raise InputError(
            f"Cannot reach a Dask scheduler at {cluster!r} ({reason}). Check that it is running, and give "
            "the address that it printed, such as tcp://HOST:8786."
        ) from None


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except KilledWorker:
        raise InputError(
            "Several workers died on the same rows, most often for lack of memory. "
            "Give them more, and see their logs."
        ) from None
    except (CancelledError, CommClosedError):
        raise InputError(
            "The connection to the Dask scheduler was lost. Restart it, and train again."
        ) from None
