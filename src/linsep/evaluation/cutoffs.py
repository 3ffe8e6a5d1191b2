"""Rules for where the second of two classes begins, and the threshold on the score that each picks."""

from contextlib import suppress
from typing import NamedTuple, Self

import numpy as np

from linsep.errors import InputError
from linsep.evaluation.ranking import Curve
from linsep.wording import percent

FEWEST_HITS = 10  # the precision among fewer rows is luck


class Cutoff(NamedTuple):
    """
    >>> Cutoff.parse("recall=80%"), str(Cutoff.parse(0.3))
    (Cutoff(rule='recall', value=0.8), '0.3')
    """

    rule: str  # probability, balanced, f1, recall, precision or cost
    value: float = 0.0

    @classmethod
    def parse(cls, given: object) -> Self:
        text = str(given).lower().replace(" ", "")
        if text in ("balanced", "f1"):
            return cls(text)
        rule, _, number = text.rpartition("=")
        with suppress(ValueError):
            value = float(number[:-1]) / 100 if number.endswith("%") else float(number)
            allowed = {"": value < 1, "recall": value <= 1, "precision": value <= 1, "cost": value < np.inf}
            if value > 0 and allowed.get(rule):
                return cls(rule or "probability", value)
        raise InputError(
            "--cutoff must be a probability between 0 and 1, balanced, f1, or a goal such as recall=0.8, "
            f"precision=0.5 or cost=10, not {given!r}."
        )

    @property
    def probability(self) -> float | None:
        """None for a rule, which has to be worked out from rows."""
        return self.value if self.rule == "probability" else None

    def __str__(self) -> str:
        if self.probability:
            return f"{self.value:g}"
        return f"{self.rule}={self.value:g}" if self.value else self.rule

    def threshold(self, curve: Curve) -> float:
        """The score from which to flag rows. It lies between two of the curve's, so that it splits no tie."""
        scores = curve.thresholds
        room = (scores[0] - scores[-1]) / 100 or 1.0
        edges = np.concatenate([[scores[0] + room], scores, [scores[-1] - room]])
        flagged = self._scores_to_flag(curve)
        return float(edges[flagged] / 2 + edges[flagged + 1] / 2)

    def _scores_to_flag(self, curve: Curve) -> int:
        """How many of the curve's scores, counted from the highest."""
        if self.rule == "cost":  # flagging nothing may be the cheapest
            return int(np.append(0, self.value * curve.hits - curve.false_alarms).argmax())
        if self.rule == "balanced":
            merit = curve.recall - curve.false_alarm_rate
        elif self.rule == "f1":
            merit = curve.hits / (curve.hits + curve.false_alarms + curve.hits[-1])
        elif self.rule == "recall":
            merit = curve.recall >= self.value - 1e-12
        else:  # the most hits at that precision or, if it is out of reach, at the best there is
            precision = _trusted_precision(curve)
            merit = curve.hits * (precision >= min(self.value, precision.max()))
        return int(merit.argmax()) + 1

    def require_reachable(self, curve: Curve) -> None:
        if self.rule == "precision" and (best := _trusted_precision(curve).max()) < self.value:
            raise InputError(
                f"No cutoff reaches a precision of {percent(self.value)} on rows that the model has not "
                f"seen. The best is {percent(best)}: ask for less, or use --cutoff f1."
            )


def _trusted_precision(curve: Curve) -> np.ndarray:
    return curve.precision * (curve.hits >= min(FEWEST_HITS, curve.hits[-1] / 2))
