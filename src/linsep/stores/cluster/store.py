"""Training rows that the workers hold."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import numpy as np
from dask.delayed import Delayed

from linsep.features.labels import Labels
from linsep.features.plan import ColumnPlan
from linsep.features.survey import Findings
from linsep.progress import stage
from linsep.stores.cluster.examples import Partitioned
from linsep.stores.cluster.parsed import Labelled
from linsep.stores.cluster.shard import Shard
from linsep.stores.cluster.tasks import as_task, each, gather, keep, total
from linsep.stores.disk.holdout import HoldOut
from linsep.stores.store import Corpus, Part, Split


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
        holdouts = [as_task(HoldOut(part, self.findings.class_counts, counts)) for counts in earlier]
        plan = self.plan.fitted(
            lambda work: total(each(partial(Labelled.statistics, work=work), self._parts, holdouts))
        )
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

    def _examples(self, tasks: list[Delayed], plan: ColumnPlan) -> Partitioned:
        with stage("Encoding"):
            shards = keep(tasks)
            extents = gather(each(partial(Shard.extent, n_classes=len(self.labels.classes)), shards))
        return Partitioned(shards, extents, plan.n_features)
