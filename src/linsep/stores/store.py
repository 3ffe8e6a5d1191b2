"""What training needs of its rows, whether they are in memory, on disk or on a cluster."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, TypeAlias

import numpy as np

from linsep.errors import InputError
from linsep.features.plan import ColumnPlan
from linsep.learners.base import LinearClassifier
from linsep.model.layout import class_array
from linsep.progress import stage
from linsep.readers.table import Table
from linsep.stores.reading import Chunk, Schema
from linsep.training.examples import Examples

Choice: TypeAlias = Callable[[Chunk], np.ndarray]  # gives a mask of the chunk's rows

SAMPLE_ROWS = 500  # enough to tell how large a row is once it is encoded


class RowStore(ABC):
    """Labelled rows that have been read and surveyed. Functions that are handed to it must be picklable."""

    def __init__(self, schema: Schema) -> None:
        self.schema, self.name = schema, schema.name
        self.labels, self.findings = schema.labels, schema.findings

    def total(self, work: Callable[[Chunk], Any]) -> Any:
        """Add up `work(chunk)` with `+`, in file order, over the chunks that have rows."""
        result = self._total(partial(unless_empty, work))
        if result is None:
            raise InputError(f"Every row of {self.name} has the weight 0, which leaves none to learn from.")
        return result

    @abstractmethod
    def _total(self, work: Callable[[Chunk], Any]) -> Any:
        """Join `work(chunk)` with `add`."""

    @abstractmethod
    def subset(self, choice: Choice) -> "RowStore":
        """A store of the chosen rows. It shares this one's `schema`, and lasts no longer."""

    @abstractmethod
    def encode(self, plan: ColumnPlan, consume: bool = False) -> AbstractContextManager[Examples]:
        """The rows as a fitted plan encodes them. `consume` saves room, and leaves the store empty."""

    def fit_plan(self, plan: ColumnPlan | None = None) -> ColumnPlan:
        """The survey's plan, or this one, with what it learns from these rows, such as fills."""
        if self.schema.is_resumed:
            return self.schema.plan
        return (plan or self.schema.plan).fitted(lambda work: self.total(partial(_on_table, work)))

    @cached_property
    def plan(self) -> ColumnPlan:
        """The survey's plan, fitted to these rows."""
        return self.fit_plan()

    def fit(
        self, learner: LinearClassifier, examples: Examples, plan: ColumnPlan, name: str | None = None
    ) -> LinearClassifier:
        """Train the learner. A store that keeps checkpoints keeps them of the fits that have a `name`."""
        return self._fit(learner, examples, plan, lambda training: None)

    def _fit(
        self, learner: LinearClassifier, examples: Examples, plan: ColumnPlan, on_epoch: Callable[[Any], None]
    ) -> LinearClassifier:
        with stage("Training") as shown:

            def note(training: Any) -> None:
                shown.detail = f"epoch {training.epoch:,} done"
                on_epoch(training)

            examples.has_words = bool(plan.texts)
            # Millions of names such as x17 would cost more than the weights.
            names = None if plan.indices or plan.texts else plan.feature_names
            return learner.fit_examples(examples, class_array(self.labels), names, note)

    def encoded_bytes(self, table: Table) -> int:
        """The memory that all the rows take once encoded, judged by a sample of those in `table`."""
        if self.plan.indices:
            return 0  # they are encoded in place
        X = self.plan.encode(table.take(slice(None, None, len(table) // SAMPLE_ROWS + 1)), consume=True).X
        return X.size * (8 if isinstance(X, np.ndarray) else 12) * self.findings.rows // X.shape[0]


def _on_table(work: Callable[[Table, np.ndarray], Any], chunk: Chunk) -> Any:
    return work(replace(chunk.table, weights=chunk.weights), chunk.y)


def unless_empty(work: Callable[[Chunk], Any], chunk: Chunk) -> Any:
    return work(chunk) if len(chunk.y) else None


def add(first: Any, second: Any) -> Any:
    """The sum of two results of `unless_empty`."""
    return second if first is None else first if second is None else first + second
