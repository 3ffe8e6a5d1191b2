"""Count the labels of the training rows, and settle the classes or say why the column holds none."""

from __future__ import annotations

import logging
from collections import Counter, defaultdict
from collections.abc import Collection
from typing import TYPE_CHECKING, Any

import numpy as np

from linsep.errors import InputError
from linsep.features.labels import OTHER_CLASS, Labels, label_key
from linsep.features.summary import natural_order
from linsep.readers.cells import fold, is_number, spell, to_number
from linsep.readers.limits import MAX_CATEGORIES, MAX_CLASSES
from linsep.readers.names import listing, quoted
from linsep.readers.table import Table, Text

if TYPE_CHECKING:
    from linsep.data import Selection

CANDIDATE_ROWS = 2000
CANDIDATE_COLUMNS = 50  # from each end of a wide table


class LabelCounts:
    def __init__(self, source: str, column: str, selection: Selection, trusted: bool) -> None:
        """A `trusted` column holds classes however much it looks like measurements."""
        self.source, self.column, self.selection, self.trusted = source, column, selection, trusted
        self.counts: Counter[str] = Counter()  # by spelling, with the classes that are left out
        self.unlabelled = 0
        self.decimal: str | None = None
        self.declared: str | None = None
        self.candidates: list[str] | None = None
        self.wanted = {fold(self.key(label)) for label in selection.classes}

    def key(self, label: object) -> str:
        return label_key(label, self.selection.label_case == "merge", self.decimal)

    def add(self, table: Table, position: int) -> tuple[Text, np.ndarray]:
        """Count the labels. Return them, with a mask of the rows to learn from."""
        self.decimal, self.declared = self.decimal or table.decimal, table.declared.get(position)
        if self.candidates is None and len(table):
            self.candidates = [name for name in label_candidates(table) if name != self.column]
        text = table.text(position)
        for value, count in zip(text.values, text.counts().tolist(), strict=True):
            if value is None:
                self.unlabelled += count
            elif count:
                self.counts[value] += count
        if len(self.counts) > (MAX_CATEGORIES if self.wanted else MAX_CLASSES):
            raise self._no_classes(f"has more than {MAX_CLASSES:,} different values, the limit for classes")
        return text, np.array([value is not None and self._is_kept(value) for value in text.values], bool)[
            text.codes
        ]

    def _is_kept(self, label: str) -> bool:
        if not self.wanted:
            return True
        if self.selection.label_case == "keep":
            return self.key(label) in map(self.key, self.selection.classes)
        return fold(self.key(label)) in self.wanted

    def merge(self, other: LabelCounts) -> None:
        self.counts.update(other.counts)
        self.unlabelled += other.unlabelled
        self.decimal, self.declared = self.decimal or other.decimal, self.declared or other.declared
        self.candidates = other.candidates if self.candidates is None else self.candidates

    def settle(self) -> Labels:
        if not self.counts:
            if self.unlabelled:
                raise self._no_classes("is empty")
            raise InputError(f"{self.source} has no rows of data. Check that the export is complete.")
        spellings: dict[str, str] = {}  # the commonest for each key
        for value in sorted(self.counts, key=lambda value: (-self.counts[value], value)):
            spellings.setdefault(self.key(value), value)
        for label in self.selection.classes:
            self._find(label, spellings, "--classes")
        kept = sorted((key for key in spellings if self._is_kept(spellings[key])), key=natural_order)
        self._check([spellings[key] for key in kept])
        self._tell_of_equal_numbers(spellings)
        classes = self._typed([spellings[key] for key in kept])
        codes = {key: code for code, key in enumerate(kept)}
        if self.selection.positive is not None:
            positive = self._find(self.selection.positive, kept, "--positive")
            chosen, name = classes.pop(codes[positive]), spellings[positive]
            classes = [classes[0], chosen] if len(classes) == 1 else [f"not {name}", name]
            codes = {key: int(key == positive) for key in kept}
        codes |= {key: OTHER_CLASS for key in spellings if key not in codes}
        return Labels(self.column, tuple(classes), codes, self.selection.label_case == "merge")

    def _tell_of_equal_numbers(self, spellings: dict[str, str]) -> None:
        for value in filter(is_number, self.counts):
            if (usual := spellings[self.key(value)]) != value:
                logging.getLogger("linsep").warning(
                    f"{self.source}: labels that spell one number, as {quoted(usual)} and {quoted(value)} "
                    "do, are one class. If they should not be, put a letter before each."
                )
                return

    def _find(self, label: object, keys: Collection[str], option: str) -> str:
        key = self.key(label)
        alike = [other for other in keys if fold(other) == fold(key) and self.selection.label_case != "keep"]
        if key not in keys and not alike:
            raise InputError(
                f"{option} names {quoted(label)}, but the classes in column {quoted(self.column)} of "
                f"{self.source} are {listing(sorted(keys, key=natural_order))}."
            )
        return key if key in keys else alike[0]

    def _check(self, spellings: list[str]) -> None:
        if not (self.trusted or self.wanted or self.declared == "category") and not _are_classes(self.counts):
            what = "measurements" if all(map(is_number, spellings)) else "free text or identifiers"
            raise self._no_classes(
                f"has {len(spellings):,} different values that look like {what}, not classes "
                "(if they are classes, name the column in --categorical)"
            )
        alike = defaultdict(list)
        for spelling in spellings:
            alike[fold(spelling)].append(spelling)
        for group in alike.values():
            if len(group) > 1 and self.selection.label_case is None:
                raise InputError(
                    f"{self.source}: the labels {listing(group)} in column {quoted(self.column)} differ only "
                    "in letter case or a final full stop. Give --label-case merge if they are one class, or "
                    "--label-case keep if not."
                )
        if len(spellings) == 1:
            raise self._no_classes(f"has only one class, {quoted(spellings[0])}, and learning needs two")

    def _typed(self, spellings: list[str]) -> list[Any]:
        """The classes as numbers where that loses nothing of how they are spelled."""
        if self.declared == "boolean":
            return [spelling == "True" for spelling in spellings]
        numbers = [to_number(spelling, ".") for spelling in spellings]
        if self.declared != "text" and all(number is not None and abs(number) < 2**53 for number in numbers):
            floats = [float(number or 0) for number in numbers]
            if list(map(spell, floats)) == spellings:
                return floats if any(number % 1 for number in floats) else list(map(int, floats))
            if list(map(repr, floats)) == spellings:
                return floats
        return spellings

    def _no_classes(self, problem: str) -> InputError:
        advice = advise(self.candidates or [])
        return InputError(f"{self.source}: the label column {quoted(self.column)} {problem}. {advice}")


