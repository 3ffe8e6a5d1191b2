"""Read one piece of a file with the ordinary readers, as if they had come to it from the top."""

import io
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, BinaryIO

from linsep.errors import InputError
from linsep.readers.delimited import DelimitedReader
from linsep.readers.files import File
from linsep.readers.formats import ParquetReader
from linsep.readers.reader import Reader, Request
from linsep.readers.source import Source
from linsep.readers.table import Table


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


class _PieceReader(Reader):
    """The reader of a `_PieceFile`, with lines and rows counted from the top of the whole file."""

    def __init__(self, reader: Reader, piece: Piece) -> None:
        self.name, self.columns, self.named = reader.name, reader.columns, reader.named
        self._reader, self._piece = reader, piece
        if isinstance(reader, ParquetReader):
            reader.rows = (piece.stop or reader.rows) - piece.start
            reader.scan = reader.scan.slice(piece.start, reader.rows)
        elif isinstance(reader, DelimitedReader) and piece.start:
            reader.layout = replace(reader.layout, first_line=1)

    def chunks(self, request: Request) -> Iterator[Table]:
        try:
            for table in self._reader.chunks(request):
                yield replace(table, lines=table.lines + self._piece.lines_before)
        except InputError as fault:
            raise InputError(_renumbered(str(fault), self._piece)) from None


class PieceTables:
    """Iterate over it for the tables of one piece. No file is opened until then, so it can be sent."""

    def __init__(self, piece: Piece, source: Source, spelled: Collection[int]) -> None:
        self._piece, self._source, self._request = piece, source, Request(spelled, False, None)

    def __iter__(self) -> Iterator[Table]:
        reader = _PieceReader(self._source.reader_of(_PieceFile(self._piece)), self._piece)
        return self._source.tables_of(reader, self._request, to_the_end=self._piece.stop is None)


def _renumbered(message: str, piece: Piece) -> str:
    """A reader counts lines from the start of its piece."""

    def shifted(found: re.Match[str]) -> str:
        return f"{found[1]}{int(found[2].replace(',', '')) + piece.lines_before:,}"

    return re.sub(rf"^({re.escape(piece.name)}, line )(\d+(?:,\d+)*)", shifted, message)
