"""Fit, predict and score on Dask arrays and data frames. Only imported once one of those is passed."""

import copy
from collections.abc import Callable, Sequence
from functools import partial
from itertools import accumulate
from typing import Any, NamedTuple

import dask
import dask.array as da
import numpy as np
from dask.delayed import Delayed

from linsep.errors import InputError
from linsep.hyperplanes import Hyperplanes
from linsep.learners.inputs import batch_of, declared_classes, feature_names_of
from linsep.matrices import Matrix, as_matrix
from linsep.stores.cluster.examples import Partitioned, check_learner
from linsep.stores.cluster.shard import Extent, Shard
from linsep.stores.cluster.tasks import each, gather, keep


class _Unmatched(Shard):
    """A partition whose labels are still positions among its own classes."""

    classes: np.ndarray


class _Found(NamedTuple):
    """What a partition holds. Its extent goes by its own classes."""

    classes: np.ndarray
    extent: Extent


def fit(learner: Any, X: Any, y: Any, sample_weight: Any, declared: Any) -> Any:
    learner.check_parameters()
    check_learner(learner)
    if y is None:
        raise InputError("Learning requires y to be passed, but the target y is None.")
    names = feature_names_of(X)
    return learner.fit_examples(*_examples(by_rows(X), y, sample_weight, names, declared), names)


def _examples(
    X: Any, y: Any, sample_weight: Any, names: Sequence[str] | None, declared: Any
) -> tuple[Partitioned, np.ndarray]:
    """The rows, and their classes."""
    starts, blocks = _aligned(X, y, sample_weight)
    parts = keep(each(partial(_read, names=names), starts, *blocks))
    found = gather(each(_found, parts))
    filled = [(part, one) for part, one in zip(parts, found, strict=True) if one]
    if not filled:
        raise InputError("Every sample_weight is zero, which leaves no row to learn from.")
    classes = np.unique(np.concatenate([one.classes for _, one in filled]))
    if declared is not None:
        classes = declared_classes(declared, classes)
    extents = [_among(classes, one) for _, one in filled]
    shards = each(partial(_relabelled, classes=classes), [part for part, _ in filled])
    return Partitioned(shards, extents, X.shape[1]), classes


def lazily(answer: Callable[[Matrix], np.ndarray], X: Any) -> da.Array:
    """`answer` for each partition, as a Dask array that is yet to be computed."""
    X = X if isinstance(X, da.Array) else X.to_dask_array()
    meta = answer(np.zeros((1, X.shape[1])))[:0]
    return X.map_blocks(
        partial(_answer, answer, meta),
        chunks=(X.chunks[0], *((size,) for size in meta.shape[1:])),
        drop_axis=[1] if meta.ndim == 1 else [],
        meta=meta,
        dtype=meta.dtype,
    )


def accuracy(planes: Hyperplanes, X: Any, y: Any, sample_weight: Any) -> float:
    _, blocks = _aligned(X, y, sample_weight)
    right, rows = np.sum(gather(each(partial(_tally, planes), *blocks, nbytes=planes.coef.nbytes)), axis=0)
    if not rows:
        raise InputError("Every sample_weight is zero, which leaves no row to score.")
    return float(right / rows)


def by_rows(X: Any) -> Any:
    """X, with whole rows in each partition."""
    if getattr(X, "ndim", None) != 2:
        raise InputError("X must be a Dask data frame, or a Dask array of rows × features.")
    return X.rechunk({1: -1}) if isinstance(X, da.Array) else X


def _aligned(X: Any, y: Any, sample_weight: Any) -> tuple[list[int], list[list[Any]]]:
    """The row at which each partition starts, and the partitions of X, y and the weights, all cut alike."""
    given = [y, sample_weight] if np.ndim(sample_weight) else [y]
    given = [one if dask.is_dask_collection(one) else da.from_array(np.asarray(one), -1) for one in given]
    X, *given = _kept_together([X, *given])
    blocks, lengths = _blocks(X)
    if not sum(lengths):
        raise InputError("X has no rows.")
    columns = [blocks, *(_cut(one, lengths) for one in given), [sample_weight] * len(blocks)][:3]
    starts, filled = [0, *accumulate(lengths)], np.flatnonzero(lengths)
    return [starts[at] for at in filled], [[column[at] for at in filled] for column in columns]


