"""From a fitted learner to a model, and back to a learner that goes on exactly where it stopped."""

from typing import Any

import numpy as np

from linsep.errors import InputError
from linsep.features.labels import Labels
from linsep.features.plan import ColumnPlan
from linsep.learners import learner_class, learner_name
from linsep.model import Model

# These say how one call runs, not what the model is.
UNSAVED = ("warm_start", "record", "n_jobs")


def model_of(learner: Any, labels: Labels | None = None, plan: ColumnPlan | None = None) -> Model:
    """Without `labels` and `plan`, the model takes the numbers that the learner took."""
    planes, name = learner.hyperplanes_, learner_name(learner)
    known = set(learner_class(name)().get_params()).difference(UNSAVED)
    training: dict[str, Any] = {"epochs": int(np.max(learner.n_iter_)), "stopped": learner.stopped_}
    return Model(
        planes,
        labels or Labels.for_classes(planes.classes),
        plan or ColumnPlan.for_matrix(learner.n_features_in_, getattr(learner, "feature_names_in_", None)),
        name,
        {key: value for key, value in learner.trained_parameters().items() if key in known},
        {fact: value for fact, value in training.items() if value is not None},
        learner.saved_state(),
        mean=getattr(learner, "feature_mean_", None),
        std=getattr(learner, "feature_std_", None),
    )


def learner_of(model: Model, kind: Any = None) -> Any:
    """The fitted learner that gave this model. It takes encoded rows: `model.plan.encode(data).X`."""
    kind = kind or learner_class(model.learner)
    if stray := set(model.parameters).difference(kind().get_params()):
        raise InputError(
            f"The model has the parameter {min(stray)!r}, which is unknown here. Upgrade linsep."
        )
    learner = kind(**model.parameters).restore(model.planes, model.state)
    if model.plan.named:
        learner.feature_names_in_ = np.asarray(model.plan.feature_names, object)
    return learner
