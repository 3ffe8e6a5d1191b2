"""How well predictions match labels. Every figure follows from the confusion matrix."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np


def confusion_of(labels: np.ndarray, predicted: np.ndarray, n_classes: int) -> np.ndarray:
    """Counts, with a row for each true class and a column for each predicted one."""
    cells = labels.astype(np.intp) * n_classes + predicted
    return np.bincount(cells, minlength=n_classes**2).reshape(n_classes, n_classes)


@dataclass(eq=False)
class Scores:
    """
    >>> scores = Scores(("ham", "spam"), np.array([[7, 1], [1, 1]]))
    >>> scores.accuracy, scores.baseline, scores.balanced_accuracy
    (0.8, 0.8, 0.6875)
    >>> scores.recall
    {'ham': 0.875, 'spam': 0.5}
    """

    classes: tuple[Any, ...]
    confusion: np.ndarray  # true × predicted
    accuracies: tuple[float, ...] = ()  # of each fit, where several are pooled

    @classmethod
    def pooled(cls, fits: Sequence[Self]) -> Self:
        confusion = np.sum([fit.confusion for fit in fits], axis=0)
        return cls(fits[0].classes, confusion, tuple(fit.accuracy for fit in fits))

    @property
    def rows(self) -> int:
        return int(self.confusion.sum())

    @property
    def wrong(self) -> int:
        return self.rows - int(self.confusion.trace())

    @property
    def accuracy(self) -> float:
        return int(self.confusion.trace()) / self.rows

    @property
    def spread(self) -> float | None:
        """The standard deviation of the accuracy from fit to fit."""
        return float(np.std(self.accuracies, ddof=1)) if len(self.accuracies) > 1 else None

    @property
    def majority(self) -> Any:
        return self.classes[self.confusion.sum(axis=1).argmax()]

    @property
    def baseline(self) -> float:
        """The accuracy of always answering with the `majority` class."""
        return int(self.confusion.sum(axis=1).max()) / self.rows

    @property
    def balanced_accuracy(self) -> float:
        """The mean recall of the classes that have rows."""
        return float(np.mean([recall for recall in self.recall.values() if recall is not None]))

    @property
    def precision(self) -> dict[Any, float | None]:
        """By class, the share of its predictions that were right. None if it was never predicted."""
        return self._right_among(self.confusion.sum(axis=0))

    @property
    def recall(self) -> dict[Any, float | None]:
        """By class, the share of its rows that were found. None if it has no rows."""
        return self._right_among(self.confusion.sum(axis=1))

    def _right_among(self, totals: np.ndarray) -> dict[Any, float | None]:
        counts = zip(self.classes, self.confusion.diagonal().tolist(), totals.tolist(), strict=True)
        return {label: right / total if total else None for label, right, total in counts}

    def to_dict(self) -> dict[str, Any]:
        return {
            "rows": self.rows,
            "accuracy": self.accuracy,
            **({"accuracies": list(self.accuracies), "spread": self.spread} if self.accuracies else {}),
            "baseline": self.baseline,
            "balanced_accuracy": self.balanced_accuracy,
            "classes": list(self.classes),
            "precision": list(self.precision.values()),
            "recall": list(self.recall.values()),
            "confusion": self.confusion.tolist(),
        }
