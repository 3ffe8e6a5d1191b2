"""Read delimited text. Polars parses each block that is regular, and the csv module any other."""

from __future__ import annotations

import contextlib
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from statistics import mode

import numpy as np
import polars as pl

from linsep.read_ahead import read_ahead
from linsep.readers.cells import GAPS, is_number
from linsep.readers.records import UnclosedQuote, find_delimiter, fitted, split_rows, without_notes
from linsep.readers.frames import from_polars
from linsep.readers.layout import SAMPLE_ROWS, Row, find_layout
from linsep.readers.options import Expected, ReadOptions
from linsep.readers.reader import Reader, Request
from linsep.readers.table import Table
from linsep.readers.text import TextFile
from linsep.threads import CORES

THREADS = min(CORES, 4)
SPACE, LF = b" \n"


class DelimitedReader(Reader):
    def __init__(self, text: TextFile, options: ReadOptions, expected: Expected | None) -> None:
        self.text, self.name = text, text.name
        self.delimiter = options.delimiter or find_delimiter(text.head, expected.used if expected else ())
        self.layout = find_layout(self._first_rows(), self.name, options, expected, self.delimiter)
        self.columns, self.named = self.layout.columns, self.layout.named
        self.settled = {
            "encoding": text.encoding,
            "delimiter": self.delimiter,
            "decimal": self.layout.decimal,
        }
        sample = [row.cells for row in self.layout.sample[:100]]
        self.raw_width = mode(map(len, sample)) if sample else len(self.columns)
        self.numeric = {j for j in range(len(self.columns)) if self._parses(sample, j)}
        gaps = Counter(cell for row in sample for cell in row if cell and cell in GAPS)
        self.gap = max(gaps, key=gaps.__getitem__, default=None)  # how this file spells a gap
        if text.file.size is not None:
            rows = text.file.size * (text.head.count("\n") + 1) // len(text.file.head)
            self.memory_estimate = rows * 8 * (len(self.columns) + 1)

    def _first_rows(self) -> list[Row]:
        rows: list[Row] = []
        # The head may end inside a quote. If the file does too, reading it says so.
        with contextlib.suppress(UnclosedQuote):
            rows.extend(islice(split_rows(self.text.head, self.delimiter, self.name), SAMPLE_ROWS))
        return rows

    def _parses(self, sample: list[list[str]], column: int) -> bool:
        """Whether Polars can be expected to read the column as numbers."""
        cells = [row[column] for row in sample if column < len(row) and row[column] not in GAPS]
        try:
            return bool([float(cell.replace(self.layout.decimal or ".", ".")) for cell in cells])
        except ValueError:
            return False

    def chunks(self, request: Request) -> Iterator[Table]:
        self.progress = self.text.file.progress
        for table in read_ahead(
            lambda job: self._parse(*job, request), self._blocks(request), THREADS, THREADS
        ):
            self.progress = self.text.file.progress
            yield table

    def _blocks(self, request: Request) -> Iterator[tuple[bytes, int, int]]:
        """Blocks of the rows below the header, each with its first line and number of lines."""
        line, any_rows = 1, False
        for block in self.text.blocks(request.size(len(self.columns)), quote=b'"'):
            if line < self.layout.first_line:
                *above, block = block.split(b"\n", self.layout.first_line - line)
                line += len(above)
            if block:
                count, any_rows = _count(block, "\n"), True
                yield block, line, count
                line += count
        if not any_rows:
            yield b"", line, 0

    def _parse(self, block: bytes, first_line: int, count: int, request: Request) -> Table:
        numeric = set() if request.cells else self.numeric.difference(request.spelled)
        # Polars takes a point for a decimal mark even where it separates thousands.
        if self.layout.decimal == "," and b"." in block:
            numeric = set()
        lines = np.arange(first_line, first_line + count)
        frame = self._with_polars(block, count, numeric)
        if frame is None:
            squeezed, filled = _squeezed(block, self.delimiter)
            lines = lines[filled]
            if squeezed != block:
                frame = self._with_polars(squeezed, len(lines), numeric)
            if frame is None and numeric:
                frame = self._with_polars(squeezed, len(lines), set())
        if frame is None:
            found = split_rows(block.decode(), self.delimiter, self.name, first_line)
            rows = without_notes(found, len(self.columns), self.name)
            cells = [fitted(row, len(self.columns), self.delimiter, self.name) for row in rows]
            frame = pl.DataFrame(cells, dict.fromkeys(self.columns, pl.String), orient="row")
            lines = np.array([row.line for row in rows], np.int64)
        if self.named and len(repeats := _repeats(self.layout.header, frame)):
            frame, lines = frame[np.delete(np.arange(len(lines)), repeats)], np.delete(lines, repeats)
        return from_polars(
            frame,
            request.spelled,
            name=self.name,
            columns=self.columns,
            lines=lines,
            missing=request.missing,
            named=self.named,
            decimal=self.layout.decimal,
            cells=frame if request.cells else None,
        )

    def _with_polars(self, block: bytes, count: int, numeric: set[int]) -> pl.DataFrame | None:
        """The block as a frame, or None unless each line is exactly one row."""
        mark, width = self.delimiter, len(self.columns)
        quotes = b'"' in block
        # Polars takes a quote after padding for text, and a tab among spaces too.
        if (b"\t" in block if mark == " " else quotes and b' "' in block) or self.raw_width < width:
            return None
        schema = {str(j): pl.Float64 if j in numeric else pl.String for j in range(self.raw_width)}
        try:
            frame = pl.read_csv(
                block,
                has_header=False,
                separator=mark,
                schema=schema,
                quote_char='"' if quotes else None,
                null_values={str(j): self.gap for j in numeric} if self.gap else None,
                decimal_comma=self.layout.decimal == ",",
            )
        except pl.exceptions.PolarsError:
            return None
        if frame.height != count or any(frame[:, j].count() for j in range(width, self.raw_width)):
            return None
        if (mark == " " and any(frame.null_count().row(0))) or _has_blank_row(frame):
            return None
        # Polars pads a short row without a word, but then some delimiters are missing.
        if frame[:, -1].has_nulls():
            texts = (series for series in frame if quotes and series.dtype == pl.String)
            in_cells = sum(series.str.count_matches(mark, literal=True).sum() for series in texts)
            if _count(block, mark) - in_cells != count * (frame.width - 1):
                return None
        return frame[:, :width].rename(dict(zip(schema, self.columns, strict=False)))


