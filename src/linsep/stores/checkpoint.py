"""The progress of a streamed run, in a file beside the model that it is to write."""

import contextlib
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Self

from linsep.errors import InputError
from linsep.features.stored import checked, loading
from linsep.model import Model
from linsep.model.archive import read_archive, write_archive
from linsep.model.layout import pack, unpack
from linsep.model.writing import FilePath, drafts_of

SUFFIX = ".checkpoint"
WORK_PER_WRITE = 10  # an epoch goes unsaved if saving would take more than a tenth of the time


class Fit(NamedTuple):
    checksum: int  # of the rows that it learns from
    model: Model

    @property
    def is_finished(self) -> bool:
        return "stopped" in self.model.training


def checkpoint_path(model: FilePath) -> Path:
    path = Path(model).expanduser()
    return Path(f"{path}{SUFFIX}")


@dataclass
class Checkpoint:
    """How a run was started, and its fits so far by name: those for hold-out scores, then the final one."""

    path: Path
    learner: str
    parameters: dict[str, Any]
    batch_bytes: int  # decides the shuffle, so a resumed run keeps it whatever its own budget
    continues: str | None  # the finished model that the run started from
    fits: dict[str, Fit] = field(default_factory=dict)
    _next_write: float = 0.0

    @classmethod
    def of(cls, model: FilePath | Model | None) -> Self | None:
        """The checkpoint of the run that was to write this model, if there is one."""
        if model is None or isinstance(model, Model) or not (path := checkpoint_path(model)).is_file():
            return None
        try:
            header, arrays = read_archive(path)
            with loading("checkpoint"):
                fits = {
                    name: Fit(fit["checksum"], Model(**unpack(fit, _under(f"{name}/", arrays))))
                    for name, fit in header["fits"].items()
                }
                return cls(
                    path,
                    checked(header["learner"], str),
                    checked(header["parameters"], dict),
                    max(checked(header["batch_bytes"], int), 1),
                    checked(header["continues"], str, None),
                    fits,
                )
        except InputError:
            raise InputError(
                f"{path} is damaged, or is no checkpoint. Move or delete it, and train anew."
            ) from None

    @property
    def start(self) -> dict[str, Any]:
        """Tells this run from another."""
        return {key: getattr(self, key) for key in ("learner", "parameters", "batch_bytes", "continues")}

    @property
    def is_due(self) -> bool:
        return time.monotonic() >= self._next_write

    def write(self) -> None:
        started, fits, arrays = time.monotonic(), {}, dict[str, Any]()
        for name, fit in self.fits.items():
            header, own = pack(fit.model)
            fits[name] = {"checksum": fit.checksum, **header}
            arrays |= {f"{name}/{key}": array for key, array in own.items()}
        write_archive(self.path, {**self.start, "fits": fits}, arrays)
        self._next_write = started + WORK_PER_WRITE * (time.monotonic() - started) * bool(fits)

    def remove(self) -> None:
        """Also removes the draft that a kill in mid-write leaves."""
        for file in self.path, *drafts_of(self.path):
            with contextlib.suppress(OSError):
                file.unlink()


def _under(prefix: str, arrays: dict[str, Any]) -> dict[str, Any]:
    return {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}
