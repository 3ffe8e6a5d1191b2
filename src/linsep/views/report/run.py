"""What the report needs to know of a run."""

from typing import Any, Protocol

from linsep.evaluation.estimate import Estimate
from linsep.evaluation.metrics import Metrics
from linsep.evaluation.sample import Sample
from linsep.features.survey import Findings
from linsep.model import Model
from linsep.separation import Separability
from linsep.training.record import Record


class Run(Protocol):
    """`workflow.run.Run` has all of these, and describes them."""

    model: Model
    findings: Findings
    train_scores: Metrics
    train_sample: Sample
    estimate: Estimate

    @property
    def learner(self) -> Any: ...

    @property
    def record(self) -> Record | None: ...

    @property
    def test_scores(self) -> Metrics | None: ...

    @property
    def test_sample(self) -> Sample | None: ...

    @property
    def verdict(self) -> Separability | None: ...

    @property
    def cautions(self) -> list[str]: ...

    @property
    def ending(self) -> str: ...

    @property
    def advice(self) -> str: ...

    @property
    def search(self) -> Any: ...
