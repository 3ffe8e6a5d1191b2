"""Rows in memory: one block of numbers, and the other columns as codes into their distinct texts."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from linsep.errors import InputError
from linsep.readers.cells import is_ambiguous, is_number, spell, tidy, to_number
from linsep.readers.names import quoted

if TYPE_CHECKING:
    import polars as pl


class Text(NamedTuple):
    """Row i holds `values[codes[i]]`. A value is tidy, or None for a gap; it may repeat or go unused."""

    values: Sequence[str | None]
    codes: np.ndarray

    @classmethod
    def of_numbers(cls, numbers: np.ndarray, decimal: str | None = None) -> Text:
        distinct, codes = np.unique(numbers, return_inverse=True)
        return cls([tidy(spell(number, decimal)) for number in distinct.tolist()], codes.astype(np.int32))

    def counts(self) -> np.ndarray:
        return np.bincount(self.codes, minlength=len(self.values))

    def first_row(self, code: int) -> int:
        return int(np.argmax(self.codes == code))


@dataclass
class Table:
    """Column j is `texts[j]` if there is one, else `numbers[:, slots[j]]`, where NaN is a gap.

    LIBSVM data is `indexed`: its only column is the label, and `numbers[:, j]` is the file's index j.
    """

    name: str
    columns: Sequence[str]
    numbers: Any  # a 2-D float64 array, or a CSR array
    slots: np.ndarray
    texts: dict[int, Text]
    lines: np.ndarray
    named: bool = True  # whether the names come from the data
    indexed: bool = False
    decimal: str | None = None
    declared: dict[int, str] = field(default_factory=dict)  # "boolean", "category" or "text", by a schema
    unit: str = "line"
    owned: bool = True  # False if `numbers` is the caller's own array
    files: Sequence[str] = ()  # after joining several files: their names, and the one each row is from
    origins: np.ndarray | None = None
    cells: pl.DataFrame | None = None  # the original cells, if they were asked for
    notes: tuple[str, ...] = ()  # what was skipped or assumed, each with the option that undoes it
    weights: np.ndarray | None = None  # of the rows, if the file gives them
    # For each column, the spellings of a missing value, such as NA, that stood in quotes.
    quoted: dict[int, set[str]] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.lines)

    @property
    def is_sparse(self) -> bool:
        return not isinstance(self.numbers, np.ndarray)

    @property
    def nbytes(self) -> int:
        """Roughly the memory that the table takes."""
        texts = sum(text.codes.nbytes + 80 * len(text.values) for text in self.texts.values())
        return self.numbers.size * (12 if self.is_sparse else 8) + texts + self.lines.nbytes

    def where(self, row: int) -> str:
        name = self.name if self.origins is None else self.files[self.origins[row]]
        return f"{name}, {self.unit} {self.lines[row]:,}"

    def take(self, rows: Any) -> Table:
        """A copy of some rows, given as indices, a mask or a slice."""
        rows = np.arange(len(self))[rows]
        return replace(
            self,
            numbers=self.numbers[rows] if self.is_sparse else self.numbers.take(rows, axis=0),
            texts={column: Text(text.values, text.codes[rows]) for column, text in self.texts.items()},
            lines=self.lines[rows],
            owned=True,
            origins=None if self.origins is None else self.origins[rows],
            cells=None if self.cells is None else self.cells[rows],
            weights=None if self.weights is None else self.weights[rows],
        )

    def text(self, column: int) -> Text:
        if column in self.texts:
            return self.texts[column]
        return Text.of_numbers(self.number(column), self.decimal)

    def number(self, column: int) -> np.ndarray:
        """A column as numbers, or an error that names the first cell that is none."""
        if column not in self.texts:
            slot = self.slots[column]
            return self.numbers[:, [slot]].toarray().ravel() if self.is_sparse else self.numbers[:, slot]
        text = self.texts[column]
        numbers = [np.nan if value is None else self._to_number(value) for value in text.values]
        unread = np.array([number is None for number in numbers], bool)[text.codes]
        if unread.any():
            row = int(unread.argmax())
            raise not_a_number(self.where(row), self.columns[column], str(text.values[text.codes[row]]))
        return np.array(numbers, np.float64)[text.codes]

    def _to_number(self, cell: str) -> float | None:
        # A learner that was fitted on a frame saw its booleans as numbers.
        return {"true": 1.0, "false": 0.0}.get(cell.lower(), to_number(cell, self.decimal))


def not_a_number(place: str, column: str, cell: str, advice: str = "") -> InputError:
    if is_ambiguous(cell):
        return InputError(
            f"{place}: the comma in {quoted(cell)} in column {quoted(column)} could mark decimals or "
            "thousands. Give --decimal comma, or --decimal point if it marks thousands."
        )
    problem = "is not in the unit of the other cells" if is_number(cell) else "is not a number"
    return InputError(
        f"{place}: {quoted(cell)} in column {quoted(column)} {problem}. "
        f"Correct the cell or leave it empty{advice}."
    )
