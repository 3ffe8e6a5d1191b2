"""Labelled rows that stay with the workers, while the weights come to them."""

import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, TypeVar

import numpy as np
from dask.delayed import Delayed, delayed

from linsep.errors import InputError
from linsep.hyperplanes import Hyperplanes
from linsep.kernels import KERNELS
from linsep.stores.cluster.shard import Extent, Shard, ShardStatistics, joined
from linsep.stores.cluster.tasks import as_task, each, gather, keep, total
from linsep.training.examples import Batch, Examples
from linsep.training.mixing import mix
from linsep.training.scaling import ColumnStatistics
from linsep.training.trainer import Trainer

Result = TypeVar("Result")

MOST_SHARDS = 256
FEWEST_VALUES = 1 << 22  # a smaller shard is learned in less time than its task takes to arrive
VALUES_PER_WEIGHT = 128  # with fewer, the mean of the shards thins out what each learns of rare columns
MOST_VALUES = 1 << 26  # a larger partition is cut up, or all the other workers would wait for it


class Partitioned(Examples):
    """`parts` are tasks that each give a `Shard`."""

    def __init__(self, parts: Sequence[Delayed], extents: Sequence[Extent], n_features: int) -> None:
        filled = [at for at, extent in enumerate(extents) if extent.class_counts.any()]
        self._parts, self._extents = keep([parts[at] for at in filled]), [extents[at] for at in filled]
        self.n_rows, self.n_features = sum(int(extent.class_counts.sum()) for extent in extents), n_features
        self._class_totals = np.sum([extent.class_totals for extent in extents], axis=0)
        self.mean_weight = float(self._class_totals.sum()) / max(self.n_rows, 1)
        self.weighted = any((extent.class_totals != extent.class_counts).any() for extent in extents)
        self._is_arranged = False

    def map(self, work: Callable[[Batch], Result]) -> Iterator[Result]:
        return iter(gather(each(work, self._parts, nbytes=8 * self.n_features)))

    @cached_property
    def _statistics(self) -> ShardStatistics:
        return total(each(Shard.shard_statistics, self._parts))

    def statistics(self, rough: bool = False) -> ColumnStatistics:
        return self._statistics.rows

    def class_totals(self, n_classes: int) -> np.ndarray:
        return self._class_totals

    def count_wrong(self, planes: Hyperplanes, enough: float = np.inf) -> float:
        """The first shard usually settles whether any row is wrong."""
        count = partial(Batch.count_wrong, planes=planes, enough=enough)
        tasks = each(count, self._parts, nbytes=planes.coef.nbytes)
        first = gather([tasks.pop(0)])[0] if enough == 0 else 0.0
        return first or sum(gather(tasks))

    def run_epoch(self, trainer: Trainer, epoch: int) -> None:
        if trainer.recorder:
            logging.getLogger("linsep").info("Steps are not recorded on a cluster.")
            trainer.recorder = None
        # A worker's other cores have tasks of their own.
        traveller = Trainer(replace(trainer.settings, n_jobs=1), trainer.layer, trainer.scaling)
        if trainer.settings.shuffle:
            mix(trainer, total(self._learn_side_by_side(traveller, epoch)))
        else:
            trainer.layer = self._relay(traveller).copy().layer

    def _learn_side_by_side(self, trainer: Trainer, epoch: int) -> list[Delayed]:
        layer = trainer.layer
        if not self._is_arranged:
            weights = len(layer.neurons) * self.n_features
            self._parts = keep(
                arranged(self._parts, self._extents, self._statistics, weights, trainer.settings.seed)
            )
            self._is_arranged = True
        turns = range(epoch * len(self._parts), (epoch + 1) * len(self._parts))
        learn = partial(Shard.learn_shuffled, trainer=trainer)
        return each(learn, self._parts, turns, nbytes=layer.vectors.nbytes)

    def _relay(self, trainer: Trainer) -> Trainer:
        """Rows that must be learned in order can only be learned one partition after another."""
        baton = as_task(trainer)
        for part in self._parts:
            [baton] = each(Shard.learn_in_order, [part], [baton])
        return gather([baton])[0]


def check_learner(learner: Any) -> None:
    """Refuse what a cluster cannot do, before any row is read."""
    if getattr(learner, "kernel", None) in KERNELS:
        raise InputError(
            "A kernel needs all the rows on one machine. On a cluster, use --curves and --pairs."
        )
    if not learner.streams:
        raise InputError(
            f"{type(learner).__name__} needs all the rows on one machine. On a cluster, use the neuron "
            f"learner with the loss {learner.STREAMING_LOSS!r}, which approaches the same model."
        )
    if getattr(learner, "record", False) is True:
        raise InputError(
            "A cluster learns many rows at once, so there is no one sequence of steps to record. "
            "Leave out --steps or record=True, or train on one machine."
        )


def shard_count(values: int, weights: int) -> int:
    """A power of two, which the usual numbers of workers divide.

    >>> shard_count(10**4, 10), shard_count(10**8, 100), shard_count(10**8, 10**5)
    (2, 16, 4)
    """
    wanted = values // max(FEWEST_VALUES, VALUES_PER_WEIGHT * weights)
    return min(1 << max(wanted, 2).bit_length() - 1, MOST_SHARDS)


def differ(extents: Sequence[Extent], statistics: ShardStatistics) -> bool:
    """Whether the partitions' classes or columns differ by more than a little, and more than by chance."""
    counts = np.array([extent.class_counts for extent in extents])
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0) / counts.sum())
    if (abs(counts - expected) > 0.1 * expected + 4 * np.sqrt(expected)).any():
        return True
    chance = np.sqrt(len(counts) / counts.sum())
    varied = statistics.rows.std > 0
    return bool((statistics.means.std > (0.1 + 4 * chance) * statistics.rows.std)[varied].any())


def arranged(
    parts: Sequence[Delayed], extents: Sequence[Extent], statistics: ShardStatistics, weights: int, seed: int
) -> list[Delayed]:
    """Turn the partitions that the rows came in into shards whose weights are worth mixing.

    This goes by the data and the seed, never by the workers, so that their number cannot show in a model.
    """
    values = np.array([extent.values for extent in extents]) + 1
    count = shard_count(int(values.sum()), weights)
    oversized = values.max() > max(MOST_VALUES, 2 * values.sum() / count)
    if len(parts) >= 2 * count:
        # Neighbours are joined, which Dask tends to keep on one worker.
        groups = (values.cumsum() - values // 2 - 1) * count // values.sum()
        parts = each(
            joined, [[parts[at] for at in np.flatnonzero(groups == g).tolist()] for g in np.unique(groups)]
        )
    if not oversized and not differ(extents, statistics):
        return list(parts)
    # Every hand must get a row.
    count = min(count, max(int(extent.class_counts.sum()) for extent in extents))
    deal = delayed(partial(Shard.deal, hands=count, seed=seed), nout=count)
    return each(joined, list(map(list, zip(*map(deal, parts, range(len(parts))), strict=True))))
