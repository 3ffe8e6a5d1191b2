"""A column of categories, or of yes and no."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import ClassVar

import numpy as np

from linsep.features.formulas import Inputs, Read
from linsep.features.terms import Entry, Term
from linsep.readers.cells import TRUTH, Spellings, category_key, fold, identity, is_missing
from linsep.wording import listed

NOTHING = -1  # the code of a cell that sets no feature


@dataclass(frozen=True)
class Codes(Read):
    """A whole number for each cell, by its spelling. An unknown spelling gets `NOTHING`."""

    spellings: Spellings = field(hash=False)
    if_missing: int = NOTHING

    def code(self, cell: str | None, decimal: str | None, missing: Sequence[str] | None) -> int | None:
        """None stands for a category that is new."""
        if cell not in self.spellings.codes and is_missing(cell, missing):
            return self.if_missing
        return self.spellings.find(cell or "", decimal)

    def read(self, inputs: Inputs) -> np.ndarray:
        table, known = inputs.table, self.spellings.codes
        text = table.text(inputs.positions[self.column])
        codes, counts = [self.code(cell, table.decimal, table.missing) for cell in text.values], text.counts()
        absent = [cell not in known and is_missing(cell, table.missing) for cell in text.values]
        inputs.missing[self.column] = int(counts[absent].sum())
        inputs.new[self.column] = int(counts[[code is None for code in codes]].sum())
        return np.array([NOTHING if code is None else code for code in codes], np.int32).take(text.codes)


@dataclass(frozen=True)
class Category(Term):
    """A 0/1 feature for each value, and one for a missing value if training met any.

    >>> Category("island", ("Biscoe", "Dream"), marks_missing=True).feature_names
    ['island=Biscoe', 'island=Dream', 'island=?']
    """

    categories: tuple[str, ...] = ()
    marks_missing: bool = False
    merged: tuple[str, ...] = ()  # other spellings of the categories that training met

    kind: ClassVar[str] = "category"

    @property
    def feature_names(self) -> list[str]:
        return [f"{self.name}={value}" for value in (*self.categories, *"?" * self.marks_missing)]

    @cached_property
    def codes(self) -> Codes:
        spellings = Spellings({value: code for code, value in enumerate(self.categories)}, category_key)
        merged = {cell: code for cell in self.merged if (code := spellings.find(cell)) is not None}
        if_missing = len(self.categories) if self.marks_missing else NOTHING
        return Codes(self.name, replace(spellings, codes=spellings.codes | merged), if_missing)

    @property
    def entries(self) -> Sequence[Entry]:
        return (Entry(self.codes),)

    def describe(self) -> str:
        return f"categories: {listed(self.categories)}" + "; gaps are marked" * self.marks_missing

    def statistics(self, inputs: Inputs, y: np.ndarray) -> np.ndarray:
        """The rows that set each feature."""
        return np.bincount(inputs(self.codes) + 1, minlength=self.width + 1)[1:]

    def fitted(self, counts: np.ndarray) -> Category:
        categories = tuple(value for value, count in zip(self.categories, counts, strict=False) if count)
        marks_missing = not categories or bool(self.marks_missing and counts[-1])
        return replace(self, categories=categories, marks_missing=marks_missing)


def _truth_key(cell: str, decimal: str | None = None) -> str:
    return fold(identity(cell, decimal))


YES_OR_NO = Spellings(
    {word: 0 if truth else NOTHING for word, truth in (TRUTH | {"1": True, "0": False}).items()}, _truth_key
)


@dataclass(frozen=True)
class Boolean(Term):
    """One feature, 1 for yes and 0 for no, and a second for a missing value if training met any."""

    marks_missing: bool = False

    kind: ClassVar[str] = "boolean"

    @property
    def feature_names(self) -> list[str]:
        return [self.name, f"{self.name}=?"][: 1 + self.marks_missing]

    @property
    def codes(self) -> Codes:
        return Codes(self.name, YES_OR_NO, 1 if self.marks_missing else NOTHING)

    @property
    def entries(self) -> Sequence[Entry]:
        return (Entry(self.codes),)

    def describe(self) -> str:
        return "yes or no" + "; gaps are marked" * self.marks_missing

    def statistics(self, inputs: Inputs, y: np.ndarray) -> int:
        return int(np.count_nonzero(inputs(self.codes) == 1))

    def fitted(self, missing: int) -> Boolean:
        return replace(self, marks_missing=missing > 0)
