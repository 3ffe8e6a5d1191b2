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
from linsep.training.examples import Batch
from linsep.workflow.corpus import Corpus, Sample, folds
from linsep.workflow.progress import stage

FOLDS = 5
ENOUGH_ROWS = 20_000  # a few numbers are learned, so more held-out rows than this add nothing
FEWEST_IN_CLASS = 2


def held_out_scores(corpus: Corpus, learner: LinearClassifier) -> tuple[np.ndarray, np.ndarray]:
    """Scores in units of their own spread, since each fit's weights have a size of their own; and labels."""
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
            scores.append(planes.scores(test.X) / _unit(corpus.assess(planes, split.train, split.plan)[1]))
            labels.append(test.y)
    return np.concatenate(scores), np.concatenate(labels)


def calibration_of(scores: np.ndarray, labels: np.ndarray, trained_on: Sample) -> Hyperplanes:
    planes = Logistic(C=10.0).fit_examples(Batch(scores, labels), trained_on.planes.classes).hyperplanes_
    return replace(planes, coef=planes.coef / _unit(trained_on))


def _unit(sample: Sample) -> np.ndarray:
    spread = sample.planes.scores(sample.X).std(axis=0)
    return np.where(spread > 0, spread, 1)
