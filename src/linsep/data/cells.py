"""What the text of one cell means: a gap, a number, a truth value, a date or a category."""

import math
import re
import unicodedata
from collections.abc import Iterable

GAPS = frozenset(
    {"", "?", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "<NA>", "\\N"}
    | {"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"}
)
# Gaps among numbers, but also the names of real categories and classes.
NUMBER_GAPS = frozenset({"None", "NONE", "na", "N/a", "n.a.", "Null", "NAN", "missing", "Missing"})
TRUTH = {"y": True, "yes": True, "t": True, "true": True, "n": False, "no": False, "f": False, "false": False}

_NUMBER = {
    mark: re.compile(
        rf"[-+]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{groups} '’]\d{{3}})+)(?:[{mark}]\d*)?|[{mark}]\d+)"
        r"(?:[eE][-+]?\d+)?",
        re.ASCII,
    )
    for mark, groups in (".,", ",.")
}
_PLAIN = {mark: str.maketrans({mark: ".", **dict.fromkeys(groups + " '’")}) for mark, groups in (".,", ",.")}
_EITHER = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
_INFINITY = re.compile(r"[-+]?inf(inity)?", re.IGNORECASE)
_WITH_UNIT = re.compile(r"[-+]?[$€£¥₹] ?[-\d][\d.,' ]*|[-+]?\d[\d.,' ]*(?:[%$€£¥₹]|°?[^\W\d]{1,4}(?:/\w+)?)")
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_TIME = r"\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)? ?(?:[ap]m)? ?(?:z|utc|[-+]\d\d:?\d*)?"
_DATE = re.compile(
    rf"(?:\d{{4}}([-/.])\d\d?\1\d\d?|\d\d?([-/.])\d\d?\2(?:\d\d){{1,2}}|\d\d?[-. ]+{_MONTH}[-, ]+\d{{2,4}}"
    rf"|{_MONTH} \d\d?,? \d{{4}})(?:[t, ]+{_TIME})?|{_TIME}",
    re.IGNORECASE,
)


def tidy(cell: str | None) -> str | None:
    """The cell without padding and with its accents composed, or None for a gap."""
    if cell is None or (cell := cell.strip().strip("\0")) in GAPS:
        return None
    return cell if cell.isascii() else unicodedata.normalize("NFC", cell)


def to_number(cell: str, decimal: str | None = None) -> float | None:
    """The number that a tidy cell spells: NaN for a gap, None if it is no number.

    `decimal` decides only where both marks make sense. Without it `1.234` has a decimal point, as nearly
    everywhere, and `1,234` stays unread.

    >>> to_number("211,3375"), to_number("1,234.5"), to_number("1,234"), to_number("1.234", ",")
    (211.3375, 1234.5, None, 1234.0)
    """
    if not cell.isascii():
        cell = unicodedata.normalize("NFKC", cell).replace("−", "-")
    if decimal is None and is_ambiguous(cell):
        return None
    for mark in ",." if decimal == "," else ".,":
        if _NUMBER[mark].fullmatch(cell):
            return float(cell.translate(_PLAIN[mark]))
    if _INFINITY.fullmatch(cell):
        return float(cell)
    return math.nan if cell in NUMBER_GAPS else None


def is_ambiguous(cell: str) -> bool:
    """Whether the cell's comma could mark decimals or thousands."""
    return bool(_EITHER.fullmatch(cell))


def is_number(cell: str) -> bool:
    number = to_number(cell, ".")
    return number is not None and not math.isnan(number)


def decimal_marks(cells: Iterable[str]) -> set[str]:
    """The marks that these cells prove to be decimal: those under which alone some cell is a number."""
    marks: set[str] = set()
    for cell in cells:
        if "," in cell or "." in cell:
            fitting = [mark for mark in ".," if _NUMBER[mark].fullmatch(unicodedata.normalize("NFKC", cell))]
            marks.update(fitting if len(fitting) == 1 else ())
    return marks


def decimal_mark(cells: Iterable[str]) -> str | None:
    """What the commas in these cells are known to mean: "," for decimals, "." for thousands."""
    cells = list(cells)
    with_commas = decimal_marks(cell for cell in cells if "," in cell)
    if with_commas == {"."} or (with_commas == {","} and "." not in decimal_marks(cells)):
        return with_commas.pop()
    return None


def has_unit(cell: str) -> bool:
    return bool(_WITH_UNIT.fullmatch(cell))


def is_date(cell: str) -> bool:
    return bool(_DATE.fullmatch(cell))


def spell(number: float, decimal: str | None = None) -> str:
    """The shortest text that reads back as this number."""
    return repr(float(number) + 0.0).removesuffix(".0").replace(".", decimal or ".")


def identity(cell: str, decimal: str | None = None) -> str:
    """The same text for cells that spell the same value, such as `1` and `1.0`."""
    number = to_number(cell, decimal)
    # Long codes keep their digits, which a float would round.
    return spell(number) if number is not None and abs(number) < 2**53 else cell


def fold(text: str) -> str:
    """The same text for spellings that differ in letter case, letter width or a final full stop."""
    return unicodedata.normalize("NFKC", text).casefold().removesuffix(".") or text


def category_key(cell: str, decimal: str | None = None) -> str:
    """The same text for the spellings of one category. Short codes, like `Aa` and `aa`, keep their case."""
    value = identity(cell, decimal)
    return value if len(value) <= 2 and fold(value) not in ("no", "ok") else fold(value)
