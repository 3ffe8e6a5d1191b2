"""Training rows that are kept on disk.

The input is parsed once into a `Spool` of tables. Each fit encodes those into a `RowCache`, from which the
usual epoch driver learns. A `Checkpoint` beside the model lets a run that was cut short go on.
"""

import pickle
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from functools import partial, reduce
from itertools import pairwise
from typing import Any, Self

import numpy as np

from linsep.features.plan import ColumnPlan
from linsep.learners.base import LinearClassifier
from linsep.learners.online import OnlineLearner
from linsep.matrices import Matrix
from linsep.progress import metered
from linsep.readers.source import Source
from linsep.readers.table import Table
from linsep.scratch import MatrixFile, ScratchFile
from linsep.stores.budget import chunk_bytes_within
from linsep.stores.checkpoint import Checkpoint
from linsep.stores.reading import Chunk, Job, Schema, read_rows
from linsep.stores.row_cache import RowCache
from linsep.stores.store import Choice, RowStore, add, unless_empty
from linsep.threads import read_ahead
from linsep.training.examples import Batch, Examples


class Spool:
    """A list of tables that takes no memory. Only this process can reach what it unpickles.

    The numbers of LIBSVM data go to `matrix`, where training can read them with no second copy.
    """

    def __init__(self) -> None:
        self.matrix, self._file = MatrixFile(), ScratchFile()
        self.nbytes = 0
        self.starts = [0]  # the row at which each table starts, and then the end
        self._edges: list[list[int]] = []
        self._places = [self.matrix.end]

    def append(self, table: Table) -> None:
        if not len(table):
            return
        self.nbytes += table.nbytes
        self.starts.append(self.starts[-1] + len(table))
        if table.indexed:
            self.matrix.append(table.numbers)
            self._places.append(self.matrix.end)
            table = replace(table, numbers=None)
        # Arrays go beside the pickle, which saves copying them in and out of it.
        arrays: list[pickle.PickleBuffer] = []
        pickled = pickle.dumps(table, protocol=5, buffer_callback=arrays.append)
        edges = [self._file.length]
        for part in memoryview(pickled), *(array.raw() for array in arrays):
            self._file.append(np.asarray(part))
            edges.append(self._file.length)
        self._edges.append(edges)

    def __len__(self) -> int:
        return len(self._edges)

    def __getitem__(self, number: int) -> Table:
        table = self.without_matrix(number)
        if table.indexed:
            table.numbers = self.matrix.read(np.array([self._places[number : number + 2]]))
        return table

    def without_matrix(self, number: int) -> Table:
        pickled, *arrays = (self._file.read([span]) for span in pairwise(self._edges[number]))
        return pickle.loads(pickled.data, buffers=arrays)

    def __iter__(self) -> Iterator[Table]:
        return map(self.__getitem__, range(len(self)))

    def close(self) -> None:
        self._file.close()
        self.matrix.close()


class OnDisk(RowStore):
    """The rows of a spool that pass all the `choices`."""

    def __init__(
        self,
        schema: Schema,
        spool: Spool,
        batch_bytes: int,
        checkpoint: Checkpoint | None,
        choices: tuple[Choice, ...] = (),
    ) -> None:
        super().__init__(schema)
        self.spool, self._choices = spool, choices
        self._batch_bytes, self._checkpoint = batch_bytes, checkpoint

    @classmethod
    @contextmanager
    def read(
        cls, job: Job, source: Source, batch_bytes: int, checkpoint: Checkpoint | None
    ) -> Iterator[Self]:
        def read(source: Source, survey: Any) -> tuple[Any, Spool]:
            files.close()  # the spool of an earlier reading
            spool = files.enter_context(closing(Spool()))
            with metered(f"Reading {source.name}", lambda _: source.progress) as count:
                for table in source.chunks(survey.spelled, chunk_bytes=chunk_bytes):
                    spool.append(survey.add(table))
                    count(len(table))
            return survey, spool

        chunk_bytes = chunk_bytes_within(batch_bytes, len(source.columns))
        with ExitStack() as files:
            spool, schema = read_rows(job, source, read)
            yield cls(schema, spool, batch_bytes, checkpoint)

    def total(self, work: Callable[[Chunk], Any]) -> Any:
        with self._each("Going through the rows", work) as results:
            return reduce(add, results, None)

    def subset(self, choice: Choice) -> "OnDisk":
        return OnDisk(self.schema, self.spool, self._batch_bytes, self._checkpoint, (*self._choices, choice))

    @contextmanager
    def encode(self, plan: ColumnPlan, consume: bool = False) -> Iterator[RowCache]:
        # LIBSVM rows take next to no encoding, so it is done on each reading instead of on a copy.
        in_place = self.spool.matrix.n_rows and plan.indices and not self._choices
        stored = (self.spool.matrix, self._encoder(plan)) if in_place else ()
        with closing(
            RowCache(plan.n_features, len(self.labels.classes), self._batch_bytes, *stored)
        ) as cache:
            cache.prescaled = plan.prescaled
            if in_place:
                for table in map(self.spool.without_matrix, range(len(self.spool))):
                    cache.label(self.schema.chunk(table, 0).y)
            else:
                encode = partial(Chunk.encode, plan=plan, kind=Batch, consume=True)
                with self._each("Encoding", encode) as batches:
                    for batch in filter(None, batches):
                        cache.append(batch.X, batch.labels, batch.weights)
                if consume and not self._choices:
                    self.spool.close()
            yield cache

    def fit(
        self, learner: LinearClassifier, examples: Examples, plan: ColumnPlan, name: str | None = None
    ) -> LinearClassifier:
        if (
            name
            and self._checkpoint
            and isinstance(learner, OnlineLearner)
            and isinstance(examples, RowCache)
        ):
            train = partial(self._fit, learner, examples, plan)
            self._checkpoint.go_on(name, learner, examples.checksum, self.schema, plan, train)
            return learner
        return super().fit(learner, examples, plan)

    def _encoder(self, plan: ColumnPlan) -> Callable[[Matrix], Matrix]:
        first = self.spool.without_matrix(0)
        return lambda X: plan.encode(replace(first, numbers=X, lines=np.arange(X.shape[0])), consume=True).X

    @contextmanager
    def _each(self, title: str, work: Callable[[Chunk], Any]) -> Iterator[Iterator[Any]]:
        """The result of `work` for each chunk in turn, or None where no row was chosen."""
        starts = self.spool.starts

        def visit(number: int) -> Any:
            chunk = self.schema.chunk(self.spool[number], starts[number])
            for choice in self._choices:
                chunk = chunk.take(choice(chunk))
            return unless_empty(work, chunk)

        def counted() -> Iterator[Any]:
            for number, result in enumerate(results):
                count(starts[number + 1] - starts[number])
                yield result

        results = read_ahead(visit, range(len(self.spool)), threads=2, depth=2)
        with metered(title, lambda rows: rows / starts[-1]) as count, closing(results):
            yield counted()
