"""What the report needs to know of a run."""

from dataclasses import dataclass
from typing import Protocol

from linsep.evaluation.estimate import Estimate
from linsep.evaluation.metrics import Metrics
from linsep.evaluation.sample import Sample
from linsep.features.survey import Findings
from linsep.learners.base import LinearClassifier
from linsep.model import Model
from linsep.separation import Separability
from linsep.training.record import Record


@dataclass(frozen=True)  # which makes each attribute one that is only read
class Run(Protocol):
    """`workflow.run.Run` has all of these, and describes them."""

    model: Model
    learner: LinearClassifier
    record: Record | None
    findings: Findings
    train_scores: Metrics
    train_sample: Sample
    test_scores: Metrics | None
    test_sample: Sample | None
    estimate: Estimate
    verdict: Separability | None
    cautions: list[str]
    ending: str
    advice: str
