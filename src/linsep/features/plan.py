"""How a table becomes a matrix: learned in training, stored in the model, and applied to any later table."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

from linsep.errors import InputError
from linsep.features.column import Column
from linsep.features.encode import Encoded, Encoder, checked_matrix, encode_indices
from linsep.features.stored import checked, checked_list, loading
from linsep.features.summary import Summary
from linsep.readers.names import Finder, Lazy, listing, unique_names
from linsep.readers.options import Expected, ReadOptions
from linsep.readers.source import Source
from linsep.readers.table import Table


def _index_name(index: int) -> str:
    return f"x{index}"


def _index_column(index: int) -> Column:
    return Column(_index_name(index))


@dataclass(frozen=True)
class ColumnPlan:
    """Which columns give which features. It does no scaling, so numbers keep their exact values."""

    columns: Sequence[Column]
    left_out: dict[str, str] = field(default_factory=dict)  # why each of these columns is not used
    inputs: tuple[str, ...] = ()  # every column of the training table, for data that comes without names
    label: str | None = None
    named: bool = False
    decimal: str | None = None

    @classmethod
    def for_indices(cls, indices: Sequence[int]) -> ColumnPlan:
        """Plain numbers called x1, x2 and so on, of which there may be millions."""
        return cls(Lazy(_index_column, indices))

    @classmethod
    def for_matrix(cls, n_features: int, names: Sequence[object] | None = None) -> ColumnPlan:
        """The plan of a model that was fitted on an array, or on a numeric frame with these names."""
        if names is None:
            return cls.for_indices(range(1, n_features + 1))
        inputs = tuple(unique_names(names))
        return cls(tuple(map(Column, inputs)), inputs=inputs, named=True)

    @property
    def indices(self) -> Sequence[int] | None:
        return self.columns.numbers if isinstance(self.columns, Lazy) else None

    @cached_property
    def n_features(self) -> int:
        return len(self.indices or ()) or sum(column.width for column in self.columns)

    @cached_property
    def column_names(self) -> Sequence[str]:
        return Lazy(_index_name, self.indices) if self.indices else [column.name for column in self.columns]

    @cached_property
    def feature_names(self) -> Sequence[str]:
        if self.indices:
            return self.column_names
        return [name for column in self.columns for name in column.feature_names]

    @property
    def is_sparse(self) -> bool:
        """Whether a dense table gets so many one-hot features that it is encoded as CSR."""
        return self.n_features > max(32, 3 * len(self.columns))

    def encode(self, data: Any, consume: bool = False) -> Encoded:
        """Encode a table, or anything that `open_source` takes. The result may share the table's memory.

        With `consume`, the table's numbers may be overwritten to save a copy.
        """
        table = data if isinstance(data, Table) else Source.of(data, expected=self.expected).read()
        if table.indexed:
            if not self.indices:
                raise InputError(
                    f"{table.name} is LIBSVM text, but the model needs a table with the columns "
                    f"{listing(self.column_names)}."
                )
            return Encoded(encode_indices(table, self.indices, consume), {}, {})
        if self.indices and not table.named and not table.texts and len(table.columns) == len(self.columns):
            return Encoded(checked_matrix(table, self.column_names), {}, {})
        positions = self._positions(table)
        return Encoder(table, list(self.columns), positions).encode(self.is_sparse, consume)

    def refit(self, rows: Table | Iterable[Table]) -> ColumnPlan:
        """The same kinds of column, with fills and categories learned from these training rows alone."""

        def summarise(summary: Summary) -> Summary:
            for table in [rows] if isinstance(rows, Table) else rows:
                summary.add(table)
            return summary

        return self.refit_by(summarise)

    def fitted(self, total: Callable[[Callable[[Table, Any], Any]], Any]) -> ColumnPlan:
        """The plan with what it learns from training rows, such as fills and categories.

        `total(work)` must add up `work(table, y)` over the chunks of those rows, in order and with `+`.
        """
        return self.refit_by(lambda empty: total(partial(_summary_of, empty)))

    def refit_by(self, summarise: Callable[[Summary], Summary]) -> ColumnPlan:
        """`refit` for rows that are elsewhere. `summarise` gets an empty summary, and returns theirs."""
        if self.indices:
            return self
        places = {name: position for position, name in enumerate(self.inputs)}
        columns = {places[column.name]: column for column in self.columns}
        as_text = [at for at, column in columns.items() if column.kind != "number"]
        summary = summarise(Summary(list(columns), as_text))
        return replace(
            self, columns=tuple(summary.column(at, old.name, old.kind) for at, old in columns.items())
        )

    @cached_property
    def _orders(self) -> dict[int, Sequence[str]]:
        """By its width, what the columns of a table without names must be."""
        if not self.inputs:
            names = self.column_names
            return {len(names): names} | ({len(names) + 1: [*names, ""]} if len(names) < 2**17 else {})
        unlabelled = [name for name in self.inputs if name != self.label]
        orders = [*self.inputs, ""] if self.label is None else self.inputs, unlabelled, self.column_names
        return {len(order): order for order in orders}

    @property
    def expected(self) -> Expected:
        """What a reader needs to know of the training table."""
        columns = () if self.indices else self.columns
        # A category with more digits than a float holds must stay text.
        long = [c.name for c in columns if any(len(code) > 15 and code.isdecimal() for code in c.categories)]
        settled = ReadOptions(header=self.named, decimal=self.decimal)
        return Expected(self.inputs, self.column_names, long, self._orders, settled)

    def _positions(self, table: Table) -> list[int]:
        """Where the table has each of the plan's columns."""
        if table.named and (self.named or len(self.columns) <= len(table.columns)):
            found = list(map(Finder(table.columns, table.name).position, self.column_names))
            missing = [name for name, at in zip(self.column_names, found, strict=True) if at is None]
            if not missing and len(set(found)) == len(found):
                return [at for at in found if at is not None]
            if self.named:
                raise InputError(
                    f"{table.name} lacks a column that the model needs: "
                    f"{listing(missing or self.column_names)}. Its columns are {listing(table.columns)}."
                )
        order = self._orders.get(len(table.columns))
        # A file's last column may be a label, but an array or frame that is one too wide is a mistake.
        if order is None or (order[-1] == "" and table.unit == "row"):
            raise InputError(
                f"{table.name} has {len(table.columns):,} columns, but the model needs these "
                f"{len(self.columns):,}, in this order: {listing(self.column_names)}."
            )
        places = {name: position for position, name in enumerate(order)}
        return [places[name] for name in self.column_names]

    def label_position(self, table: Table) -> int | None:
        """Where the table has the label, if it does."""
        if table.indexed:
            return 0
        if table.named and self.label is not None:
            found = Finder(table.columns, table.name).position(self.label)
            if found is not None or self.named:
                return found
        if self.label is None:
            spare = set(range(len(table.columns))).difference(self._positions(table))
            return spare.pop() if len(spare) == 1 else None
        return self.inputs.index(self.label) if len(table.columns) == len(self.inputs) else None

    def to_dict(self) -> dict[str, Any]:
        if isinstance(indices := self.indices, range):
            return {"first_index": indices.start, "last_index": indices.stop - 1}
        if indices:
            return {"indices": list(indices)}
        return {
            "columns": [column.to_dict() for column in self.columns],
            "left_out": dict(self.left_out),
            "inputs": list(self.inputs),
            "label": self.label,
            "named": self.named,
            "decimal": self.decimal,
        }

    @classmethod
    def from_dict(cls, stored: Any) -> ColumnPlan:
        with loading("column plan"):
            if "columns" not in checked(stored, dict):
                return cls.for_indices(_stored_indices(stored))
            plan = cls(
                tuple(map(Column.from_dict, checked_list(stored["columns"], dict))),
                {checked(name, str): checked(why, str) for name, why in stored["left_out"].items()},
                checked_list(stored["inputs"], str),
                checked(stored["label"], str, None),
                checked(stored["named"], bool),
                stored["decimal"],
            )
            used = [*plan.column_names, *([] if plan.label is None else [plan.label])]
            if not plan.columns or len(set(used) & set(plan.inputs)) < len(used):
                raise ValueError("its columns do not match its inputs")
            if plan.decimal not in (None, ".", ","):
                raise ValueError("its decimal mark is unknown")
            return plan


def _summary_of(empty: Summary, table: Table, y: Any) -> Summary:
    summary = copy.deepcopy(empty)
    summary.add(table)
    return summary


def _stored_indices(stored: dict[str, Any]) -> Sequence[int]:
    indices: Sequence[int]
    if "indices" in stored:
        indices = tuple(sorted(set(checked_list(stored["indices"], int))))
    else:
        indices = range(checked(stored["first_index"], int), checked(stored["last_index"], int) + 1)
    if not indices or indices[0] < 0 or indices[-1] > 2**31:
        raise ValueError("its indices are out of range")
    return indices
