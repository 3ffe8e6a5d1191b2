"""What the text of one cell means: a gap, a number, a truth value, a date or a category."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping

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
_SYMBOL = re.compile(r"^[-+(]?([$€£¥₹]) ?| ?([%$€£¥₹])\)?$")
_NONZERO = re.compile(r"[1-9]")
_WITH_UNIT = re.compile(r"[-+]?\d[\d.,' ]*°?[^\W\d]{1,4}(?:/\w+)?|[A-Z]{3} -?\d[\d.,' ]*")
_WEEKDAY = r"(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? "
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_TIME = r"\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)? ?(?:[ap]m)? ?(?:z|utc|[-+]\d\d:?\d*)?"
_DATE = re.compile(
    rf"(?:{_WEEKDAY})?(?:\d{{4}}([-/.])\d\d?\1\d\d?|\d\d?([-/.])\d\d?\2(?:\d\d){{1,2}}"
    rf"|{_DAY}[-./ ]*{_MONTH}[-,/ ]*\d{{2,4}}|{_MONTH} {_DAY},? \d{{4}})(?:[t,: ]+{_TIME})?|{_TIME}",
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
    >>> to_number("12.3%"), to_number("-$1,200.50"), to_number("(7,5 €)")
    (0.123, -1200.5, -7.5)
    """
    figures, symbol = _bare(cell)
    if decimal is None and _EITHER.fullmatch(figures):
        return None
    for mark in ",." if decimal == "," else ".,":
        if _NUMBER[mark].fullmatch(figures):
            plain = figures.translate(_PLAIN[mark])
            # Fifteen digits undo the rounding in the division.
            return float(f"{float(plain) / 100:.15g}" if symbol == "%" else plain)
    if _INFINITY.fullmatch(cell):
        return float(cell)
    return math.nan if cell in NUMBER_GAPS else None


def _bare(cell: str) -> tuple[str, str]:
    """The cell without its currency or percent symbol, and that symbol. Brackets stand for a minus."""
    if not cell.isascii():
        cell = unicodedata.normalize("NFKC", cell).replace("−", "-")
    symbol = ""
    if found := _SYMBOL.search(cell):
        symbol = found[1] or found[2]
        cell = cell.replace(found[0], found[0].replace(symbol, "").strip(), 1)
    return (f"-{cell[1:-1]}" if cell.startswith("(") and cell.endswith(")") else cell), symbol


def in_other_units(counts: Mapping[str, int]) -> set[str]:
    """Of these numbers, those without the commonest symbol: `€5` or `5` among dollars. Zero needs none."""
    symbols = {cell: _bare(cell)[1] for cell in counts if _NONZERO.search(cell)}
    totals: Counter[str] = Counter()
    for cell, symbol in symbols.items():
        totals[symbol] += counts[cell]
    usual = max(totals, key=totals.__getitem__, default="")
    return {cell for cell, symbol in symbols.items() if symbol != usual}


def is_ambiguous(cell: str) -> bool:
    """Whether the cell's comma could mark decimals or thousands."""
    return "," in cell and bool(_EITHER.fullmatch(_bare(cell)[0]))


def is_number(cell: str) -> bool:
    number = to_number(cell, ".")
    return number is not None and not math.isnan(number)


def decimal_marks(cells: Iterable[str]) -> set[str]:
    """The marks that these cells prove to be decimal: those under which alone some cell is a number."""
    marks: set[str] = set()
    for cell in cells:
        if "," in cell or "." in cell:
            fitting = [mark for mark in ".," if _NUMBER[mark].fullmatch(_bare(cell)[0])]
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
