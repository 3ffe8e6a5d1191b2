"""Turn the partitions that the rows came in into shards whose weights are worth mixing.

All of this goes by the data and the seed, never by the workers, so that their number cannot show in a model.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np
from dask.delayed import Delayed, delayed

from linsep.stores.cluster.shard import Extent, Shard, Spread, joined
from linsep.stores.cluster.tasks import each

MOST_SHARDS = 256
FEWEST_VALUES = 1 << 22  # a smaller shard is learned in less time than its task takes to arrive
VALUES_PER_WEIGHT = 128  # with fewer, the mean of the shards thins out what each learns of rare columns
MOST_VALUES = 1 << 26  # a larger partition is cut up, or all the other workers would wait for it


def shard_count(values: int, weights: int) -> int:
    """A power of two, which the usual numbers of workers divide.

    >>> shard_count(10**4, 10), shard_count(10**8, 100), shard_count(10**8, 10**5)
    (2, 16, 4)
    """
    wanted = values // max(FEWEST_VALUES, VALUES_PER_WEIGHT * weights)
    return min(1 << max(wanted, 2).bit_length() - 1, MOST_SHARDS)


def differ(extents: Sequence[Extent], spread: Spread) -> bool:
    """Whether the partitions' classes or columns differ by more than a little, and more than by chance."""
    counts = np.array([extent.class_counts for extent in extents])
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0) / counts.sum())
    if (abs(counts - expected) > 0.1 * expected + 4 * np.sqrt(expected)).any():
        return True
    chance = np.sqrt(len(counts) / counts.sum())
    varied = spread.rows.std > 0
    return bool((spread.means.std > (0.1 + 4 * chance) * spread.rows.std)[varied].any())


def arranged(
    parts: Sequence[Delayed], extents: Sequence[Extent], spread: Spread, weights: int, seed: int
) -> list[Delayed]:
    values = np.array([extent.values for extent in extents]) + 1
    count = shard_count(int(values.sum()), weights)
    oversized = values.max() > max(MOST_VALUES, 2 * values.sum() / count)
    if len(parts) >= 2 * count:
        # Neighbours are joined, which Dask tends to keep on one worker.
        groups = (values.cumsum() - values // 2 - 1) * count // values.sum()
        parts = each(
            joined, [[parts[at] for at in np.flatnonzero(groups == g).tolist()] for g in np.unique(groups)]
        )
    if not oversized and not differ(extents, spread):
        return list(parts)
    # Every hand must get a row.
    count = min(count, max(int(extent.class_counts.sum()) for extent in extents))
    deal = delayed(partial(Shard.deal, hands=count, seed=seed), nout=count)
    return each(joined, list(map(list, zip(*map(deal, parts, range(len(parts))), strict=True))))
