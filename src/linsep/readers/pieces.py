"""Cut files into pieces of whole records, which other processes read as the chunked readers would.

Whether a line end is also the end of a record depends on every quote before it. So each stretch of a file is
scanned on its own, for both cases: that it begins outside quotes, and inside. The results are then chained.
"""

from codecs import BOM_UTF8
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any, NamedTuple

from linsep.errors import InputError
from linsep.readers.delimited import DelimitedReader
from linsep.readers.documents import Documents, DocumentsReader
from linsep.readers.files import WHOLE, File, Span
from linsep.readers.libsvm import LibsvmReader
from linsep.readers.parquet import ParquetReader
from linsep.readers.reader import Request, TextReader
from linsep.readers.records import Dialect
from linsep.readers.source import Source
from linsep.readers.table import Table
from linsep.readers.text import LF, blanked, count_of, parts_of, telling_line, whole_lines
from linsep.threads import split

PIECE_BYTES = 1 << 27
SMALL_PIECE_BYTES = 1 << 21  # more than the head of a file, from which its layout is judged
FEW_PIECES = 8
SCAN_BYTES = 1 << 20

# Applies a function to each item, wherever it likes, and returns the results in order.
Run = Callable[[Callable[[Any], Any], Sequence[Any]], Sequence[Any]]


def piece_bytes(total: int) -> int:
    """A small input is still cut a few times, so that a few workers can share it."""
    return min(PIECE_BYTES, max(SMALL_PIECE_BYTES, -(-total // FEW_PIECES)))


class SharedFile(NamedTuple):
    path: Path  # in full, as a worker may run in another folder
    name: str
    size: int

    def open(self) -> File:
        if not self.path.is_file() or self.path.stat().st_size != self.size:
            raise InputError(
                f"A worker does not see the same {self.path} as this machine does. Put the data on a file "
                "system that all share, under the same path, and leave it unchanged while training."
            )
        return File(self.path, self.name)


@dataclass(frozen=True)
class Piece:
    """Iterate over it for its tables. No file is opened until then, so it can be sent."""

    source: Source  # without rows
    data: SharedFile | Documents
    spelled: Collection[int]
    span: Span = WHOLE

    def __iter__(self) -> Iterator[Table]:
        reader = self.source.reader_of(self.data.open() if isinstance(self.data, SharedFile) else self.data)
        return self.source.tables_of(reader, Request(self.spelled, False, None, span=self.span))


def pieces_of(source: Source, spelled: Collection[int], run: Run) -> list[Piece]:
    """The pieces of `source.paths`, in order. They depend on the files alone."""
    if isinstance(source.first, DocumentsReader):
        return _share_out(source.first.documents, source.without_rows(), spelled)
    files = [SharedFile(path.resolve(), str(path), path.stat().st_size) for path in source.paths]
    size, pieces = piece_bytes(sum(file.size for file in files)), []
    for file in files:
        pieces += _cut(
            Piece(source.without_rows(file.name), file, spelled), file, round(file.size / size), run
        )
    return pieces


def _share_out(documents: Documents, source: Source, spelled: Collection[int]) -> list[Piece]:
    paths, total, pieces = [path.absolute() for path in documents.paths], sum(documents.sizes), []
    for part in split(len(paths), round(total / piece_bytes(total))):
        some = documents._replace(paths=paths[part], sizes=documents.sizes[part])
        pieces.append(Piece(source, some, spelled, Span(first_line=part.start + 1)))
    return pieces


def _cut(whole: Piece, file: SharedFile, count: int, run: Run) -> list[Piece]:
    """About `count` pieces, or one if the file can be read only from its start."""
    if count < 2 or (opened := file.open()).packing:
        return [whole]
    reader = whole.source.reader_of(opened)
    if isinstance(reader, ParquetReader):
        # Compression can hide most of a Parquet file's size.
        parts = split(reader.rows, max(count, (reader.memory_estimate or 0) // PIECE_BYTES))
        return [replace(whole, span=Span(rows.start, rows.stop)) for rows in parts]
    if not isinstance(reader, LibsvmReader) and not (
        isinstance(reader, TextReader) and reader.text.is_bytewise
    ):
        return [whole]
    dialect = reader.dialect if isinstance(reader, DelimitedReader) else Dialect(",", None)
    stretches = [Stretch(file, span, dialect) for span in _line_spans(opened, file.size, count)]
    scans = run(_scan, stretches)
    if (skipped := whole.source.options.skip_lines) and dialect.quote:
        # The quotes on skipped lines do not count, and only now is it known where those lines are.
        firsts = accumulate((scan.lines for scan in scans), initial=1)
        placed = zip(stretches, firsts, strict=False)
        scans = run(
            _scan, [s._replace(span=s.span._replace(first_line=at), skipped=skipped) for s, at in placed]
        )
    telling = next((scan.telling for scan in scans if scan.telling), b"")
    return [replace(whole, span=span._replace(telling=telling)) for span in _record_spans(scans, file.size)]


def _line_spans(file: File, size: int, count: int) -> list[Span]:
    """About `count` spans of whole lines."""
    starts = {0, size}
    for part in split(size, count)[1:]:
        with file.open(Span(part.start)) as stream:
            lines = next(whole_lines(iter(lambda: stream.read(2**16), b""), file.name))
        starts.add(part.start + len(lines.splitlines(keepends=True)[0]))
    return [Span(start, stop) for start, stop in pairwise(sorted(starts))]


class Stretch(NamedTuple):
    file: SharedFile
    span: Span
    dialect: Dialect
    skipped: Sequence[int] = ()


class Ending(NamedTuple):
    inside: bool  # whether the stretch ends inside quotes
    offset: int | None = None  # where in the file the stretch's last record ends, if any does
    lines: int = 0  # of the stretch, up to there


class Scan(NamedTuple):
    lines: int
    endings: list[Ending]  # if the stretch begins outside quotes, and if inside
    telling: bytes | None  # its first line that is not ASCII


def _scan(stretch: Stretch) -> Scan:
    file, span, dialect, skipped = stretch
    offset, lines, telling, endings = span.start, 0, None, [Ending(False), Ending(True)]
    with file.open().open(span) as stream:
        for text in whole_lines(parts_of(stream, SCAN_BYTES), file.name):
            # As the reader sees it, but with every byte in its place.
            if offset == 0 and text.startswith(BOM_UTF8):
                text = b"   " + text[3:]
            text = text.replace(b"\r\n", b" \n").replace(b"\r", b"\n") if b"\r" in text else text
            text = blanked(text if text.endswith(b"\n") else text + b"\n", span.first_line + lines, skipped)
            telling, lines = telling or telling_line(text), lines + count_of(text, LF)
            for case, ending in enumerate(endings):
                opening = (dialect.quote or "").encode() * ending.inside
                end = dialect.last_end(opening + text) - len(opening)
                endings[case] = (
                    Ending(end < len(text), offset + end, lines - text.count(LF, end))
                    if end > 0
                    else ending._replace(inside=True)
                )
            offset += len(text)
    return Scan(lines, endings, telling)


def _record_spans(scans: Sequence[Scan], size: int) -> list[Span]:
    spans, start, inside, line = [], Span(), False, 1
    for scan in scans[:-1]:
        inside, offset, lines = scan.endings[inside]
        if offset is not None and offset < size:
            spans.append(start._replace(stop=offset))
            start = Span(offset, None, line + lines)
        line += scan.lines
    return [*spans, start]
