"""Have the workers read and survey the training rows."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from operator import attrgetter
from typing import TYPE_CHECKING

import numpy as np
from dask.delayed import Delayed

from linsep.data import open_source, surveyed
from linsep.errors import InputError
from linsep.evaluation.scoring import require_rows
from linsep.features.survey import Findings, Survey
from linsep.model.writing import check_outputs
from linsep.progress import stage
from linsep.readers.data_frames import is_dask_frame
from linsep.readers.source import Source
from linsep.stores.checkpoint import Checkpoint
from linsep.stores.cluster import partitions
from linsep.stores.cluster.connection import connected
from linsep.stores.cluster.examples import check_learner
from linsep.stores.cluster.parsed import Labelled, has_table, label, merged, parse
from linsep.stores.cluster.store import OnCluster
from linsep.stores.cluster.tasks import each, gather, keep, total
from linsep.stores.disk.resuming import discard_checkpoint

if TYPE_CHECKING:
    from linsep.stores.opening import Job


@contextmanager
def open_on_cluster(job: "Job") -> Iterator[OnCluster]:
    """Whatever can be refused is refused before the cluster starts."""
    check_learner(job.learner)
    if checkpoint := Checkpoint.of(job.resume):
        raise InputError(f"The run in {checkpoint.path} was streamed. Finish it without a cluster.")
    source = open_source(job.data, job.reading, job.saved.plan if job.saved else None)
    check_outputs([job.output], source.paths)
    partitions.check_readable(source)
    survey = None if job.saved else job.selection.survey(source)
    with connected(job.workers, job.cluster, job.memory):
        with stage(f"Reading {source.name}"):
            corpus = _read(job, source, survey)
        yield corpus
    discard_checkpoint(job)


def _read(job: "Job", source: Source, survey: Survey | None) -> OnCluster:
    def read(source: Source, empty: Survey) -> tuple[Survey, list[Delayed]]:
        parsed = _parsed(job, source, empty)
        return total(each(attrgetter("survey"), parsed), merged) if parsed else empty, parsed

    findings, column = None, job.selection.label
    if job.saved:
        parsed, labels, plan = _parsed(job, source, survey), job.saved.labels, job.saved.plan
    else:
        (parsed, labels, plan, findings), column = surveyed(source, job.selection, read), None
    parts = keep(each(partial(label, labels=labels, plan=plan, column=column), parsed))
    counts = np.array(gather(each(partial(Labelled.counts, n_classes=len(labels.classes)), parts)))
    if not findings:
        *class_counts, unlabelled, others = counts.sum(axis=0).tolist() if parts else (0, 0)
        require_rows(source, sum(class_counts))
        findings = Findings(sum(class_counts), tuple(class_counts), unlabelled, others, False, (), {})
    if not job.saved:
        plan = plan.fitted(lambda work: total(each(lambda part: work(part.table, part.y), parts)))
    filled = np.flatnonzero(counts[:, :-2].any(axis=1))
    return OnCluster(source.name, (labels, plan, findings), [parts[at] for at in filled], counts[filled, :-2])


def _parsed(job: "Job", source: Source, survey: Survey | None) -> list[Delayed]:
    spelled = survey.spelled if survey else ()
    if is_dask_frame(job.data):
        tables = partitions.of_dask_frame(job.data, source, job.reading, spelled)
    else:
        tables = partitions.of_source(source, spelled)
    parsed = keep(each(partial(parse, empty=survey), tables))
    return [part for part, found in zip(parsed, gather(each(has_table, parsed)), strict=True) if found]
