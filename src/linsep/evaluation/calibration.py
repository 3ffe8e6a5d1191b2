"""Turn scores into probabilities: a logistic regression on the scores of rows that their fit had not seen.

J. Platt (1999), "Probabilistic outputs for support vector machines".
"""

from dataclasses import replace

import numpy as np
from sklearn.base import clone

from linsep.errors import InputError
from linsep.hyperplanes import Hyperplanes
from linsep.learners.base import LinearClassifier
from linsep.learners.logistic import Logistic
from linsep.progress import stage
from linsep.stores.store import Corpus, Sample, folds
from linsep.training.examples import Batch

FOLDS = 5
ENOUGH_ROWS = 20_000  # a few numbers are learned, so more held-out rows than this add nothing
FEWEST_IN_CLASS = 2
CHOICES_OF_C = (0.01, 0.1, 1.0, 10.0)
AMPLE = 500  # rows for each score, with which the loosest penalty does not overfit


def held_out_scores(corpus: Corpus, learner: LinearClassifier) -> tuple[np.ndarray, np.ndarray]:
    """Standardised scores, since each fit's weights have a size of their own; and labels."""
    counts = corpus.findings.class_counts
    if min(counts) < FEWEST_IN_CLASS:
        raise InputError(
            f"--calibrate needs {FEWEST_IN_CLASS} rows of each class, but "
            f"{corpus.labels.classes[np.argmin(counts)]!r} has {min(counts)}. Leave it out with --classes."
        )
    scores, labels = list[np.ndarray](), list[np.ndarray]()
    for number, part in enumerate(folds(FOLDS, learner.random_state), 1):
        if not part.size(counts) or sum(map(len, labels)) >= ENOUGH_ROWS:
            continue
        with stage(f"Calibrating, fit {number}"), corpus.split(part) as split:
            planes = corpus.fit(clone(learner), split.train, split.plan).hyperplanes_
            test = corpus.assess(planes, split.test, split.plan, ENOUGH_ROWS)[1]
            mean, spread = _mean_and_spread(corpus.assess(planes, split.train, split.plan)[1])
            scores.append((planes.scores(test.X) - mean) / spread)
            labels.append(test.y)
    return np.concatenate(scores), np.concatenate(labels)


def calibration_of(scores: np.ndarray, labels: np.ndarray, trained_on: Sample) -> Hyperplanes:
    classes, (mean, spread) = trained_on.planes.classes, _mean_and_spread(trained_on)
    planes = _regression(scores, labels, classes, _choose_c(scores, labels, classes))
    coef = planes.coef / spread
    return replace(planes, coef=coef, intercept=planes.intercept - coef @ mean)


def _regression(scores: np.ndarray, labels: np.ndarray, classes: np.ndarray, C: float) -> Hyperplanes:
    # Scaling again would blow up the rounding noise of a plane whose weights are 0.
    return Logistic(C=C, scale=None).fit_examples(Batch(scores, labels), classes).hyperplanes_


def _choose_c(scores: np.ndarray, labels: np.ndarray, classes: np.ndarray) -> float:
    """Loosen the penalty for as long as that helps on rows left out. Many planes overfit few rows."""
    if len(labels) >= AMPLE * scores.shape[1]:
        return CHOICES_OF_C[-1]
    turns = labels.argsort(kind="stable").argsort() % 3  # each class is dealt out evenly
    chosen, least = CHOICES_OF_C[0], np.inf
    for C in CHOICES_OF_C:
        loss = 0.0
        for out in (turns == turn for turn in range(3)):
            planes = _regression(scores[~out], labels[~out], classes, C)
            chances = planes.probabilities(planes.scores(scores[out]))
            loss -= np.log(chances[np.arange(len(chances)), labels[out]] + 1e-15).sum()
        if loss >= least:
            break
        chosen, least = C, loss
    return chosen


def _mean_and_spread(sample: Sample) -> tuple[np.ndarray, np.ndarray]:
    """Scores that hardly vary, as for a rare class, lie many spreads from 0, and a new number in each fit."""
    scores = sample.planes.scores(sample.X)
    mean, spread = scores.mean(axis=0), scores.std(axis=0)
    return mean, np.where(spread > 1e-9 * np.abs(mean), spread, 1)
