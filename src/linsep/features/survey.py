"""Look at every training row once, in bounded memory, and settle the labels and the column plan."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from linsep.errors import InputError
from linsep.features.classes import LabelCounts, advise, label_candidates
from linsep.features.judge import kind_of, reason_to_leave_out
from linsep.features.labels import OTHER_CLASS, Labels
from linsep.features.plan import ColumnPlan
from linsep.features.summary import Summary
from linsep.readers.limits import MAX_COLUMNS
from linsep.readers.names import Finder, quoted, unnamed
from linsep.readers.source import Source
from linsep.readers.table import Table

if TYPE_CHECKING:
    from linsep.data import Selection

Replay = Callable[[], Iterable[Table]]


@dataclass(frozen=True)
class Findings:
    """What the summary of a run says about its data."""

    rows: int
    class_counts: tuple[int, ...]
    unlabelled: int  # rows left out for having no label
    other_classes: int  # rows left out by `Selection.classes`
    label_guessed: bool  # the last column was taken, since none was named
    label_candidates: tuple[str, ...]  # the other columns that could be the label
    gaps: dict[str, int]


class Survey:
    """Give it the chunks of `source.chunks(survey.spelled)`. Surveys of different rows can be merged."""

    def __init__(self, source: Source, selection: Selection, spelled: Iterable[int] = ()) -> None:
        self.selection = selection
        self.name, self.columns = source.name, source.columns
        self.named, self.indexed, self.expected_bytes = source.named, source.indexed, source.memory_estimate
        if len(self.columns) > MAX_COLUMNS:
            raise InputError(
                f"{self.name} has {len(self.columns):,} columns, above the limit of {MAX_COLUMNS:,}. "
                "Pass wide data to a learner's fit(X, y), or save it as LIBSVM."
            )
        finder = Finder(self.columns, self.name)
        self.label = len(self.columns) - 1
        if selection.label is not None:
            self.label = finder.find(
                selection.label, "--label", lambda: advise(label_candidates(next(source.chunks())))
            )
        self.categorical = {finder.find(column, "--categorical") for column in selection.categorical}
        self.features = [] if self.indexed else self._features(finder)
        self.spelled = tuple({self.label, *self.categorical, *spelled})
        self.counts = LabelCounts(
            self.name, self.columns[self.label], selection, self.label in self.categorical
        )
        self.summary = Summary(self.features, self.categorical)
        self.first_index, self.stop_index = 1, 0  # of LIBSVM data

    def _features(self, finder: Finder) -> list[int]:
        if len(self.columns) < 2:
            raise InputError(
                f"{self.name} has fewer than two columns, and learning needs a label and a feature. "
                "If it should have more, give --delimiter."
            )
        dropped = {finder.find(column, "--drop") for column in self.selection.drop}
        chosen = [finder.find(column, "--features") for column in self.selection.features]
        for option, positions in ("--features", chosen), ("--drop", dropped):
            if self.label in positions:
                raise InputError(
                    f"{option} names {quoted(self.columns[self.label])}, which is the label. "
                    "Take it out, or choose another label with --label."
                )
        dropped.add(self.label)
        return [at for at in dict.fromkeys(chosen or range(len(self.columns))) if at not in dropped]

    def add(self, table: Table) -> Table:
        """Take in a chunk, and return those of its rows that are to be learned from."""
        label, kept = self.counts.add(table, self.label)
        if not kept.all():
            table, label = table.take(kept), label._replace(codes=label.codes[kept])
        self.categorical |= {position for position, kind in table.declared.items() if kind == "category"}
        self.summary.add(table, label)
        if self.indexed and table.numbers.nnz:
            self.first_index = min(self.first_index, int(table.numbers.indices.min()))
            self.stop_index = max(self.stop_index, table.numbers.shape[1])
        return table

    def merge(self, other: Survey) -> None:
        self.counts.merge(other.counts)
        self.summary.merge(other.summary)
        self.categorical |= other.categorical
        self.first_index = min(self.first_index, other.first_index)
        self.stop_index = max(self.stop_index, other.stop_index)

    @property
    def mixed_columns(self) -> list[int]:
        """Those that were read as numbers in one chunk and as text in another."""
        return [position for position in self.summary.values if self.summary.numbers[position]]

    def finish(self, replay: Replay) -> tuple[Labels, ColumnPlan, Findings]:
        """`replay` yields again what `add` returned, and is called only if numbers turned to text."""
        labels = self.counts.settle()
        if mixed := self.mixed_columns:
            self.summary = Summary(self.features, {*self.categorical, *mixed})
            for table in replay():
                self.summary.add(table, table.text(self.label))
        plan = self._index_plan() if self.indexed else self._plan(labels)
        sizes = np.zeros(len(labels.classes) + 1, np.int64)
        for spelling, count in self.counts.counts.items():
            sizes[labels.code(spelling, self.counts.decimal)] += count
        columns = {} if self.indexed else {column.name: column for column in plan.columns}
        used = ((at, columns[name]) for at in self.features if (name := self.columns[at]) in columns)
        gaps = {column.name: self.summary.gaps_in(at, column.kind) for at, column in used}
        findings = Findings(
            rows=self.summary.rows,
            class_counts=tuple(sizes[:OTHER_CLASS].tolist()),
            unlabelled=self.counts.unlabelled,
            other_classes=int(sizes[OTHER_CLASS]),
            label_guessed=self.selection.label is None and not self.indexed,
            label_candidates=tuple(self.counts.candidates or ()),
            gaps={name: count for name, count in gaps.items() if count},
        )
        return labels, plan, findings

    def _plan(self, labels: Labels) -> ColumnPlan:
        classifiers = (
            self.counts.key,
            lambda label: labels.code(label, self.counts.decimal),
        )
        left_out = {}
        for at in () if self.selection.features else self.features:
            name = self.columns[at]
            nameless = self.named and name == unnamed(at + 1)
            reason = reason_to_leave_out(self.summary, at, name, nameless, classifiers)
            if reason and at not in self.summary.as_text & self.categorical:
                left_out[name] = reason
        # A lone x = 1, 2, 3, ... is what the table is about.
        if len(self.features) == 1 and list(left_out.values()) == ["row numbers"]:
            left_out = {}
        columns = tuple(
            self.summary.column(at, name, kind_of(self.summary, at, name, at in self.categorical))
            for at in self.features
            if (name := self.columns[at]) not in left_out
        )
        if not columns:
            reasons = "".join(f" {quoted(name)}: {reason}." for name, reason in list(left_out.items())[:12])
            raise InputError(
                f"{self.name} has no column left to learn from.{reasons} Name some with --features."
            )
        inputs = tuple(self.columns)
        return ColumnPlan(columns, left_out, inputs, inputs[self.label], self.named, self.summary.decimal)

    def _index_plan(self) -> ColumnPlan:
        indices: Sequence[int] = range(self.first_index, self.stop_index)
        if self.selection.features or self.selection.drop:
            chosen = self._indices(self.selection.features, indices, "--features") or set(indices)
            indices = tuple(sorted(chosen - self._indices(self.selection.drop, indices, "--drop")))
        if not indices:
            raise InputError(f"{self.name} has no features to learn from. Write them as index:value.")
        return ColumnPlan.for_indices(indices)

    def _indices(self, wanted: Sequence[str | int], known: Sequence[int], option: str) -> set[int]:
        digits = [str(index).strip().lower().removeprefix("x") for index in wanted]
        for text in digits:
            if not text.isdecimal() or int(text) not in known:
                raise InputError(
                    f"{self.name} has no index {quoted(text)} for {option}. "
                    f"Its indices run from {self.first_index} to {self.stop_index - 1:,}."
                )
        return set(map(int, digits))
