"""Training rows that the workers hold."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

import numpy as np
from dask.delayed import Delayed

from linsep.data import ColumnPlan, Findings, Labels
from linsep.data.columns.summary import Summary
from linsep.training.cluster.examples import Partitioned
from linsep.training.cluster.shard import Shard
from linsep.training.cluster.tasks import as_task, each, gather, keep, total
from linsep.workflow.cluster.parsed import Labelled, merged
from linsep.workflow.corpus import Corpus, Part, Split
from linsep.workflow.progress import stage
from linsep.workflow.streaming.holdout import HoldOut


class _HoldOutFrom(HoldOut):
    """For a partition that follows these many rows of each class."""

    def __init__(self, part: Part, class_counts: Sequence[int], earlier: np.ndarray) -> None:
        super().__init__(part, class_counts)
        self._next = (self._next + self._strides * earlier) % self._sizes


class OnCluster(Corpus):
    """Each of `parts` gives `Labelled` rows, and has a row of `counts`, with a column for each class."""

    def __init__(
        self,
        name: str,
        settled: tuple[Labels, ColumnPlan, Findings],
        parts: list[Delayed],
        counts: np.ndarray,
    ) -> None:
        self.name, self._parts, self._counts = name, parts, counts
        self.labels, self.plan, self.findings = settled

    @contextmanager
    def split(self, part: Part) -> Iterator[Split]:
        earlier = self._counts.cumsum(axis=0) - self._counts
        holdouts = [as_task(_HoldOutFrom(part, self.findings.class_counts, counts)) for counts in earlier]
        plan = self._refit(holdouts)
        train, test = (
            self._examples(
                each(partial(Labelled.encode_side, plan=plan, held=held), self._parts, holdouts), plan
            )
            for held in (False, True)
        )
        yield Split(plan, train, test)

    def everything(self) -> Partitioned:
        parts, self._parts = self._parts, []
        return self._examples(each(partial(Labelled.encode, plan=self.plan), parts), self.plan)

    def _refit(self, holdouts: list[Delayed]) -> ColumnPlan:
        """`ColumnPlan.refit`, from a summary that the workers make."""
        if self.plan.indices:
            return self.plan
        columns = {self.plan.inputs.index(column.name): column for column in self.plan.columns}
        empty = Summary(list(columns), [at for at, column in columns.items() if column.kind != "number"])
        summary = total(each(partial(Labelled.summary, empty=empty), self._parts, holdouts), merged)
        return replace(
            self.plan, columns=tuple(summary.column(at, old.name, old.kind) for at, old in columns.items())
        )

    def _examples(self, tasks: list[Delayed], plan: ColumnPlan) -> Partitioned:
        with stage("Encoding"):
            shards = keep(tasks)
            extents = gather(each(partial(Shard.extent, n_classes=len(self.labels.classes)), shards))
        return Partitioned(shards, extents, plan.n_features)
