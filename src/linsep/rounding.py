"""Take the residue of rounding off numbers that are short on paper."""

from typing import Any

import numpy as np

DIGITS = 9  # the most that a number on paper has
RESIDUE = 1e-12  # the most that rounding leaves, as a share of the terms that were summed


def on_paper(value: Any, size: Any) -> Any:
    """A sum of terms of about this `size`, as the short decimal that it is but for rounding, if it is one.

    It takes arrays or single numbers, and compiled code calls it too.

    >>> on_paper(np.array([0.1 + 0.2 - 0.3, 0.1 + 0.2, 1 / 3]), 1.0).tolist()
    [0.0, 0.3, 0.3333333333333333]
    """
    per_unit = 10.0 ** (DIGITS - 1 - np.floor(np.log10(size + 1e-290)))
    rounded = np.rint(value * per_unit) / per_unit
    near = np.abs(rounded - value) <= RESIDUE * size
    return near * rounded + (1 - near) * value + 0.0  # no -0.0
