"""Read one piece of a file with the ordinary readers, as if they had come to it from the top."""

import io
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, BinaryIO

from linsep.data import ReadOptions, Source, Table
from linsep.data.readers.delimited import DelimitedReader
from linsep.data.readers.files import File
from linsep.data.readers.formats import ParquetReader, open_file
from linsep.data.readers.reader import Reader, Request
from linsep.data.source import _without_totals
from linsep.errors import InputError


@dataclass(frozen=True)
class Piece:
    """From `start` to `stop`, in rows of Parquet and in bytes of text. A `stop` of None is the end."""

    path: Path  # in full, as a worker may run in another folder
    name: str
    size: int
    start: int = 0
    stop: int | None = None
    lines_before: int = 0

    def checked_path(self) -> Path:
        if not self.path.is_file() or self.path.stat().st_size != self.size:
            raise InputError(
                f"A worker does not see the same {self.path} as this machine does. Put the data on a file "
                "system that all share, under the same path, and leave it unchanged while training."
            )
        return self.path


class _Window(io.RawIOBase):
    def __init__(self, stream: Any, length: int) -> None:
        self._stream, self._left = stream, length

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count = self._stream.readinto(memoryview(buffer)[: self._left])
        self._left -= count
        return count


class _PieceFile(File):
    """Has the head of the whole file, so that each piece is read with the same header and delimiter."""

    def __init__(self, piece: Piece) -> None:
        super().__init__(piece.checked_path())
        self.name, self.piece = piece.name, piece

    @contextmanager
    def open(self) -> Iterator[BinaryIO]:
        start, stop = self.piece.start, self.piece.stop
        with super().open() as stream:
            stream.seek(start)
            yield stream if stop is None else io.BufferedReader(_Window(stream, stop - start))


class PieceTables(Source):
    """Iterate over it for the tables of one piece. No file is opened until then, so it can be sent.

    `header` stands for the first of all the files, whose columns every piece is matched to.
    """

    def __init__(
        self, piece: Piece, header: Reader, options: ReadOptions, plan: Any, spelled: Collection[int]
    ) -> None:
        super().__init__(header, (), options, plan)
        self._piece, self._spelled = piece, spelled

    def __iter__(self) -> Iterator[Table]:
        assert self._options
        reader = open_file(_PieceFile(self._piece), self._options, self._plan)
        order = self._order(reader)
        spelled = [order[j] for j in self._spelled] if order else self._spelled
        tables = self._tables(reader, Request(spelled, False, None))
        if self._piece.stop is None and not self._plan and not self.indexed:
            tables = _without_totals(tables)
        return (self._reordered(table, order) if order else table for table in tables)

    def _tables(self, reader: Reader, request: Request) -> Iterator[Table]:
        piece = self._piece
        if isinstance(reader, ParquetReader):
            reader.rows = (piece.stop or reader.rows) - piece.start
            reader.scan = reader.scan.slice(piece.start, reader.rows)
        elif isinstance(reader, DelimitedReader) and piece.start:
            reader.layout = replace(reader.layout, first_line=1)
        try:
            for table in reader.chunks(request):
                yield replace(table, lines=table.lines + piece.lines_before)
        except InputError as fault:
            raise InputError(_renumbered(str(fault), piece)) from None


def _renumbered(message: str, piece: Piece) -> str:
    """A reader counts lines from the start of its piece."""

    def shifted(found: re.Match[str]) -> str:
        return f"{found[1]}{int(found[2].replace(',', '')) + piece.lines_before:,}"

    return re.sub(rf"^({re.escape(piece.name)}, line )(\d+(?:,\d+)*)", shifted, message)
