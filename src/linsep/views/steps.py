"""A run's steps as CSV, for checking a calculation by hand line by line."""

import logging
from collections.abc import Sequence

import numpy as np
import polars as pl

from linsep.errors import InputError
from linsep.hyperplanes import Hyperplanes
from linsep.training.record import Record
from linsep.views.residue import tie_notes, tipped, without_residue
from linsep.wording import spreadsheet_text

MOST_FEATURES = 5000  # three columns each; a spreadsheet takes 16,384


def steps_csv(record: Record, planes: Hyperplanes, feature_names: Sequence[str]) -> str:
    """A line for each step; with more than two classes, for each neuron that the step asked."""
    if len(feature_names) > MOST_FEATURES:
        raise InputError(
            f"--steps writes every weight, for up to {MOST_FEATURES:,} features, not {len(feature_names):,}. "
            "Choose fewer with --features, or use record=True in Python."
        )
    if record.thinned:
        logging.getLogger("linsep").warning(
            f"The run is long, so its steps are thinned to {len(record):,} of {record.total:,}."
        )
    raw, record = record, without_residue(record)
    for note in tie_notes(record.number[tipped(raw, record, planes)]):
        logging.getLogger("linsep").warning(note)
    step, plane = np.nonzero(~np.isnan(record.score))
    labels = pl.Series(list(map(spreadsheet_text, record.classes)))
    neurons = pl.Series(list(map(spreadsheet_text, planes.names)))

    def by_feature(prefix: str, table: np.ndarray) -> dict[str, np.ndarray]:
        return {f"{prefix}[{name}]": column for name, column in zip(feature_names, table.T, strict=True)}

    columns = {
        "step": record.number[step],
        "epoch": record.epoch[step],
        "row": record.row[step] + 1,
        **by_feature("x", record.x[step]),
        "label": labels.gather(record.label[step]),
        **({"neuron": neurons.gather(plane)} if len(neurons) > 1 else {}),
        **by_feature("old_w", record.weights_before[step, plane]),
        "old_bias": record.bias_before[step, plane],
        "score": record.score[step, plane],
        "prediction": labels.gather(record.prediction[step]),
        "error": record.error[step, plane],
        "step_size": record.step[step, plane],
        **by_feature("new_w", record.weights_after[step, plane]),
        "new_bias": record.bias_after[step, plane],
    }
    return pl.DataFrame(columns).write_csv()
