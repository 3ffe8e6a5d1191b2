"""What is known about each column after some rows, in bounded memory. Summaries of chunks add up."""

from __future__ import annotations

import copy
import math
from collections import Counter
from collections.abc import Collection, Sequence

import numpy as np

from linsep.features.column import Column
from linsep.features.encode import not_finite, slabs
from linsep.readers.cells import (
    NUMBER_GAPS,
    category_key,
    identity,
    in_other_units,
    is_ambiguous,
    is_number,
    to_number,
)
from linsep.readers.limits import MAX_CATEGORIES, MAX_CLASSES
from linsep.readers.table import Table, Text

YEARS = 1500, 2100


class Values:
    """The different values of a text column."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self.forgotten = 0  # cells that held numbers too varied to list
        self.overflowed = False  # too varied even without those, so no longer counted
        self.odd: tuple[str, str] | None = None  # the place and text of the first cell that is no number
        self.pairs: set[tuple[str | None, str | None]] | None = set()  # with the label, while they are few

    def add(self, table: Table, text: Text, label: Text | None) -> None:
        if self.overflowed:
            return
        chunk = Values()
        counts = text.counts()
        for value, count in zip(text.values, counts.tolist(), strict=True):
            if count and value is not None:
                chunk.counts[value] += count
        if self.odd is None and (odd := _odd_values(chunk.counts, table.decimal)):
            row = int(np.array([value in odd for value in text.values])[text.codes].argmax())
            chunk.odd = table.where(row), str(text.values[text.codes[row]])
        if label is None or self.pairs is None or len(chunk.counts) > MAX_CLASSES:
            chunk.pairs = None
        else:
            step = len(label.values)
            codes = text.codes.astype(np.int64) * step + label.codes
            seen = np.flatnonzero(np.bincount(codes)) if len(counts) * step < 2**20 else np.unique(codes)
            chunk.pairs = {(text.values[code // step], label.values[code % step]) for code in seen.tolist()}
        self.merge(chunk)

    def merge(self, other: Values) -> None:
        self.counts.update(other.counts)
        self.forgotten += other.forgotten
        self.odd = self.odd or other.odd
        self.pairs = None if self.pairs is None or other.pairs is None else self.pairs | other.pairs
        if self.pairs and len(self.pairs) > 2 * MAX_CLASSES:
            self.pairs = None
        if len(self.counts) > MAX_CATEGORIES:
            self.forgotten += sum(self.counts.pop(value) for value in list(filter(is_number, self.counts)))
        self.overflowed |= other.overflowed or len(self.counts) > MAX_CATEGORIES

    def categories(self, decimal: str | None) -> tuple[str, ...]:
        """The commonest spelling of each category, in order."""
        spellings: dict[str, str] = {}
        for value in sorted(self.counts, key=lambda value: (-self.counts[value], value)):
            spellings.setdefault(category_key(value, decimal), identity(value, decimal))
        return tuple(sorted(spellings.values(), key=natural_order))


def _odd_values(counts: Counter[str], decimal: str | None) -> set[str]:
    """What keeps a column from being numbers. An ambiguous comma is named only if all else is a number."""
    odd = {value for value in counts if to_number(value, decimal) is None}
    return {value for value in odd if not is_ambiguous(value)} or odd or in_other_units(counts)


def natural_order(value: str) -> tuple[bool, float, str]:
    """Numbers by size, then text."""
    number = to_number(value, ".")
    return (True, 0.0, value) if number is None or math.isnan(number) else (False, number, value)


class Summary:
    """Covers the columns at `positions`. Those in `as_text` count as text even where they hold numbers."""

    def __init__(self, positions: Sequence[int], as_text: Collection[int] = ()) -> None:
        self.positions, self.as_text = np.array(positions, np.intp), set(as_text)
        width = max(positions, default=0) + 1
        self.rows = 0
        self.decimal: str | None = None
        self.values: dict[int, Values] = {}
        self.gaps = np.zeros(width, np.int64)
        self.numbers = np.zeros(width, np.int64)  # the cells that were read as numbers, and of those:
        self.total, self.low, self.high = np.zeros(width), np.full(width, np.inf), np.full(width, -np.inf)
        self.whole = np.ones(width, bool)  # whether all are integers
        self.counting = np.ones(width, bool)  # whether they also rise as row numbers do

    def add(self, table: Table, label: Text | None = None) -> None:
        self.rows += len(table)
        self.decimal = self.decimal or table.decimal
        is_text = np.isin(self.positions, [*table.texts, *self.as_text, *table.declared])
        for position in self.positions[is_text].tolist():
            text = table.text(position)
            self.gaps[position] += text.counts()[[value is None for value in text.values]].sum()
            self.values.setdefault(position, Values()).add(table, text, label)
        if len(table) and len(numeric := self.positions[~is_text]):
            (self._add_sparse if table.is_sparse else self._add_dense)(table, numeric)

    def _add_dense(self, table: Table, positions: np.ndarray) -> None:
        block, slots = table.numbers, table.slots[positions]
        with np.errstate(over="ignore", invalid="ignore"):
            total, low, high = _down(np.add, block), _down(np.fmin, block), _down(np.fmax, block)
            gaps = np.zeros(block.shape[1], np.int64)
            if len(gapped := np.flatnonzero(np.isnan(total))):
                total[gapped] = 0
                for rows in slabs(*block.shape):
                    part = block[rows].T[gapped]
                    missing = np.isnan(part)
                    part[missing] = 0
                    gaps[gapped] += missing.sum(axis=1)
                    total[gapped] += part.sum(axis=1)
        self._add_numbers(table, positions, gaps[slots], total[slots], low[slots], high[slots])
        landmarks = np.array([low, high, total])[:, slots]
        self.whole[positions] &= (np.floor(landmarks) == landmarks).all(axis=0)
        # Only a column that spans as many integers as it has rows can number them.
        spans = high[slots] >= low[slots] + len(table) - 1
        self.counting[positions] &= self.whole[positions] & spans & (low[slots] >= 0) & (gaps[slots] == 0)
        for position in positions[self.counting[positions]].tolist():
            numbers = table.number(position)
            steps = np.diff(numbers)
            rises = (numbers <= table.lines).all() and ((steps > 0) == (np.diff(table.lines) > 0)).all()
            years = YEARS[0] <= numbers[0] and numbers[-1] <= YEARS[1]
            self.counting[position] = rises or (not years and (steps == np.diff(table.lines)).all())

    def _add_sparse(self, table: Table, positions: np.ndarray) -> None:
        block, slots = table.numbers, table.slots[positions]
        missing = np.isnan(block.data)
        values = np.where(missing, 0, block.data)
        gaps = np.bincount(block.indices[missing], minlength=block.shape[1])
        total, high = np.bincount(block.indices, values, block.shape[1]), np.zeros(block.shape[1])
        np.maximum.at(high, block.indices, abs(values))
        self._add_numbers(table, positions, gaps[slots], total[slots], -high[slots], high[slots])
        self.whole[positions] = self.counting[positions] = False

    def _add_numbers(self, table: Table, positions: np.ndarray, *found: np.ndarray) -> None:
        gaps, total, low, high = found
        for position in positions[np.isinf(low) | np.isinf(high)][:1].tolist():
            row = int(np.isinf(table.number(position)).argmax())
            raise not_finite(table.where(row), table.columns[position], np.inf)
        self.gaps[positions] += gaps
        self.numbers[positions] += len(table) - gaps
        with np.errstate(over="ignore", invalid="ignore"):
            self.total[positions] += total
        self.low[positions] = np.fmin(self.low[positions], low)
        self.high[positions] = np.fmax(self.high[positions], high)

    def __add__(self, other: Summary) -> Summary:
        both = copy.deepcopy(self)
        both.merge(other)
        return both

    def merge(self, other: Summary) -> None:
        self.rows += other.rows
        self.decimal = self.decimal or other.decimal
        for position, values in other.values.items():
            self.values.setdefault(position, Values()).merge(values)
        self.gaps += other.gaps
        self.numbers += other.numbers
        self.total += other.total
        self.low, self.high = np.fmin(self.low, other.low), np.fmax(self.high, other.high)
        self.whole &= other.whole
        self.counting &= other.counting

    def column(self, position: int, name: str, kind: str) -> Column:
        if kind == "number":
            return Column(name, fill=self._mean(position))
        categories = self.values[position].categories(self.decimal) if kind == "category" else ()
        gap = bool(self.gaps[position]) or (kind == "category" and not categories)
        return Column(name, kind, categories=categories, gap=gap)

    def gaps_in(self, position: int, kind: str) -> int:
        words = self.values[position].counts if kind == "number" and position in self.values else Counter()
        return int(self.gaps[position]) + sum(words[word] for word in NUMBER_GAPS)

    def _mean(self, position: int) -> float:
        count, total = int(self.numbers[position]), float(self.total[position])
        size = max(abs(self.low[position]), abs(self.high[position])) if count else 0.0
        for value, repeats in self.values.get(position, Values()).counts.items():
            if (number := to_number(value, self.decimal)) is not None and math.isfinite(number):
                count, total, size = count + repeats, total + repeats * number, max(size, abs(number))
        if not size or not math.isfinite(total):
            return 0.0
        # Ten digits, so that the order in which chunks were summed does not show.
        return round(total / count, 10 - math.ceil(math.log10(size))) + 0.0


def _down(operation: np.ufunc, block: np.ndarray) -> np.ndarray:
    """Reduce each column. NumPy is slow on short rows, so runs of them are first taken as one."""
    rows, width = block.shape
    run = 2048 // width
    if run < 2 or rows < 4 * run or not block.flags.c_contiguous:
        return operation.reduce(block)
    even = rows - rows % run
    folded = operation.reduce(block[:even].reshape(-1, run * width)).reshape(run, width)
    return operation.reduce(np.concatenate([folded, block[even:]]))
