"""The parsed rows, kept on disk: they can be encoded only once the last line has had its say in the plan."""

import pickle
from array import array
from collections.abc import Collection, Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from linsep.data import ColumnPlan, Dataset, Findings, Labels, Selection, Source, Survey, Table
from linsep.data.stack import stack
from linsep.errors import InputError
from linsep.model import Model
from linsep.workflow.streaming.meter import metered
from linsep.workflow.streaming.scratch import ScratchFile


class Spool:
    """A list of tables that takes no memory. Only this process can reach what it unpickles."""

    def __init__(self) -> None:
        self._file = ScratchFile()
        self._edges: list[array] = []

    @property
    def nbytes(self) -> int:
        return self._file.length

    def append(self, table: Table) -> None:
        if not len(table):
            return
        # Arrays go beside the pickle, which saves copying them in and out of it.
        arrays: list[pickle.PickleBuffer] = []
        parts = [pickle.dumps(table, protocol=5, buffer_callback=arrays.append), *(a.raw() for a in arrays)]
        ends = [self._file.append(np.frombuffer(part, np.uint8)) for part in parts]
        self._edges.append(array("q", [ends[0][0], *(stop for _, stop in ends)]))

    def __len__(self) -> int:
        return len(self._edges)

    def __getitem__(self, number: int) -> Table:
        pickled, *arrays = (self._file.read([span]) for span in pairwise(self._edges[number]))
        return pickle.loads(pickled.data, buffers=arrays)

    def __iter__(self) -> Iterator[Table]:
        return map(self.__getitem__, range(len(self)))

    def close(self) -> None:
        self._file.close()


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
    """Parse the source, once. With a `saved` model, read the rows as that model does."""
    with metered(f"Reading {source.name}", lambda _: source.progress) as count:

        def read(spelled: Collection[int] = ()) -> Iterator[Table]:
            for table in source.chunks(spelled, chunk_bytes=chunk_bytes):
                count(len(table))
                yield table

        if saved is None:
            survey = Survey(source, selection)
            for table in read(survey.spelled):
                spool.append(survey.add(table))
            return Spooled(spool, *survey.finish(lambda: spool))

        counts, unlabelled, others = np.zeros(len(saved.classes_), np.int64), 0, 0
        for table in read():
            kept = saved.labels.apply(table, saved.plan, selection.label)
            spool.append(kept.table)
            counts += np.bincount(kept.y, minlength=len(counts))
            unlabelled, others = unlabelled + kept.unlabelled, others + kept.other_classes
    if not counts.any():
        raise InputError(f"{source.name} has no row with a label of the model's classes. Check --label.")
    findings = Findings(int(counts.sum()), tuple(counts.tolist()), unlabelled, others, False, (), {})
    return Spooled(spool, saved.labels, saved.plan, findings, selection.label)
