"""From files, frames and arrays to a matrix and labels.

`open_source` finds out what a file is and reads it as `Table`s. A `Survey` of those settles the `Labels` and
the `ColumnPlan`, which a model stores and which turn any later table into the same features.

>>> data = load(open_source("xor"))
>>> data.labels.classes, data.y.tolist()
((0, 1), [0, 1, 1, 0])
>>> data.plan.encode(data.table).X.tolist()
[[0.0, 0.0], [0.0, 1.0], [1.0, 0.0], [1.0, 1.0]]
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

import numpy as np

from linsep.errors import InputError
from linsep.features.labels import Labels
from linsep.features.plan import ColumnPlan
from linsep.features.survey import Findings, Survey
from linsep.readers.options import ReadOptions
from linsep.readers.source import Source
from linsep.readers.stack import stack
from linsep.readers.table import Table

Rows = TypeVar("Rows")


def open_source(data: Any, options: ReadOptions | None = None, plan: ColumnPlan | None = None) -> Source:
    """Open a path, "-", a list of paths, a folder, a built-in name, a frame, an array or a sparse matrix.

    When reading for a trained model, its `plan` settles what the data alone leaves open.
    """
    return Source.of(data, options, plan.expected if plan else None)


@dataclass(frozen=True)
class Selection:
    """Which columns and rows to learn from. Columns go by name, in any letter case, or by number from 1."""

    label: str | int | None = None  # the last column unless given
    features: Sequence[str | int] = ()
    drop: Sequence[str | int] = ()
    classes: Sequence[Any] = ()
    positive: Any = None
    label_case: str | None = None  # "merge" or "keep" labels that differ only in letter case
    categorical: Sequence[str | int] = ()  # columns whose values are categories, whatever they look like

    def __post_init__(self) -> None:
        for name in "features", "drop", "classes", "categorical":
            value = getattr(self, name)
            values = () if value is None else (value,) if isinstance(value, str | int) else tuple(value)
            object.__setattr__(self, name, values)
        if self.label_case not in (None, "merge", "keep"):
            raise InputError(f"--label-case takes 'merge' or 'keep', not {self.label_case!r}.")


class Dataset(NamedTuple):
    table: Table
    y: np.ndarray
    labels: Labels
    plan: ColumnPlan
    findings: Findings


def surveyed(
    source: Source, selection: Selection, read: Callable[[Source, Survey], tuple[Survey, Rows]]
) -> tuple[Rows, Labels, ColumnPlan, Findings]:
    """Read the training rows, and settle their labels and a plan that is yet to be fitted.

    `read` passes each of `source.chunks(survey.spelled)` through `survey.add`, and keeps the rows that this
    returns. It is called again if later rows contradict how the earlier ones were read.
    """
    survey, rows = read(source, Survey(source, selection))
    while mixed := survey.mixed_columns:
        survey, rows = read(source, Survey(source, selection, {*survey.spelled, *mixed}))
    return rows, *survey.finish(lambda: ())


def load(source: Source, selection: Selection | None = None) -> Dataset:
    """Read the training rows into memory."""

    def read(source: Source, survey: Survey) -> tuple[Survey, Table]:
        tables = map(survey.add, source.chunks(survey.spelled, chunk_bytes=None))
        return survey, stack(tables, source.memory_estimate)

    table, labels, plan, findings = surveyed(source, selection or Selection(), read)
    y = labels.apply(table, plan).y
    return Dataset(table, y, labels, plan.fitted(lambda work: work(table, y)), findings)
