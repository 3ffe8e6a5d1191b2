"""Find where a text file can be cut between rows, and the line numbers there. Workers do the counting."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

LF, CR, QUOTE = b'\n\r"'
BLOCK_BYTES = 1 << 18
LOOK_AHEAD = 1 << 20  # a quote that stays open for longer is a stray one, as it is to the reader


class Cut(NamedTuple):
    offset: int
    lines: int  # before it


class Stretch(NamedTuple):
    """What a range of bytes holds. Whether it begins inside quotes is known only from the ranges before."""

    lines: int
    quotes: int
    first_cuts: tuple[Cut, ...]  # if it begins outside quotes, and if inside; empty if no line ends there


def scan(path: Path, start: int, stop: int) -> Stretch:
    lines = quotes = 0
    with path.open("rb") as file:
        for at in range(start, stop, BLOCK_BYTES):
            size = min(BLOCK_BYTES, stop - at)
            file.seek(at)
            block = file.read(size + 1)
            lines += int(np.count_nonzero(_line_ends(block)[:size]))
            quotes += block.count(QUOTE, 0, size) if QUOTE in block else 0
        file.seek(start)
        size = min(LOOK_AHEAD, stop - start)
        block = file.read(size + 1)
    ends = np.flatnonzero(_line_ends(block)[:size])
    if not len(ends):
        return Stretch(lines, quotes, ())
    parity = np.searchsorted(np.flatnonzero(np.frombuffer(block, np.uint8) == QUOTE), ends) % 2
    firsts = (int(np.argmax(parity == inside)) for inside in (0, 1))
    return Stretch(lines, quotes, tuple(Cut(start + int(ends[first]) + 1, first + 1) for first in firsts))


def _line_ends(block: bytes) -> np.ndarray:
    """A mask of the bytes that end a line: LF, and CR unless LF follows."""
    text = np.frombuffer(block, np.uint8)
    ends = text == LF
    if CR in block:
        ends[:-1] |= (text[:-1] == CR) & ~ends[1:]
    return ends


def cuts_of(stretches: Sequence[Stretch], quoted: bool, size: int) -> list[Cut]:
    """The start of the file, and the first end of a row in each later stretch."""
    cuts, lines, quotes = [Cut(0, 0)], 0, 0
    for number, stretch in enumerate(stretches):
        if number and stretch.first_cuts:
            cut = stretch.first_cuts[quoted and quotes % 2]
            cuts.append(Cut(cut.offset, lines + cut.lines))
        lines, quotes = lines + stretch.lines, quotes + stretch.quotes
    return [cut for cut in cuts if cut.offset < size]
