"""A matrix on disk, from which any runs of rows can be read."""

import numpy as np
from scipy.sparse import csr_array

from linsep.matrices import Matrix
from linsep.stores.scratch import ScratchFile


class MatrixFile:
    """Holds dense rows or sparse ones. A place in it is a pair: a row, and that row's first value."""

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
        lengths = self._lengths.read(rows)
        starts = np.zeros(len(lengths) + 1, np.int32)
        np.cumsum(lengths, out=starts[1:])
        X = csr_array((values, self._columns.read(entries), starts), shape=(len(lengths), self.width))
        X.has_canonical_format = True
        return X

    def close(self) -> None:
        for file in self._values, self._columns, self._lengths:
            file.close()
