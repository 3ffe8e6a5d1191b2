"""Prepare the next parts of a stream while the caller works on this one."""

from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Part = TypeVar("Part")
Result = TypeVar("Result")


def read_ahead(
    work: Callable[[Part], Result], parts: Iterable[Part], threads: int, depth: int
) -> Generator[Result]:
    """Yield `work(part)` for each part in order, with up to `depth` later parts under way or waiting."""
    pool = ThreadPoolExecutor(threads)
    pending: deque[Future[Result]] = deque()
    try:
        for part in parts:
            pending.append(pool.submit(work, part))
            if len(pending) > depth:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
