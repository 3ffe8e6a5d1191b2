"""Move the boundary between two classes.

A cutoff goes into the bias. A score above 0 therefore always means the second class, and nothing that
predicts, explains, draws or exports has to know of cutoffs. The calibration moves the other way.
"""

import math
from dataclasses import replace

import numpy as np

from linsep.errors import InputError
from linsep.hyperplanes import Hyperplanes


def unchanged_odds(planes: Hyperplanes) -> Hyperplanes:
    """The calibration that takes the scores of `planes` for log-odds as they are."""
    size = len(planes.intercept)
    return Hyperplanes(np.eye(size), np.zeros(size), planes.classes, planes.multiclass, logistic=True)


def moved(planes: Hyperplanes, calibration: Hyperplanes, threshold: float) -> tuple[Hyperplanes, Hyperplanes]:
    """Planes that score 0 where these score `threshold`, and the calibration that keeps every probability."""
    return (
        replace(planes, intercept=planes.intercept - threshold, logistic=False),
        replace(calibration, intercept=calibration.intercept + calibration.coef[0] * threshold),
    )


def score_at(probability: float, calibration: Hyperplanes) -> float:
    slope, offset = calibration.coef.item(), calibration.intercept.item()
    if slope <= 0:
        raise InputError("This model's probabilities do not rise with its scores. Train it anew.")
    return (math.log(probability / (1 - probability)) - offset) / slope


def require_two_classes(count: int) -> None:
    if count != 2:
        raise InputError(
            f"--cutoff parts two classes, but there are {count:,}. "
            "Train with --positive CLASS, or with --classes A,B."
        )
