"""Decide where the training rows are kept: in memory, on disk or on a cluster."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from linsep.data import Selection, open_source
from linsep.learners.base import LinearClassifier
from linsep.model import Model, load
from linsep.model.writing import FilePath, check_outputs
from linsep.readers.options import ReadOptions
from linsep.stores.checkpoint import Checkpoint
from linsep.stores.cluster import on_cluster, wants_cluster
from linsep.stores.disk.opening import within_budget
from linsep.stores.store import Corpus


@dataclass(frozen=True)
class Job:
    """What `train` was asked, as far as it bears on keeping the rows."""

    data: Any
    reading: ReadOptions
    selection: Selection
    learner: LinearClassifier
    saved: Model | None = None  # a model to go on training, whose plan and labels then hold
    resume: Model | FilePath | None = None
    output: FilePath | None = None
    memory: str | int | None = None
    workers: int | None = None
    cluster: Any = None


def saved_model(resume: Model | FilePath | None) -> Model | None:
    """The finished model that `resume` asks to go on with. An interrupted run may have had none."""
    if checkpoint := Checkpoint.of(resume):
        resume = checkpoint.continues
    return resume if resume is None or isinstance(resume, Model) else load(resume)


@contextmanager
def open_corpus(job: Job) -> Iterator[Corpus]:
    if wants_cluster(job):
        with on_cluster(job) as corpus:
            yield corpus
        return
    source = open_source(job.data, job.reading, job.saved.plan if job.saved else None)
    check_outputs([job.output], source.paths)
    with within_budget(job, source) as corpus:
        yield corpus
