"""Build the matrix of features, a slab of rows at a time so that no step needs a second copy."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from linsep.errors import InputError
from linsep.features.column import NEW, Column
from linsep.readers.names import quoted
from linsep.readers.table import Table

SLAB_CELLS = 2**16


class Encoded(NamedTuple):
    X: Any  # a C-contiguous float64 array, or a CSR array
    gaps: dict[str, int]  # by column, for those that have any
    new_categories: dict[str, int]


def slabs(rows: int, width: int) -> Iterator[slice]:
    step = max(1, SLAB_CELLS // max(width, 1))
    return (slice(start, min(start + step, rows)) for start in range(0, rows, step))


def not_finite(place: str, column: str, value: float) -> InputError:
    problem = "has a gap, and the model has no value to fill it with" if np.isnan(value) else "is infinite"
    return InputError(f"{place}: column {quoted(column)} {problem}. Put a finite number there.")


class Encoder:
    """Encodes one table. `positions` says where the table has each of the plan's `columns`."""

    def __init__(self, table: Table, columns: Sequence[Column], positions: Sequence[int]) -> None:
        self.table, self.columns = table, columns
        self.starts = np.cumsum([0, *(column.width for column in columns)], dtype=np.int32)
        self.gaps: Counter[str] = Counter()
        self.new: Counter[str] = Counter()
        self.fills = np.array([column.fill for column in columns], np.float64)
        direct = []  # numbers that the table's block holds
        self.parsed: dict[int, np.ndarray] = {}  # numbers that it holds as text
        self.coded: dict[int, tuple[np.ndarray, np.ndarray]] = {}  # each value's feature, each row's value
        for at, (column, position) in enumerate(zip(columns, positions, strict=True)):
            if column.kind != "number":
                self._add_coded(at, column, position)
            elif position in table.texts:
                self.parsed[at] = table.number(position)
            else:
                direct.append(at)
        self.direct = np.array(direct, np.intp)
        self.slots = table.slots[np.array(positions, np.intp)[self.direct]]

    def _add_coded(self, at: int, column: Column, position: int) -> None:
        text = self.table.text(position)
        features, counts = column.features_of(text, self.table.decimal), text.counts()
        self.gaps[column.name] = int(counts[[value is None for value in text.values]].sum())
        self.new[column.name] = int(counts[features == NEW].sum())
        self.coded[at] = features, text.codes

    def encode(self, sparse: bool, consume: bool) -> Encoded:
        X = (
            self._from_sparse()
            if self.table.is_sparse
            else self._sparse()
            if sparse
            else self._dense(consume)
        )
        return Encoded(X, dict(+self.gaps), dict(+self.new))

    def _dense(self, consume: bool) -> np.ndarray:
        block, shape = self.table.numbers, (len(self.table), int(self.starts[-1]))
        as_it_is = shape == block.shape and np.array_equal(self.slots, np.arange(shape[1]))
        if as_it_is and block.flags.c_contiguous and all(np.isfinite(block[r]).all() for r in slabs(*shape)):
            return block
        if consume and self.table.owned and block.flags.c_contiguous and shape[1] <= block.shape[1]:
            # Each slab is copied out before its place, or an earlier one, is written.
            X = block.reshape(-1)[: shape[0] * shape[1]].reshape(shape)
        else:
            X = np.empty(shape)
        for rows in slabs(*shape):
            values, features = self._entries(rows)
            if shape[1] == len(self.columns):
                X[rows] = values
            else:
                X[rows] = 0
                X[rows].reshape(-1)[features + shape[1] * np.arange(len(values))[:, None]] = values
        return X

    def _sparse(self) -> Any:
        from scipy.sparse import csr_array

        shape = len(self.table), len(self.columns)
        index_type = np.int32 if shape[0] * shape[1] < 2**31 else np.int64
        values, features = np.empty(shape), np.empty(shape, index_type)
        for rows in slabs(*shape):
            values[rows], features[rows] = self._entries(rows)
        starts = np.arange(shape[0] + 1, dtype=index_type) * shape[1]
        X = csr_array((values.ravel(), features.ravel(), starts), shape=(shape[0], int(self.starts[-1])))
        X.eliminate_zeros()
        X.has_canonical_format = True
        return X

    def _entries(self, rows: slice) -> tuple[np.ndarray, np.ndarray]:
        """Each column sets at most one feature of a row: the values, and the features that they go to."""
        values = self.table.numbers[rows].take(self.slots, axis=1)
        features = np.broadcast_to(self.starts[:-1], (len(values), len(self.columns)))
        if self.parsed or self.coded:
            numbers, values, features = values, np.empty(features.shape), features.copy()
            values[:, self.direct] = numbers
        for at, numbers in self.parsed.items():
            values[:, at] = numbers[rows]
        for at, (lookup, codes) in self.coded.items():
            feature = lookup.take(codes[rows])
            values[:, at] = feature >= 0
            features[:, at] += np.maximum(feature, 0)
        width = values.shape[1]
        self._fill(values.reshape(-1), lambda cells: (rows.start + cells // width, cells % width))
        return values, features

    def _from_sparse(self) -> Any:
        from scipy.sparse import csr_array

        block = self.table.numbers[:, self.slots].tocoo()
        rows, columns, values = [block.row], [self.direct[block.col]], [block.data]
        features = [self.starts[columns[0]]]
        every = np.arange(len(self.table))
        for at in *self.parsed, *self.coded:
            feature = self.coded[at][0][self.coded[at][1]] if at in self.coded else np.zeros_like(every)
            rows.append(every)
            columns.append(np.full_like(every, at))
            values.append(self.parsed.get(at, feature >= 0))
            features.append(self.starts[at] + np.maximum(feature, 0))
        row, column, value = map(np.concatenate, (rows, columns, values))
        self._fill(value, lambda cells: (row[cells], column[cells]))
        places = row.astype(np.int32), np.concatenate(features).astype(np.int32)
        X = csr_array((value, places), shape=(len(every), int(self.starts[-1])))
        X.eliminate_zeros()
        return X

    def _fill(
        self, values: np.ndarray, locate: Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]
    ) -> None:
        """Fill the gaps in place. `locate` gives the rows and columns of some of the values."""
        if (finite := np.isfinite(values)).all():
            return
        cells = np.flatnonzero(~finite)
        rows, columns = locate(cells)
        filled = np.where(np.isnan(values[cells]), self.fills[columns], values[cells])
        for bad in np.flatnonzero(~np.isfinite(filled))[:1]:
            raise not_finite(self.table.where(rows[bad]), self.columns[columns[bad]].name, filled[bad])
        values[cells] = filled
        for at, count in zip(*np.unique(columns, return_counts=True), strict=True):
            self.gaps[self.columns[at].name] += int(count)


def encode_indices(table: Table, indices: Sequence[int], consume: bool) -> Any:
    """The columns of LIBSVM data that a model knows. Indices that it never saw weigh nothing."""
    from scipy.sparse import csr_array

    X, rows = table.numbers, len(table)
    first, stop = indices[0], indices[-1] + 1
    if isinstance(indices, range) and X.shape[1] <= stop and (not X.nnz or X.indices.min() >= first):
        shifted = X.indices
        if first:
            shifted = np.subtract(shifted, first, out=shifted if consume and table.owned else None)
        X = csr_array((X.data, shifted, X.indptr), shape=(rows, len(indices)))
    else:
        X = csr_array((X.data, X.indices, X.indptr), shape=(rows, max(X.shape[1], stop)))
        X = X[:, first:stop] if isinstance(indices, range) else X[:, list(indices)]
    X.has_canonical_format = True
    return X


def checked_matrix(table: Table, names: Sequence[str]) -> Any:
    """The table's own numbers, which must all be finite."""
    X: Any = table.numbers if table.is_sparse else np.ascontiguousarray(table.numbers)
    values = X.data if table.is_sparse else X.reshape(-1)
    for part in slabs(len(values), 1):
        if not (finite := np.isfinite(values[part])).all():
            cell = part.start + int(finite.argmin())
            if table.is_sparse:
                row, column = int(np.searchsorted(X.indptr, cell, side="right")) - 1, X.indices[cell]
            else:
                row, column = divmod(cell, X.shape[1])
            raise not_finite(table.where(row), names[column], values[cell])
    return X
