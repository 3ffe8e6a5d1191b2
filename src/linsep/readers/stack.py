"""Join the chunks of a table as they arrive, without holding its numbers twice."""

from collections import deque
from collections.abc import Iterable
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from linsep.readers.packed import PackedCells
from linsep.readers.table import Table, Text
from linsep.threads import CORES

COPIES_UNDER_WAY = 2


def stack(tables: Iterable[Table], expected_bytes: int | None = None) -> Table:
    """One table with the rows of all. A column that is text in any of them is text in the result."""
    tables = iter(tables)
    first, second = next(tables), next(tables, None)
    if second is None:
        return first
    room, parts = min((expected_bytes or 0) * 3 // 2, 2**32), []
    with ThreadPoolExecutor(min(CORES, COPIES_UNDER_WAY)) as copiers:
        block = (_SparseBlock if first.is_sparse else _DenseBlock)(room, copiers)
        growing_lines = _Growing(np.int64, room // 16, copiers)
        packed: dict[int, _Growing] = {}
        for table in chain([first, second], tables):
            table = _laid_out_like(table, first)
            block.append(table.numbers)
            growing_lines.append(table.lines)
            # A part needs only the number of its lines, which this keeps in no memory.
            parts.append(replace(table, numbers=None, lines=np.broadcast_to(0, len(table))))
            parts[-1].texts = dict(table.texts)
            for column, (cells, codes) in table.texts.items():
                if isinstance(cells, PackedCells):  # their bytes move at once, so that none are held twice
                    growing = packed.setdefault(column, _Growing(np.uint8, room, copiers))
                    parts[-1].texts[column] = Text(_moved(cells, growing), codes)
        numbers, lines = block.finish(), growing_lines.finish()
        lengths = [len(part) for part in parts]
        ends = np.cumsum(lengths)

        def text(column: int) -> Text:
            texts = [
                part.texts.get(column) or replace(part, numbers=numbers[end - len(part) : end]).text(column)
                for part, end in zip(parts, ends, strict=True)
            ]
            return _join_packed(texts, packed[column]) if column in packed else _join(texts)

        texts = {column: text(column) for column in sorted({c for part in parts for c in part.texts})}

    files = {name: number for number, name in enumerate(dict.fromkeys(part.name for part in parts))}
    origins = np.array([files[part.name] for part in parts], np.int32)
    return replace(
        first,
        numbers=numbers,
        texts=texts,
        lines=lines,
        owned=True,
        files=list(files),
        origins=origins.repeat(lengths) if len(files) > 1 else None,
        cells=None if first.cells is None else _join_cells(parts),
        units={column: unit for part in parts for column, unit in part.units.items()},
        notes=tuple(dict.fromkeys(note for part in parts for note in part.notes)),
        weights=_join_weights(parts),
        quoted={
            column: set().union(*(part.quoted.get(column, ()) for part in parts))
            for column in {column for part in parts for column in part.quoted}
        },
    )


def _join_weights(parts: list[Table]) -> np.ndarray | None:
    if all(part.weights is None for part in parts):
        return None
    return np.concatenate([np.ones(len(part)) if part.weights is None else part.weights for part in parts])


def _laid_out_like(table: Table, first: Table) -> Table:
    """The table with its numbers in the slots of the first, and as text where that has no slot."""
    if table.is_sparse == first.is_sparse and np.array_equal(table.slots, first.slots):
        return table
    numbers = np.zeros((len(table), first.numbers.shape[1]))
    texts = dict(table.texts)
    for column, slot in enumerate(first.slots.tolist()):
        if slot < 0:
            texts[column] = table.text(column)
        elif column not in texts:
            numbers[:, slot] = table.number(column)
    return replace(table, numbers=numbers, slots=first.slots, texts=texts)


def _moved(cells: PackedCells, data: "_Growing") -> PackedCells:
    """Append the cells' bytes to `data`. Return only where they now are."""
    shift = data.size
    data.append(cells.data)
    return PackedCells(np.empty(0, np.uint8), cells.starts + shift, cells.ends + shift)


def _join_packed(texts: list[Text], data: "_Growing") -> Text:
    """The bytes of the texts that are packed have been moved to `data` already."""
    parts = [
        (values if isinstance(values, PackedCells) else _moved(PackedCells.of(values), data)).take(codes)
        for values, codes in texts
    ]
    cells = replace(PackedCells.joined(parts), data=data.finish())
    return Text(cells, np.arange(len(cells), dtype=np.int32))


def _join(texts: list[Text]) -> Text:
    known: dict[str | None, int] = {}
    parts = []
    for text in texts:
        codes = [known.setdefault(value, len(known)) for value in text.values]
        parts.append(np.array(codes, np.min_scalar_type(len(known))).take(text.codes))
    return Text(list(known), np.concatenate(parts))


def _join_cells(parts: list[Table]) -> Any:
    import polars as pl

    return pl.concat([part.cells for part in parts if part.cells is not None], how="vertical_relaxed")


class _Growing:
    """A flat array with room to spare, which costs no memory until it is written.

    The first write to a page is slow, so other threads copy while the caller reads on.
    """

    def __init__(self, dtype: type, room: int, copiers: Executor) -> None:
        self.array: np.ndarray = np.empty(room, dtype)
        self.size, self.copiers = 0, copiers
        self.copies: deque[Future] = deque()

    def append(self, values: np.ndarray) -> None:
        start, self.size = self.size, self.size + values.size
        if self.size > len(self.array):
            self._resize(self.size + self.size // 16)
        place = self.array[start : self.size].reshape(values.shape)
        self.copies.append(self.copiers.submit(np.copyto, place, values, "unsafe"))
        if len(self.copies) > COPIES_UNDER_WAY:
            self.copies.popleft().result()

    def finish(self) -> np.ndarray:
        self._resize(self.size)
        return self.array

    def _resize(self, size: int) -> None:
        while self.copies:  # the array may move
            self.copies.popleft().result()
        self.array.resize(size, refcheck=False)


class _DenseBlock:
    def __init__(self, room: int, copiers: Executor) -> None:
        self.values, self.rows, self.width = _Growing(np.float64, room // 8, copiers), 0, 0

    def append(self, numbers: np.ndarray) -> None:
        self.values.append(numbers)
        self.rows, self.width = self.rows + len(numbers), numbers.shape[1]

    def finish(self) -> np.ndarray:
        return self.values.finish().reshape(self.rows, self.width)


class _SparseBlock:
    def __init__(self, room: int, copiers: Executor) -> None:
        self.values, self.indices = (_Growing(kind, room // 12, copiers) for kind in (np.float64, np.int32))
        self.starts, self.width = [np.zeros(1, np.int64)], 0

    def append(self, numbers: Any) -> None:
        from scipy.sparse import csr_array

        numbers = csr_array(numbers)
        self.starts.append(numbers.indptr[1:] + np.int64(self.values.size))
        self.values.append(numbers.data)
        self.indices.append(numbers.indices)
        self.width = max(self.width, numbers.shape[1])

    def finish(self) -> Any:
        from scipy.sparse import csr_array

        starts = np.concatenate(self.starts, dtype=np.int32 if self.values.size < 2**31 else np.int64)
        X = csr_array((self.values.finish(), self.indices.finish(), starts), (len(starts) - 1, self.width))
        X.has_canonical_format = True
        return X
