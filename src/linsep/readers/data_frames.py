"""The readers of a user's pandas, Polars or Dask frame."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from linsep.readers.frames import is_frame, to_polars
from linsep.readers.options import ReadOptions
from linsep.readers.reader import FrameReader, Reader, Request
from linsep.readers.table import Table


class DaskFrameReader(Reader):
    """Computes one partition at a time. How much they hold is unknown until then, as with a pipe."""

    def __init__(self, frame: Any, options: ReadOptions) -> None:
        self._frame, self._options = frame, options
        empty = frame_reader(frame._meta, options)
        self.name, self.columns, self.named = empty.name, empty.columns, empty.named

    def chunks(self, request: Request) -> Iterator[Table]:
        parts, rows = self._frame.to_delayed(), 0
        for done, part in enumerate(parts, 1):
            reader = frame_reader(part.compute(), self._options, rows)
            self.done, rows = done / len(parts), rows + reader.frame.height
            yield from reader.chunks(request)


def is_dask_frame(data: object) -> bool:
    return is_frame(data) and type(data).__module__.startswith("dask.dataframe")


def frame_reader(data: Any, options: ReadOptions, rows_before: int = 0) -> FrameReader:
    frame = to_polars(data)
    # pandas numbers the columns of a frame that was given no names.
    named = not hasattr(data, "iloc") or list(data.columns) != list(range(frame.width))
    lines = rows_before + np.arange(1, frame.height + 1)
    return FrameReader(frame, "the frame", lines, named=named, decimal=options.decimal)
