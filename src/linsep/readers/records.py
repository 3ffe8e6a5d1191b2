"""Where the records and cells of delimited text begin and end, by the rules of Python's csv module."""

import contextlib
import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np

from linsep.errors import InputError
from linsep.readers.limits import MAX_LINE_BYTES
from linsep.readers.text import LF, Block

DELIMITERS = "\t;|,"  # of two that fit a file equally well, the earlier is taken
NO_DELIMITER = "\x1f"  # a character that no text holds
SNIFFED_ROWS = 100


class Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def filled(self) -> int:
        return sum(1 for cell in self.cells if cell.strip())

    @property
    def next_line(self) -> int:
        return self.line + 1 + "".join(self.cells).count("\n")


@dataclass(frozen=True)
class Dialect:
    """A quote opens a cell only at its start, after any spaces. Elsewhere it is text, like an inch mark."""

    delimiter: str  # a space stands for any run of spaces and tabs
    quote: str | None = '"'

    def rows(self, text: str, name: str, first_line: int = 1) -> Iterator[Row]:
        """Yield the records, each with the line where it begins. A blank line is none."""
        csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_LINE_BYTES))
        lines = text.removesuffix("\n").split("\n")
        if self.delimiter == " ":
            lines = [line.replace("\t", " ").strip() for line in lines]
        reader = csv.reader(
            (line + "\n" for line in [*lines, ""]),  # a quote that never closes swallows the extra line too
            delimiter=self.delimiter,
            quotechar=self.quote,
            quoting=csv.QUOTE_MINIMAL if self.quote else csv.QUOTE_NONE,
            skipinitialspace=True,
        )
        done = 0
        for cells in reader:
            if cells and reader.line_num > len(lines):
                raise stray_quote(name, first_line + done, "opens and never closes")
            if len(cells) > 1 or (cells and lines[done].strip()):
                yield Row(first_line + done, cells)
            done = reader.line_num

    def first_rows(self, head: str, count: int) -> list[Row]:
        rows: list[Row] = []
        # The head may end inside a quote. If the file does too, reading it says so.
        with contextlib.suppress(InputError):
            rows.extend(islice(self.rows(head, ""), count))
        return rows

    def whole_records(self, blocks: Iterable[Block], name: str) -> Iterator[Block]:
        """The same lines, in blocks that never end inside quotes."""
        rest = Block(b"", 0, 0)
        for block in blocks:
            if rest.text:
                block = Block(rest.text + block.text, rest.first_line, rest.lines + block.lines)
            end = self.last_end(block.text)
            done = block.lines - block.text.count(LF, end)
            rest = Block(block.text[end:], block.first_line + done, block.lines - done)
            if end:
                yield Block(block.text[:end], block.first_line, done)
            if len(rest.text) > MAX_LINE_BYTES:
                limit = f"stays open past the limit of {MAX_LINE_BYTES >> 20} MB for a row"
                raise stray_quote(name, rest.first_line, limit)
        if rest.text:
            raise stray_quote(name, rest.first_line, "opens and never closes")

    def last_end(self, text: bytes) -> int:
        """Where the last whole record ends, or 0. The text is whole lines, and begins with a record."""
        end = len(text)
        while self.quote and (last := text.rfind(self.quote.encode(), 0, end)) >= 0:
            # Only the cells after the last certain point need a look, and those are few.
            certain = self._outside.match(text, 0, last + 2)
            stop = text.index(b"\n", last) + 1
            reached = self._cells.match(text, certain.end() if certain else 0, stop).end()  # type: ignore[union-attr]
            if reached == stop:
                break
            end = text.rfind(b"\n", 0, reached) + 1
        return end

    def _pattern(self, pattern: str) -> re.Pattern[bytes]:
        """Compile a pattern in which D stands for the delimiter and Q for the quote."""
        marks = {"D": self._delimiters, "Q": self.quote or ""}
        return re.compile(re.sub("[DQ]", lambda mark: re.escape(marks[mark[0]]), pattern).encode(), re.DOTALL)

    @property
    def _delimiters(self) -> str:
        return " \t" if self.delimiter == " " else self.delimiter

    @cached_property
    def _outside(self) -> re.Pattern[bytes]:
        """Up to the last odd run of quotes after other text. It closes a cell or is text: it opens none."""
        return self._pattern(r".*[^D\nQ ]Q(?:QQ)*+(?!Q)")

    @cached_property
    def _cells(self) -> re.Pattern[bytes]:
        """Whole cells, up to the end or to one whose quote stays open. It may start after a quote."""
        return self._pattern(r"(?:(?<=Q)[^D\n]*+[D\n])?+(?: *+(?:Q(?:[^Q]++|QQ)*+Q|(?!Q))[^D\n]*+[D\n])*+")

    def closes_cleanly(self, record: bytes) -> bool:
        """Whether each cell of several lines ends at its closing quote."""
        return bool(self._clean.fullmatch(record))

    @cached_property
    def _clean(self) -> re.Pattern[bytes]:
        return self._pattern(r"(?: *+(?:Q(?:[^Q]++|QQ)*+Q *|(?:Q(?:[^Q\n]++|QQ)*+Q|(?!Q))[^D\n]*+)[D\n])*+")

    def paired_quotes(self, text: bytes) -> np.ndarray | None:
        """Where the quotes are, if they pair up around whole cells, as a program writes them.

        There are none if no quote opens a cell. None means that they are irregular.
        """
        if not self.quote or self.quote.encode() not in text:
            return np.empty(0, int)
        array = np.frombuffer(text, np.uint8)
        quotes = np.flatnonzero(array == ord(self.quote))
        borders = np.zeros(256, bool)
        borders[[LF, ord(self.delimiter), ord(self.quote)]] = True
        # The byte "before" the first is the last, which is a line feed.
        if (
            len(quotes) % 2 == 0
            and borders[array[quotes[::2] - 1]].all()
            and borders[array[quotes[1::2] + 1]].all()
        ):
            return quotes
        borders[list(b" \t")] = True
        return None if borders[array[quotes - 1]].any() else quotes[:0]


