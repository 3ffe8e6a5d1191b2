"""Run several learners on the same folds."""

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.base import clone

from linsep.data import open_source
from linsep.errors import InputError
from linsep.evaluation.metrics import Metrics
from linsep.learners import LEARNERS, learner_name
from linsep.learners.base import LinearClassifier
from linsep.options import build_learner, match_class_weights, sort_options
from linsep.progress import stage
from linsep.stores import store as corpora
from linsep.stores.memory import InMemory
from linsep.training.examples import Batch
from linsep.wording import counted, percent

WARM_UP_ROWS = 50


@dataclass(eq=False)
class Entry:
    """How one learner did. If it could not learn these rows, `error` says why and it has no figures."""

    name: str
    learner: LinearClassifier = field(repr=False)
    fits: list[Metrics] = field(default_factory=list, repr=False)
    times: list[float] = field(default_factory=list, repr=False)
    error: str | None = None

    @property
    def scores(self) -> Metrics | None:
        return None if self.error else Metrics.pooled(self.fits)

    @property
    def accuracy(self) -> float | None:
        return self.scores.accuracy if self.scores else None

    @property
    def seconds(self) -> float | None:
        """The mean time of a fit, without reading the data or compiling."""
        return None if self.error else float(np.mean(self.times))

    def to_dict(self) -> dict[str, Any]:
        figures = self.scores.to_dict() if self.scores else {}
        kept = {key: figures.get(key) for key in ("accuracy", "spread", "accuracies", "balanced_accuracy")}
        return {"learner": self.name, **kept, "seconds": self.seconds, "error": self.error}


@dataclass(eq=False, repr=False)
class Comparison(Sequence[Entry]):
    """The entries, the most accurate first."""

    entries: list[Entry]
    corpus: corpora.Corpus
    folds: int

    def __len__(self) -> int:
        return len(self.entries)

    def __getitem__(self, at: Any) -> Any:
        return self.entries[at]

    def __repr__(self) -> str:
        return "\n".join(f"{each.name:20}{each.error or percent(each.accuracy or 0)}" for each in self)

    def to_dict(self) -> dict[str, Any]:
        """What `linsep compare --json` prints."""
        findings = self.corpus.findings
        return {
            "rows": findings.rows,
            "label": self.corpus.labels.column,
            "folds": self.folds,
            "baseline": max(findings.class_counts) / findings.rows,
            "learners": [entry.to_dict() for entry in self],
        }


def compare(
    data: Any,
    label: str | int | None = None,
    *,
    learners: Sequence[str | LinearClassifier] = tuple(LEARNERS),
    folds: int = 5,
    textbook: bool = False,
    seed: int = 0,
    **options: Any,
) -> Comparison:
    """Cross-validate learners on the same stratified folds. Each fold fills gaps and scales on its own.

    The `options` are those of `train`. A learner's parameter goes to each learner that has it.
    """
    reading, selection, parameters = sort_options({"label": label, **options})
    if not isinstance(folds, Integral) or folds < 2:
        raise InputError(f"--folds must be a whole number, 2 or more, not {folds!r}.")
    seed = parameters.pop("random_state", seed)
    entries = _entries(learners, textbook, {**parameters, "random_state": seed})
    source = open_source(data, reading)
    with stage(f"Reading {source.name}", lambda: source.progress):
        corpus = InMemory.read(source, selection)
    counts = corpus.findings.class_counts
    if folds > sum(counts) or max(counts) < 2:
        raise InputError(f"{source.name} has {counted(sum(counts), 'row')}, too few for --folds {folds}.")
    for entry in entries:
        match_class_weights(entry.learner, corpus.labels)
    parts = [part for part in corpora.folds(folds, entries[0].learner.random_state) if part.size(counts)]
    for number, part in enumerate(parts, 1):
        with stage(f"Fold {number} of {len(parts)}"), corpus.split(part) as split:
            for entry in entries:
                _try(entry, corpus, split)
    return Comparison(sorted(entries, key=lambda entry: -(entry.accuracy or 0)), corpus, len(parts))


def _entries(
    learners: Sequence[str | LinearClassifier], textbook: bool, parameters: dict[str, Any]
) -> list[Entry]:
    plain = [build_learner(learner) for learner in ([learners] if isinstance(learners, str) else learners)]
    if not plain:
        raise InputError(f"Name at least one of the learners {', '.join(LEARNERS)}.")
    unused = {name: value for name, value in parameters.items() if not any(hasattr(p, name) for p in plain)}
    build_learner(plain[0], **unused)  # names the parameter that no learner has
    names = [learner_name(learner) for learner in plain]
    return [
        Entry(
            name if names.count(name) == 1 else repr(learner),
            build_learner(learner, textbook, **{k: v for k, v in parameters.items() if hasattr(learner, k)}),
        )
        for name, learner in zip(names, plain, strict=True)
    ]


def _try(entry: Entry, corpus: corpora.Corpus, split: corpora.Split) -> None:
    if entry.error:
        return
    assert isinstance(split.train, Batch)
    X, y = split.train.X, split.train.labels
    with stage(entry.name):
        if not entry.fits:  # loads the kernels, which is not the learner's time
            few = np.union1d(np.unique(y, return_index=True)[1], np.arange(len(y))[:WARM_UP_ROWS])
            with suppress(InputError):
                corpus.fit(clone(entry.learner), Batch(X[few], y[few]), split.plan)
        try:
            start = time.perf_counter()
            # A batch of its own, so that no learner gains from what another has measured.
            planes = corpus.fit(clone(entry.learner), Batch(X, y), split.plan).hyperplanes_
            entry.times.append(time.perf_counter() - start)
            entry.fits.append(corpus.assess(planes, split.test, split.plan, most=0)[0])
        except InputError as error:
            entry.error = str(error)
