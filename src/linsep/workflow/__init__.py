"""From a raw table to a model and an honest estimate of its accuracy."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from linsep.workflow.comparison import compare
    from linsep.workflow.evaluation import evaluate
    from linsep.workflow.flow import train
    from linsep.workflow.run import Run

__all__ = ["Run", "compare", "evaluate", "train"]

# Imported when first used, as predicting and evaluating need neither scikit-learn nor Numba.
_HOMES = {"Run": "run", "compare": "comparison", "evaluate": "evaluation", "train": "flow"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
