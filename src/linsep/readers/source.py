"""Open anything that holds a table, and read it whole or in chunks."""

from __future__ import annotations

import logging
import os
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from linsep.errors import InputError
from linsep.readers.builtin import BUILT_IN, built_in
from linsep.readers.data_frames import DaskFrameReader, frame_reader, is_dask_frame
from linsep.readers.files import File
from linsep.readers.formats import open_file
from linsep.readers.frames import from_matrix, is_frame
from linsep.readers.names import Finder, listing
from linsep.readers.options import Expected, ReadOptions
from linsep.readers.reader import Reader, Request, TableReader
from linsep.readers.stack import stack
from linsep.readers.table import Table
from linsep.threads import let_ctrl_c_end_waits

DATA_FILE = re.compile(
    r"[^._~].*\.(csv|tsv|txt|data?|parquet|pq|xlsx?|ods|arff|libsvm|svm|svmlight)(\.gz)?|part-[\w-]+(\.gz)?",
    re.IGNORECASE,
)
TOTALS = frozenset(
    case(word) + colon
    for word in ("total", "totals", "grand total", "sum")
    for case in (str.lower, str.upper, str.title, str.capitalize)
    for colon in ("", ":")
)
NOTES = re.compile(r"(readme|licen[cs]e|notes?)\b", re.IGNORECASE)


class Source:
    """One table, in one or more files. Files after the first are opened when their turn comes."""

    def __init__(
        self,
        data: Any,
        options: ReadOptions | None = None,
        expected: Expected | None = None,
        paths: Sequence[Path] = (),
    ) -> None:
        """`data` is the first file, a frame, a table or a reader. `paths` are all the files."""
        self._data, self.options, self.expected = data, options or ReadOptions(), expected
        if expected and self.options.missing is None:
            self.options = replace(self.options, missing=expected.settled.missing)
        self.paths = list(paths)
        self._first = first = self.reader_of(data)
        self.name = first.name + (f" and {len(paths) - 1:,} more" if len(paths) > 1 else "")
        self.columns, self.named, self.indexed = first.columns, first.named, first.indexed
        self._sizes = [max(path.stat().st_size, 1) for path in paths] or [1]
        self._current, self._done = first, 0

    @classmethod
    def of(cls, data: Any, options: ReadOptions | None = None, expected: Expected | None = None) -> Source:
        """Open a path, "-", a list of paths, a folder, a built-in name, a frame, an array or a table."""
        if isinstance(data, Source):
            return data
        if isinstance(data, Table) or is_frame(data):
            return cls(data, options, expected)
        names = [data] if _is_path(data) else data
        if not isinstance(names, list | tuple) or not names or not all(map(_is_path, names)):
            return cls(from_matrix(data), options, expected)
        if list(names) == ["-"]:
            return cls(File(None), options, expected)
        if len(names) == 1 and str(names[0]).lower() in BUILT_IN and not Path(names[0]).is_file():
            return cls(built_in(str(names[0]).lower()), options, expected)
        paths = [path for name in names for path in data_files(Path(name).expanduser())]
        return cls(File(paths[0]), options, expected, paths)

    def with_options(self, **changes: Any) -> Source:
        """The same input under other read options. A pipe must have been kept."""
        return Source(self._data, replace(self.options, **changes), self.expected, self.paths)

    def keep(self) -> None:
        """Make a pipe readable more than once. Call it before the first reading."""
        if isinstance(self._data, File) and not self.indexed:
            self._data.keep()

    @property
    def settled(self) -> ReadOptions:
        """The read options, with what has been worked out from the data filled in."""
        return replace(self.options, header=self.named, **self._first.settled)

    @cached_property
    def memory_estimate(self) -> int | None:
        """Roughly the bytes that the whole table takes in memory. None for a pipe."""
        if not all(path.is_file() for path in self.paths[1:]):
            return None
        # One file stands for all. The first may have next to no rows, as in many a folder that Spark wrote.
        largest = max(self._sizes)
        sample = next(number for number, size in enumerate(self._sizes) if 4 * size >= largest)
        if self._first.memory_estimate is None or (one := self._open(sample).memory_estimate) is None:
            return None
        return one * sum(self._sizes) // self._sizes[sample]

    @property
    def progress(self) -> float | None:
        """The share of the input that has been read. None for a pipe."""
        if (share := self._current.progress) is None:
            return None
        return (sum(self._sizes[: self._done]) + share * self._sizes[self._done]) / sum(self._sizes)

    def read(self, spelled: Collection[int] = (), cells: bool = False) -> Table:
        return stack(self.chunks(spelled, cells, None), self.memory_estimate)

    def chunks(
        self, spelled: Collection[int] = (), cells: bool = False, chunk_bytes: int | None = 2**23
    ) -> Iterator[Table]:
        """Yield the rows in order. The `spelled` columns stay text; `cells` keeps every original cell."""
        for done in range(len(self._sizes)):
            self._current, self._done = self._open(done), done
            yield from self.tables_of(self._current, Request(spelled, cells, chunk_bytes))

    def tables_of(self, reader: Reader, request: Request, to_the_end: bool = True) -> Iterator[Table]:
        """The rows of one file, or of a piece of one, under the columns of the first file."""
        spelled = {*request.spelled, *self._expected_text()}
        order, request = self._order(reader), replace(request, missing=self.options.missing)
        let_ctrl_c_end_waits()  # opening the reader may have imported Polars
        tables = reader.chunks(replace(request, spelled=[order[j] for j in spelled] if order else spelled))
        # Prediction owes a row for each that it is given.
        if to_the_end and not self.expected and (self.paths or isinstance(self._data, File)):
            tables = _without_totals(tables)
        for table in tables:
            table.day_first = self.options.day_first
            yield self._reordered(table, order) if order else table

    def _expected_text(self) -> list[int]:
        """Where this source has the columns that the model needs as text."""
        if not self.expected or not self.expected.text or self.indexed:
            return []
        by_name = self.named and self.expected.settled.header
        names = self.columns if by_name else self.expected.orders.get(len(self.columns), ())
        return [at for at in map(Finder(names, self.name).position, self.expected.text) if at is not None]

    def reader_of(self, data: Any) -> Reader:
        if isinstance(data, Reader):
            return data
        if isinstance(data, File):
            return open_file(data, self.options, self.expected)
        if isinstance(data, Table):
            return TableReader(data)
        return (DaskFrameReader if is_dask_frame(data) else frame_reader)(data, self.options)

    def without_rows(self) -> Source:
        """A copy that can be sent to another process, for its `reader_of` and `tables_of`."""
        header = Reader()
        header.name, header.columns = self._first.name, self.columns
        header.named, header.indexed = self.named, self.indexed
        return Source(header, self.options, self.expected, self.paths[:1])

    def _open(self, number: int) -> Reader:
        return self.reader_of(File(self.paths[number])) if number else self._first

    def _order(self, reader: Reader) -> list[int] | None:
        """Where a later file has each column of the first, if not in the same place and spelling."""
        if reader is self._first or list(reader.columns) == list(self.columns):
            return None
        if len(reader.columns) == len(self.columns):
            if not (reader.named and self._first.named):
                return list(range(len(self.columns)))
            found = map(Finder(reader.columns, reader.name).position, self.columns)
            order = [position for position in found if position is not None]
            if len(set(order)) == len(self.columns):
                return order
        raise InputError(
            f"{reader.name} has the columns {listing(reader.columns)}, but {self._first.name} has "
            f"{listing(self.columns)}. Files that are read together need the same columns."
        )

    def _reordered(self, table: Table, order: list[int]) -> Table:
        names = {table.columns[old]: name for name, old in zip(self.columns, order, strict=True)}
        return replace(
            table,
            columns=self.columns,
            named=self._first.named,
            slots=table.slots[order],
            texts={new: table.texts[old] for new, old in enumerate(order) if old in table.texts},
            units={new: table.units[old] for new, old in enumerate(order) if old in table.units},
            declared={new: table.declared[old] for new, old in enumerate(order) if old in table.declared},
            cells=None if table.cells is None else table.cells[:, order].rename(names),
        )


