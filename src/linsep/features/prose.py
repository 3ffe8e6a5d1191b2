"""Tell free text from names, addresses and codes, which would only add noise to a table's model."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from linsep.readers.table import Text

JUDGED_ROWS, JUDGED_LENGTH = 3000, 300
SENTENCE, PARAGRAPH = 5, 10  # words
UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"  # Thai to Chinese
# Two characters of a script without spaces, or else letters that are not part of a code or an address.
WORD = re.compile(rf"[{UNSPACED}]{{2}}|(?<![^\s(\"'“«¿¡])[^\s\d_!-@\[-`{UNSPACED}]+(?![^\s\d]*[\d@])")


class Wording:
    """The words of some of a column's cells, and those rows' labels."""

    def __init__(self, text: Text, y: np.ndarray) -> None:
        step = -(-len(y) // JUDGED_ROWS)
        cells = [text.values[code] for code in text.codes[::step].tolist()]
        self.rows = [WORD.findall(cell[:JUDGED_LENGTH]) for cell in cells if cell]
        self.y = y[::step][[bool(cell) for cell in cells]]
        words = [word for row in self.rows for word in row]
        self.length = len(words) / max(len(self.rows), 1)
        self.capitalised = 2 * sum(word[0].isupper() for word in words) > len(words)

    @property
    def is_prose(self) -> bool:
        """Sentences. Names and addresses can be as long, but their words have capitals."""
        return self.length >= (PARAGRAPH if self.capitalised else SENTENCE)

    @property
    def has_words(self) -> bool:
        """Whether a cell tends to have several words, and some of them turn up in other cells."""
        return self.length >= 1.5 and max(Counter(w for row in self._folded for w in row).values()) > 1

    @property
    def tells_the_class(self) -> bool:
        """Titles such as Mr and Mrs tell a little, so what looks like names needs many words that do."""
        return self.has_words and _telling_words(self._folded, self.y) >= (10 if self.capitalised else 1)

    @property
    def _folded(self) -> list[set[str]]:
        return [set(map(str.lower, row)) for row in self.rows]


def _telling_words(rows: Sequence[set[str]], y: np.ndarray) -> int:
    """How many words are so common in one class that chance would do it for one table in a thousand."""
    in_all = Counter(word for row in rows for word in row)
    in_class = Counter(
        (w, code) for row, code in zip(rows, y.tolist(), strict=True) for w in row if in_all[w] > 2
    )
    if not in_class:
        return 0
    words, codes = zip(*in_class, strict=True)
    rows_with = np.array([in_all[word] for word in words])
    share, usual = np.array([*in_class.values()]) / rows_with, (np.bincount(y) / (len(y) + 1))[list(codes)]
    # Chernoff's bound: the chance of so large a share is at most exp(-surprise).
    rest = np.maximum(1 - share, 1e-9)
    surprise = rows_with * (share * np.log(share / usual) + rest * np.log(rest / (1 - usual)))
    telling = (share > usual) & (surprise > np.log(1000 * len(in_class)))
    return len(set(np.array(words)[telling]))
