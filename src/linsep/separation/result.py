"""A verdict and its evidence."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from linsep.errors import InputError


@dataclass(frozen=True, eq=False)
class Separability:
    """What `separability` found. Rows are numbered from 0, as in the X that it was given.

    Attributes:
        separable: True or False once proved, else None. With more than two classes: whether one linear
            score per class can put every row's own class first.
        classes: The labels; of two, the second is the positive side. In `against_rest`, (None, label).
        coef, intercept: A separating hyperplane, with `coef` of length 1, so that a score is a distance.
            With more than two classes, a row of `coef` and an intercept for each class.
        margin: The distance from that hyperplane to the nearest row.
        widest: Whether that margin was shown to be the widest there is.
        mistake_bound: Novikoff's limit on the updates that the textbook perceptron makes from a zero start.
        radius, bound_margin: The R and γ of that limit, (R/γ)². With a bias, both are those of the rows with
            a constant 1 appended, so γ is less than `margin`.
        rows: If separable, the rows that touch the widest margin. If not, a few that cannot be separated.
        row_weights: Weights on `rows` that sum to 1 in each of two classes and give both the same point.
            Through the origin they sum to 1 in all, and the two classes' weighted sums are the same point.
        identical_rows: Groups of rows with the same features but not the same label.
        reason: Why `separable` is None.
        pairs, against_rest: With more than two classes, a verdict for each pair and for each class.
        fit_intercept: False if only hyperplanes through the origin were allowed.
    """

    separable: bool | None
    classes: tuple[Any, ...] = ()
    coef: Any = None
    intercept: Any = None
    margin: float | None = None
    widest: bool = False
    mistake_bound: float | None = None
    radius: float | None = None
    bound_margin: float | None = None
    rows: Any = None
    row_weights: Any = None
    identical_rows: tuple[np.ndarray, ...] = field(default=(), repr=False)
    reason: str | None = None
    pairs: Mapping[tuple[Any, Any], "Separability"] = field(default_factory=dict, repr=False)
    against_rest: Mapping[Any, "Separability"] = field(default_factory=dict, repr=False)
    fit_intercept: bool = field(default=True, repr=False)

    def __bool__(self) -> bool:
        raise TypeError("A verdict can be undecided: test its `.separable`, which is True, False or None.")

    def __str__(self) -> str:
        return self.sentence()

    def separable_by(self, multiclass: str) -> bool | None:
        """Whether every hyperplane that "joint", "ovr" or "ovo" trains can get all of its rows right."""
        return all_separable(self._parts(multiclass))

    def sentence(self, multiclass: str = "joint") -> str:
        """The verdict of `separable_by` in plain words."""
        parts = self._parts(multiclass)
        separable = all_separable(parts)
        if separable is None:
            return f"Undecided: {next(part.reason for part in parts if part.separable is None)}."
        where = "" if self.fit_intercept else " through the origin"
        if separable:
            return f"Separable{where}: {self._success(multiclass)}."
        return f"Not separable{where}: {self._obstacle(multiclass)}."

    def _parts(self, multiclass: str) -> list["Separability"]:
        tables = {"joint": (), "ovr": self.against_rest.values(), "ovo": self.pairs.values()}
        if multiclass not in tables:
            raise InputError(f"multiclass must be 'joint', 'ovr' or 'ovo', not {multiclass!r}.")
        return list(tables[multiclass]) or [self]

    def _success(self, multiclass: str) -> str:
        if not self.pairs:
            margin = f", with a margin of {self.margin:.6g}" if self.widest else ""
            return f"a hyperplane puts every row on its own class's side{margin}"
        return {
            "joint": "one linear score per class can get every row right",
            "ovr": "a hyperplane splits each class from the rest",
            "ovo": "a hyperplane splits each pair of classes",
        }[multiclass]

    def _obstacle(self, multiclass: str) -> str:
        if self.identical_rows:
            return "some rows have the same features but different labels"
        if not self.pairs and len(self.rows) == 1:
            return "a row lies at the origin, where the score is 0 whatever the weights"
        if not self.pairs:
            return f"no hyperplane splits the classes, as {len(self.rows)} of the rows are enough to prove"
        if multiclass == "ovr":
            failed = [f"{label} from the rest" for label in _inseparable(self.against_rest)]
        else:
            failed = [f"{first} from {second}" for first, second in _inseparable(self.pairs)]
        if not failed:
            return "no set of one linear score per class gets every row right"
        others = f" (one of {len(failed)} such cases)" if len(failed) > 1 else ""
        return f"no hyperplane splits {failed[0]}{others}"


def all_separable(verdicts: Iterable[Separability]) -> bool | None:
    answers = {verdict.separable for verdict in verdicts}
    if False in answers:
        return False
    return None if None in answers else True


def _inseparable(table: Mapping[Any, Separability]) -> list[Any]:
    return [key for key, verdict in table.items() if verdict.separable is False]
