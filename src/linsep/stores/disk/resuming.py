"""Decide which checkpoint a run goes on from or writes to, and when that is removed."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from linsep.errors import InputError
from linsep.learners import learner_name
from linsep.learners.base import LinearClassifier
from linsep.learners.saving import UNSAVED
from linsep.model import Model
from linsep.model.layout import plain_parameters
from linsep.stores.checkpoint import Checkpoint, checkpoint_path

if TYPE_CHECKING:
    from linsep.stores.opening import Job

log = logging.getLogger("linsep")


def interrupted_run(job: "Job") -> Checkpoint | None:
    """The checkpoint that `job.resume` asks to finish. The job's learner gets the parameters left unsaid."""
    if job.resume is None:
        return None
    checkpoint = Checkpoint.of(job.resume)
    if checkpoint is None:
        # The same command again, after `--resume OLD -o NEW` was cut short.
        checkpoint = Checkpoint.of(job.output)
        if checkpoint is None or checkpoint.continues is None or checkpoint.continues != _continued(job):
            return None
    if learner_name(job.learner) != checkpoint.learner:
        raise _differs(checkpoint, "learner", checkpoint.learner)
    given = _parameters(job.learner)
    unsaid = _parameters(type(job.learner)()) if job.saved is None else plain_parameters(job.saved.parameters)
    for name, value in checkpoint.parameters.items():
        if given.get(name) != value:
            if name not in given or given[name] != unsaid.get(name) or isinstance(value, dict):
                raise _differs(checkpoint, name, value)
            job.learner.set_params(**{name: value})
    log.info(f"Resuming from {checkpoint.path}.")
    return checkpoint


@contextmanager
def checkpointing(job: "Job", resumed: Checkpoint | None, batch_bytes: int) -> Iterator[Checkpoint | None]:
    """The checkpoint to keep up while streaming. It is gone once the model is saved."""
    checkpoint = resumed or _begin(job, batch_bytes)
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
        discard_checkpoint(job)
    elif checkpoint:
        log.warning(f"No -o was given, so the model is not saved and {checkpoint.path} is kept.")


def discard_checkpoint(job: "Job") -> None:
    """A newly saved model supersedes any earlier run that was to write it."""
    with suppress(InputError):  # a file that only has such a name is not ours to remove
        if checkpoint := Checkpoint.of(job.output):
            checkpoint.remove()


def _begin(job: "Job", batch_bytes: int) -> Checkpoint | None:
    if not job.output or isinstance(job.resume, Model):
        return None
    if (output := Path(job.output).expanduser()).exists() and not output.is_file():
        return None
    start = learner_name(job.learner), _parameters(job.learner), batch_bytes, _continued(job)
    checkpoint, old = Checkpoint(checkpoint_path(output), *start), Checkpoint.of(output)
    if old and old.fits:
        # It is kept until this run has an epoch to save, so a slip in the command does not cost it.
        log.warning(f"Starting afresh. To finish the interrupted run instead, add --resume {job.output}")
    else:
        # Written at once, so that `--resume` never mistakes an older model of this name for the run's own.
        checkpoint.write()
    return checkpoint


def _continued(job: "Job") -> str | None:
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
