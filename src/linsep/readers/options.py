"""What the user can say about how a file is read."""

from dataclasses import dataclass

from linsep.errors import InputError

DELIMITERS = {"comma": ",", "semicolon": ";", "tab": "\t", "\\t": "\t", "pipe": "|", "space": " "}
DECIMAL_MARKS = {"point": ".", "comma": ",", ".": ".", ",": ","}


@dataclass(frozen=True)
class ReadOptions:
    """Settles what a file leaves open. None means that it is worked out from the file."""

    header: bool | None = None
    delimiter: str | None = None  # a space stands for any run of spaces and tabs
    encoding: str | None = None
    decimal: str | None = None
    sheet: str | int | None = None

    def __post_init__(self) -> None:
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
