"""Labelled rows that stay with the workers, while the weights come to them."""

import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, TypeVar

import numpy as np
from dask.delayed import Delayed

from linsep.errors import InputError
from linsep.hyperplanes import Hyperplanes
from linsep.stores.cluster.arrangement import arranged
from linsep.stores.cluster.shard import Extent, Shard, Spread
from linsep.stores.cluster.tasks import as_task, each, gather, keep, total
from linsep.training.examples import Batch, Examples
from linsep.training.mixing import mix
from linsep.training.scaling import ColumnStatistics
from linsep.training.trainer import Trainer

Result = TypeVar("Result")


class Partitioned(Examples):
    """`parts` are tasks that each give a `Shard`."""

    def __init__(self, parts: Sequence[Delayed], extents: Sequence[Extent], n_features: int) -> None:
        filled = [at for at, extent in enumerate(extents) if extent.class_counts.any()]
        self._parts, self._extents = keep([parts[at] for at in filled]), [extents[at] for at in filled]
        self.n_rows, self.n_features = sum(int(extent.class_counts.sum()) for extent in extents), n_features
        self._class_totals = np.sum([extent.class_totals for extent in extents], axis=0)
        self.mean_weight = float(self._class_totals.sum()) / max(self.n_rows, 1)
        self._is_arranged = False

    def map(self, work: Callable[[Batch], Result]) -> Iterator[Result]:
        return iter(gather(each(work, self._parts, nbytes=8 * self.n_features)))

    @cached_property
    def _spread(self) -> Spread:
        return total(each(Shard.spread, self._parts))

    def statistics(self, rough: bool = False) -> ColumnStatistics:
        return self._spread.rows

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
                arranged(self._parts, self._extents, self._spread, weights, trainer.settings.seed)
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
