"""Start a cluster on this machine, or join one."""

import asyncio
import logging
import signal
import sys
from collections.abc import Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from multiprocessing import resource_tracker
from numbers import Integral
from types import ModuleType
from typing import Any

import dask
from distributed import Client, KilledWorker, LocalCluster
from distributed.client import AllExit
from distributed.comm import CommClosedError

from linsep.errors import InputError
from linsep.progress import stage
from linsep.stores.budget import memory_budget
from linsep.stores.cluster.folder import swept_folder
from linsep.threads import CORES, let_ctrl_c_end_waits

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
    let_ctrl_c_end_waits()
    with ExitStack() as stack:
        if workers is not None:
            cluster = stack.enter_context(local_cluster(workers, memory_budget(memory)))
        if cluster is not None:
            client = cluster if isinstance(cluster, Client) else stack.enter_context(_join(cluster))
            if not client.nthreads():
                logging.getLogger("linsep").warning("The cluster has no workers yet. Waiting for one.")
            # With the client itself in Dask's settings, a worker that was killed would fail to restart.
            stack.enter_context(client.as_current())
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
        folder = stack.enter_context(swept_folder())
        stack.enter_context(dask.config.set({**LOCAL_SETTINGS, "temporary-directory": folder}))
        stack.enter_context(_without_main())
        # Dask cannot close a cluster that is half started, so Ctrl-C takes effect once this thread is done.
        with stage("Starting the workers"), ThreadPoolExecutor(1, initializer=_shut_out_ctrl_c) as thread:
            cluster = thread.submit(lambda: stack.enter_context(_start(int(workers), budget))).result()
        yield cluster


def _start(workers: int, budget: int) -> LocalCluster:
    return LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        memory_limit=max(budget // workers, 1),
        host=LOOPBACK,
        dashboard_address=f"{LOOPBACK}:0",
        scheduler_kwargs={"dashboard": False},
        silence_logs=logging.CRITICAL,
    )


def _shut_out_ctrl_c() -> None:
    """From this thread and the processes that it starts. Workers would die of it, only to be restarted."""
    if hasattr(signal, "pthread_sigmask"):
        resource_tracker.ensure_running()  # starting that lifts the block
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])


@contextmanager
def _without_main() -> Iterator[None]:
    """A new process would first run the user's script again, and so start workers of its own."""
    main, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
    try:
        yield
    finally:
        sys.modules["__main__"] = main


class _PromptClient(Client):
    def start(self, **options: Any) -> None:
        """Dask's own timeout does not cover a port that accepts and stays silent, as a dashboard's does."""
        try:
            super().start(callback_timeout=2 * CONNECT_SECONDS, **options)
        except TimeoutError:
            raise OSError("the port is open, but no scheduler answers") from None
        self.loop.asyncio_loop.set_exception_handler(_unless_abandoned)  # type: ignore[union-attr]


def _join(cluster: Any) -> Client:
    try:
        if cluster == "":
            raise ValueError("the address is empty")
        return _PromptClient(cluster, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        reason = str(error.__cause__).rpartition(": ")[2] if error.__cause__ else error
        raise InputError(
            f"Cannot reach a Dask scheduler at {cluster!r} ({reason}). Check that it is running, and give "
            "the address that it printed, such as tcp://HOST:8786."
        ) from None


def _unless_abandoned(loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
    """Dask would print a traceback for each result that was still awaited at Ctrl-C."""
    if not isinstance(context.get("exception"), AllExit):
        loop.default_exception_handler(context)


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
