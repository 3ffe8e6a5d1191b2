"""Text files as blocks of whole lines in UTF-8, whatever their encoding and line ends."""

import codecs
import io
from collections.abc import Iterator
from typing import BinaryIO

from linsep.errors import InputError
from linsep.readers.files import File
from linsep.readers.limits import MAX_LINE_BYTES

# Left to choose freely, the detector garbles short Western text.
ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def encoding_of(data: bytes, name: str) -> str:
    if data.isascii() and b"\0" not in data[:2]:
        return "utf_8"
    from charset_normalizer import from_bytes

    matches = from_bytes(data, cp_isolation=ENCODINGS, threshold=1.0, preemptive_behaviour=False)
    fitting = [encoding for match in matches for encoding in match.could_be_from_charset]
    if not fitting or b"\0" in data[:2]:
        raise InputError(f"{name} is not UTF-8, Windows-1252 or marked as UTF-16. Give its --encoding.")
    return "utf_8" if "utf_8" in fitting else fitting[0]


class TextFile:
    def __init__(self, file: File, encoding: str | None) -> None:
        self.file, self.name = file, file.name
        head = file.head
        self.encoding = encoding or encoding_of(head if file.is_short else _whole_characters(head), file.name)
        # A file that begins as ASCII can still turn out to be Windows-1252.
        self.undecided = encoding is None and head.isascii() and self.encoding == "utf_8"
        text = head.decode(self.encoding, errors="replace").removeprefix("\ufeff")
        text = text.replace("\r\n", "\n").replace("\r", "\n")
        self.head = text if file.is_short or "\n" not in text else text[: text.rindex("\n") + 1]
        self._check_length(len(text) - text.rfind("\n"))

    def blocks(self, size: int, quote: bytes | None = None) -> Iterator[bytes]:
        """Yield about `size` bytes at a time. A block ends in a line feed, and not inside `quote`s."""
        with self.file.open() as stream:
            block = rest = b""
            for piece in self._pieces(stream, size):
                if block:
                    yield self._in_utf8(block)
                if b"\r" in piece:
                    piece = piece.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
                piece = rest + piece
                end = _cut(piece, quote)
                block, rest = piece[:end], piece[end:]
                self._check_length(len(rest))
            if block := block + rest:
                yield self._in_utf8(block if block.endswith(b"\n") else block + b"\n")

    def _check_length(self, unfinished_line: int) -> None:
        if unfinished_line > MAX_LINE_BYTES:
            raise InputError(
                f"{self.name} has a line longer than the limit of {MAX_LINE_BYTES >> 20} MB. "
                "Put each row on a line of its own."
            )

    def _pieces(self, stream: BinaryIO, size: int) -> Iterator[bytes]:
        if self.undecided:
            while piece := stream.read(size) + stream.readline(2**16):
                # Never part a CR from its LF.
                while piece.endswith(b"\r") and (more := stream.read(1)):
                    piece += more
                yield piece
            return
        text = io.TextIOWrapper(stream, self.encoding)
        try:
            yield text.read(size).removeprefix("\ufeff").encode()
            while more_text := text.read(size):
                yield more_text.encode()
        except UnicodeError:
            raise InputError(
                f"{self.name} is not {self.encoding} text throughout. Give its encoding with --encoding."
            ) from None

    def _in_utf8(self, block: bytes) -> bytes:
        if not self.undecided or block.isascii():
            return block
        return block.decode(encoding_of(block, self.name)).encode()


def _whole_characters(head: bytes) -> bytes:
    end = max(head.rfind(b"\n"), head.rfind(b"\r"))
    return (
        head[: end - end % 2] if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else head[:end]
    )


def _cut(piece: bytes, quote: bytes | None) -> int:
    """Where the last whole row ends."""
    end = piece.rfind(b"\n") + 1
    if quote is None or quote not in piece:
        return end
    cut, quotes = end, piece.count(quote, 0, end)
    while quotes % 2 and cut:
        previous = piece.rfind(b"\n", 0, cut - 1) + 1
        quotes -= piece.count(quote, previous, cut)
        cut = previous
    # A quote that stays open this long is a stray one, such as an inch mark.
    return cut if end - cut < 2**20 else end
