"""Split delimited text into cells with Python's csv module, which copes with the oddest files."""

import csv
import re
from collections.abc import Iterator

from linsep.data.limits import MAX_LINE_BYTES
from linsep.data.readers.layout import Row
from linsep.errors import InputError


def find_delimiter(head: str) -> str:
    if declared := re.match(r'"?sep=(.)"?\n', head):
        return declared[1]
    lines = [line[:5000] for line in head.split("\n", 100)[:100] if line.strip()]
    candidates = [mark for mark in ",;\t|" if sum(mark in line for line in lines) >= len(lines) / 2]
    spaced = sum(bool(re.search(r"[^\s,;|][ \t]+[^\s,;|]", line)) for line in lines) > len(lines) / 2
    if not candidates:
        return " " if spaced else ","
    if spaced and candidates == [","]:
        words = (word for line in lines for word in line.split() if "," in word)
        return " " if all(re.fullmatch(r"[-+]?\d+,\d+", word) for word in words) else ","
    if len(candidates) == 1:
        return candidates[0]
    # Imported only for a real choice, since that takes longer than reading a small file.
    from clevercsv import Detector

    sample = "\n".join(lines[-30:]).replace("\0", "") + "\n"
    dialect = Detector().detect(sample, delimiters=candidates)
    return dialect.delimiter if dialect and dialect.delimiter in candidates else candidates[-1]


def split_rows(text: str, delimiter: str, name: str, first_line: int = 1) -> Iterator[Row]:
    """Yield the rows that are not blank, each with the line where it begins."""
    csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_LINE_BYTES))
    lines = text.removesuffix("\n").split("\n")
    if delimiter == " ":
        lines = [line.replace("\t", " ").strip() for line in lines]
    # A quote that is never closed swallows this extra line too.
    reader = csv.reader((line + "\n" for line in [*lines, ""]), delimiter=delimiter, skipinitialspace=True)
    done = 0
    for cells in reader:
        if cells and reader.line_num > len(lines):
            raise UnclosedQuote(
                f"{name}, line {first_line + done:,}: a quotation mark opens and never closes. "
                "Close or remove it."
            )
        if "".join(cells).strip():
            yield Row(first_line + done, cells)
        done = reader.line_num


class UnclosedQuote(InputError):
    pass


def fitted(row: Row, width: int, delimiter: str, name: str) -> list[str]:
    """The row's cells, which must be as many as the table's columns."""
    cells = row.cells
    if len(cells) > width:
        if not "".join(cells[width:]).strip():
            return cells[:width]
        # Columns lined up by eye take two tabs after a short value.
        if delimiter == "\t" and row.filled == width:
            return [cell for cell in cells if cell.strip()]
    if len(cells) != width:
        mend = (
            "Complete or remove the line" if len(cells) < width else "Put quotes around text that holds one"
        )
        raise InputError(
            f"{name}, line {row.line:,}: expected {width:,} cells separated by {delimiter!r}, but found "
            f"{len(cells):,}. {mend}, or give another --delimiter."
        )
    return cells
