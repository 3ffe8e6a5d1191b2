"""The ways in which a search ends without a proof."""

from dataclasses import dataclass
from time import monotonic

OUT_OF_TIME = "the time limit ran out"
TOO_CLOSE = "the classes come too close for floating point to tell"
TOO_LARGE = "a proof would need too many rows and columns at once"


class NoProofError(Exception):
    """Ends a search. The message is one of the reasons above."""


@dataclass(frozen=True)
class Deadline:
    at: float

    @classmethod
    def after(cls, seconds: float) -> "Deadline":
        return cls(monotonic() + seconds)

    @property
    def left(self) -> float:
        return self.at - monotonic()

    def share(self, fraction: float) -> "Deadline":
        return Deadline.after(self.left * fraction)

    def check(self) -> None:
        if self.left <= 0:
            raise NoProofError(OUT_OF_TIME)
