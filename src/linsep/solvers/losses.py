"""Smooth losses. Scores are planes × rows; labels are y = ±1 for one plane, else the planes' numbers."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np


class Loss(Protocol):
    def __call__(self, scores: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row's loss, and its derivative by each score."""

    def curvature(self, scores: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """The second derivative by each score."""


def own(labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The index of each row's score for its own class."""
    return labels, np.arange(len(labels))


def count_errors(scores: np.ndarray, labels: np.ndarray) -> int | np.integer:
    if len(scores) == 1:
        return np.count_nonzero((scores[0] > 0) != (labels > 0))
    return np.count_nonzero(scores[own(labels)] < scores.max(axis=0))


class Squared:
    """Σ (f - t)², where the target t is 1 on the plane of the row's class and -1 on the others."""

    def __call__(self, scores: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        if len(scores) == 1:
            misses = scores - labels
        else:
            misses = scores + 1
            misses[own(labels)] -= 2
        return np.einsum("ki,ki->i", misses, misses), 2 * misses

    def curvature(self, scores: np.ndarray, labels: np.ndarray) -> np.ndarray:
        return np.full(scores.shape, 2.0)


class LogLoss:
    """log(1 + exp(-y·f))"""

    def __call__(self, scores: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        margins = scores[0] * labels
        losses = np.log1p(np.exp(-np.abs(margins))) - np.minimum(margins, 0)
        return losses, (np.expm1(-losses) * labels)[None]

    def curvature(self, scores: np.ndarray, labels: np.ndarray) -> np.ndarray:
        odds = np.exp(-np.abs(scores))
        return odds / (1 + odds) ** 2


class Softmax:
    """-log p of the row's class, where p is proportional to exp(f)."""

    def __call__(self, scores: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        slopes, mine = scores - scores.max(axis=0), own(labels)
        shortfalls = slopes[mine]
        odds = np.exp(slopes, out=slopes)[mine]
        # The rivals are summed apart: 1 - p would round a small loss to 0, and a large C makes it count.
        slopes[mine] = 0
        rivals = slopes.sum(axis=0)
        slopes[mine] = -rivals
        slopes *= 1 / (rivals + odds)
        return np.log1p(rivals + (odds - 1)) - shortfalls, slopes

    def probabilities(self, scores: np.ndarray) -> np.ndarray:
        odds = np.exp(scores - scores.max(axis=0))
        return odds / odds.sum(axis=0)

    def curvature(self, scores: np.ndarray, labels: np.ndarray) -> np.ndarray:
        p, mine = self.probabilities(scores), own(labels)
        curvatures, chances = p * (1 - p), p[mine]
        p[mine] = 0
        curvatures[mine] = chances * p.sum(axis=0)
        return curvatures


@dataclass
class RoundedHinge:
    """max(0, 1 - y·f), with a parabola in place of its corner where y·f is within `reach` of 1."""

    reach: float

    def __call__(self, scores: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        depths = 1 + self.reach - scores[0] * labels
        pulls = (depths * (0.5 / self.reach)).clip(0, 1)
        return pulls * (depths - self.reach * pulls), (-pulls * labels)[None]

    def curvature(self, scores: np.ndarray, labels: np.ndarray) -> np.ndarray:
        return (np.abs(scores - labels) <= self.reach) * (0.5 / self.reach)