def _kept_together(collections: list[Any]) -> list[Any]:
    """What they have in common is then computed once. Dask wants its arrays and its frames apart."""
    arrays = iter(keep([one for one in collections if isinstance(one, da.Array)]))
    frames = iter(keep([one for one in collections if not isinstance(one, da.Array)]))
    return [next(arrays if isinstance(one, da.Array) else frames) for one in collections]


def _blocks(collection: Any) -> tuple[list[Delayed], list[int]]:
    is_array = isinstance(collection, da.Array)
    blocks = collection.to_delayed(optimize_graph=False)
    blocks = list(blocks.ravel()) if is_array else blocks
    if is_array and not np.isnan(collection.shape[0]):
        return blocks, list(collection.chunks[0])
    return blocks, gather(each(_length, blocks))


def _length(block: Any) -> int:
    return block.shape[0]


def _cut(column: Any, lengths: Sequence[int]) -> list[Delayed]:
    if column.ndim != 1 and column.shape[1:] != (1,):
        raise InputError("y and sample_weight must each hold one value for each row of X.")
    blocks, own = _blocks(column)
    if sum(own) != sum(lengths):
        raise InputError(f"X has {sum(lengths):,} rows, but y or sample_weight has {sum(own):,}.")
    if own == lengths:
        return blocks
    flat = each(np.ravel, blocks)
    whole = da.concatenate([da.from_delayed(one, (n,), object) for one, n in zip(flat, own, strict=True)])
    # An optimised graph would let go of the blocks that it reads.
    return list(whole.rechunk((tuple(lengths),), method="tasks").to_delayed(optimize_graph=False))


def _matrix(block: Any) -> Any:
    """Dask's sparse arrays may hold blocks from the `sparse` package."""
    return block.tocsr() if hasattr(block, "tocsr") else block


def _read(start: int, X: Any, y: Any, weights: Any, names: Sequence[str] | None) -> _Unmatched | None:
    if weights is not None and not np.any(weights):
        return None
    try:
        batch, classes = batch_of(_matrix(X), np.ravel(y), weights, 1)
    except InputError as fault:
        raise InputError(f"In the partition that starts at row {start:,}: {fault}") from None
    positions: Any = (
        range(start, start + batch.n_rows) if batch.positions is None else start + batch.positions
    )
    shard = _Unmatched(
        batch.X, batch.labels, batch.weights, feature_names=names, positions=positions, n_jobs=1
    )
    shard.classes = classes
    return shard


def _found(shard: _Unmatched | None) -> _Found | None:
    return _Found(shard.classes, shard.extent(len(shard.classes))) if shard else None


def _among(classes: np.ndarray, found: _Found) -> Extent:
    counts, totals = np.zeros(len(classes), np.int64), np.zeros(len(classes))
    places = np.searchsorted(classes, found.classes)
    counts[places], totals[places] = found.extent.class_counts, found.extent.class_totals
    return Extent(counts, totals, found.extent.values)


def _relabelled(shard: _Unmatched, classes: np.ndarray) -> Shard:
    twin = copy.copy(shard)
    twin.relabel(np.searchsorted(classes, shard.classes))
    return twin


def _answer(answer: Callable[[Matrix], np.ndarray], meta: np.ndarray, block: Any) -> np.ndarray:
    return answer(as_matrix(_matrix(block), by_rows=False)) if block.shape[0] else meta


def _tally(planes: Hyperplanes, X: Any, y: Any, weights: Any) -> tuple[float, float]:
    from sklearn.metrics import accuracy_score

    predicted = planes.predict(as_matrix(_matrix(X), by_rows=False))
    if weights is None:
        return accuracy_score(np.ravel(y), predicted, normalize=False), len(predicted)
    weights = np.broadcast_to(weights, len(predicted))
    if not weights.any():
        return 0.0, 0.0
    return accuracy_score(np.ravel(y), predicted, normalize=False, sample_weight=weights), weights.sum()
