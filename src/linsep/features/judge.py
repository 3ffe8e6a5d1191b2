"""Decide from its summary what a column is: a number, a boolean, a category, or of no use as a feature."""

import re
from collections.abc import Callable, Sequence

from linsep.errors import InputError
from linsep.features.summary import Summary, Values
from linsep.readers.cells import TRUTH, fold, has_unit, is_date, is_number, to_number
from linsep.readers.limits import MAX_CATEGORIES
from linsep.readers.names import quoted
from linsep.readers.table import not_a_number

LEAK_ROWS = 100
COUNTING_ROWS = 50  # fewer rows than this can count 1, 2, 3 as a real feature
ID_NAME = re.compile(
    r"(?i:id|idx|index|row|row.?(id|no|num|number|names?)|no\.?|#|unnamed: 0|.*[ _.-]id)|.*[a-z]I[dD]"
)

Classify = Callable[[str | None], object]


def reason_to_leave_out(
    summary: Summary, position: int, name: str, nameless: bool, classifiers: Sequence[Classify]
) -> str | None:
    """`classifiers` map a label's spelling to its class, before and after classes are put together."""
    if summary.gaps[position] == summary.rows:
        return "empty"
    values = summary.values.get(position)
    if values is None or not values.odd:
        return _numbers_reason(summary, position, name, nameless)
    counts = values.counts
    filled = counts.total() + values.forgotten
    common = dict(counts.most_common(200))
    if (
        sum(common[value] for value in filter(is_date, common))
        > 0.8 * sum(common.values()) + values.forgotten
    ):
        return "dates or times"
    if not ID_NAME.fullmatch(name) and _meant_as_numbers(values, summary.decimal):
        return None
    distinct = len(counts) + values.forgotten
    if values.overflowed or values.forgotten or distinct == filled >= 10 or distinct > max(30, filled / 2):
        return "free text or identifiers"
    pairs = values.pairs or set()
    # A gap may stand for a class, or just be a gap in a copy of the label.
    readings = (pairs, summary.rows), ({pair for pair in pairs if pair[0] is not None}, filled)
    if any(rows >= LEAK_ROWS and _matches(seen, key) for seen, rows in readings for key in classifiers):
        return "a leak: it matches the label one to one"
    return None


def _numbers_reason(summary: Summary, position: int, name: str, nameless: bool) -> str | None:
    spans = summary.high[position] >= summary.low[position] + summary.rows - 1
    if not summary.whole[position] or not spans or summary.rows < 5:
        return None
    is_id = bool(ID_NAME.fullmatch(name))
    if summary.counting[position] and (is_id or nameless or summary.rows >= COUNTING_ROWS):
        return "row numbers"
    # pandas and R write a frame's index first and unnamed, also after its rows were shuffled.
    return "identifiers" if is_id or (nameless and position == 0) else None


def _matches(seen: set[tuple[str | None, str | None]], classify: Classify) -> bool:
    pairs = {(value and fold(value), classify(label)) for value, label in seen}
    return 1 < len(pairs) == len({value for value, _ in pairs}) == len({label for _, label in pairs})


def _meant_as_numbers(values: Values, decimal: str | None) -> bool:
    """Whether the cells that are no numbers are slips, as in `12 kg`, or categories, as in `0, 1, 2, 3+`."""
    if values.overflowed:
        return False
    counts = values.counts
    numbers = [value for value in counts if is_number(value)]
    good = sum(counts[value] for value in numbers) + values.forgotten
    odd = [value for value in counts if to_number(value, ".") is None]
    bad = sum(counts[value] for value in odd)
    varied = len(numbers) + values.forgotten
    # A word of the file's own for a gap, such as "-".
    if varied > min(20, max(5, good / 2)) and len(odd) <= 2:
        return True
    if bad >= good:
        units = {re.sub(r"[-+\d.,' ]", "", value) if has_unit(value) else None for value in odd}
        return len(odd) > 20 and len(units) == 1 and None not in units
    fractions = any((to_number(value, decimal or ".") or 0) % 1 for value in numbers)
    share = 0.5 if fractions and varied > 20 else 0.1 if varied > 50 else 0.03
    return bad <= max(1, share * (good + bad))


def kind_of(summary: Summary, position: int, name: str, categorical: bool) -> str:
    """With `categorical`, the user or the file's schema has said that the values are categories."""
    values = summary.values.get(position)
    if values is None:
        return "number"
    if not categorical and not values.odd and (values.forgotten or any(map(is_number, values.counts))):
        return "number"
    if not categorical and values.odd and _meant_as_numbers(values, summary.decimal):
        place, cell = values.odd
        raise not_a_number(place, name, cell, ", or name the column in --drop or --categorical")
    if values.overflowed or values.forgotten:
        raise InputError(
            f"Column {quoted(name)} has more than {MAX_CATEGORIES:,} different values, the limit for "
            "categories. Leave it out with --drop."
        )
    return "boolean" if _is_boolean({fold(value) for value in values.counts}) else "category"


def _is_boolean(words: set[str]) -> bool:
    """Single letters count only in their pairs, since `f` and `n` are also common codes."""
    letters = {word for word in words if len(word) == 1}
    initials = {word[0] for word in words}
    return bool(words) and words <= TRUTH.keys() and (not letters or initials in ({"y", "n"}, {"t", "f"}))