def _squeezed(block: bytes, delimiter: str) -> tuple[bytes, np.ndarray]:
    """The block without empty lines or runs of delimiting spaces, and a mask of the lines that remain."""
    runs = delimiter == " " and b'"' not in block
    text = np.frombuffer(b"\n" + (block.replace(b"\t", b" ") if runs else block), np.uint8)
    if runs:
        text = np.append(text[:1], text[1:][(text[1:] != SPACE) | ((text[:-1] != SPACE) & (text[:-1] != LF))])
        text = np.append(text[:-1][(text[:-1] != SPACE) | (text[1:] != LF)], text[-1:])
    ends = text == LF
    empty = ends[1:] & ends[:-1]
    return text[1:][~empty].tobytes(), ~empty[ends[1:]]


def _repeats(header: list[str], frame: pl.DataFrame) -> np.ndarray:
    """The rows that give the header again, as they do where files were joined."""
    if frame.width < 2 or any(dtype != pl.String for dtype in frame.dtypes) or all(map(is_number, header)):
        return np.empty(0, int)
    rows = np.arange(frame.height)
    for series, name in zip(frame, header, strict=True):
        cells = series.gather(rows).fill_null("").str.strip_chars(" \t\ufeff")
        if not len(rows := rows[(cells == name.strip()).to_numpy()]):
            break
    return rows


def _has_blank_row(frame: pl.DataFrame) -> bool:
    if any(not series.has_nulls() for series in frame if series.dtype != pl.String):
        return False
    blank = (pl.col(name).cast(pl.String).str.strip_chars().fill_null("") == "" for name in frame.columns)
    last = frame[:, -1].cast(pl.String).str.strip_chars().fill_null("") == ""
    return bool(last.any()) and frame.filter(last).select(pl.all_horizontal(blank).any()).item()


def _count(block: bytes, character: str) -> int:
    """Several times as fast as `bytes.count`, and it lets other threads run."""
    text, step = np.frombuffer(block, np.uint8), 2**18
    return sum(
        int(np.count_nonzero(text[at : at + step] == ord(character))) for at in range(0, len(text), step)
    )
