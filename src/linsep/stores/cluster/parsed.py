"""What a worker does with one parsed partition. This needs no scikit-learn, which is slow to import."""

import copy
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from linsep.features.labels import Labels
from linsep.features.plan import ColumnPlan
from linsep.features.survey import Survey
from linsep.readers.stack import stack
from linsep.readers.table import Table
from linsep.stores.cluster.shard import Shard


@dataclass
class Parsed:
    """The rows to learn from. `table` is None if the partition had no line with a row on it."""

    table: Table | None
    survey: Survey | None = None

    def __sizeof__(self) -> int:
        return self.table.nbytes if self.table else 0


@dataclass
class Labelled:
    table: Table
    y: np.ndarray
    unlabelled: int
    other_classes: int

    def __sizeof__(self) -> int:
        return self.table.nbytes

    def counts(self, n_classes: int) -> np.ndarray:
        """The rows of each class, then those with no label, then those of other classes."""
        return np.r_[np.bincount(self.y, minlength=n_classes), self.unlabelled, self.other_classes]

    def held(self, holdout: Any) -> np.ndarray:
        return copy.deepcopy(holdout).mask(self.y)

    def statistics(self, holdout: Any, work: Any) -> Any:
        """Of the rows that are not held out."""
        rows = ~self.held(holdout)
        return work(self.table.take(rows), self.y[rows])

    def encode(self, plan: ColumnPlan) -> Shard:
        return Shard(plan.encode(self.table).X, self.y, n_jobs=1)

    def encode_side(self, holdout: Any, plan: ColumnPlan, held: bool) -> Shard:
        rows = self.held(holdout) == held
        return Shard(plan.encode(self.table.take(rows), consume=True).X, self.y[rows], n_jobs=1)


def parse(tables: Iterable[Table], empty: Survey | None) -> Parsed:
    survey = copy.deepcopy(empty)
    kept = list(map(survey.add, tables) if survey else tables)
    return Parsed(stack(kept, sum(table.nbytes for table in kept)) if kept else None, survey)


def has_table(parsed: Parsed) -> bool:
    return parsed.table is not None


def label(parsed: Parsed, labels: Labels, plan: ColumnPlan, column: str | int | None) -> Labelled:
    assert parsed.table is not None
    return Labelled(*labels.apply(parsed.table, plan, column))


def merged(first: Any, second: Any) -> Any:
    """Two surveys or summaries as one. Neither changes, as a task may have to run again."""
    both = copy.deepcopy(first)
    both.merge(second)
    return both
