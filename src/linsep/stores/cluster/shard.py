"""The rows that one task works on."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from linsep.compiled.order import fill_shuffled
from linsep.matrices import stacked
from linsep.training.examples import UNWEIGHTED, Batch
from linsep.training.mixing import Contribution, fork
from linsep.training.scaling import ColumnStatistics
from linsep.training.trainer import Trainer


class Extent(NamedTuple):
    """As much of a shard as the client needs to know."""

    class_counts: np.ndarray
    class_totals: np.ndarray  # of the rows' weights
    values: int  # stored in X


@dataclass
class ShardStatistics:
    """The columns over all the rows, and over the shards' means. They add up with `+`."""

    rows: ColumnStatistics
    means: ColumnStatistics

    def __add__(self, other: Self) -> Self:
        return type(self)(self.rows + other.rows, self.means + other.means)


class Shard(Batch):
    def __sizeof__(self) -> int:
        """Dask goes by this to leave the rows where they are, and to spill them to disk."""
        return self.X.size * (self.X.itemsize if isinstance(self.X, np.ndarray) else 12) + 8 * self.n_rows

    def extent(self, n_classes: int) -> Extent:
        counts = np.bincount(self.labels, minlength=n_classes)
        return Extent(counts, self.class_totals(n_classes) if len(self.weights) else counts, self.X.size)

    def shard_statistics(self) -> ShardStatistics:
        rows = self.statistics()
        return ShardStatistics(rows, ColumnStatistics.of(rows.mean[None], np.array([rows.total])))

    def learn_shuffled(self, turn: int, trainer: Trainer) -> Contribution:
        """Each `turn` has an order of its own."""
        trainer, order = fork(trainer), np.empty(self.n_rows, np.uint32)
        fill_shuffled(order, trainer.settings.seed, turn)
        trainer.learn(self, order)
        self.bound = None  # it would keep this copy's weights alive
        return Contribution.of(trainer)

    def learn_in_order(self, trainer: Trainer) -> Trainer:
        trainer = trainer.copy()
        self.run_epoch(trainer, 0)
        self.bound = None
        return trainer

    def deal(self, number: int, hands: int, seed: int) -> list["Shard"]:
        """Like cards: each hand gets an equal share of each class, chosen at random."""
        order = np.empty(self.n_rows, np.uint32)
        fill_shuffled(order, seed, -1 - number)
        order = order[np.argsort(self.labels[order].astype(np.int16), kind="stable")]
        return [self._take(np.sort(order[(hand + number) % hands :: hands])) for hand in range(hands)]

    def _take(self, rows: np.ndarray) -> "Shard":
        weights = self.weights[rows] if len(self.weights) else UNWEIGHTED
        return Shard(self.X[rows], self.labels[rows], weights, n_jobs=1)


def joined(shards: Sequence[Shard]) -> Shard:
    if len(shards) == 1:
        return shards[0]
    X = stacked([shard.X for shard in shards])
    labels = np.concatenate([shard.labels for shard in shards])
    if not any(len(shard.weights) for shard in shards):
        return Shard(X, labels, n_jobs=1)
    weights = [shard.weights if len(shard.weights) else np.ones(shard.n_rows) for shard in shards]
    return Shard(X, labels, np.concatenate(weights), n_jobs=1)