def stray_quote(name: str, line: int, problem: str, more: str = "") -> InputError:
    return InputError(
        f"{name}, line {line:,}: a quotation mark {problem}. Correct it, or give --quote none if quotation "
        f"marks are ordinary text in this file{more}."
    )


def find_delimiter(head: str, quote: str | None, trained: str | None = None) -> str:
    """The character that splits the most rows into equally many cells."""
    if declared := re.match(r'"?sep=([^\n"])"?\n', head):
        return declared[1] if declared[1].isascii() else ","
    head = head[: max(2**17, head.find("\n") * 4)]
    marks = DELIMITERS + ("" if trained in (None, " ", "none") else trained)
    fits = {mark: _fit(head, Dialect(mark, quote)) for mark in marks if mark in head}
    # A model's own delimiter wins a tie, unless it is the comma, which may be a decimal mark here.
    best = max(fits, key=lambda mark: (fits[mark][0], mark == trained != ",", fits[mark][1]), default=None)
    if best and best != "," and fits[best][0]:
        return best
    lines = [line[:5000] for line in head.split("\n", SNIFFED_ROWS)[:SNIFFED_ROWS] if line.strip()]
    spaced = sum(bool(re.search(r"[^\s,;|][ \t]+[^\s,;|]", line)) for line in lines) > len(lines) / 2
    # Between spaces, commas may all be decimal marks.
    words = (word for line in lines for word in line.split() if "," in word)
    commas_part = best and fits[best][0] and not all(re.fullmatch(r"[-+]?\d+,\d+", word) for word in words)
    return " " if spaced and not commas_part else ","


def _fit(head: str, dialect: Dialect) -> tuple[float, float]:
    """The share of rows that have the commonest width and, to break a tie, how much cells look like cells."""
    rows = [row.cells for row in dialect.first_rows(head, SNIFFED_ROWS)]
    widths = Counter(len(cells) for cells in rows if len(cells) > 1)
    if not widths or widths.total() < len(rows) / 2:
        return 0, 0
    some = [cell for cells in rows for cell in cells[:20]]
    numbers = sum(bool(re.fullmatch(r" *-?\d+([.,]\d+)? *", cell)) for cell in some)
    with_delimiters = sum(bool(re.search(r"[\t;|]|(?<!\d),|,(?!\d)", cell)) for cell in some)
    return max(widths.values()) / len(rows), (numbers - with_delimiters) / len(some)
