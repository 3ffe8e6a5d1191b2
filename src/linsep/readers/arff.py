"""Read Weka's ARFF, with dense or sparse rows, through liac-arff."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice, tee
from typing import Any

import arff
import numpy as np

from linsep.errors import InputError
from linsep.readers.cells import tidy
from linsep.readers.frames import slots_of
from linsep.readers.names import unique_names
from linsep.readers.reader import Reader, Request, with_cells
from linsep.readers.table import Table, Text
from linsep.readers.text import TextFile

_ATTRIBUTE = r"""(?i)^\s*@attribute\s+('.*?'|".*?"|[^\s{]+)\s*"""


class ArffReader(Reader):
    def __init__(self, text: TextFile) -> None:
        self.text, self.name, self.line = text, text.name, 0
        self.unread: Iterator[Any] | None = self._open()
        self.columns = unique_names(name for name, _ in self.attributes)
        if text.file.size is not None:
            self.memory_estimate = text.file.size * (8 * text.head.count(",") + 8) // max(len(text.head), 1)

    def _open(self) -> Iterator[Any]:
        lines, ahead = tee(self._lines())
        first_row = next((line for line in ahead if line and line[0] not in "@%"), "")
        self.sparse = first_row.startswith("{")
        with self._explained():
            form = arff.LOD_GEN if self.sparse else arff.DENSE_GEN
            content = arff.load(self._counted(lines), encode_nominal=True, return_type=form)
        self.attributes = content["attributes"]
        return content["data"]

    def _lines(self) -> Iterator[str]:
        lines = (line for block in self.text.blocks(2**20) for line in block.decode().split("\n")[:-1])
        for line in lines:
            line = line.strip()
            if line.startswith("@"):
                # The library cuts the decimals off an "integer", knows no dates, and wants single spaces.
                line = re.sub(_ATTRIBUTE + r"integer\b.*", r"@attribute \1 numeric", line)
                line = re.sub(_ATTRIBUTE + r"date\b.*", r"@attribute \1 string", line)
                line = re.sub(r"^(@\w+)\s+", r"\1 ", re.sub(_ATTRIBUTE, r"@attribute \1 ", line))
            yield line

    def _counted(self, lines: Iterator[str]) -> Iterator[str]:
        for self.line, line in enumerate(lines, 1):
            yield line

    def chunks(self, request: Request) -> Iterator[Table]:
        rows = ((row, self.line) for row in self.unread or self._open())
        self.unread = None
        step = max(1, request.size(1) // (4096 if self.sparse else 64 * len(self.columns)))
        while True:
            with self._explained():
                batch = list(islice(rows, step))
            self.progress = self.text.file.progress
            table = self._table([row for row, _ in batch], np.array([line for _, line in batch], np.int64))
            yield with_cells(table) if request.cells else table
            if len(batch) < step:
                return

    def _table(self, rows: list[Any], lines: np.ndarray) -> Table:
        numeric, texts, declared = [], {}, {}
        for column, (_, kind) in enumerate(self.attributes):
            # A sparse row leaves out zeros, and so the first of a nominal attribute's values.
            if kind in ("NUMERIC", "REAL") or (self.sparse and kind == ["0", "1"]):
                numeric.append(column)
            elif kind == "STRING":
                cells = [row.get(column) if self.sparse else row[column] for row in rows]
                texts[column] = Text(list(map(tidy, cells)), np.arange(len(rows), dtype=np.int32))
            else:
                codes = [row.get(column, 0) if self.sparse else row[column] for row in rows]
                codes = [len(kind) if code is None else code for code in codes]
                texts[column] = Text([*map(tidy, kind), None], np.array(codes, np.int32))
                declared[column] = "category"
        slots = slots_of(numeric, len(self.columns))
        if self.sparse:
            numbers = _sparse_numbers(rows, slots.tolist(), len(numeric))
        else:
            numbers = np.array([[row[j] for j in numeric] for row in rows], np.float64)
            numbers = numbers.reshape(len(rows), len(numeric))
        return Table(self.name, self.columns, numbers, slots, texts, lines, declared=declared)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except (arff.ArffException, ValueError, IndexError) as error:
            problem = _PROBLEMS.get(type(error), "this line is not valid ARFF")
            raise InputError(f"{self.name}, line {self.line:,}: {problem}. Correct or remove it.") from None


_PROBLEMS: dict[type, str] = {
    arff.BadDataFormat: "this row does not have one value for each attribute",
    arff.BadNominalValue: "a value in this row is not among those that its attribute declares",
    arff.BadNumericalValue: "a numeric attribute has a value that is not a number",
    arff.BadAttributeName: "this attribute repeats an earlier name",
    arff.BadAttributeType: "this attribute's type is not numeric, nominal, string or date",
}


def _sparse_numbers(rows: list[dict[int, Any]], slots: list[int], width: int) -> Any:
    from scipy.sparse import csr_array

    entries = [
        (at, slots[j], value) for at, row in enumerate(rows) for j, value in row.items() if slots[j] >= 0
    ]
    at, slot, values = np.array(entries, np.float64).reshape(-1, 3).T
    return csr_array((values, (at.astype(np.int32), slot.astype(np.int32))), shape=(len(rows), width))
