"""Parse the input, once, into a spool."""

from collections.abc import Collection, Iterator
from functools import reduce
from operator import add
from typing import NamedTuple

import numpy as np

from linsep.data import Dataset, Selection, surveyed
from linsep.evaluation.scoring import require_rows
from linsep.features.labels import Labels
from linsep.features.plan import ColumnPlan
from linsep.features.survey import Findings, Survey
from linsep.model import Model
from linsep.readers.source import Source
from linsep.readers.stack import stack
from linsep.readers.table import Table
from linsep.stores.disk.meter import metered
from linsep.stores.disk.spool import Spool


class Spooled(NamedTuple):
    """Like a `Dataset`, with the rows on disk."""

    spool: Spool
    labels: Labels
    plan: ColumnPlan
    findings: Findings
    label: str | int | None = None  # its column, if that is not the one the plan names

    def codes(self, table: Table) -> np.ndarray:
        return self.labels.apply(table, self.plan, self.label).y

    def in_memory(self) -> Dataset:
        table = stack(self.spool, self.spool.nbytes)
        return Dataset(table, self.codes(table), self.labels, self.plan, self.findings)


def fill(
    spool: Spool, source: Source, selection: Selection, saved: Model | None, chunk_bytes: int
) -> Spooled:
    """With a `saved` model, read the rows as that model does."""
    with metered(f"Reading {source.name}", lambda _: source.progress) as count:

        def read(spelled: Collection[int] = ()) -> Iterator[Table]:
            for table in source.chunks(spelled, chunk_bytes=chunk_bytes):
                count(len(table))
                yield table

        if saved is None:

            def survey_rows(source: Source, survey: Survey) -> tuple[Survey, Spool]:
                spool.close()
                spool.__init__()  # type: ignore[misc]
                for table in source.chunks(survey.spelled, chunk_bytes=chunk_bytes):
                    count(len(table))
                    spool.append(survey.add(table))
                return survey, spool

            rows = Spooled(*surveyed(source, selection, survey_rows))
            return rows._replace(
                plan=rows.plan.fitted(lambda work: reduce(add, (work(t, rows.codes(t)) for t in spool)))
            )

        counts, unlabelled, others = np.zeros(len(saved.classes_), np.int64), 0, 0
        for table in read():
            kept = saved.labels.apply(table, saved.plan, selection.label)
            spool.append(kept.table)
            counts += np.bincount(kept.y, minlength=len(counts))
            unlabelled, others = unlabelled + kept.unlabelled, others + kept.other_classes
    require_rows(source, int(counts.sum()))
    findings = Findings(int(counts.sum()), tuple(counts.tolist()), unlabelled, others, False, (), {})
    return Spooled(spool, saved.labels, saved.plan, findings, selection.label)
