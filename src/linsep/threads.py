"""Spread work that releases the GIL over the cores."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import TypeVar

Part = TypeVar("Part")
Result = TypeVar("Result")

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def thread_count(n_jobs: int | None) -> int:
    """None means every core; -1 does too, and -2 all but one, as in scikit-learn."""
    if n_jobs is None:
        return CORES
    return max(1, n_jobs if n_jobs > 0 else CORES + 1 + n_jobs)


def split(length: int, parts: int) -> list[slice]:
    """Cut `range(length)` into at most `parts` nearly equal slices."""
    parts = max(1, min(parts, length))
    return [slice(*ends) for ends in pairwise(length * part // parts for part in range(parts + 1))]


def in_threads(
    work: Callable[[Part], Result], parts: Sequence[Part], n_jobs: int | None = None
) -> list[Result]:
    """Return `[work(part) for part in parts]`. No thread outlives the call, so forking stays safe."""
    threads = min(len(parts), thread_count(n_jobs))
    if threads < 2:
        return [work(part) for part in parts]
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(work, parts))
