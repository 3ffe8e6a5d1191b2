"""For the rules that look at every row between one step and the next."""

import numpy as np

from linsep.errors import InputError
from linsep.training.examples import Batch, Examples
from linsep.training.trainer import Trainer


def in_memory(examples: Examples, option: str) -> Batch:
    if not isinstance(examples, Batch):
        raise InputError(
            f"{option} looks at every row at each step, so the rows must be in one machine's memory. "
            "Leave it out; keep='best' looks once an epoch."
        )
    return examples


def a_wrong_row(trainer: Trainer, batch: Batch, epoch: int) -> np.ndarray:
    """The position of a random one of the rows that would cause an update, or no position if none would."""
    # The rule itself judges the rows, in a copy that cannot move.
    judge = trainer.copy()
    judge.layer.params["rate"] = 0

    def has_wrong(rows: np.ndarray) -> bool:
        judge.learn_unrecorded(batch, rows)
        return judge.end_tally().updates > 0

    # In a random order, each wrong row is as likely as any other to come first. Halving finds that one.
    rows = np.random.default_rng([trainer.settings.seed, epoch]).permutation(batch.n_rows).astype(np.uint32)
    while len(rows) > 1:
        first, second = rows[: len(rows) // 2], rows[len(rows) // 2 :]
        rows = first if has_wrong(first) else second
    return rows if has_wrong(rows) else rows[:0]
