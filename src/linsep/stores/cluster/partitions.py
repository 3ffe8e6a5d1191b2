"""Divide the input among the workers. How it is divided depends on the input alone."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import partial
from itertools import accumulate, chain, zip_longest
from pathlib import Path
from typing import Any

from dask.delayed import Delayed

from linsep.readers.data_frames import frame_reader
from linsep.readers.delimited import DelimitedReader
from linsep.readers.files import File
from linsep.readers.formats import LibsvmReader, ParquetReader
from linsep.readers.options import ReadOptions
from linsep.readers.reader import Reader, Request
from linsep.readers.source import Source
from linsep.readers.table import Table
from linsep.stores.cluster.cuts import Cut, cuts_of, scan
from linsep.stores.cluster.pieces import Piece, PieceTables
from linsep.stores.cluster.tasks import as_task, each, gather, keep
from linsep.threads import split

PIECE_BYTES = 1 << 27
SMALL_PIECE_BYTES = 1 << 21  # more than the head of a file, from which its layout is judged
FEW_PIECES = 8


def piece_bytes(total: int) -> int:
    """A small input is still cut a few times, so that a few workers can share it."""
    return min(PIECE_BYTES, max(SMALL_PIECE_BYTES, -(-total // FEW_PIECES)))


def of_source(source: Source, spelled: Collection[int]) -> list[Delayed]:
    """Tasks that each give an iterable of tables. The `spelled` columns stay text."""
    if not source.paths:
        tables = source.chunks(spelled, chunk_bytes=piece_bytes(source.memory_estimate or 0))
        return [as_task([table]) for table in tables]
    wholes = [Piece(path.resolve(), str(path), path.stat().st_size) for path in source.paths]
    size = piece_bytes(sum(whole.size for whole in wholes))
    cuts = gather([_cuts(whole, round(whole.size / size), source) for whole in wholes])
    pieces = chain.from_iterable(map(_pieces, wholes, cuts))
    header = source.without_rows()
    return [as_task(PieceTables(piece, header, spelled)) for piece in pieces]


def _pieces(whole: Piece, cuts: list[Cut]) -> Iterator[Piece]:
    for cut, stop in zip_longest(cuts, (cut.offset for cut in cuts[1:])):
        yield replace(whole, start=cut.offset, stop=stop, lines_before=cut.lines)


def _cuts(whole: Piece, count: int, source: Source) -> Any:
    """Where to cut a file into about `count` pieces, or a task that finds that out."""
    if count < 2:
        return [Cut(0, 0)]
    reader = source.reader_of(file := File(Path(whole.name)))
    if file.is_gzip:
        return [Cut(0, 0)]
    if isinstance(reader, ParquetReader):
        # Compression can hide most of a Parquet file's size.
        count = max(count, (reader.memory_estimate or 0) // PIECE_BYTES)
        return [Cut(rows.start, rows.start) for rows in split(reader.rows, count)]
    quoted = isinstance(reader, DelimitedReader)
    if not (isinstance(reader, LibsvmReader) or _has_plain_line_ends(reader)):
        return [Cut(0, 0)]
    scans = [as_task(partial(_scan, whole, stretch))() for stretch in split(whole.size, count)]
    return as_task(cuts_of)(scans, quoted, whole.size)


def _has_plain_line_ends(reader: Reader) -> bool:
    """Whether lines can be found among the file's bytes, without decoding those before them."""
    return isinstance(reader, DelimitedReader) and b"\n".decode(reader.text.encoding, "replace") == "\n"


def _scan(whole: Piece, stretch: slice) -> Any:
    return scan(whole.checked_path(), stretch.start, stretch.stop)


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
