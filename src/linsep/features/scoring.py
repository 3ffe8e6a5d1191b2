"""Score a table term by term. Where there are curves or pairs, that is far less work than their features."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from linsep.errors import InputError
from linsep.features.encode import Encoded
from linsep.features.formulas import Formula, Inputs
from linsep.features.numbers import slabs
from linsep.features.terms import Term
from linsep.threads import in_threads

SLAB_SCORES = 2**15


class Part(NamedTuple):
    """Adds `table[position] * factor` to the scores. The position -1 is the last row, which holds zeros."""

    name: str  # of its term
    position: Formula | int
    table: np.ndarray  # positions × planes
    factor: Formula | float


def parts_of(terms: Sequence[Term], starts: np.ndarray, coef: np.ndarray) -> Iterator[Part]:
    """X @ coef.T as a sum of parts, but for the terms that have no entries."""
    for term, own in zip(terms, np.split(coef, starts[1:-1], axis=1), strict=True):
        entries, weights = term.condensed(own)
        for feature, value in entries:
            if isinstance(feature, Formula):
                yield Part(term.name, feature, np.vstack([weights.T, np.zeros(len(coef))]), value)
            else:
                yield Part(term.name, 0, weights.T[[feature]], value)


class TermScorer:
    """Gives X @ coef.T without X. Every term must have entries."""

    def __init__(self, terms: Sequence[Term], starts: np.ndarray, coef: np.ndarray) -> None:
        self.n_planes, self.parts = len(coef), list(parts_of(terms, starts, coef))

    def __call__(self, inputs: Inputs) -> Encoded:
        scores = np.zeros((len(inputs.table), self.n_planes))

        @np.errstate(over="ignore", invalid="ignore")
        def add_up(rows: slice) -> None:
            evaluate, total = inputs.evaluator(rows), scores[rows]
            for _, feature, weights, value in self.parts:
                amounts = weights.take(np.asarray(evaluate(feature), np.intp), axis=0)
                total += amounts if value == 1 else amounts * np.reshape(evaluate(value), (-1, 1))

        add_up(slice(0, 0))  # reads each column, before there are threads
        in_threads(add_up, list(slabs(len(scores), min(self.n_planes, 8), SLAB_SCORES)))
        if not np.isfinite(scores).all():
            place = inputs.table.where(int(np.isfinite(scores).all(axis=1).argmin()))
            raise InputError(f"{place}: the numbers are so large that the score overflows.")
        return Encoded(scores, dict(+inputs.missing), dict(+inputs.new))
