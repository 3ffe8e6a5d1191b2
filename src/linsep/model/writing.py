"""Write a file so that no failure harms what was there before."""

import glob
import os
import re
import shutil
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, TypeAlias

from linsep.errors import InputError

FilePath: TypeAlias = str | os.PathLike[str]


@contextmanager
def replacing(path: FilePath) -> Iterator[BinaryIO]:
    """Open a new file, which takes the place of `path` only once it is whole and on the disk."""
    target = Path(path).expanduser()
    try:
        if _is_stream(target):
            with target.open("ab") as file:
                yield file
        else:
            with _draft_of(target.resolve()) as file:
                yield file
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}. Nothing was replaced.") from None


def _is_stream(path: Path) -> bool:
    """A pipe or a device cannot be replaced, and nor can what the shell opened, such as /dev/stdout."""
    if re.fullmatch(r"/dev/std(out|err)|/(dev|proc/\w+)/fd/\d+", str(path.absolute())):
        return True
    return path.exists() and not path.is_file()


def drafts_of(target: Path) -> Iterator[Path]:
    """What a kill in the middle of writing `target` may have left."""
    return target.parent.glob(f"{glob.escape(_draft_stem(target))}.????????.part")


def _draft_stem(target: Path) -> str:
    # A name may be too long to add to, so a checksum stands for the rest of it.
    return f".{target.name[:50]}.{zlib.crc32(os.fsencode(target.name)):x}"


@contextmanager
def _draft_of(target: Path) -> Iterator[BinaryIO]:
    draft = target.with_name(f"{_draft_stem(target)}.{os.urandom(4).hex()}.part")
    _remove_abandoned(target)
    try:
        with draft.open("xb") as file:
            _lock(file)
            if target.exists():
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def _lock(draft: BinaryIO) -> bool:
    """Claim a draft. The system ends the claim with its process, however that ends."""
    if sys.platform == "win32":  # which itself refuses to remove a file that is open
        return True
    import fcntl

    with suppress(OSError):
        fcntl.flock(draft, fcntl.LOCK_EX | fcntl.LOCK_NB)
        return True
    return False


def _remove_abandoned(target: Path) -> None:
    for draft in drafts_of(target):
        with suppress(OSError):
            with draft.open("r+b") as file:
                abandoned = _lock(file)
            if abandoned:
                draft.unlink()


def check_outputs(outputs: Iterable[FilePath | None], inputs: Iterable[object] = ()) -> None:
    """Refuse outputs that cannot be written, or that would replace an input or each other."""
    read = [Path(path).expanduser() for path in inputs if isinstance(path, str | os.PathLike)]
    written = set()
    for output in filter(None, outputs):
        path = Path(output).expanduser()
        if path.is_dir():
            raise InputError(f"{output} is a folder. Name a file to write.")
        if path.is_file() and any(other.exists() and path.samefile(other) for other in read):
            raise InputError(f"{output} is an input, and writing would destroy it. Name another file.")
        if _is_stream(path):
            continue
        if (path := path.resolve()) in written:
            raise InputError(f"{output} is named for two outputs. Give each a file of its own.")
        if not path.parent.is_dir():
            raise InputError(f"Cannot write {output}: there is no folder {path.parent}. Create it first.")
        if not os.access(path.parent, os.W_OK) or (path.exists() and not os.access(path, os.W_OK)):
            raise InputError(f"Cannot write {output}: permission denied. Name another file.")
        written.add(path)
