"""The dual form of a model, in which each plane's weights are a sum of training rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from linsep.errors import InputError


@dataclass(eq=False)
class Duals:
    """A plane's weights are Σ value · row. Most rows have no part in most planes, so the parts are listed."""

    planes: np.ndarray
    rows: np.ndarray
    values: np.ndarray

    @classmethod
    def of(cls, values: np.ndarray, planes: Sequence[int], rows: np.ndarray) -> Self:
        """From an array of these planes × these rows. A row with only zeros is still a support row."""
        listed = values != 0
        listed[0] |= ~listed.any(axis=0)
        down, across = listed.nonzero()
        return cls(np.asarray(planes, np.int32)[down], rows[across], values[listed])

    @classmethod
    def of_rows(cls, values: np.ndarray, rows: np.ndarray) -> Self:
        """From an array of all the planes × these rows, leaving out the rows that have no part."""
        used = values.any(axis=0)
        return cls.of(values[:, used], range(len(values)), rows[used])

    @classmethod
    def joined(cls, parts: Sequence["Duals"], positions: np.ndarray | None) -> "Duals":
        """`positions` are the rows' places in the user's data, if some were left out."""
        parts = parts or [cls(np.empty(0, np.int32), np.empty(0, np.uint32), np.empty(0))]
        duals = Duals(
            *map(np.concatenate, zip(*((part.planes, part.rows, part.values) for part in parts), strict=True))
        )
        return duals if positions is None else replace(duals, rows=positions[duals.rows])

    @property
    def support(self) -> np.ndarray:
        return np.bincount(self.rows).nonzero()[0]

    def array(self, n_planes: int) -> np.ndarray:
        """Planes × `support`."""
        support, places = np.unique(self.rows, return_inverse=True)
        values = np.zeros((n_planes, len(support)))
        values[self.planes, places] = self.values
        return values

    def saved_state(self) -> dict[str, np.ndarray]:
        return {f"dual_{name}": array for name, array in vars(self).items()}

    @classmethod
    def restored(cls, state: Mapping[str, np.ndarray], n_planes: int) -> Self | None:
        if "dual_values" not in state:
            return None
        planes, rows, values = (
            state.get(f"dual_{name}", np.array(0)) for name in ("planes", "rows", "values")
        )
        sound = planes.shape == rows.shape == values.shape == (values.size,) and planes.dtype.kind == "i"
        if not sound or ((planes < 0) | (planes >= n_planes)).any():
            raise InputError("The model's training state is damaged: its dual coefficients are misshapen.")
        return cls(planes, rows, values)
