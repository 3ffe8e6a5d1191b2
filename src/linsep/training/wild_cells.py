"""Measure the columns without the few cells, such as an age of 99999, that would flatten all the others."""

from dataclasses import replace
from functools import partial, reduce

import numpy as np

from linsep.compiled.columns import HIGHEST, LOWEST, NONZERO, ORIGIN, SQUARES, SUM
from linsep.matrices import row_blocks, row_run
from linsep.training.examples import Batch, Examples
from linsep.training.scaling import ColumnStatistics

FLATTENING = 2.5  # cells are wild if their column's size is this many times smaller without them
ROUNDS = 3  # a very wild cell can hide a less wild one


def without_wild_cells(examples: Examples, statistics: ColumnStatistics) -> ColumnStatistics:
    """The statistics that scale="auto" goes by. Most tables have no suspect cell, and are not read again."""
    first = scaling = statistics.scaling("auto", prescaled=examples.prescaled)
    trimmed = statistics
    for _ in range(ROUNDS):
        # A suspect lies 3 standard deviations out, and alone makes up a tenth of its column's variance.
        farthest = (
            np.maximum(trimmed.highest - scaling.centre, scaling.centre - trimmed.lowest) * scaling.scale
        )
        cells = trimmed.table[NONZERO] * (examples.n_rows / trimmed.total)
        suspects = (farthest * farthest > np.maximum(9, cells / 10)).nonzero()[0]
        if examples.prescaled is not None:
            suspects = suspects[~examples.prescaled[suspects]]
        if not len(suspects):
            break
        reach = np.sqrt(np.maximum(9, cells[suspects] / 100)) / scaling.scale[suspects]
        low = np.maximum(scaling.centre[suspects] - reach, trimmed.lowest[suspects])
        high = np.minimum(scaling.centre[suspects] + reach, trimmed.highest[suspects])
        trimmed = replace(trimmed, table=trimmed.table.copy())
        trimmed.table[:, suspects] = _measure_between(examples, statistics, suspects, low, high)
        scaling = trimmed.scaling("auto", prescaled=examples.prescaled)
    if trimmed is statistics:
        return statistics
    # Where the other cells are all the same, there is nothing to flatten.
    wild = (scaling.scale > FLATTENING * first.scale) & (trimmed.std > 0)
    return replace(statistics, table=np.where(wild, trimmed.table, statistics.table), trimmed=wild.any())


def _measure_between(
    examples: Examples, statistics: ColumnStatistics, columns: np.ndarray, low: np.ndarray, high: np.ndarray
) -> np.ndarray:
    """These columns' part of a table of statistics, as if the cells within bounds were all the cells."""
    nonzero = reduce(_merged, examples.map(partial(_nonzero_moments, columns=columns, low=low, high=high)))
    zeros = np.zeros_like(nonzero)
    zeros[0] = (statistics.total - statistics.table[NONZERO, columns]) * (low <= 0) * (high >= 0)
    weight, mean, squares, lowest, highest = _merged(nonzero, zeros)
    table, growth = np.empty((6, len(columns))), statistics.total / np.maximum(weight, 1e-300)
    table[ORIGIN], table[SUM], table[SQUARES], table[NONZERO] = mean, 0, squares * growth, nonzero[0] * growth
    table[LOWEST], table[HIGHEST] = lowest, highest
    return table


def _nonzero_moments(batch: Batch, columns: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """Each column's weight, mean, sum of squared deviations, lowest and highest value."""
    total, width = np.zeros((5, len(columns))), len(columns)
    for block in row_blocks(batch.X, 1 << 20):
        part = row_run(batch.X, block)[:, columns]
        rows, at = part.nonzero()
        values = (part[rows, at] if isinstance(part, np.ndarray) else part.data[part.data != 0]).astype(float)
        within = (low[at] <= values) & (values <= high[at])
        rows, at, values = rows[within], at[within], values[within]
        weights = batch.weights[block][rows] if len(batch.weights) else np.ones(len(rows))
        weight = np.bincount(at, weights, width)
        mean = np.bincount(at, weights * values, width) / np.maximum(weight, 1e-300)
        squares = np.bincount(at, weights * (values - mean[at]) ** 2, width)
        lowest, highest = high.copy(), low.copy()
        np.minimum.at(lowest, at, values)
        np.maximum.at(highest, at, values)
        total = _merged(total, np.array([weight, mean, squares, lowest, highest]))
    return total


def _merged(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """The moments of two sets of cells together (Chan, Golub and LeVeque, 1979)."""
    weight, distance = one[0] + other[0], other[1] - one[1]
    share = other[0] / np.maximum(weight, 1e-300)
    squares = one[2] + other[2] + distance**2 * one[0] * share
    extremes = np.minimum(one[3], other[3]), np.maximum(one[4], other[4])
    both = np.array([weight, one[1] + share * distance, squares, *extremes])
    return np.where(one[0] == 0, other, np.where(other[0] == 0, one, both))
