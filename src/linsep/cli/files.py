"""Guard the files that a command reads against the ones that it writes."""

from collections.abc import Iterable
from pathlib import Path

from linsep.errors import InputError
from linsep.model import writing


def check_outputs(outputs: Iterable[str | None], inputs: Iterable[str | None]) -> None:
    """The inputs are as the user typed them, so a folder stands for its data files, and "-" for stdin's."""
    from linsep.readers.folders import files_in

    outputs, files = list(outputs), list[Path]()
    if "-" in outputs:
        raise InputError("Name a file to write: - stands only for standard input.")
    for name in filter(None, inputs):
        path = Path("/dev/stdin" if name == "-" else name).expanduser()
        files += files_in(path) if path.is_dir() else [path]
    writing.check_outputs(outputs, files)
