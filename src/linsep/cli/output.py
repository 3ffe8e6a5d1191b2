"""Standard output: JSON, or labelled lines and tables in which users' text is only ever text."""

import json
import re
import sys
from collections.abc import Iterable, Sequence
from typing import Any

from rich.console import Console, Group, RenderableType
from rich.table import Table
from rich.text import Text

from linsep.wording import printable

UNWRAPPED = 100_000  # a pipe or a file gets each line whole


def print_json(result: dict[str, Any]) -> None:
    print(json.dumps(result, allow_nan=False))


def text(value: object, style: str = "") -> Text:
    return value if isinstance(value, Text) else Text(printable(value), style)


def lines(values: Iterable[object]) -> Group:
    return Group(*map(text, values))


def table(header: Sequence[object], rows: Iterable[Sequence[object]], left: int = 1) -> Table:
    """The first `left` columns hold words, and the others figures."""
    grid = Table(box=None, pad_edge=False, header_style="dim")
    for place, title in enumerate(header):
        grid.add_column(text(title), justify="left" if place < left else "right", overflow="fold")
    for row in rows:
        grid.add_row(*map(text, row))
    return grid


class Page:
    """Entries with a heading in the margin."""

    def __init__(self) -> None:
        self.grid = Table.grid(padding=(0, 2))
        self.grid.add_column(style="bold", no_wrap=True)
        self.grid.add_column(overflow="fold")

    def add(self, heading: str, entry: RenderableType) -> None:
        """An empty entry is left out."""
        if entry:
            self.grid.add_row(heading, text(entry) if isinstance(entry, str) else entry)

    def gap(self) -> None:
        self.grid.add_row()

    def print(self) -> None:
        console = Console(width=None if sys.stdout.isatty() else UNWRAPPED, highlight=False)
        with console.capture() as captured:
            console.print(self.grid)
        page = "\n".join(line.rstrip() for line in captured.get().splitlines())
        print(re.sub(r"\n{3,}", "\n\n", page).rstrip())  # an empty section leaves two gaps
