"""Temporary files that cannot be left behind."""

import os
import tempfile
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from linsep.errors import InputError
from linsep.matrices import Matrix

LARGE_FILES = "/var/tmp"  # /tmp is often held in memory


def scratch_folder() -> str:
    """A folder that was chosen holds even if it cannot be used, where `tempfile` would quietly take /tmp."""
    chosen = next(filter(None, map(os.environ.get, ("TMPDIR", "TEMP", "TMP"))), None)
    return chosen or (LARGE_FILES if os.access(LARGE_FILES, os.W_OK) else tempfile.gettempdir())


def unnamed_file(buffering: int = -1) -> Any:
    """The system frees its space however the process ends."""
    with explained():
        return tempfile.TemporaryFile(buffering=buffering, dir=scratch_folder())


class ScratchFile:
    """An array on disk that grows at its end. Threads may share it.

    It is read into buffers rather than mapped, since mapped pages would count as the process's memory.
    """

    def __init__(self, dtype: Any = np.uint8) -> None:
        self.dtype, self.length = np.dtype(dtype), 0
        self._lock = threading.Lock()
        self._file = unnamed_file(buffering=0)

    def append(self, values: np.ndarray) -> None:
        rest = np.ascontiguousarray(values, self.dtype).reshape(-1).view(np.uint8).data
        with self._lock, explained():
            self._file.seek(self.length * self.dtype.itemsize)
            while rest:
                rest = rest[self._file.write(rest) :]
            self.length += values.size

    def read(self, spans: Iterable[Iterable[int]]) -> np.ndarray:
        """The values of these (start, stop) spans, one after another."""
        size = self.dtype.itemsize
        runs = [(start * size, (stop - start) * size) for start, stop in spans]
        buffer = np.empty(sum(length for _, length in runs) // size, self.dtype)
        rest = buffer.view(np.uint8).data
        with self._lock, explained():
            for offset, length in runs:
                self._file.seek(offset)
                if self._file.readinto(rest[:length]) != length:
                    raise OSError("it was cut short")
                rest = rest[length:]
        return buffer

    def close(self) -> None:
        with self._lock:
            self._file.close()


class MatrixFile:
    """Dense or sparse rows on disk. A place in it is a pair: a row, and that row's first value."""

    def __init__(self) -> None:
        self.n_rows = self.width = 0
        self._values = ScratchFile(np.float64)
        self._columns, self._lengths = ScratchFile(np.int32), ScratchFile(np.int32)

    @property
    def is_sparse(self) -> bool:
        return self._lengths.length > 0

    @property
    def end(self) -> tuple[int, int]:
        return self.n_rows, self._values.length

    def append(self, X: Matrix) -> None:
        self.n_rows, self.width = self.n_rows + X.shape[0], max(self.width, X.shape[1])
        if isinstance(X, np.ndarray):
            self._values.append(X)
        else:
            self._values.append(X.data)
            self._columns.append(X.indices)
            self._lengths.append(np.diff(X.indptr))

    def lengths(self, start: int, stop: int) -> np.ndarray:
        """How many values each of these rows stores."""
        return self._lengths.read([(start, stop)]) if self.is_sparse else np.full(stop - start, self.width)

    def read(self, runs: np.ndarray) -> Matrix:
        """The rows of these runs, each given by the places where it starts and stops."""
        rows, entries = runs.transpose(2, 0, 1).tolist()
        values = self._values.read(entries)
        if not self.is_sparse:
            return values.reshape(-1, self.width)
        from scipy.sparse import csr_array

        lengths = self._lengths.read(rows)
        starts = np.zeros(len(lengths) + 1, np.int32)
        np.cumsum(lengths, out=starts[1:])
        X = csr_array((values, self._columns.read(entries), starts), shape=(len(lengths), self.width))
        X.has_canonical_format = True
        return X

    def close(self) -> None:
        for file in self._values, self._columns, self._lengths:
            file.close()


@contextmanager
def explained() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"Cannot keep the temporary cache of the rows in {scratch_folder()}: {error.strerror or error}. "
            "Free some space there, or set TMPDIR to a folder on a larger disk."
        ) from None
