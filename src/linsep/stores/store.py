"""What training needs of its rows, whether they are in memory, on disk or on a cluster."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from linsep.evaluation.metrics import Metrics, measure
from linsep.features.labels import Labels
from linsep.features.plan import ColumnPlan
from linsep.features.survey import Findings
from linsep.hyperplanes import Hyperplanes
from linsep.learners.base import LinearClassifier
from linsep.matrices import Matrix
from linsep.model.layout import class_array
from linsep.progress import stage
from linsep.training.examples import Batch, Examples

SAMPLE_ROWS = 5000
SAMPLE_VALUES = 1 << 22


class Part(NamedTuple):
    """Rows to hold out: shuffle each class by `seed`, and take from the share `start` to the share `stop`."""

    seed: int
    start: float
    stop: float

    def ranks(self, class_count: int) -> range:
        """The places held out of a shuffled class of this size. At least one row stays for training."""
        first, last = (int(share * class_count + 0.5) for share in (self.start, self.stop))
        return range(first, min(last, first + class_count - 1))

    def size(self, class_counts: Sequence[int]) -> int:
        return sum(len(self.ranks(count)) for count in class_counts)


def folds(count: int, seed: int) -> list[Part]:
    return [Part(seed, fold / count, (fold + 1) / count) for fold in range(count)]


class Split(NamedTuple):
    plan: ColumnPlan  # learned from `train` alone
    train: Examples
    test: Examples


class Sample(NamedTuple):
    """Some encoded rows, in their original order, and the hyperplanes that were judged on them."""

    X: Matrix
    y: np.ndarray  # positions in `planes.classes`
    total: int  # the rows that they were drawn from
    planes: Hyperplanes
    feature_names: Sequence[str]


class Corpus(ABC):
    """Labelled rows that have been read and surveyed."""

    name: str
    labels: Labels
    plan: ColumnPlan
    findings: Findings

    @abstractmethod
    def split(self, part: Part) -> AbstractContextManager[Split]: ...

    @abstractmethod
    def everything(self) -> Examples:
        """All the rows, encoded by `plan`. No split is asked for afterwards."""

    def fit_all(self, learner: LinearClassifier, examples: Examples) -> LinearClassifier:
        """The fit that is saved. This is the place for checkpoints."""
        return self.fit(learner, examples, self.plan)

    def fit(
        self,
        learner: LinearClassifier,
        examples: Examples,
        plan: ColumnPlan,
        on_epoch: Callable[[Any], None] | None = None,
    ) -> LinearClassifier:
        with stage("Training") as shown:

            def note(training: Any) -> None:
                shown.detail = f"epoch {training.epoch:,} done"
                if on_epoch:
                    on_epoch(training)

            # Millions of names such as x17 would cost more than the weights.
            names = None if plan.indices else plan.feature_names
            return learner.fit_examples(examples, class_array(self.labels), names, note)

    def assess(
        self, planes: Hyperplanes, examples: Examples, plan: ColumnPlan, most: int = SAMPLE_ROWS
    ) -> tuple[Metrics, Sample]:
        """In one pass: the scores on these rows, and a random sample of at most about `most`."""
        metrics, parts = None, []
        for found, *drawn in examples.map(partial(_assess, planes=planes, most=most, total=examples.n_rows)):
            metrics = found if metrics is None else metrics + found
            parts.append(drawn)
        assert metrics
        return metrics, joined(parts, examples.n_rows, planes, plan)


def _assess(batch: Batch, planes: Hyperplanes, most: int, total: int) -> tuple[Metrics, Matrix, np.ndarray]:
    X, y = batch.X, batch.labels
    count = min(len(y), -(-sample_size(X, most) * len(y) // total))
    rows = np.sort(np.random.default_rng(0).choice(len(y), count, replace=False))
    return measure(planes, X, y), X[rows], y[rows]


def sample_size(X: Matrix, most: int = SAMPLE_ROWS) -> int:
    """Fewer rows if they are as long as those of X."""
    return min(most, max(200, SAMPLE_VALUES * X.shape[0] // max(X.size, 1)))


def joined(parts: Sequence[Sequence[Matrix]], total: int, planes: Hyperplanes, plan: ColumnPlan) -> Sample:
    """`parts` are pairs of X and y."""
    from scipy.sparse import vstack

    blocks, labels = zip(*parts, strict=True)
    X = np.concatenate(blocks) if isinstance(blocks[0], np.ndarray) else vstack(blocks, format="csr")
    return Sample(X, np.concatenate(labels), total, planes, plan.feature_names)
