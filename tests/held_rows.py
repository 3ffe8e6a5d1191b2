"""Which rows a split holds out, for tests that repeat it by other means."""

from functools import partial

import numpy as np

from linsep.evaluation.splits import all_rows
from linsep.learners.perceptron import Perceptron
from linsep.options import sort_options
from linsep.stores.opening import open_store
from linsep.stores.reading import Job


def opened(data, memory=None, cluster=None, **options):
    reading, selection, _ = sort_options(options)
    return open_store(Job(data, reading, selection, Perceptron(), memory=memory, cluster=cluster))


def _positions(choice, chunk):
    return chunk.positions[choice(chunk)].tolist()


def mask_of(store, rows):
    return np.isin(np.arange(store.findings.rows), store.total(partial(_positions, rows.choice)))


def held_out(data, share, seed, **options):
    with opened(data, **options) as store:
        return mask_of(store, all_rows(store).holdout(share, seed).test)


def fold_masks(data, count, seed, **options):
    """The training rows and the test rows of each fold."""
    with opened(data, **options) as store:
        folds = all_rows(store).folds(count, seed)
        return [(mask_of(store, fold.train), mask_of(store, fold.test)) for fold in folds]
