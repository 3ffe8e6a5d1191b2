"""Place many numbers among rising edges by a look-up, which is several times as fast as a binary search."""

from collections.abc import Sequence

import numpy as np

OCTAVES, CELL_BITS = 16, 10  # each octave has 2**CELL_BITS cells
MANTISSA_BITS = 52
CROWDED = -1


class Grid:
    """Cells that widen with the distance from the first edge, since columns often have a long tail.

    The leading bits of that distance number the cells. Nearly every cell holds one edge at most, so a single
    comparison then settles the bucket.
    """

    def __init__(self, edges: np.ndarray) -> None:
        margin = (edges[-1] - edges[0]) / 2**OCTAVES
        self.edges, self.origin = np.append(edges, np.inf), edges[0] - margin
        self.first_cell = self._leading_bits(edges[:1])[0] - 1
        taken = self._leading_bits(edges) - self.first_cell
        held = np.bincount(taken, minlength=taken[-1] + 2)
        self.edges_before = np.where(held > 1, CROWDED, held.cumsum() - held)
        self.has_crowds = held.max() > 1

    @staticmethod
    def suits(edges: Sequence[float]) -> bool:
        """Whether the edges lie far enough apart, for their size, that the origin falls below the first."""
        return len(edges) > 1 and max(1e-100, 1e-9 * abs(edges[0])) < edges[-1] - edges[0] < 1e100

    def _leading_bits(self, values: np.ndarray) -> np.ndarray:
        """They rise with the values above the origin, and are negative below it."""
        bits = np.subtract(values, self.origin, dtype=np.float64).view(np.int64)
        bits >>= MANTISSA_BITS - CELL_BITS
        return bits

    def buckets(self, values: np.ndarray) -> np.ndarray:
        """How many edges are at or below each of these finite values."""
        cells = self._leading_bits(values)
        cells -= self.first_cell
        buckets = self.edges_before.take(cells, mode="clip")
        buckets += values >= self.edges.take(buckets)
        if self.has_crowds:
            crowded = np.flatnonzero(buckets == CROWDED)
            buckets[crowded] = self.edges.searchsorted(values[crowded], "right")
        return buckets
