"""Rows with the same features and different labels, which no classifier can get all right."""

from typing import Any

import numpy as np
from scipy import sparse

from linsep.separation.limits import Deadline
from linsep.separation.problem import Problem
from linsep.separation.result import Separability

ROWS_PER_SORT = 2**18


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
        groups += _groups(problem, rows, hashes[rows], deadline)
    return tuple(sorted(groups, key=lambda rows: rows[0]))


def clash(groups: tuple[np.ndarray, ...], problem: Problem, positive: int = 1) -> Separability:
    """The shortest proof there is: two equal rows, one on each side."""
    sides = problem.codes[groups[0]] == positive
    rows = np.sort(groups[0][[sides.argmin(), sides.argmax()]])
    weights = np.full(2, 1.0 if problem.constant else 0.5)
    return Separability(False, rows=rows, row_weights=weights, identical_rows=groups)


def _hashes(block: Any, keys: np.ndarray) -> np.ndarray:
    """Integer sums, since a floating-point sum could round differently for two equal rows."""
    is_sparse = sparse.issparse(block)
    bits = ((block.data if is_sparse else block) + 0.0).view(np.uint64)  # adding 0 turns -0 into 0
    bits ^= bits >> np.uint64(31)  # round numbers differ only in their high bits
    if is_sparse:
        return sparse.csr_array((bits, block.indices, block.indptr), shape=block.shape) @ keys
    return np.einsum("ij,j->i", bits, keys)


def _groups(problem: Problem, rows: np.ndarray, hashes: np.ndarray, deadline: Deadline) -> list[np.ndarray]:
    """Different rows can share a hash, so each is compared with the first of its run."""
    if np.diff(np.sort(hashes)).all():
        return []  # the usual case, and sorting is much quicker than finding the order
    deadline.check()
    order = hashes.argsort(kind="stable")
    rows, hashes = _in_mixed_runs(rows[order], hashes[order], problem.codes)
    groups = []
    while len(rows):
        same = _equal(problem, rows, rows[hashes.searchsorted(hashes)], deadline)
        members, runs = _in_mixed_runs(rows[same], hashes[same], problem.codes)
        if len(members):
            groups += np.split(members, np.flatnonzero(np.diff(runs)) + 1)
        rows, hashes = _in_mixed_runs(rows[~same], hashes[~same], problem.codes)
    return groups


def _in_mixed_runs(rows: np.ndarray, hashes: np.ndarray, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of rows in order of their hashes, keep those that share one with a row of another class."""
    runs = np.cumsum(np.diff(hashes, prepend=hashes[:1]) != 0)
    mixed = np.zeros(len(rows), bool)
    mixed[runs[1:][(np.diff(runs) == 0) & (np.diff(codes[rows]) != 0)]] = True
    return rows[mixed[runs]], hashes[mixed[runs]]


def _equal(problem: Problem, rows: np.ndarray, others: np.ndarray, deadline: Deadline) -> np.ndarray:
    same = np.empty(len(rows), bool)
    for start in range(0, len(rows), problem.block_rows):
        deadline.check()
        part = slice(start, start + problem.block_rows)
        same[part] = (problem.X[rows[part]] != problem.X[others[part]]).sum(axis=1) == 0
    return same
