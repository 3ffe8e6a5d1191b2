"""The numbers that the player shows for each step. Of a large model, it shows the part that matters most."""

import numpy as np

from linsep.training.record import Record
from linsep.views.player.frames import Frames

MOST_FEATURES = 6
MOST_NEURONS = 2


def arithmetic(record: Record, frames: Frames) -> dict[str, np.ndarray]:
    """Each array has an entry per step shown."""
    kept, before, after = frames.kept, frames.before[1:-1], frames.after[1:-1]
    x, score, error = record.x[kept], record.score[kept], record.error[kept]
    # The neurons that erred most; then those with the highest scores. NaN, for one not asked, sorts last.
    planes = np.sort(np.lexsort((-score, -np.abs(error)))[:, :MOST_NEURONS])
    each = np.arange(len(kept))[:, None]
    before, after = before[each, planes], after[each, planes]
    features = largest(np.abs(x) * (np.abs(before) + np.abs(after)).sum(axis=1)[:, :-1])
    with_bias = np.column_stack([features, np.full(len(kept), -1)])[:, None]
    return {
        "epoch": record.epoch[kept],
        "row": record.row[kept] + 1,
        "label": record.label[kept],
        "prediction": record.prediction[kept],
        "features": features,
        "x": x[each, features],
        "planes": planes,
        "score": score[each, planes],
        "error": error[each, planes],
        "step": record.step[kept][each, planes],
        "before": np.take_along_axis(before, with_bias, axis=2),
        "after": np.take_along_axis(after, with_bias, axis=2),
    }


def largest(sizes: np.ndarray) -> np.ndarray:
    """The positions, ascending, of the largest few along the last axis."""
    count = min(MOST_FEATURES, sizes.shape[-1])
    return np.sort(np.argpartition(-sizes, count - 1)[..., :count])


def kind_of_change(steps: dict[str, np.ndarray]) -> str:
    """How to write the updates. They are called "step × x" only if the recorded weights bear that out."""
    before, after = steps["before"], steps["after"]
    x = np.column_stack([steps["x"], np.ones(len(before))])
    added = np.nan_to_num(steps["step"])[..., None] * x[:, None]
    return "step" if np.allclose(before + added, after, rtol=1e-12, atol=0) else "difference"
