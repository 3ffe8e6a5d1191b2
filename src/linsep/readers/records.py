"""Split delimited text into cells with Python's csv module, which copes with the oddest files."""

import csv
import logging
import re
from collections.abc import Iterable, Iterator, Sequence

from linsep.errors import InputError
from linsep.readers.cells import is_number
from linsep.readers.layout import Row
from linsep.readers.limits import MAX_LINE_BYTES
from linsep.readers.names import Finder, quoted

NO_DELIMITER = "\x1f"  # a character that no text holds


def find_delimiter(head: str, columns: Sequence[str] = ()) -> str:
    """`columns` are those that a model needs."""
    first = head.lstrip().partition("\n")[0].strip().strip('"')
    if len(columns) == 1 and Finder(columns, "").position(first) is not None:
        return NO_DELIMITER  # the spaces and commas below a lone name are part of the cells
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


def without_notes(rows: Iterable[Row], width: int, name: str) -> list[Row]:
    """Leave out comments, and lone texts that an empty line sets apart from the table, as a footer is."""
    kept: list[Row] = []
    notes: list[Row] = []
    for row in rows:
        cells = row.cells
        apart = bool(kept) and row.line > kept[-1].line + 1 + "".join(kept[-1].cells).count("\n")
        lone = len(cells) == 1 and apart and not is_number(cells[0].strip())
        (notes if len(cells) != width and (lone or cells[0].partition(" ")[0] == "#") else kept).append(row)
    if notes:
        more = f", and {len(notes) - 1:,} more" if len(notes) > 1 else ""
        logging.getLogger("linsep").warning(
            f"{name}, line {notes[0].line:,}: skipped the note {quoted(notes[0].cells[0])}{more}."
        )
    return kept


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
