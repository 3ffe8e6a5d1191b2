"""Judge whether more epochs are worth their time."""

from dataclasses import dataclass
from math import inf

TOLERANCE = 1e-3  # a smaller fall in updates per row, or in mean loss, is no progress
TINY_TABLE = 4000  # values; so few cost nothing to pass over, and can hardly be overfitted
GROWTH = 1.02


def automatic_patience(steps_per_epoch: float, tiny: bool) -> int:
    """Two epochs of a big table tell as much as ten of a small one."""
    return 100 if tiny else int(min(10, max(2, 50_000 / steps_per_epoch)))


@dataclass(slots=True)
class Progress:
    lowest_cost: float = inf
    largest_size: float = 0.0
    stale_epochs: int = 0

    def note(self, cost: float, tolerance: float = TOLERANCE, size: float = 0.0) -> None:
        """An epoch made progress if it lowered the cost, or if the weights' squared `size` grew.

        A perceptron's mistakes can stay level for hundreds of epochs before they end. But its weights keep
        growing on rows that can be separated, and stay bounded on others (Block and Levin, 1970).
        """
        self.stale_epochs += 1
        if cost < self.lowest_cost - tolerance:
            self.lowest_cost, self.stale_epochs = cost, 0
        if size > self.largest_size * GROWTH:
            self.largest_size, self.stale_epochs = size, 0
