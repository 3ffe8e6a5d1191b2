"""What the report says of free text: the words of each class, and test rows with their words marked."""

from typing import Any, NamedTuple

import numpy as np

from linsep.evaluation.estimate import Excerpt
from linsep.model.explanation import class_scorers
from linsep.model.words import marked
from linsep.views.report.run import Run
from linsep.views.text import short
from linsep.wording import printable

MOST_CLASSES, MOST_WORDS = 200, 12
EXAMPLES = 4  # right ones, and as many wrong ones
MOST_COLUMNS, MOST_CHARACTERS = 3, 500  # of an example


class Example(NamedTuple):
    truth: str
    prediction: str
    # For each column of text, its pieces with their pull: from 1, for the prediction, to -1, against it.
    texts: dict[str, list[tuple[str, float]]]


def words(run: Run) -> dict[str, Any] | None:
    if not (by_class := list(run.model.strongest_words(MOST_WORDS).items())):
        return None
    excerpt = run.estimate.excerpt
    return {
        "classes": [(short(label), list(map(short, own))) for label, own in by_class[:MOST_CLASSES]],
        "examples": _examples(excerpt) if excerpt and len(excerpt.y) else {},
    }


def _examples(excerpt: Excerpt) -> dict[str, list[Example]]:
    table, y, plan, planes = excerpt
    predicted = planes.predict_codes(plan.encode(table).X).astype(int)
    weights, positions = class_scorers(planes)[0], plan.match(table).positions

    def example(row: int) -> Example:
        truth, chosen = y[row], predicted[row]
        if len(weights) == 1:
            lead = weights[0] if chosen else -weights[0]
        else:  # over the true class, or else over the average one
            lead = weights[chosen] - (weights.mean(axis=0) if chosen == truth else weights[truth])
        texts = {}
        for term, place in plan.texts[:MOST_COLUMNS]:
            cells = table.text(positions[term.name])
            text = cells.values[cells.codes[row]] or ""
            shown = text[:MOST_CHARACTERS] + "…" * (len(text) > MOST_CHARACTERS)
            texts[short(term.name)] = marked(term, lead[place], shown)
        largest = max(abs(amount) for pieces in texts.values() for _, amount in pieces) or 1
        pulls = {
            name: [
                (" " if piece.isspace() else printable(piece), amount / largest) for piece, amount in pieces
            ]
            for name, pieces in texts.items()
        }
        return Example(short(planes.classes[truth]), short(planes.classes[chosen]), pulls)

    kinds = {"Right": predicted == y, "Wrong": predicted != y}
    return {
        kind: list(map(example, _varied(np.flatnonzero(rows), y)))
        for kind, rows in kinds.items()
        if rows.any()
    }


def _varied(rows: np.ndarray, y: np.ndarray) -> list[int]:
    """A few of the rows, taken from each class in turn."""
    turn = [np.count_nonzero(y[rows[:at]] == y[row]) for at, row in enumerate(rows)]
    return rows[np.argsort(turn, kind="stable")[:EXAMPLES]].tolist()