def advise(candidates: list[str]) -> str:
    if not candidates:
        return "No other column looks like a label; --label takes a column's name or number."
    return f"Columns that could be the label, for --label: {listing(candidates)}."


def _are_classes(counts: Counter[str]) -> bool:
    distinct, rows = len(counts), counts.total()
    if not all(map(is_number, counts)):
        mostly_numbers = distinct > 20 and sum(map(is_number, counts)) > 0.9 * distinct
        return distinct <= max(30, rows / 2) and not mostly_numbers
    numbers = {to_number(value, "," if "," in value else ".") or 0.0 for value in counts}
    if any(number % 1 for number in numbers):
        return distinct <= min(20, max(2, rows / 2))
    if max(numbers) - min(numbers) < len(numbers):
        return distinct <= max(30, rows / 2)
    return distinct <= min(20, max(10, rows / 2)) or min(counts.values()) >= 3


def label_candidates(table: Table) -> list[str]:
    """The columns with a few values that repeat, judged by a sample of the rows. The likeliest first."""
    sample = table.take(slice(None, None, max(1, len(table) // CANDIDATE_ROWS)))
    width, found = len(table.columns), {}
    for position in sorted({*range(width)[:CANDIDATE_COLUMNS], *range(width)[-CANDIDATE_COLUMNS:]}):
        numeric = position not in sample.texts
        if numeric and len(np.unique(sample.number(position))) > 20:
            continue
        text = sample.text(position)
        counts = Counter({v: n for v, n in zip(text.values, text.counts().tolist(), strict=True) if v and n})
        if 2 <= len(counts) <= min(30, max(2, counts.total() / 2)) and _are_classes(counts):
            found[table.columns[position]] = numeric and len(counts) > 2
    return sorted(found, key=found.__getitem__)
