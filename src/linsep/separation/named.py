"""A verdict on rows whose classes are given as codes, told in the classes' own names."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from linsep.matrices import Matrix
from linsep.separation import Separability, separability


def verdict_on(X: Matrix, codes: np.ndarray, classes: Sequence[Any], **limits: Any) -> Separability:
    """Labels would be sorted, which loses the positive class's place and is slow for millions of strings."""
    return _named(separability(X, codes, **limits), dict(enumerate(classes)))


def _named(verdict: Separability, labels: dict[int, Any]) -> Separability:
    return replace(
        verdict,
        classes=tuple(map(labels.get, verdict.classes)),
        pairs={(labels[a], labels[b]): _named(pair, labels) for (a, b), pair in verdict.pairs.items()},
        against_rest={labels[code]: _named(one, labels) for code, one in verdict.against_rest.items()},
    )
