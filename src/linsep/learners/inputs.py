"""Check what a user passes to a learner."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from linsep.errors import InputError
from linsep.hyperplanes import sides
from linsep.learners.parameters import NUMBER
from linsep.matrices import as_matrix, encode_labels
from linsep.training.examples import Batch, Examples
from linsep.wording import counted


def batch_of(X: Any, y: Any, sample_weight: Any, n_jobs: int | None) -> tuple[Batch, np.ndarray]:
    """The rows, and their classes. Rows of weight 0 are left out, so that they touch nothing."""
    names, X = feature_names_of(X), as_matrix(X)
    classes, labels = encode_labels(y, X.shape[0])
    if sample_weight is None:
        return Batch(X, labels, feature_names=names, n_jobs=n_jobs), classes
    weights, positions = row_weights(sample_weight, X.shape[0]), None
    if not weights.all():
        positions = weights.nonzero()[0]
        present, labels = encode_labels(labels[positions], len(positions))
        X, weights, classes = X[positions], weights[positions], classes[present]
    return Batch(X, labels, weights, feature_names=names, positions=positions, n_jobs=n_jobs), classes


def declared_classes(declared: Any, present: np.ndarray) -> np.ndarray:
    """The classes that the user named, sorted. They must include those that are `present`."""
    classes = encode_labels(list(declared), len(declared))[0]
    if stray := set(present.tolist()) - set(classes.tolist()):
        raise InputError(f"The labels {sorted(stray)} are not among classes={classes.tolist()}.")
    return classes


def shape_of_weights(weights: Any, classes: Any, multiclass: str) -> tuple[int, np.ndarray]:
    """The number of features and the classes of the model that has these weights."""
    table = np.array(weights, object, ndmin=2)
    if table.ndim != 2 or not table.size or not all(map(NUMBER.include, table.flat)):
        raise InputError("Give a list of weights; for more than two classes, one such list for each.")
    given = list(range(max(2, len(table))) if classes is None else classes)
    known = declared_classes(given, np.empty(0))
    if len(known) < 2 or known.tolist() != given:
        raise InputError(f"Give two or more classes in sorted order, which the weights follow, not {given}.")
    if len(table) != (needed := len(sides(len(known), multiclass))):
        raise InputError(f"{len(known)} classes take {counted(needed, 'row')} of weights, not {len(table)}.")
    return table.shape[1], known


def row_weights(sample_weight: Any, n_rows: int) -> np.ndarray:
    weights = np.asarray(sample_weight, float)
    if weights.shape not in [(), (n_rows,)]:
        raise InputError(
            f"sample_weight must have the shape ({n_rows},), one for each row, not {weights.shape}."
        )
    weights = np.broadcast_to(weights, n_rows)
    if (bad := ~(np.isfinite(weights) & (weights >= 0))).any():
        raise InputError(f"sample_weight is {weights[bad][0]} at row {bad.argmax()}; it must be 0 or more.")
    if not weights.any():
        raise InputError("Every sample_weight is zero, which leaves no row to learn from.")
    return weights


def feature_names_of(X: Any) -> list[str] | None:
    """A data frame's column names, if they are all text."""
    # A pyarrow.Table's `columns` are its values.
    names = list(X.column_names if hasattr(X, "column_names") else getattr(X, "columns", ()))
    return names if names and all(isinstance(name, str) for name in names) else None


def check_feature_names(fitted: Sequence[str] | None, given: Sequence[str] | None) -> None:
    if fitted is None or given is None or list(fitted) == given:
        return
    missing, unseen = sorted(set(fitted) - set(given)), sorted(set(given) - set(fitted))
    faults = [f"{kind}: {names[:5]}" for kind, names in [("missing", missing), ("unseen", unseen)] if names]
    raise InputError(
        "The feature names should match those that were passed during fit, in the same order "
        f"({'; '.join(faults) or 'the order differs'})."
    )


def class_weights(
    class_weight: Mapping | str | None, classes: np.ndarray, examples: Examples | None
) -> np.ndarray:
    """A weight for each class. `examples` is None while the rows and classes are still coming in."""
    if class_weight in (None, "auto"):
        return np.ones(len(classes))
    if isinstance(class_weight, str):
        if examples is None:
            raise InputError("class_weight='balanced' needs all the rows at once. Give each class's weight.")
        totals = examples.class_totals(len(classes))
        return totals.sum() / (np.count_nonzero(totals) * np.where(totals > 0, totals, np.inf))
    labels = classes.tolist()
    # A fold may lack a class, so a stray name is a fault only if some class also goes without a weight.
    stray = [label for label in class_weight if label not in labels]
    if examples is not None and stray and any(label not in class_weight for label in labels):
        raise InputError(f"class_weight names {stray}, but the classes are {labels}.")
    return np.array([class_weight.get(label, 1.0) for label in labels], float)
