"""The progress of a streamed run, in a file beside the model that it is to write."""

import copy
import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Self

from linsep.errors import InputError
from linsep.features.plan import ColumnPlan
from linsep.features.stored import checked, loading
from linsep.learners import learner_name
from linsep.learners.base import LinearClassifier
from linsep.learners.online import OnlineLearner
from linsep.learners.saving import UNSAVED, model_of
from linsep.model import Model, load
from linsep.model.archive import read_archive, write_archive
from linsep.model.layout import pack, plain_parameters, unpack
from linsep.model.writing import FilePath, drafts_of
from linsep.stores.reading import Job, Schema
from linsep.training.driver import Training

log = logging.getLogger("linsep")

SUFFIX = ".checkpoint"
FINAL = "final"  # the name of the fit that is saved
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

    def go_on(
        self,
        name: str,
        learner: OnlineLearner,
        checksum: int,
        schema: Schema,
        plan: ColumnPlan,
        train: Callable[[Callable[[Training], None]], object],
    ) -> None:
        """Finish the fit of this name from where it was saved. `train(on_epoch)` runs its epochs."""

        def save(fitted: OnlineLearner) -> None:
            self.fits[name] = Fit(checksum, model_of(fitted, schema.labels, plan))
            self.write()
            # Only a finished hold-out fit is written again, and a wide model's state is large.
            if name == FINAL or not fitted.stopped_:
                del self.fits[name]

        def save_epoch(training: Training) -> None:
            # A run that has stopped has yet to choose its weights.
            if time.monotonic() >= self._next_write and not training.stopped:
                save(copy.copy(learner).adopt(training))

        asked = {"epochs": learner.epochs, "warm_start": learner.warm_start}
        if earlier := self.fits.get(name):
            then = earlier.checksum, earlier.model.labels.classes, earlier.model.plan.to_dict()
            if then != (checksum, schema.labels.classes, plan.to_dict()):
                raise InputError(
                    f"{schema.name} does not give the rows that the run in {self.path} was learning from. "
                    "Resume it with the same data and column options, or leave out --resume to start afresh."
                )
            last_epoch = getattr(learner, "n_iter_", 0) + learner.epochs
            learner.restore(earlier.model.planes, earlier.model.state)
            if earlier.is_finished:
                return
            learner.set_params(warm_start=True, epochs=max(last_epoch - learner.n_iter_, 0))
        train(save_epoch)
        save(learner.set_params(**asked))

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
            with suppress(OSError):
                file.unlink()


def _under(prefix: str, arrays: dict[str, Any]) -> dict[str, Any]:
    return {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}


def saved_model(resume: Model | FilePath | None) -> Model | None:
    """The finished model that `resume` asks to go on with. An interrupted run may have had none."""
    if checkpoint := Checkpoint.of(resume):
        resume = checkpoint.continues
    return resume if resume is None or isinstance(resume, Model) else load(resume)


def interrupted_run(job: Job, learner: LinearClassifier) -> Checkpoint | None:
    """The checkpoint that `job.resume` asks to finish. The learner gets the parameters left unsaid."""
    if job.resume is None:
        return None
    checkpoint = Checkpoint.of(job.resume)
    if checkpoint is None:
        # The same command again, after `--resume OLD -o NEW` was cut short.
        checkpoint = Checkpoint.of(job.output)
        if checkpoint is None or checkpoint.continues is None or checkpoint.continues != _continued(job):
            return None
    if learner_name(learner) != checkpoint.learner:
        raise _differs(checkpoint, "learner", checkpoint.learner)
    given = _parameters(learner)
    unsaid = _parameters(type(learner)()) if job.saved is None else plain_parameters(job.saved.parameters)
    for name, value in checkpoint.parameters.items():
        if given.get(name) != value:
            if name not in given or given[name] != unsaid.get(name) or isinstance(value, dict):
                raise _differs(checkpoint, name, value)
            learner.set_params(**{name: value})
    log.info(f"Resuming from {checkpoint.path}.")
    return checkpoint


@contextmanager
def checkpointing(
    job: Job, learner: LinearClassifier, resumed: Checkpoint | None, batch_bytes: int
) -> Iterator[Checkpoint | None]:
    """The checkpoint to keep up while streaming. It is gone once the model is saved."""
    checkpoint = resumed or _begin(job, learner, batch_bytes)
    try:
        yield checkpoint
    except BaseException as error:
        stored = resumed or (checkpoint and Checkpoint.of(job.output))
        if checkpoint and stored and stored.start == checkpoint.start:
            if isinstance(error, KeyboardInterrupt):
                model = checkpoint.path.with_suffix("")
                log.warning(f"To finish this run, repeat the command with --resume {model}")
            elif not resumed and not stored.fits:
                checkpoint.remove()
        raise
    if checkpoint and job.output:
        checkpoint.remove()
    elif checkpoint:
        log.warning(f"No -o was given, so the model is not saved and {checkpoint.path} is kept.")


def discard_checkpoint(job: Job) -> None:
    """A newly saved model supersedes any earlier run that was to write it."""
    with suppress(InputError):  # a file that only has such a name is not ours to remove
        if checkpoint := Checkpoint.of(job.output):
            checkpoint.remove()


def _begin(job: Job, learner: LinearClassifier, batch_bytes: int) -> Checkpoint | None:
    if not job.output or isinstance(job.resume, Model):
        return None
    if (output := Path(job.output).expanduser()).exists() and not output.is_file():
        return None
    start = learner_name(learner), _parameters(learner), batch_bytes, _continued(job)
    checkpoint, old = Checkpoint(checkpoint_path(output), *start), Checkpoint.of(output)
    if old and old.fits:
        # It is kept until this run has an epoch to save, so a slip in the command does not cost it.
        log.warning(f"Starting afresh. To finish the interrupted run instead, add --resume {job.output}")
    else:
        # Written at once, so that `--resume` never mistakes an older model of this name for the run's own.
        checkpoint.write()
    return checkpoint


def _continued(job: Job) -> str | None:
    if job.resume is None or isinstance(job.resume, Model):
        return None
    return str(Path(job.resume).expanduser().resolve())


def _parameters(learner: LinearClassifier) -> dict[str, Any]:
    return plain_parameters({key: value for key, value in learner.get_params().items() if key not in UNSAVED})


def _differs(checkpoint: Checkpoint, name: str, value: object) -> InputError:
    return InputError(
        f"The run in {checkpoint.path} was started with {name}={value!r}. "
        "Resume it with the options that it had, or leave out --resume to start afresh."
    )
