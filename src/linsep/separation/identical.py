"""Rows with the same features and different labels, which no classifier can get all right."""

from typing import Any

import numpy as np
from scipy import sparse

from linsep.separation.limits import Deadline
from linsep.separation.problem import Problem

ROWS_PER_SORT = 2**20


def identical_rows(problem: Problem, deadline: Deadline) -> tuple[np.ndarray, ...]:
    """Each group of equal rows that has more than one label, in order of its first row."""
    keys = np.random.default_rng(0).integers(2**64, size=problem.n_features, dtype=np.uint64) | np.uint64(1)
    hashes = np.concatenate([_hashes(block, keys) for _, block in problem.blocks(deadline)])
    groups = []
    parts = 1 + len(hashes) // ROWS_PER_SORT
    part_of_row = (hashes >> np.uint64(48)).astype(np.uint16) % parts
    for part in range(parts):
        deadline.check()
        rows = np.flatnonzero(part_of_row == part)
        for suspects in _mixed_runs(rows, hashes[rows], problem.codes):
            deadline.check()
            groups += _confirmed(problem, suspects)
    return tuple(sorted(groups, key=lambda rows: rows[0]))


def _hashes(block: Any, keys: np.ndarray) -> np.ndarray:
    """Integer sums, since a floating-point sum could round differently for two equal rows."""
    is_sparse = sparse.issparse(block)
    bits = ((block.data if is_sparse else block) + 0.0).view(np.uint64)  # adding 0 turns -0 into 0
    bits ^= bits >> np.uint64(31)  # round numbers differ only in their high bits
    if is_sparse:
        return sparse.csr_array((bits, block.indices, block.indptr), shape=block.shape) @ keys
    return np.einsum("ij,j->i", bits, keys)


def _mixed_runs(rows: np.ndarray, hashes: np.ndarray, codes: np.ndarray) -> Any:
    """Yield the sets of rows that share a hash but not a label."""
    order = hashes.argsort()
    rows, hashes = rows[order], hashes[order]
    mixed = np.unique(hashes[1:][(hashes[1:] == hashes[:-1]) & (np.diff(codes[rows]) != 0)])
    for start, stop in zip(hashes.searchsorted(mixed), hashes.searchsorted(mixed, "right"), strict=True):
        yield np.sort(rows[start:stop])


def _confirmed(problem: Problem, suspects: np.ndarray) -> list[np.ndarray]:
    """Different rows can share a hash, so compare their values."""
    groups = []
    while len(suspects) > 1:
        values, _ = problem.dense(suspects)
        same = (values == values[0]).all(axis=1)
        if np.ptp(problem.codes[suspects[same]]):
            groups.append(suspects[same])
        suspects = suspects[~same]
    return groups
