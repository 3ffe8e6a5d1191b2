"""The bytes of a file, a pipe or standard input, with gzip undone."""

import gzip
import io
import sys
import tempfile
import weakref
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from linsep.errors import InputError
from linsep.readers.limits import MAX_LINE_BYTES
from linsep.threads import let_ctrl_c_end_waits

HEAD_BYTES = 2**20
HEAD_LINES = 8
GZIP = b"\x1f\x8b"


class File:
    """Knows its first bytes, and can be read from the start: again and again, or once if it is a pipe."""

    def __init__(self, path: Path | None) -> None:
        self.path, self.name = path, str(path or "standard input")
        self.size: int | None = None  # of the content; an estimate for gzip
        self._pipe: Any = None
        self._raw: Any = None
        self._unread = True
        self._copy: Any = None
        let_ctrl_c_end_waits()
        with self._explained(), ExitStack() as closing:
            self.is_regular = path is not None and path.is_file()
            raw: Any = closing.enter_context(path.open("rb")) if path else sys.stdin.buffer
            magic = raw.read(len(GZIP))
            self.is_gzip = magic == GZIP
            stream = self._unzipped(_resumed(magic, raw))
            self.head: bytes = stream.read(HEAD_BYTES)
            wanted = HEAD_BYTES
            while len(self.head) == wanted < 2 * MAX_LINE_BYTES and _line_ends(self.head) < HEAD_LINES:
                self.head += stream.read(wanted)
                wanted *= 2
            self.is_short = len(self.head) < wanted  # the head is all there is
            if path and self.is_regular:
                self._stored = path.stat().st_size
                self.size = self._stored * len(self.head) // max(raw.tell(), 1)
            elif not self.is_short:
                self._pipe, self._closing = stream, closing.pop_all()
        if self.is_short:
            self.size = len(self.head)

    @contextmanager
    def open(self) -> Iterator[BinaryIO]:
        with self._explained():
            if self.is_short:
                yield io.BytesIO(self.head)
            elif self.path and self.is_regular:
                with self.path.open("rb") as self._raw:
                    yield self._unzipped(self._raw)
            elif self._copy:
                yield io.BufferedReader(_Copying(self._copy, self._pipe))
            elif self._unread:
                self._unread = False
                with self._closing:
                    yield _resumed(self.head, self._pipe)
            else:
                raise InputError(f"{self.name} can be read only once. Save it as a file.")

    def keep(self) -> None:
        """Copy a pipe to an unnamed scratch file as it is read, so that it can be read again."""
        if self._pipe and self._unread and not self._copy:
            self._copy = self._closing.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
            weakref.finalize(self, self._closing.close)
            self._copy.write(self.head)

    def whole(self) -> Path | bytes:
        """For libraries that jump about in a file: its path if they can, else its content."""
        if self.path and self.is_regular and not self.is_gzip:
            return self.path
        with self.open() as stream:
            return stream.read()

    @property
    def progress(self) -> float | None:
        if self._raw is None:
            return 1.0 if self.is_short else 0.0 if self.is_regular else None
        return 1.0 if self._raw.closed else self._raw.tell() / self._stored

    def _unzipped(self, raw: Any) -> Any:
        return gzip.GzipFile(fileobj=raw) if self.is_gzip else raw

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (EOFError, zlib.error, gzip.BadGzipFile):
            raise InputError(
                f"{self.name} is a gzip file that is truncated or damaged. Copy or download it again."
            ) from None
        except OSError as error:
            raise InputError(f"Cannot read {self.name}: {error.strerror or error}.") from None


def _line_ends(data: bytes) -> int:
    return data.count(b"\n") or data.count(b"\r")


class _Resumed(io.RawIOBase):
    def __init__(self, start: bytes, rest: Any) -> None:
        self.start, self.rest = io.BytesIO(start), rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        return self.start.readinto(buffer) or self.rest.readinto(buffer)


class _Copying(io.RawIOBase):
    """Reads what has been copied from a pipe so far, and then reads and copies the rest."""

    def __init__(self, copy: Any, pipe: Any) -> None:
        self.copy, self.pipe, self.position = copy, pipe, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self.copy.seek(self.position)
        if not (count := self.copy.readinto(buffer)):
            count = self.pipe.readinto(buffer)
            self.copy.write(buffer[:count])
        self.position += count
        return count


def _resumed(start: bytes, rest: Any) -> BinaryIO:
    """The stream `rest`, with the bytes that were already taken from it put back."""
    return io.BufferedReader(_Resumed(start, rest))
