"""How one input column becomes features."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from linsep.features.stored import checked, checked_list
from linsep.readers.cells import TRUTH, category_key, fold
from linsep.readers.table import Text

NOTHING, NEW = -1, -2  # a row that sets none of the column's features, as expected or for an unknown value
BOOLEAN_KEYS = TRUTH | {"1": True, "0": False}


@dataclass(frozen=True)
class Column:
    """A number is one feature, and so is a boolean; a category has one for each value.

    >>> Column("island", "category", categories=("Biscoe", "Dream"), gap=True).feature_names
    ['island=Biscoe', 'island=Dream', 'island=?']
    """

    name: str
    kind: str = "number"  # or "boolean" or "category"
    fill: float | None = None  # takes the place of a gap in a number; with None, a gap is an error
    categories: tuple[str, ...] = ()
    gap: bool = False  # whether a last feature marks the gaps in a boolean or category

    @property
    def width(self) -> int:
        return (len(self.categories) if self.kind == "category" else 1) + self.gap

    @property
    def feature_names(self) -> list[str]:
        names = (
            [f"{self.name}={value}" for value in self.categories] if self.kind == "category" else [self.name]
        )
        return names + [f"{self.name}=?"] * self.gap

    def features_of(self, text: Text, decimal: str | None) -> np.ndarray:
        """For each of the text's values, the feature that it sets to 1, or `NOTHING` or `NEW`."""
        gap = self.width - 1 if self.gap else NOTHING
        key = fold if self.kind == "boolean" else lambda value: category_key(value, decimal)
        known = self._features
        return np.array(
            [gap if value is None else known.get(key(value), NEW) for value in text.values], np.int32
        )

    @cached_property
    def _features(self) -> dict[str, int]:
        if self.kind == "boolean":
            return {key: 0 if truth else NOTHING for key, truth in BOOLEAN_KEYS.items()}
        return {category_key(value): feature for feature, value in enumerate(self.categories)}

    def to_dict(self) -> dict[str, Any]:
        if self.kind == "number":
            return {"name": self.name, "kind": self.kind, "fill": self.fill}
        categories = {"categories": list(self.categories)} if self.kind == "category" else {}
        return {"name": self.name, "kind": self.kind, **categories, "gap": self.gap}

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Column:
        name, kind = checked(stored["name"], str), stored["kind"]
        if kind == "number":
            if (fill := checked(stored["fill"], float, int, None)) is not None and not math.isfinite(fill):
                raise ValueError(f"the fill of {name!r} is not finite")
            return cls(name, fill=fill)
        if kind not in ("boolean", "category"):
            raise ValueError(f"{name!r} is of an unknown kind")
        categories = checked_list(stored["categories"], str) if kind == "category" else ()
        return cls(name, kind, categories=categories, gap=checked(stored["gap"], bool))
