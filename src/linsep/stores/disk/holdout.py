"""Choose the rows to hold out, a chunk at a time."""

import math
from collections.abc import Sequence
from itertools import count

import numpy as np

from linsep.stores.store import Part

GOLDEN = (math.sqrt(5) - 1) / 2


class HoldOut:
    """Shuffles each class without storing an order: of its n rows, the k-th gets the place (a·k + b) mod n.

    With a coprime to n that is a permutation, and with a near n·GOLDEN any run of places is spread evenly
    over the file. Within a chunk, k is dealt at random. To begin within the file, give the number of
    `earlier` rows of each class.
    """

    def __init__(self, part: Part, class_counts: Sequence[int], earlier: np.ndarray | int = 0) -> None:
        self._random = np.random.default_rng(part.seed)
        self._sizes = np.maximum(class_counts, 1)
        self._strides = np.array([_stride(size) for size in self._sizes.tolist()])
        self._next = (self._random.integers(self._sizes) + self._strides * earlier) % self._sizes
        self._first, self._stop = np.array([(r.start, r.stop) for r in map(part.ranks, class_counts)]).T

    def mask(self, y: np.ndarray) -> np.ndarray:
        """Which of the next rows are held out, given their classes."""
        counts = np.bincount(y, minlength=len(self._sizes))
        shuffled = self._random.permutation(len(y))
        by_class = shuffled[np.argsort(y[shuffled].astype(np.int16), kind="stable")]
        k = np.empty(len(y), np.int64)
        k[by_class] = np.arange(len(y)) - np.repeat(counts.cumsum() - counts, counts)
        places = (self._next[y] + self._strides[y] * k) % self._sizes[y]
        self._next = (self._next + self._strides * counts) % self._sizes
        return (self._first[y] <= places) & (places < self._stop[y])


def _stride(size: int) -> int:
    return next(stride for stride in count(int(size * GOLDEN)) if math.gcd(stride, size) == 1)
