"""Encoded rows on disk, served to the epoch driver in batches.

The rows lie in file order, cut into small blocks. For a shuffled epoch the file is divided into as many
stretches as a batch has blocks, and each batch takes one random block from every stretch and shuffles their
rows. So every batch samples the whole file, however that is sorted, and no epoch rewrites it.
"""

import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing
from functools import cached_property
from typing import TypeVar

import numpy as np
from scipy.sparse import csr_array

from linsep.data.read_ahead import read_ahead
from linsep.kernels.order import fill_shuffled
from linsep.matrices import Matrix
from linsep.threads import split
from linsep.training.examples import Batch, Examples
from linsep.training.scaling import ColumnStatistics
from linsep.training.trainer import Trainer
from linsep.workflow.streaming.meter import metered
from linsep.workflow.streaming.scratch import ScratchFile

Result = TypeVar("Result")

STRETCHES = 256
STRETCHES_PER_CLASS = 16  # so that a batch holds every class of a sorted file
ROW_BYTES = 24  # for its label, its length and its place in an order


class RowCache(Examples):
    """Append all the rows, then train."""

    def __init__(self, n_features: int, n_classes: int, batch_bytes: int) -> None:
        self.n_rows, self.n_features = 0, n_features
        self.checksum = 0  # tells these rows from others
        self._stretches = max(STRETCHES, STRETCHES_PER_CLASS * n_classes)
        self._block_bytes = max(1, batch_bytes // self._stretches)
        self._batch_bytes, self._bytes = batch_bytes, 0
        self._values, self._columns = ScratchFile(np.float64), ScratchFile(np.int32)
        self._labels, self._lengths = ScratchFile(np.int32), ScratchFile(np.int32)
        self._block_starts: list[np.ndarray] = []
        self._statistics: ColumnStatistics | None = None

    def append(self, X: Matrix, labels: np.ndarray) -> None:
        if not len(labels):
            return
        if isinstance(X, np.ndarray):
            values, starts, value_bytes = X, np.arange(len(X) + 1) * X.shape[1], 8
        else:
            values, starts, value_bytes = X.data, X.indptr.astype(np.int64), 12
            self._columns.append(X.indices)
            self._note(X.indices.sum(dtype=np.int32))
            self._lengths.append(np.diff(starts))
        # A row opens a block if it reaches past a multiple of the block size.
        offsets = self._bytes + starts * value_bytes + np.arange(len(starts)) * ROW_BYTES
        opening = np.flatnonzero(np.diff((offsets - 1) // self._block_bytes))
        self._block_starts.append(np.c_[self.n_rows + opening, self._values.length + starts[opening]])
        self._values.append(values)
        self._labels.append(labels)
        self.n_rows, self._bytes = self._labels.length, int(offsets[-1])
        self._note(np.ascontiguousarray(values, np.float64).view(np.uint64).sum())
        self._note(labels)

    def _note(self, part: np.ndarray) -> None:
        self.checksum = zlib.crc32(part.tobytes(), self.checksum)

    def close(self) -> None:
        for file in self._values, self._columns, self._labels, self._lengths:
            file.close()

    def map(self, work: Callable[[Batch], Result]) -> Iterator[Result]:
        def visit(spans: np.ndarray) -> tuple[int, Result]:
            batch = self._load(spans)
            return batch.n_rows, work(batch)

        results = read_ahead(visit, self._in_order(), threads=2, depth=2)
        with self._metered("Going through the rows") as count, closing(results):
            for rows, result in results:
                count(rows)
                yield result

    def statistics(self, rough: bool = False) -> ColumnStatistics:
        self._statistics = self._statistics or super().statistics()
        return self._statistics

    def teach(self, trainer: Trainer, epoch: int) -> None:
        shuffle, seed = trainer.recipe.shuffle, trainer.recipe.seed

        def prepare(numbered: tuple[int, np.ndarray]) -> tuple[Batch, np.ndarray]:
            number, spans = numbered
            batch = self._load(spans)
            order = np.arange(batch.n_rows, dtype=np.uint32)
            if shuffle:
                fill_shuffled(order, seed, epoch * self._n_batches + number)
            if self._lengths.length:
                batch.rows(trainer.scaling)  # a sparse batch keeps its scaled copy
            return batch, order

        batches = self._shuffled(seed, epoch) if shuffle else self._in_order()
        prepared = read_ahead(prepare, enumerate(batches), threads=1, depth=1)
        with self._metered(f"Epoch {epoch + 1:,}") as count, closing(prepared):
            for batch, order in prepared:
                trainer.learn(batch, order)
                count(batch.n_rows)
                del batch  # frees it before another is read

    def _metered(self, name: str) -> AbstractContextManager[Callable[[int], None]]:
        return metered(name, lambda rows: rows / self.n_rows)

    @cached_property
    def _edges(self) -> np.ndarray:
        """The first row and the first value of each block, and then the totals."""
        return np.vstack([*self._block_starts, [self.n_rows, self._values.length]])

    @cached_property
    def _n_batches(self) -> int:
        return min(-(-self._bytes // self._batch_bytes), len(self._edges) - 1)

    def _in_order(self) -> Iterator[np.ndarray]:
        for blocks in split(len(self._edges) - 1, self._n_batches):
            yield self._edges[[[blocks.start, blocks.stop]]]

    def _shuffled(self, seed: int, epoch: int) -> Iterator[np.ndarray]:
        n_blocks = len(self._edges) - 1
        stretches = np.arange(n_blocks + -n_blocks % self._n_batches).reshape(-1, self._n_batches)
        for drawn in np.random.default_rng([seed, epoch]).permuted(stretches, axis=1).T:
            blocks = drawn[drawn < n_blocks]
            yield self._edges[np.c_[blocks, blocks + 1]]

    def _load(self, spans: np.ndarray) -> Batch:
        """`spans` has the shape runs × (start, stop) × (row, value)."""
        rows, entries = spans.transpose(2, 0, 1).tolist()
        labels, X = self._labels.read(rows), self._values.read(entries)
        shape = len(labels), self.n_features
        if self._lengths.length:
            starts = np.zeros(len(labels) + 1, np.int32)
            np.cumsum(self._lengths.read(rows), out=starts[1:])
            X = csr_array((X, self._columns.read(entries), starts), shape=shape)
            X.has_canonical_format = True
        else:
            X = X.reshape(shape)
        return Batch(X, labels, positions=np.concatenate([np.arange(*run) for run in rows]))
