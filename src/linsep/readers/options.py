"""What the user can say about how a file is read, and what a trained model expects of one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any

from linsep.errors import InputError

DELIMITERS = {"comma": ",", "semicolon": ";", "tab": "\t", "\\t": "\t", "pipe": "|", "space": " "}
QUOTES = {"none": "none", "double": '"', "single": "'", '"': '"', "'": "'"}
DECIMAL_MARKS = {"point": ".", "comma": ",", ".": ".", ",": ","}


@dataclass(frozen=True)
class ReadOptions:
    """Settles what a file leaves open. None means that it is worked out from the file."""

    header: bool | None = None
    delimiter: str | None = None  # a space stands for any run of spaces and tabs
    encoding: str | None = None
    decimal: str | None = None
    day_first: bool | None = None
    sheet: str | int | None = None
    missing: Sequence[str] | None = None  # the only spellings of a missing value, beside an empty cell
    quote: str | None = None  # the quotation mark, or "none" if it is an ordinary character
    skip_lines: Sequence[int] = ()  # counted from 1

    def __post_init__(self) -> None:
        if self.missing is not None:
            spellings = (str(spelling).strip() for spelling in _several(self.missing))
            object.__setattr__(self, "missing", tuple(filter(None, spellings)))
        lines = _several(self.skip_lines)
        if not all(str(line).strip().isdecimal() and int(line) > 0 for line in lines):
            given = ",".join(map(str, lines))
            raise InputError(f"--skip-lines takes line numbers from 1, such as 2,3, not {given!r}.")
        object.__setattr__(self, "skip_lines", tuple(sorted(set(map(int, lines)))))
        if self.quote is not None:
            if str(self.quote).lower() not in QUOTES:
                raise InputError(f"--quote takes 'double', 'single' or 'none', not {self.quote!r}.")
            object.__setattr__(self, "quote", QUOTES[self.quote.lower()])
        if self.delimiter is not None:
            delimiter = DELIMITERS.get(self.delimiter.lower(), self.delimiter)
            if len(delimiter) != 1 or not delimiter.isascii() or delimiter in '"\r\n':
                raise InputError(
                    f"--delimiter takes one ASCII character, 'tab' or 'space', not {self.delimiter!r}."
                )
            object.__setattr__(self, "delimiter", delimiter)
        if self.decimal is not None:
            if self.decimal.lower() not in DECIMAL_MARKS:
                raise InputError(f"--decimal takes 'point' or 'comma', not {self.decimal!r}.")
            object.__setattr__(self, "decimal", DECIMAL_MARKS[self.decimal.lower()])
        if self.encoding is not None:
            try:
                b"text".decode(self.encoding, "replace")
            except (LookupError, ValueError):
                raise InputError(
                    f"--encoding {self.encoding!r} is unknown. Examples are utf-8, cp1251 and shift-jis."
                ) from None


def _several(values: Any) -> tuple[Any, ...]:
    """A list option as a tuple. One value may stand alone."""
    return (
        () if values is None else (values,) if isinstance(values, str | Integral | float) else tuple(values)
    )


@dataclass(frozen=True)
class Expected:
    """What a model's training table was like. It settles what a later file leaves open."""

    columns: Sequence[str] = ()  # all of the training table's
    used: Sequence[str] = ()  # those that the model needs
    text: Sequence[str] = ()  # those that must stay text, even if they hold only numbers
    # For each width that a table without names may have, the names that its columns then stand for.
    orders: Mapping[int, Sequence[str]] = field(default_factory=dict)
    settled: ReadOptions = ReadOptions()  # the training source's `settled`
