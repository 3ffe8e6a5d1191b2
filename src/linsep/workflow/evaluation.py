"""Score a model on labelled rows."""

import logging
from collections import deque
from collections.abc import Iterator
from typing import Any

import numpy as np

from linsep.data import Source, Table
from linsep.errors import InputError
from linsep.matrices import Matrix
from linsep.model import Model, load
from linsep.model.writing import FilePath
from linsep.workflow.progress import stage
from linsep.workflow.scores import Scores, confusion_of
from linsep.workflow.text import counted


def evaluate(model: Model | FilePath, data: Any, label: str | int | None = None, **reading: Any) -> Scores:
    """Score a model, or a model file, on labelled data of any size. Give `label` if it was renamed."""
    model = model if isinstance(model, Model) else load(model)
    source = model.open(data, **reading)
    size = len(model.classes_)
    confusion = np.zeros((size, size), np.int64)
    with stage(f"Testing on {source.name}", lambda: source.progress):
        for X, y in labelled_chunks(model, source, label):
            confusion += confusion_of(y, model.planes.predict_codes(X), size)
    return Scores(model.labels.classes, confusion)


def labelled_chunks(
    model: Model, source: Source, label: str | int | None = None
) -> Iterator[tuple[Matrix, np.ndarray]]:
    """The rows of the model's classes, chunk by chunk: encoded, and their class codes."""
    codes: deque[np.ndarray] = deque()

    def tables() -> Iterator[Table]:
        rows = unlabelled = other_classes = 0
        for table in source.chunks(chunk_bytes=None):
            kept = model.labels.apply(table, model.plan, label)
            rows += len(kept.y)
            unlabelled, other_classes = unlabelled + kept.unlabelled, other_classes + kept.other_classes
            if len(kept.y):
                codes.append(kept.y)
                yield kept.table
        if not rows:
            raise InputError(f"{source.name} has no row with a label of the model's classes. Check --label.")
        for count, why in (unlabelled, "with no label"), (other_classes, "of classes that training left out"):
            if count:
                logging.getLogger("linsep").warning(f"{source.name}: skipped {counted(count, 'row')} {why}.")

    for _, X in model.encoded(tables()):
        yield X, codes.popleft()