def _is_path(data: object) -> bool:
    return isinstance(data, str | os.PathLike)


def data_files(path: Path) -> list[Path]:
    if not os.path.exists(path):  # noqa: PTH110 (Path.exists raises for a name that is too long)
        raise InputError(
            f"There is no file {path}. Check the path, or use built-in data: {', '.join(BUILT_IN)}."
        )
    if not path.is_dir():
        return [path]
    files = [file for file in path.iterdir() if DATA_FILE.fullmatch(file.name) and not NOTES.match(file.name)]
    if not (files := [file for file in files if file.is_file()]):
        nested = any(entry.is_dir() for entry in path.iterdir())
        raise InputError(
            f"{path} is a folder with no data files in it, such as .csv or .parquet. "
            + ("The folders inside it are not searched: name their files." if nested else "Name a file.")
        )
    # Hadoop and Spark write a file of no bytes for a partition with no rows.
    files = [file for file in files if file.stat().st_size] or files
    # part-2 comes before part-10.
    return sorted(files, key=lambda file: re.sub(r"\d+", lambda digits: digits[0].zfill(20), file.name))


def _without_totals(tables: Iterator[Table]) -> Iterator[Table]:
    """Leave out a last row that is headed "Total", unless that is a value like any other in its column."""
    last, seen = next(tables), False
    for table in tables:
        seen = seen or (0 in last.texts and not TOTALS.isdisjoint(last.texts[0].values))
        yield last
        last = table
    text = last.texts.get(0)
    if text and len(last) and last.named and not seen:
        code = text.codes[-1]
        if text.values[code] in TOTALS and text.counts()[code] == 1:
            logging.getLogger("linsep").warning(f"{last.where(-1)}: left out the row of totals.")
            last = last.take(slice(-1))
    yield last
