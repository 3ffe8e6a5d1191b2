"""Tell a file's format from its first bytes, and read Parquet and LIBSVM."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import numpy as np

from linsep.errors import InputError
from linsep.readers.files import File
from linsep.readers.libsvm import CHUNK_BYTES, looks_like_libsvm, read_libsvm
from linsep.readers.names import unique_names
from linsep.readers.options import Expected, ReadOptions
from linsep.readers.reader import Reader, Request, typed_table, with_cells
from linsep.readers.table import Table, Text
from linsep.readers.text import TextFile

if TYPE_CHECKING:
    import polars as pl

PARQUET_SLICE_BYTES = 2**26
WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
NOT_READ = {
    rb"BZh\d1AY": "compressed with bzip2. Unpack it, or use gzip",
    rb"\xfd7zXZ": "compressed with xz. Unpack it, or use gzip",
    rb"\x28\xb5\x2f\xfd": "compressed with Zstandard. Unpack it, or use gzip",
    rb"(?s).{257}ustar": "a tar archive. Unpack it",
    rb"\x80[\x02-\x05]|\x93NUMPY|ARROW1|\x89HDF|\x89PNG|\xff\xd8\xff|%PDF|SQLite format": (
        "not a table that linsep reads. Save the data as CSV or Parquet"
    ),
    rb'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:': "JSON. Give a table, such as CSV or Parquet",
    rb"(?i)\s*<(!doctype|html|\?xml)": "a web page or XML. Download the raw data file",
    rb"version https://git-lfs": "a Git LFS pointer. Fetch the data with `git lfs pull`",
}


def open_file(file: File, options: ReadOptions, expected: Expected | None) -> Reader:
    for start, verdict in NOT_READ.items():
        if re.match(start, file.head):
            raise InputError(f"{file.name} is {verdict}.")
    if file.head.startswith(b"PAR1\x15"):
        return ParquetReader(file, options)
    if file.head.startswith(WORKBOOKS):
        from linsep.readers.workbook import open_workbook

        return open_workbook(file, options, expected)
    if options.delimiter is None and looks_like_libsvm(file.head):
        return LibsvmReader(file)
    text = TextFile(file, options.encoding)
    if re.match(r"(?:\s|%.*)*+@relation", text.head, re.IGNORECASE):
        from linsep.readers.arff import ArffReader

        return ArffReader(text)
    from linsep.readers.delimited import DelimitedReader

    return DelimitedReader(text, options, expected)


class ParquetReader(Reader):
    def __init__(self, file: File, options: ReadOptions) -> None:
        import polars as pl

        self.name, self.decimal = file.name, options.decimal
        with self._explained():
            scan = pl.scan_parquet(file.whole(), glob=False, hive_partitioning=False)
            # pandas stores its index as a last column, where the label is expected.
            self.scan = scan.select(pl.exclude(r"^__index_level_\d+__$", "__null_dask_index__"))
            self.columns = unique_names(self.scan.collect_schema().names())
            self.rows = scan.select(pl.len()).collect().item()
        self.memory_estimate = 8 * self.rows * (len(self.columns) + 1)

    def chunks(self, request: Request) -> Iterator[Table]:
        done = 0
        step = max(1, request.size(len(self.columns)) // (8 * len(self.columns)))
        with self._explained():
            for frame in self._frames(step):
                lines = np.arange(done + 1, done + frame.height + 1)
                done += frame.height
                self.progress = done / max(self.rows, 1)
                yield typed_table(self, frame, lines, request, decimal=self.decimal)
            if done != self.rows:
                raise OSError(f"it holds {done:,} of its {self.rows:,} rows")

    def _frames(self, step: int) -> Iterator[pl.DataFrame]:
        # Polars' own batches read ahead without bound; a slice reads only the row groups that it needs.
        span = max(step, PARQUET_SLICE_BYTES // (8 * len(self.columns)))
        for start in range(0, max(self.rows, 1), span):
            frame = self.scan.slice(start, span).collect(engine="in-memory")
            yield from frame.iter_slices(step) if frame.height else [frame]

    @contextmanager
    def _explained(self) -> Iterator[None]:
        from polars.exceptions import PanicException, PolarsError

        try:
            yield
        except (PolarsError, PanicException, OSError) as error:
            reason = str(error).partition("\n")[0]
            raise InputError(f"{self.name} is a damaged Parquet file ({reason}). Write it again.") from None


class LibsvmReader(Reader):
    columns = ("label",)
    named, indexed = False, True

    def __init__(self, file: File) -> None:
        self.file, self.name = file, file.name
        if file.size is not None:
            head_in_memory = 12 * file.head.count(b":") + 20 * file.head.count(b"\n")
            self.memory_estimate = file.size * head_in_memory // len(file.head)

    def chunks(self, request: Request) -> Iterator[Table]:
        with self.file.open() as stream:
            for X, labels, lines in read_libsvm(stream, self.name, request.chunk_bytes or CHUNK_BYTES):
                self.progress = self.file.progress
                texts = {0: Text.of_numbers(labels)}
                table = Table(self.name, self.columns, X, np.array([-1]), texts, lines, False, indexed=True)
                yield with_cells(table) if request.cells else table
