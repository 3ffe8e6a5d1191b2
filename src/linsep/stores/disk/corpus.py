"""Training rows that are kept on disk."""

import copy
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from functools import reduce
from operator import add
from typing import Any

import numpy as np

from linsep.errors import InputError
from linsep.features.plan import ColumnPlan
from linsep.learners.base import LinearClassifier
from linsep.learners.online import OnlineLearner
from linsep.learners.saving import model_of
from linsep.matrices import Matrix
from linsep.read_ahead import read_ahead
from linsep.readers.table import Table
from linsep.stores.checkpoint import Checkpoint, Fit
from linsep.stores.disk.holdout import HoldOut
from linsep.stores.disk.meter import metered
from linsep.stores.disk.reading import Spooled
from linsep.stores.row_cache import RowCache
from linsep.stores.store import Corpus, Part, Split
from linsep.training.driver import Training
from linsep.training.examples import Examples

FINAL = "final"


class OnDisk(Corpus):
    def __init__(self, name: str, rows: Spooled, batch_bytes: int, checkpoint: Checkpoint | None) -> None:
        self.name, self._batch_bytes, self._checkpoint = name, batch_bytes, checkpoint
        self._spool, self.labels, self.plan, self.findings, _ = rows
        self._codes = rows.codes
        self._caches = ExitStack()
        self._fit_name = ""

    def close(self) -> None:
        self._caches.close()

    @contextmanager
    def split(self, part: Part) -> Iterator[Split]:
        self._fit_name = "-".join(map(str, ["holdout", *part]))
        plan = self.plan.fitted(
            lambda work: reduce(add, (work(t, self._codes(t)) for t in self._training_tables(part)))
        )
        holdout = HoldOut(part, self.findings.class_counts)
        with closing(self._new_cache(plan)) as train, closing(self._new_cache(plan)) as test:

            def deal(X: Matrix, y: np.ndarray) -> None:
                held = holdout.mask(y)
                train.append(X[~held], y[~held])
                test.append(X[held], y[held])

            self._encode(plan, deal)
            yield Split(plan, train, test)

    def everything(self) -> RowCache:
        self._fit_name = FINAL
        if self._spool.matrix.n_rows:
            return self._caches.enter_context(closing(self._cache_in_place()))
        cache = self._caches.enter_context(closing(self._new_cache(self.plan)))
        self._encode(self.plan, cache.append)
        self._spool.close()
        return cache

    def _new_cache(self, plan: ColumnPlan, *stored: Any) -> RowCache:
        return RowCache(plan.n_features, len(self.labels.classes), self._batch_bytes, *stored)

    def _cache_in_place(self) -> RowCache:
        """LIBSVM rows take next to no encoding, so it is done on each reading instead of on a copy."""
        first = self._spool.without_matrix(0)

        def encode(X: Matrix) -> Matrix:
            return self.plan.encode(replace(first, numbers=X, lines=np.arange(X.shape[0])), consume=True).X

        cache = self._new_cache(self.plan, self._spool.matrix, encode)
        for number in range(len(self._spool)):
            cache.label(self._codes(self._spool.without_matrix(number)))
        return cache

    def _training_tables(self, part: Part) -> Iterator[Table]:
        holdout = HoldOut(part, self.findings.class_counts)
        with metered("Learning the columns", self._share) as count:
            for table in self._spool:
                yield table.take(~holdout.mask(self._codes(table)))
                count(len(table))

    def _encode(self, plan: ColumnPlan, keep: Callable[[Matrix, np.ndarray], None]) -> None:
        def encode(number: int) -> tuple[Matrix, np.ndarray]:
            table = self._spool[number]
            y = self._codes(table)
            return plan.encode(table, consume=True).X, y

        chunks = read_ahead(encode, range(len(self._spool)), threads=2, depth=2)
        with metered("Encoding", self._share) as count, closing(chunks):
            for X, y in chunks:
                keep(X, y)
                count(len(y))

    def _share(self, rows: int) -> float:
        return rows / self.findings.rows

    def fit(
        self,
        learner: LinearClassifier,
        examples: Examples,
        plan: ColumnPlan,
        on_epoch: Callable[[Any], None] | None = None,
    ) -> LinearClassifier:
        """Go on from what the checkpoint has of this fit, and keep that up to date."""
        checkpoint = self._checkpoint
        if not (checkpoint and isinstance(learner, OnlineLearner) and isinstance(examples, RowCache)):
            return super().fit(learner, examples, plan, on_epoch)

        def save(fitted: LinearClassifier) -> None:
            checkpoint.fits[self._fit_name] = Fit(examples.checksum, model_of(fitted, self.labels, plan))
            checkpoint.write()
            # Only a finished hold-out fit is written again, and a wide model's state is large.
            if self._fit_name == FINAL or not fitted.stopped_:
                del checkpoint.fits[self._fit_name]

        def save_epoch(training: Training) -> None:
            # A run that has stopped has yet to choose its weights.
            if checkpoint.is_due and not training.stopped:
                save(copy.copy(learner).adopt(training))

        asked = {"epochs": learner.epochs, "warm_start": learner.warm_start}
        if earlier := checkpoint.fits.get(self._fit_name):
            self._check_same_rows(earlier, examples, plan, checkpoint)
            last_epoch = getattr(learner, "n_iter_", 0) + learner.epochs
            learner.restore(earlier.model.planes, earlier.model.state)
            if earlier.is_finished:
                return learner
            learner.set_params(warm_start=True, epochs=max(last_epoch - learner.n_iter_, 0))
        super().fit(learner, examples, plan, save_epoch)
        save(learner.set_params(**asked))
        return learner

    def _check_same_rows(self, fit: Fit, rows: RowCache, plan: ColumnPlan, checkpoint: Checkpoint) -> None:
        then = fit.checksum, fit.model.labels.classes, fit.model.plan.to_dict()
        if then != (rows.checksum, self.labels.classes, plan.to_dict()):
            raise InputError(
                f"{self.name} does not give the rows that the run in {checkpoint.path} was learning from. "
                "Resume it with the same data and column options, or leave out --resume to start afresh."
            )
