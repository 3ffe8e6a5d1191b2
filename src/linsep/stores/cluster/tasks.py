"""Run work on partitions: on the current Dask client, or on Dask's default scheduler if there is none.

Every task is a pure function of its inputs, and results are joined in a fixed order. So Dask may run a task
anywhere, or again after losing a worker, and the outcome stays the same.
"""

import operator
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import reduce
from typing import Any

import dask
from dask.delayed import Delayed, delayed

from linsep.threads import let_ctrl_c_end_waits

Work = Callable[..., Any]

FAN_IN = 8  # results that one task adds up
LARGE_WORK = 1 << 18  # bytes


def each(work: Work, *inputs: Sequence[Any], nbytes: int = 0) -> list[Delayed]:
    """Tasks for `map(work, *inputs)`. Work that carries many bytes goes to each worker only once."""
    if nbytes < LARGE_WORK:
        return list(map(delayed(work), *inputs))
    shared = delayed([work], traverse=False)[0]
    return [delayed(operator.call)(shared, *arguments) for arguments in zip(*inputs, strict=True)]


def as_task(value: object) -> Delayed:
    return delayed(value, traverse=False)


def keep(tasks: Sequence[Any]) -> list[Any]:
    """Start the tasks. Their results stay with the workers for as long as the returned list lives."""
    with _large_graphs():
        return list(dask.persist(*tasks))


def gather(tasks: Sequence[Delayed]) -> list[Any]:
    let_ctrl_c_end_waits()
    with _large_graphs():
        return list(dask.compute(*tasks))


def total(tasks: Sequence[Delayed], add: Work = operator.add) -> Any:
    """Add the results up in a tree, so that only a few of them come here."""

    def add_up(*results: Any) -> Any:
        return reduce(add, results)

    while len(tasks) > FAN_IN:
        tasks = [delayed(add_up)(*tasks[at : at + FAN_IN]) for at in range(0, len(tasks), FAN_IN)]
    return add_up(*gather(tasks))


@contextmanager
def _large_graphs() -> Iterator[None]:
    """Dask would advise scattering the weights, but scattered data dies with its worker."""
    quiet = {"distributed.admin.large-graph-warning-threshold": "1 TB"}
    # Undoing this would also wipe the defaults of a `distributed` that was imported in the meantime.
    with dask.config.set(quiet if "distributed" in sys.modules else {}):
        yield
