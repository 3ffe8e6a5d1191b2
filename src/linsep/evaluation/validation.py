"""Judge many candidate models by the same unseen rows, each of which gets a loss from each candidate."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from linsep.evaluation.cross_validation import Split, cross_validate
from linsep.evaluation.estimate import FEWEST_ROWS
from linsep.evaluation.splits import Fold, RowSet, all_rows
from linsep.features.lifts.lifting import Lifts
from linsep.features.lifts.shapes import Pair
from linsep.features.sample import RowSample
from linsep.hyperplanes import Hyperplanes
from linsep.matrices import Matrix
from linsep.stores.memory import InMemory
from linsep.stores.reading import Chunk
from linsep.stores.store import RowStore
from linsep.training.examples import Batch

FOLDS = 5
ENOUGH_ROWS = 2000  # to judge by; with fewer, more of the folds are used
ENOUGH_IN_CLASS = 150
FLOOR = 1e-6  # of a probability, so that one wild row cannot decide


class Losses(NamedTuple):
    each: np.ndarray
    weights: np.ndarray  # of the rows; they add up to 1

    @property
    def mean(self) -> float:
        return float(self.each @ self.weights)

    def beats(self, other: "Losses") -> bool:
        """Whether these are lower by more than noise: the standard error of the difference."""
        gains, gain = other.each - self.each, other.mean - self.mean
        return bool(gain > np.linalg.norm((gains - gain) * self.weights))


class Validation:
    """Folds of a sample of the training rows, in memory. They honour copies, groups and times."""

    def __init__(self, store: RowStore, rows: RowSet | None, most_rows: int, seed: int) -> None:
        chosen = store if rows is None else store.subset(rows.choice)
        table, y = chosen.total(partial(_sampled, most_rows)).rows()
        schema = replace(store.schema, findings=replace(store.findings, rows=len(y)))
        self.store = InMemory(schema, schema.chunk(table, 0))
        self.n_rows, weights = len(y), self.store.chunk.table.weights
        self.mean_weight = 1.0 if weights is None else float(weights.mean())
        counts = np.bincount(y)
        # Two classes are ranked no better than the rarer one allows.
        wanted = max(ENOUGH_ROWS, ENOUGH_IN_CLASS * len(y) / np.sort(counts)[-2:].min(initial=len(y)).clip(1))
        every = all_rows(self.store)
        folds = every.folds(FOLDS, seed) if len(y) >= FEWEST_ROWS else []
        enough = np.searchsorted(np.cumsum([fold.test.n_rows for fold in folds]), wanted) + 1
        # A table too small to split, such as a truth table, can only be judged by its own rows.
        self.is_unseen, self.folds = bool(folds), folds[:enough] or [Fold("all rows", every, every)]

    def encoded(self, lifts: Lifts) -> Iterator[Split]:
        """Each fold with these lifts, which it learns from its own training rows."""
        plan = self.store.schema.plan.with_lifts(lifts)
        for fold in self.folds:
            yield from cross_validate(self.store, [fold], lambda split: split, plan=plan)

    def losses(self, splits: list[Split], fits: Sequence[Hyperplanes], are_odds: bool) -> Losses:
        """Each test row's log-loss. Unless the scores `are_odds`, they first get their best scale."""
        scores = [_class_scores(planes, split.test.X) for split, planes in zip(splits, fits, strict=True)]
        y = np.concatenate([split.test.labels for split in splits])
        weights = np.concatenate([split.test.weights for split in splits])
        weights = weights / weights.sum() if len(weights) else np.full(len(y), 1 / len(y))
        if not self.is_unseen:
            return Losses(1.0 * (scores[0].argmax(axis=1) != y), weights)
        if are_odds:
            return Losses(_log_losses(np.vstack(scores), y), weights)
        # Each fit's weights have a size of their own.
        return Losses(_calibrated(np.vstack([own / (own.std() or 1) for own in scores]), y, weights), weights)


def _sampled(size: int, chunk: Chunk) -> RowSample:
    return RowSample(size).adding(chunk.table, chunk.y)


def n_pairs(split: Split) -> int:
    return 0 if split.plan.indices else sum(isinstance(term, Pair) for term in split.plan.terms)


def with_fewer_pairs(split: Split, pairs: int) -> Split:
    """What encoding with fewer pairs would give: they are the last terms, in the order of their finding."""
    if pairs >= n_pairs(split):
        return split
    plan = replace(split.plan, terms=split.plan.terms[: pairs - n_pairs(split)])

    def narrowed(rows: Batch) -> Batch:
        X = rows.X[:, : plan.n_features]
        X = np.ascontiguousarray(X) if isinstance(X, np.ndarray) else X
        return type(rows)(X, rows.labels, rows.weights, prescaled=plan.prescaled)

    return replace(split, plan=plan, train=narrowed(split.train), test=narrowed(split.test))


def _class_scores(planes: Hyperplanes, X: Matrix) -> np.ndarray:
    scores = planes.decision(planes.scores(X))
    scores = np.column_stack([np.zeros(len(scores)), scores]) if scores.ndim == 1 else scores
    return scores - scores.mean(axis=1, keepdims=True)


def _log_losses(scores: np.ndarray, y: np.ndarray) -> np.ndarray:
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    return -np.log(odds[np.arange(len(y)), y] / odds.sum(axis=1) + FLOOR)


def _calibrated(scores: np.ndarray, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The log-losses at the best scale and, for two classes, bias. They then depend on the ranking alone."""
    from scipy.optimize import minimize

    shift = np.array([0, 1]) if scores.shape[1] == 2 else 0

    def losses(point: np.ndarray) -> np.ndarray:
        return _log_losses(scores * np.exp(point[0]) + shift * point[1], y)

    bounds = [(-8, 8), (-100, 100)]
    return losses(minimize(lambda point: losses(point) @ weights, [0, 0], bounds=bounds, tol=1e-6).x)
