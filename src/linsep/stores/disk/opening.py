"""Read the training rows: into memory if they fit the budget, else onto disk."""

import logging
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING

from linsep.errors import InputError
from linsep.learners import learner_name
from linsep.learners.base import LinearClassifier
from linsep.learners.exact import ExactLearner
from linsep.progress import stage
from linsep.readers.source import Source
from linsep.stores.budget import batch_bytes_within, chunk_bytes_within, fits, memory_budget
from linsep.stores.disk.corpus import OnDisk
from linsep.stores.disk.reading import Spooled, fill
from linsep.stores.disk.resuming import checkpointing, discard_checkpoint, interrupted_run
from linsep.stores.disk.spool import Spool
from linsep.stores.memory import InMemory
from linsep.stores.store import Corpus

if TYPE_CHECKING:
    from linsep.stores.opening import Job


@contextmanager
def within_budget(job: "Job", source: Source) -> Iterator[Corpus]:
    budget, resumed = memory_budget(job.memory), interrupted_run(job)
    if not resumed and (corpus := _read_if_it_fits(job, source, budget)):
        yield corpus
        discard_checkpoint(job)
        return
    is_pipe = source.memory_estimate is None
    if not is_pipe:
        _announce(source, job.learner, budget)
    batch_bytes = resumed.batch_bytes if resumed else batch_bytes_within(budget)
    chunk_bytes = chunk_bytes_within(batch_bytes, len(source.columns))
    with checkpointing(job, resumed, batch_bytes) as checkpoint, closing(Spool()) as spool:
        rows = fill(spool, source, job.selection, job.saved, chunk_bytes)
        if is_pipe:  # only now is its size known
            small = fits(max(spool.nbytes, _encoded_bytes(rows)), budget)
            if small and not (resumed and resumed.fits):
                yield InMemory(rows.in_memory())
                return
            _announce(source, job.learner, budget)
        with closing(OnDisk(source.name, rows, batch_bytes, checkpoint)) as on_disk:
            yield on_disk


def _read_if_it_fits(job: "Job", source: Source, budget: int) -> Corpus | None:
    if source.memory_estimate is None or not fits(source.memory_estimate, budget):
        return None
    with stage(f"Reading {source.name}", lambda: source.progress):
        corpus = InMemory.read(source, job.selection, job.saved)
    return corpus if fits(_encoded_bytes(corpus), budget) else None


def _encoded_bytes(rows: Corpus | Spooled) -> int:
    """One-hot columns can make the matrix many times as large as the table."""
    plan = rows.plan
    if plan.indices or plan.n_features == len(plan.terms):
        return 0
    return rows.findings.rows * (12 * len(plan.terms) if plan.is_sparse else 8 * plan.n_features)


def _announce(source: Source, learner: LinearClassifier, budget: int) -> None:
    size = f"{budget >> 20:,} MB" if budget >> 20 else f"{budget >> 10} KB"
    too_large = f"{source.name} does not fit the memory budget of {size}"
    if isinstance(learner, ExactLearner) and not learner.streams:
        raise InputError(
            f"{too_large}, and the learner {learner_name(learner)} needs all the rows at once. "
            f"Use --learner neuron --loss {learner.STREAMING_LOSS}, which streams, or raise --memory."
        )
    logging.getLogger("linsep").info(f"{too_large}, so it is streamed from disk.")
