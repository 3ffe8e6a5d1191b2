"""Turn scores into probabilities: a logistic regression on the scores of rows that their fit had not seen.

J. Platt (1999), "Probabilistic outputs for support vector machines".
"""

from dataclasses import replace

import numpy as np

from linsep.errors import InputError
from linsep.evaluation.cross_validation import Split, cross_validate
from linsep.evaluation.sample import Sample, assess
from linsep.evaluation.splits import all_rows
from linsep.hyperplanes import Hyperplanes
from linsep.learners.base import LinearClassifier
from linsep.learners.logistic import Logistic
from linsep.stores.store import RowStore
from linsep.training.examples import Batch

FOLDS = 5
ENOUGH_ROWS = 20_000  # a few numbers are learned, so more held-out rows than this add nothing
FEWEST_IN_CLASS = 2
CHOICES_OF_C = (0.01, 0.1, 1.0, 10.0)
AMPLE = 500  # rows for each score, with which the loosest penalty does not overfit


def held_out_scores(store: RowStore, learner: LinearClassifier) -> tuple[np.ndarray, np.ndarray]:
    """Standardised scores, since each fit's weights have a size of their own; and labels."""
    counts = store.findings.class_counts
    if min(counts) < FEWEST_IN_CLASS:
        raise InputError(
            f"--calibrate needs {FEWEST_IN_CLASS} rows of each class, but "
            f"{store.labels.classes[np.argmin(counts)]!r} has {min(counts)}. Leave it out with --classes."
        )
    rows = all_rows(store)
    if not (folds := rows.folds(FOLDS, learner.random_state)):
        rows.refuse_too_few_groups("to calibrate on unseen ones")
        raise InputError("--calibrate needs rows that are no copies of one another, and there are too few.")
    enough = np.searchsorted(np.cumsum([fold.test.n_rows for fold in folds]), ENOUGH_ROWS) + 1

    def score(split: Split) -> tuple[np.ndarray, np.ndarray]:
        planes = split.fit(learner, resumable=True).hyperplanes_
        test = split.assess(planes, ENOUGH_ROWS)[1]
        mean, spread = _mean_and_spread(assess(planes, split.train, split.plan)[1])
        return (planes.scores(test.X) - mean) / spread, test.y

    scores, labels = zip(*cross_validate(store, folds[:enough], score, "Calibrating, fit"), strict=True)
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
