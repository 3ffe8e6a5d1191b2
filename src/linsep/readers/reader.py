"""What every format's reader offers, and the readers of data that is already in memory."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from linsep.readers.frames import from_polars
from linsep.readers.names import unique_names
from linsep.readers.table import Table

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True)
class Request:
    spelled: Collection[int]  # columns to keep as text, even if they hold only numbers
    cells: bool
    chunk_bytes: int | None  # None lets data that is already in memory come in one piece
    missing: Sequence[str] | None = None  # the spellings of a missing value, if not the usual ones

    def size(self, width: int) -> int:
        """Bytes to read at a time. Wide tables get more, since each column costs time in each chunk."""
        return self.chunk_bytes or min(max(2**21, 2**19 * math.isqrt(width)), 2**26)

    def slices(self, rows: int, row_bytes: float) -> list[slice]:
        step = max(1, int(self.chunk_bytes // max(row_bytes, 1)) if self.chunk_bytes else rows)
        return [slice(start, min(start + step, rows)) for start in range(0, max(rows, 1), step)]


class Reader:
    name: str
    columns: Sequence[str]
    named = True
    indexed = False
    memory_estimate: int | None = None  # bytes that the whole table takes
    progress: float | None = 0.0
    settled: Mapping[str, Any] = {}  # the read options that it has worked out

    def chunks(self, request: Request) -> Iterator[Table]:
        """Yield at least one table, which may be empty."""
        raise NotImplementedError


class FrameReader(Reader):
    def __init__(
        self, frame: pl.DataFrame, name: str, lines: np.ndarray | None = None, **fields: Any
    ) -> None:
        self.name, self.frame, self.fields = name, frame, fields
        self.columns, self.named = unique_names(frame.columns), fields.get("named", True)
        self.lines = np.arange(1, frame.height + 1) if lines is None else lines
        self.settled = {"decimal": fields.get("decimal")}
        self.memory_estimate = 8 * frame.height * frame.width

    def chunks(self, request: Request) -> Iterator[Table]:
        for rows in request.slices(self.frame.height, 8 * self.frame.width):
            self.progress = rows.stop / max(self.frame.height, 1)
            yield typed_table(self, self.frame[rows], self.lines[rows], request, **self.fields)


def typed_table(
    reader: Reader, frame: pl.DataFrame, lines: np.ndarray, request: Request, **more: Any
) -> Table:
    """A table from a frame whose types are the data's own, so that a label `"1"` stays text."""
    fields = {"name": reader.name, "columns": reader.columns, "lines": lines, "unit": "row"}
    cells = frame.rename(dict(zip(frame.columns, reader.columns, strict=True))) if request.cells else None
    return from_polars(frame, request.spelled, True, cells=cells, missing=request.missing, **fields | more)


class TableReader(Reader):
    def __init__(self, table: Table) -> None:
        self.table, self.name, self.columns, self.named = table, table.name, table.columns, table.named
        self.indexed = table.indexed
        self.memory_estimate = table.nbytes

    def chunks(self, request: Request) -> Iterator[Table]:
        whole = self.table
        slices = request.slices(len(whole), (self.memory_estimate or 0) / max(len(whole), 1))
        for rows in slices:
            self.progress = rows.stop / max(len(whole), 1)
            table = whole.take(rows) if len(slices) > 1 else replace(whole, owned=False)
            yield with_cells(table) if request.cells else table


def with_cells(table: Table) -> Table:
    """Rebuild the cells of a format that has no spellings to keep."""
    import polars as pl

    def cells(column: int) -> pl.Series:
        text = table.text(column)
        return pl.Series(text.values, dtype=pl.String).gather(text.codes)

    return replace(table, cells=pl.DataFrame({name: cells(j) for j, name in enumerate(table.columns)}))
