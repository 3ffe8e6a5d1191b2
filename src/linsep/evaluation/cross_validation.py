"""The one loop over folds, which serves the estimate, calibration and `compare`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from linsep.evaluation.metrics import Metrics
from linsep.evaluation.sample import SAMPLE_ROWS, Sample, assess
from linsep.evaluation.splits import Fold
from linsep.features.plan import ColumnPlan
from linsep.hyperplanes import Hyperplanes
from linsep.learners.base import LinearClassifier
from linsep.progress import stage
from linsep.stores.store import RowStore
from linsep.training.examples import Examples

Result = TypeVar("Result")


@dataclass
class Split:
    """A fold's rows, encoded by a plan that has learned from its training rows alone."""

    store: RowStore
    fold: Fold
    plan: ColumnPlan
    train: Examples
    test: Examples

    def fit(self, learner: LinearClassifier, resumable: bool = False) -> LinearClassifier:
        """A copy of the learner, trained on the training rows.

        A streamed run keeps checkpoints of a `resumable` fit, of which a fold may have only one.
        """
        return self.store.fit(learner.clone(), self.train, self.plan, self.fold.name if resumable else None)

    def assess(
        self, planes: Hyperplanes, most: int = SAMPLE_ROWS, calibration: Hyperplanes | None = None
    ) -> tuple[Metrics, Sample]:
        """The metrics on the test rows, and a sample of at most about `most` of them."""
        return assess(planes, self.test, self.plan, most, calibration)


def cross_validate(
    store: RowStore,
    folds: Sequence[Fold],
    work: Callable[[Split], Result],
    title: str = "Fold",
    plan: ColumnPlan | None = None,
) -> list[Result]:
    """`work(split)` for each fold. `plan` is one to fit in place of the survey's.

    `work` may call this again, on the same store, with folds of `split.fold.train`.
    """

    def run(fold: Fold) -> Result:
        training = store.subset(fold.train.choice)
        fitted = training.fit_plan(plan)
        with (
            training.encode(fitted, consume=True) as train,
            store.subset(fold.test.choice).encode(fitted, consume=True) as test,
        ):
            return work(Split(store, fold, fitted, train, test))

    results = []
    for number, fold in enumerate(folds, 1):
        with stage(title if len(folds) == 1 else f"{title} {number} of {len(folds)}"):
            results.append(run(fold))
    return results
