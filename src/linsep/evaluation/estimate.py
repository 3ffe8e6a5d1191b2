"""Estimate the accuracy on new rows, from rows that the model under test has never seen."""

from collections.abc import Iterator
from itertools import chain
from numbers import Integral, Real
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.base import clone

from linsep.errors import InputError
from linsep.evaluation.metrics import Metrics
from linsep.evaluation.scoring import Chunk, labelled_chunks, score_chunks
from linsep.learners.base import LinearClassifier
from linsep.model import Model
from linsep.progress import stage
from linsep.readers.source import Source
from linsep.stores.store import Corpus, Part, Sample, joined, sample_size
from linsep.wording import counted

HOLDOUT = 0.2
FEWEST_ROWS = 20  # for a hold-out that was not asked for


class Estimate(NamedTuple):
    note: str  # how it was made, or why there is none
    scores: Metrics | None = None
    sample: Sample | None = None


def check_request(holdout: float | None, repeats: int, has_test: bool, resumed: bool) -> None:
    if holdout is not None and not (isinstance(holdout, Real) and 0 <= holdout < 1):
        raise InputError(f"--holdout is a share of the rows from 0 to below 1, such as 0.2, not {holdout!r}.")
    if not isinstance(repeats, Integral) or repeats < 1:
        raise InputError(f"--repeats must be a whole number above 0, not {repeats!r}.")
    if holdout or repeats > 1:
        option = "--holdout" if holdout else "--repeats"
        if has_test:
            raise InputError(f"--test and {option} are two ways to estimate accuracy. Choose one.")
        if resumed:
            raise InputError(f"A resumed model may have seen the rows that {option} holds out. Use --test.")
        if holdout == 0:
            raise InputError(
                "--repeats repeats the hold-out, which --holdout 0 skips. Leave one of them out."
            )


def by_holdout(corpus: Corpus, learner: LinearClassifier, holdout: float | None, repeats: int) -> Estimate:
    if holdout == 0:
        return Estimate("no rows were held out")
    parts = [Part(learner.random_state + repeat, 0, holdout or HOLDOUT) for repeat in range(repeats)]
    size, asked = parts[0].size(corpus.findings.class_counts), holdout or repeats > 1
    if not size or (corpus.findings.rows < FEWEST_ROWS and not asked):
        return Estimate(f"the table is too small to hold rows out ({counted(corpus.findings.rows, 'row')})")
    fits, sample = [], None
    for number, part in enumerate(parts, 1):
        with stage("Hold-out" if repeats == 1 else f"Hold-out {number} of {repeats}"):
            scores, drawn = _fit_and_test(corpus, learner, part)
        fits.append(scores)
        sample = sample or drawn
    fitted = "a separate fit" if repeats == 1 else f"each of {repeats:,} separate fits"
    return Estimate(f"{counted(size, 'row')} held out of {fitted}", Metrics.pooled(fits), sample)


def _fit_and_test(corpus: Corpus, learner: LinearClassifier, part: Part) -> tuple[Metrics, Sample]:
    with corpus.split(part) as split:
        planes = corpus.fit(clone(learner), split.train, split.plan).hyperplanes_
        return corpus.assess(planes, split.test, split.plan)


class SeparateTest:
    """Rows set apart by the user. The first are read at once, so that most faults show before training."""

    def __init__(self, source: Source, corpus: Corpus) -> None:
        chunks = labelled_chunks(source, corpus.labels, corpus.plan)
        self.source, self._chunks = source, chain([next(chunks)], chunks)
        self._kept: list[Chunk] = []

    def estimate(self, model: Model) -> Estimate:
        scores = score_chunks(model, self.source, self._sampled())
        sample = joined(self._kept, scores.rows, model.planes, model.plan)
        return Estimate(f"{counted(scores.rows, 'row')} of {Path(self.source.name).name}", scores, sample)

    def _sampled(self) -> Iterator[Chunk]:
        """Pass the chunks on, and keep a random share of their rows, halved whenever it gets too large."""
        generator, share = np.random.default_rng(0), 1.0

        def thinned(chunk: Chunk, share: float) -> Chunk:
            rows = np.flatnonzero(generator.random(len(chunk[1])) < share)
            return chunk[0][rows], chunk[1][rows]

        for chunk in self._chunks:
            yield chunk
            self._kept.append(thinned(chunk, share))
            while sum(len(y) for _, y in self._kept) > sample_size(chunk[0]):
                self._kept, share = [thinned(kept, 0.5) for kept in self._kept], share / 2
