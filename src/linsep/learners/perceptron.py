"""Rosenblatt's perceptron."""

from typing import ClassVar

from linsep.compiled.online import optimisers, rules
from linsep.errors import InputError
from linsep.learners.base import parameters
from linsep.learners.dual_perceptron import DualPerceptron
from linsep.training.settings import Method

ERROR_SIZES = {"signed": 2, "binary": 1}  # 1 - (-1), or 1 - 0
TIE_OUTPUTS = {"negative": -1, "positive": 1, "mistake": 0}


@parameters
class Perceptron(DualPerceptron):
    """For each row:  w ← w + η · (target - output) · x,  where the output is the side of w·x + b.

    With `update="yx"` it is the form of most proofs:  w ← w + η · y · x  whenever y·(w·x + b) ≤ 0.

    F. Rosenblatt (1958), "The perceptron: a probabilistic model for information storage and organization
    in the brain". The defaults add scaling, shuffling, a margin and averaging; `textbook()` has none.

    >>> X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 0, 0, 1]
    >>> clf = Perceptron.textbook(targets="binary").fit(X, y)
    >>> clf.equation()
    '2·x1 + 1·x2 - 2'
    >>> clf.history_.updates, clf.stopped_
    ([1, 3, 3, 2, 1, 0], 'separated')
    """

    learning_rate: float | str = 1.0
    update: str = "error"
    targets: str = "signed"
    ties: str = "auto"
    pick: str = "each"
    margin: float | str = "auto"

    TEXTBOOK: ClassVar = {**DualPerceptron.TEXTBOOK, "margin": 0}

    def _method(self, n_features: int) -> Method:
        if self.update not in ("error", "yx"):
            raise InputError(f"The perceptron's update must be 'error' or 'yx', not {self.update!r}.")
        yx = self.update == "yx"
        ties = ("mistake" if yx else "negative") if self.ties == "auto" else self.ties
        params = {
            "rate": 1.0 if self.learning_rate == "auto" else float(self.learning_rate),
            "error_size": 1 if yx else ERROR_SIZES[self.targets],
            "tie": TIE_OUTPUTS[ties],
            # The automatic margin is what two updates add to the score of a typical row.
            **({"margin_steps": 2.0} if self.margin == "auto" else {"margin": float(self.margin)}),
        }
        return Method(
            rules.perceptron,
            optimisers.add,
            params,
            automatic_steps=self.margin == "auto",
            picks_wrong_rows=self.pick == "wrong",
        )
