"""Training rows that fit in memory."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Self

import numpy as np

from linsep.data import Dataset, Selection, load
from linsep.evaluation.scoring import require_rows
from linsep.features.plan import ColumnPlan
from linsep.features.survey import Findings
from linsep.model import Model
from linsep.readers.source import Source
from linsep.readers.table import Table
from linsep.stores.store import Corpus, Part, Split
from linsep.training.examples import Batch
from linsep.training.scaling import ColumnStatistics


class MeasuredBatch(Batch):
    """Measures its columns once, for the learner's scaling and for the model's effects alike."""

    _measured: ColumnStatistics | None = None

    def statistics(self, rough: bool = False) -> ColumnStatistics:
        if rough:
            return super().statistics(rough)
        self._measured = self._measured or super().statistics()
        return self._measured


class InMemory(Corpus):
    def __init__(self, data: Dataset) -> None:
        self._table, self._y, self.labels, self.plan, self.findings = data
        self.name = data.table.name

    @classmethod
    def read(cls, source: Source, selection: Selection, saved: Model | None = None) -> Self:
        """With a `saved` model, read the rows as that model does."""
        if saved is None:
            return cls(load(source, selection))
        table, y, unlabelled, others = saved.labels.apply(source.read(), saved.plan, selection.label)
        require_rows(source, len(y))
        counts = tuple(np.bincount(y, minlength=len(saved.classes_)).tolist())
        findings = Findings(len(y), counts, unlabelled, others, False, (), {})
        return cls(Dataset(table, y, saved.labels, saved.plan, findings))

    @contextmanager
    def split(self, part: Part) -> Iterator[Split]:
        held = held_out(self._y, part)
        train = self._table.take(~held)
        plan = self.plan.fitted(lambda work: work(train, self._y[~held]))
        split = Split(
            plan,
            _batch(train, self._y[~held], plan, np.flatnonzero(~held)),
            _batch(self._table.take(held), self._y[held], plan, np.flatnonzero(held)),
        )

        yield split

    def everything(self) -> Batch:
        batch = _batch(self._table, self._y, self.plan)
        del self._table  # encoding may have overwritten it, and the fit can use the room
        return batch


def _batch(table: Table, y: np.ndarray, plan: ColumnPlan, positions: np.ndarray | None = None) -> Batch:
    X = plan.encode(table, consume=True).X
    return MeasuredBatch(X, y, feature_names=plan.feature_names, positions=positions)


def held_out(y: np.ndarray, part: Part) -> np.ndarray:
    """A mask of the rows in this part."""
    generator, held = np.random.default_rng(part.seed), np.zeros(len(y), bool)
    by_class = np.argsort(y.astype(np.int16), kind="stable")  # a radix sort, for so small a type
    for rows in np.split(by_class, np.bincount(y).cumsum()[:-1]):
        ranks = part.ranks(len(rows))
        generator.shuffle(rows)
        held[rows[ranks.start : ranks.stop]] = True
    return held
