"""Answer one request from the page: train its learners on its points, and judge the points."""

from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BaseModel, Field

from linsep.errors import DivergenceError, InputError
from linsep.training.examples import Batch
from linsep.views import geometry
from linsep.views.geometry.view import view_of_columns
from linsep.views.player import Scene, replay
from linsep.views.player.scene import class_styles
from linsep.views.playground.contestants import OFFERS, STARTS, contestant
from linsep.views.playground.datasets import MOST_CLASSES, MOST_POINTS
from linsep.workflow.verdicts import verdict_on

EPOCHS = (1, 2, 5, 10, 20, 50, 100, 200)
MOST_STEPS = 600  # kept for replay, over all lanes: recording them is most of a request's work
VERDICT_SECONDS = 0.5

Coordinate = Annotated[float, Field(ge=-1e100, le=1e100)]
Name = Annotated[str, Field(max_length=100)]


class Axis(BaseModel):
    name: Name
    low: Coordinate
    high: Coordinate


class Lane(BaseModel):
    learner: Literal[*OFFERS]  # type: ignore[valid-type]
    rate: Annotated[float, Field(gt=0, le=1000)] | Literal["auto"]
    start: Literal[*STARTS]  # type: ignore[valid-type]
    textbook: bool


class Setup(BaseModel):
    """All that a run depends on, within limits that bound its work."""

    points: list[tuple[Coordinate, Coordinate, Annotated[int, Field(ge=0)]]] = Field(max_length=MOST_POINTS)
    classes: list[Name] = Field(max_length=MOST_CLASSES)
    axes: tuple[Axis, Axis]
    lanes: list[Lane] = Field(min_length=1, max_length=2)
    epochs: int = Field(ge=1, le=max(EPOCHS))
    shuffle: bool


def race(setup: Setup) -> dict[str, Any]:
    table = np.array(setup.points, float).reshape(-1, 3)
    if (table[:, 2] >= len(setup.classes)).any():
        raise InputError("A point's class is not among the classes.")
    if any(axis.low >= axis.high for axis in setup.axes):
        raise InputError("An axis must run from low to high.")
    X = np.ascontiguousarray(table[:, :2])
    present, codes = np.unique(table[:, 2].astype(int), return_inverse=True)
    if len(present) < 2:
        waiting = {"error": "Add points of at least two classes."}
        return {"verdict": None, "lanes": [waiting] * len(setup.lanes)}
    across, up = setup.axes
    names = across.name, up.name
    box = geometry.Box(across.low, across.high, up.low, up.high)
    scene = Scene(X, codes, names, view_of_columns(X, (0, 1), names), box)
    # A class keeps its colour when one before it has no points.
    styles = [class_styles(setup.classes)[code] for code in present]
    classes = np.array([style["name"] for style in styles])
    verdict = verdict_on(X, codes, classes.tolist(), time_limit=VERDICT_SECONDS)
    return {
        "verdict": {"separable": verdict.separable, "sentence": verdict.sentence()},
        "lanes": [_run(lane, setup, scene, classes) | {"classes": styles} for lane in setup.lanes],
    }


def _run(lane: Lane, setup: Setup, scene: Scene, classes: np.ndarray) -> dict[str, Any]:
    schedule = {"epochs": setup.epochs, "shuffle": setup.shuffle, "record": MOST_STEPS // len(setup.lanes)}
    learner = contestant(lane.learner, lane.rate, lane.start, lane.textbook, len(classes), **schedule)
    try:
        learner.fit_examples(Batch(scene.X, scene.codes), classes)
        return replay(learner, getattr(learner, "record_", None), scene)
    except DivergenceError:
        return {"error": "The weights grew without bound. Lower the rate, or untick Textbook."}
    except InputError as error:
        return {"error": str(error)}
