"""Keep BLAS to one thread while a solver runs threads of its own, as the two would fight for the cores."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

_lock = threading.Lock()
_limit = ExitStack()
_solvers = 0


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """The limit holds for the whole process, so the first solver sets it and the last lifts it."""
    global _solvers
    with _lock:
        if not _solvers:
            _limit.enter_context(_libraries().limit(limits=1))
        _solvers += 1
    try:
        yield
    finally:
        with _lock:
            _solvers -= 1
            if not _solvers:
                _limit.close()
