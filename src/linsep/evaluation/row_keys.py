"""Give each row a key: rows of one key stay on one side of a split.

A key depends on its row alone, so it is the same however the rows are chunked and wherever they are kept.
"""

import zlib
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from linsep.compiled.hashing import add_dense, add_sparse
from linsep.errors import InputError
from linsep.features.plan import ColumnPlan
from linsep.readers.cells import to_number
from linsep.readers.names import quoted
from linsep.readers.packed import Packed
from linsep.readers.table import Table
from linsep.stores.reading import Chunk

KEY_BITS = 52  # which leaves room for a class code beside a key in an int64
LONGEST_NUMBER = 40  # characters
SAMPLE_ROWS, SAMPLE_CELLS = 1000, 1 << 17


def by_position(chunk: Chunk) -> np.ndarray:
    """Every row has a key of its own."""
    return _key(_hashed(chunk.positions + 1.0))


def by_values(plan: ColumnPlan, chunk: Chunk) -> np.ndarray:
    """Rows share a key if they agree in every column that the plan uses."""
    table, hashes = chunk.table, np.zeros(len(chunk.y), np.uint64)
    block, slots, columns, texts = _used(plan, table)
    if isinstance(block, np.ndarray):
        add_dense(hashes, block, slots, columns)
    else:
        add_sparse(hashes, block.indptr, block.indices, block.data)
    for column in texts:
        hashes += _hashed(_as_numbers(plan, table, column), column)
    return _key(hashes)


def by_group(column: int, chunk: Chunk) -> np.ndarray:
    """The rows that have no group are one group."""
    text = chunk.table.text(column)
    return _key(_hashed(np.array([_text_number(value or "") for value in text.values], float)))[text.codes]


def by_time(column: int, chunk: Chunk) -> np.ndarray:
    """Later rows have larger keys."""
    table = chunk.table
    times = table.number(column) + 0.0  # which turns -0.0 into 0.0
    if (unknown := ~np.isfinite(times)).any():
        raise InputError(
            f"{table.where(int(unknown.argmax()))}: column {quoted(table.columns[column])} has no time. "
            "--time needs one in every row."
        )
    # The bits of positive floats are in the order of their values, and those of negative ones in reverse.
    bits = times.view(np.uint64)
    return _key(np.where(times < 0, ~bits, bits | np.uint64(1 << 63)))


@dataclass
class Repeats:
    """A random sample of rows, which tells copies from chance repeats. Those of chunks add up with `+`."""

    keys: np.ndarray
    columns: np.ndarray  # of each cell that is not 0
    cells: np.ndarray  # its hash

    @classmethod
    def of(cls, plan: ColumnPlan, rows: int, chunk: Chunk, keys: np.ndarray) -> Self:
        """This chunk's part of the sample, when there are so many `rows` in all."""
        table = chunk.table
        wanted = (
            SAMPLE_ROWS if table.is_sparse else np.clip(SAMPLE_CELLS // len(table.columns), 100, SAMPLE_ROWS)
        )
        drawn = np.flatnonzero(by_position(chunk) < wanted / rows * 2**KEY_BITS)
        block, slots, places, texts = _used(plan, table := table.take(drawn))
        if isinstance(block, np.ndarray):
            block = block[:, slots]
            values, found = [block[block != 0]], [places[block.nonzero()[1]]]
        else:
            values, found = [block.data], [block.indices if table.indexed else places[block.indices]]
        for column in texts:
            numbers = _as_numbers(plan, table, column)
            values.append(numbers[numbers != 0])
            found.append(np.full(len(values[-1]), column))
        columns = np.concatenate(found).astype(np.uint64)
        return cls(keys[drawn], columns, _hashed(np.concatenate(values)) + columns)

    def __add__(self, other: Self) -> Self:
        return type(self)(*map(np.concatenate, zip(vars(self).values(), vars(other).values(), strict=True)))

    @property
    def match_rate(self) -> float:
        """The share of all pairs of rows whose two rows are equal."""
        return float(self._share_of_pairs(np.unique(self.keys, return_counts=True)[1]).sum())

    @property
    def chance_rate(self) -> float:
        """What `match_rate` would be if each column's values were shuffled on their own."""
        _, first, counts = np.unique(self.cells, return_index=True, return_counts=True)
        column = np.unique(self.columns[first], return_inverse=True)[1]
        zeros = len(self.keys) - np.bincount(column, counts)
        return float(np.prod(np.bincount(column, self._share_of_pairs(counts)) + self._share_of_pairs(zeros)))

    def repeats_are_chance(self, rows: int) -> bool:
        """Whether a table of this many rows has so few possible ones that new data would repeat them too."""
        if self.match_rate > 1 / 20:
            return True
        # The twins that a row has, and that it would have by chance. Related columns make for a few more.
        twins, by_chance = rows * self.match_rate, rows * self.chance_rate
        return by_chance > min(max(twins / 5, 0.1), 1)

    def _share_of_pairs(self, counts: np.ndarray) -> np.ndarray:
        return counts * (counts - 1) / max(len(self.keys) * (len(self.keys) - 1), 1)


def _used(plan: ColumnPlan, table: Table) -> tuple[Any, np.ndarray, np.ndarray, list[int]]:
    """The used numbers: a matrix, its columns that hold them and their positions. Then the used texts."""
    names = () if table.indexed else set(plan.column_names)
    used = [at for at, name in enumerate(table.columns) if name in names]
    columns = np.array([at for at in used if at not in table.texts], np.intp)
    block, slots = table.numbers, table.slots[columns].astype(np.intp)
    if table.is_sparse:
        block = plan.encode(table).X if table.indexed else block[:, slots]
    return block, slots, columns, [at for at in used if at in table.texts]


def _as_numbers(plan: ColumnPlan, table: Table, column: int) -> np.ndarray:
    """A number for each cell of text. One that spells a number gets that, as in a chunk of numbers only."""

    def number(value: str | None) -> float:
        if value is None:
            return np.nan
        spelled = to_number(value, table.decimal) if len(value) <= LONGEST_NUMBER else None
        return _text_number(value) if spelled is None else spelled

    text = table.texts[column]
    if any(term.name == table.columns[column] for term, _ in plan.texts):
        from linsep.features.vocabulary import fingerprints

        return fingerprints(Packed.of(text.values).take(text.codes))
    numbers, present = np.zeros(len(text.values)), np.flatnonzero(text.counts())
    numbers[present] = [number(text.values[code]) for code in present.tolist()]
    return numbers[text.codes]


def _text_number(value: str) -> int:
    """Python's own hash differs from process to process."""
    data = value.encode(errors="surrogatepass")
    return zlib.crc32(data) << 20 | zlib.crc32(data[::2]) >> 12


def _hashed(values: np.ndarray, column: int = 0) -> np.ndarray:
    hashes = np.zeros(len(values), np.uint64)
    add_dense(hashes, values.reshape(-1, 1), np.zeros(1, np.intp), np.array([column], np.intp))
    return hashes


def _key(bits: np.ndarray) -> np.ndarray:
    return (bits >> np.uint64(64 - KEY_BITS)).view(np.int64)
