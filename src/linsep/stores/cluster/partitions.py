"""Divide the input among the workers. How it is divided depends on the input alone."""

from collections.abc import Callable, Collection, Sequence
from functools import partial
from itertools import accumulate
from typing import Any

from dask.delayed import Delayed

from linsep.readers.data_frames import frame_reader
from linsep.readers.options import ReadOptions
from linsep.readers.pieces import piece_bytes, pieces_of
from linsep.readers.reader import Request
from linsep.readers.source import Source
from linsep.readers.table import Table
from linsep.stores.cluster.tasks import as_task, each, gather, keep


def of_source(source: Source, spelled: Collection[int]) -> list[Delayed]:
    """Tasks that each give an iterable of tables. The `spelled` columns stay text."""
    if not source.paths:
        tables = source.chunks(spelled, chunk_bytes=piece_bytes(source.memory_estimate or 0))
        return [as_task([table]) for table in tables]
    return list(map(as_task, pieces_of(source, spelled, _on_workers)))


def _on_workers(function: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
    return gather([as_task(partial(function, item))() for item in items])


def of_dask_frame(
    frame: Any, source: Source, options: ReadOptions, spelled: Collection[int]
) -> list[Delayed]:
    parts = keep(frame.to_delayed())
    starts = [0, *accumulate(gather(each(len, parts)))][:-1]
    read = partial(_read_frame, source=source.without_rows(), options=options, spelled=spelled)
    return each(read, parts, starts)


def _read_frame(
    frame: Any, start: int, source: Source, options: ReadOptions, spelled: Collection[int]
) -> list[Table]:
    return list(source.tables_of(frame_reader(frame, options, start), Request(spelled, False, None)))
