"""What the text of one cell means: a missing value, a number, a truth value or a category."""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from functools import cached_property

MISSING = frozenset(
    {"", "?", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "<NA>", "\\N"}
    | {"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!"}
)
# Missing among numbers, but also the names of real categories and classes.
MISSING_AMONG_NUMBERS = frozenset({"None", "NONE", "na", "N/a", "n.a.", "Null", "NAN", "missing", "Missing"})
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
_EITHER = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_INFINITY = re.compile(r"[-+]?inf(inity)?", re.IGNORECASE)
_SYMBOL = re.compile(r"^[-+(]?([$€£¥₹]) ?| ?([%$€£¥₹])\)?$")
_NONZERO = re.compile(r"[1-9]")
_WITH_UNIT = re.compile(r"[-+]?\d[\d.,' ]*°?[^\W\d]{1,4}(?:/\w+)?|[A-Z]{3} -?\d[\d.,' ]*")


def written(cell: str | None) -> str | None:
    """The cell without padding and with its accents composed, or None if it is empty."""
    if cell is None or not (cell := cell.strip().strip("\0")):
        return None
    return cell if cell.isascii() else unicodedata.normalize("NFC", cell)


def is_absent(value: object) -> bool:
    """Whether a Python value is None, NaN, or one of pandas' NA and NaT."""
    return value is None or (not isinstance(value, str) and str(value) in ("nan", "NaN", "<NA>", "NaT"))


def tidy(cell: str | None) -> str | None:
    """The cell as `written`, or None for any of the usual spellings of a missing value."""
    return None if (cell := written(cell)) in MISSING else cell


def is_missing(cell: str | None, spellings: Collection[str] | None, among_numbers: bool = False) -> bool:
    """`spellings` are those of --missing, or None for the usual ones.

    An empty list makes NA a class or a category. Among numbers it can be neither, and stays missing.
    """
    if spellings or (spellings is not None and not among_numbers):
        return cell is None or cell in spellings
    return cell is None or cell in MISSING or (among_numbers and cell in MISSING_AMONG_NUMBERS)


def to_number(cell: str, decimal: str | None = None) -> float | None:
    """The number that a cell spells, or None.

    `decimal` decides only where both marks make sense. Without it `1.234` has a decimal point, as nearly
    everywhere, and `1,234` stays unread.

    >>> to_number("211,3375"), to_number("1,234.5"), to_number("1,234"), to_number("1.234", ",")
    (211.3375, 1234.5, None, 1234.0)
    >>> to_number("12.3%"), to_number("-$1,200.50"), to_number("(7,5 €)")
    (0.123, -1200.5, -7.5)
    """
    figures, symbol = _bare(cell)
    if decimal is None and "," in figures and _EITHER.fullmatch(figures):
        return None
    for mark in ",." if decimal == "," else ".,":
        if _NUMBER[mark].fullmatch(figures):
            plain = figures.translate(_PLAIN[mark])
            # Fifteen digits undo the rounding in the division.
            return float(f"{float(plain) / 100:.15g}" if symbol == "%" else plain)
    return float(cell) if _INFINITY.fullmatch(cell) else None


def _bare(cell: str) -> tuple[str, str]:
    """The cell without its currency or percent symbol, and that symbol. Brackets stand for a minus."""
    if not cell.isascii():
        cell = unicodedata.normalize("NFKC", cell).replace("−", "-")
    symbol = ""
    if found := _SYMBOL.search(cell):
        symbol = found[1] or found[2]
        cell = cell.replace(found[0], found[0].replace(symbol, "").strip(), 1)
    return (f"-{cell[1:-1]}" if cell.startswith("(") and cell.endswith(")") else cell), symbol


def unit_of(number: str) -> str | None:
    """Its currency or percent symbol, "" if it has none, or None for zero, which is the same in any unit."""
    return _bare(number)[1] if _NONZERO.search(number) else None


def suits(found: str | None, unit: str | None) -> bool:
    """A bare 10 is surely $10 among dollars, but among percentages it could be 10% or 1000%."""
    return unit is None or found in (None, unit) or (not found and unit != "%")


def is_ambiguous(cell: str) -> bool:
    """Whether the cell's point or comma could mark decimals or thousands, as in `1.234`."""
    return bool(_EITHER.fullmatch(_bare(cell)[0]))


def is_number(cell: str) -> bool:
    return to_number(cell, ".") is not None


def has_leading_zero(cell: str) -> bool:
    return len(cell) > 1 and cell[0] == "0" and cell[1].isdecimal()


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


def truth_key(cell: str, decimal: str | None = None) -> str:
    return fold(identity(cell, decimal))


@dataclass(frozen=True)
class Spellings:
    """Finds a cell's code by how it is written or, failing that, by a looser `key`.

    >>> known = Spellings({"5": 0, "250.1": 1, "250.10": 2}, identity)
    >>> [known.find(cell) for cell in ("250.10", "5.0", "250.100")]
    [2, 0, None]
    """

    codes: dict[str, int]
    key: Callable[[str, str | None], str]  # also gets the decimal mark

    def find(self, cell: str, decimal: str | None = None) -> int | None:
        return self.codes[cell] if cell in self.codes else self._by_key.get(self.key(cell, decimal))

    def code(
        self, cell: str | None, if_missing: int, decimal: str | None, missing: Collection[str] | None
    ) -> int | None:
        """None for a cell that is neither known nor missing. A known spelling such as `NA` is not missing."""
        if cell is None or (cell not in self.codes and is_missing(cell, missing)):
            return if_missing
        return self.find(cell, decimal)

    @cached_property
    def _by_key(self) -> dict[str, int | None]:
        """A key that fits several codes finds none."""
        found: dict[str, int | None] = {}
        for spelling, code in self.codes.items():
            key = self.key(spelling, None)
            found[key] = code if found.get(key, code) == code else None
        return found
