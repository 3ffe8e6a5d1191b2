"""What `--auto` may choose from, and the record of what it tried."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from numbers import Real
from typing import Any, NamedTuple, Self

from linsep.data import Selection
from linsep.errors import InputError
from linsep.evaluation.validation import Losses
from linsep.features.lifts.lifting import Lifts
from linsep.learners import learner_class, learner_name
from linsep.learners.base import LinearClassifier
from linsep.options import build_learner
from linsep.stores.store import RowStore
from linsep.wording import counted

TIME_LIMIT = 120.0
# The first does the search, and the others are then tried on the features that it chose.
IN_MEMORY, STREAMING = ("logistic", "svm", "perceptron"), ("neuron", "perceptron")


def check_auto(auto: bool, time_limit: float | None, is_resumed: bool) -> None:
    if time_limit is not None and not auto:
        raise InputError("--time-limit limits the search of --auto. Add --auto, or leave it out.")
    if time_limit is not None and not (isinstance(time_limit, Real) and time_limit > 0):
        raise InputError(f"--time-limit is a number of seconds above 0, not {time_limit!r}.")
    if auto and is_resumed:
        raise InputError("A resumed model keeps its learner and features. Leave out --auto or --resume.")


@dataclass(frozen=True)
class Candidates:
    """An option that the user gave stays as it is."""

    learners: Mapping[str, LinearClassifier]
    fixed_lifts: Mapping[str, Any]
    has_fixed_penalty: bool
    time_limit: float

    @classmethod
    def of(
        cls,
        learner: str | LinearClassifier | None,
        textbook: bool,
        parameters: Mapping[str, Any],
        options: Mapping[str, Any],
        selection: Selection,
        time_limit: float | None,
    ) -> Self:
        """`options` are all the keywords that were given, and `parameters` those of them for the learner."""
        wanted = parameters.keys() - {"seed"}
        able = [name for name in IN_MEMORY + STREAMING if wanted <= learner_class(name)().get_params().keys()]
        # If no learner has all the parameters, building the default one says which is amiss.
        built = [build_learner(each, textbook, **parameters) for each in able if not learner]
        built = built or [build_learner(learner, textbook, **parameters)]
        lifts = {field.name: getattr(selection, field.name) for field in fields(Lifts)}
        fixed = {name: value for name, value in lifts.items() if name in options or parameters.get("kernel")}
        learners = {learner_name(each): each.set_params(random_state=built[0].random_state) for each in built}
        return cls(learners, fixed, bool(wanted & {"C", "l2"}), time_limit or TIME_LIMIT)

    @property
    def opener(self) -> LinearClassifier:
        """The learner for which to read the rows: one that streams, if there is any."""
        return self.learners[self.names(in_memory=False)[0]]

    def names(self, in_memory: bool) -> list[str]:
        suited = [name for name in (IN_MEMORY if in_memory else STREAMING) if name in self.learners]
        return suited or list(self.learners)[:1]

    def penalty_name(self, name: str) -> str | None:
        """The parameter to tune, if the learner has one."""
        own = [] if self.has_fixed_penalty else self.learners[name].get_params()
        return next((parameter for parameter in ("C", "l2") if parameter in own), None)

    def penalty(self, name: str, C: float, rows: int, mean_weight: float) -> dict[str, float]:
        """The penalty that `C` stands for with rows of weight 1, as this learner's parameter."""
        if (parameter := self.penalty_name(name)) is None:
            return {}
        return {parameter: float(f"{C / mean_weight if parameter == 'C' else 1 / (2 * C * rows):.2g}")}


def flags(options: Mapping[str, Any]) -> str:
    """
    >>> flags({"learner": "svm", "C": 3.0, "curves": True})
    '--learner svm --C 3 --curves'
    """
    words = [f"--{name}" if value is True else f"--{name} {value}" for name, value in options.items()]
    return " ".join(word.removesuffix(".0") for word in words)


class Trial(NamedTuple):
    options: dict[str, Any]  # keywords of `train`
    lifts: Lifts
    losses: Losses

    @property
    def flags(self) -> str:
        return flags(self.options)


@dataclass(frozen=True)
class Search:
    """What `--auto` tried, in order, and what it chose."""

    trials: list[Trial]
    chosen: Trial
    learner: LinearClassifier  # with the chosen penalty, and not yet fitted
    rows: int  # that the search learned from and judged by
    folds: int  # 0 if the table was too small to split, so that the losses are training errors
    seconds: float
    cut_short: str  # why some models were not tried, if any were not

    @property
    def options(self) -> dict[str, Any]:
        """The keywords of `train` that repeat the choice, in the place of `auto=True`."""
        return dict(self.chosen.options)

    def adopt(self, store: RowStore) -> LinearClassifier:
        """Give the store the chosen lifts, and return the chosen learner."""
        store.use_lifts(self.chosen.lifts)
        return self.learner

    @property
    def measure(self) -> str:
        return "log-loss" if self.folds else "errors"

    @property
    def summary(self) -> str:
        judged = counted(len(self.chosen.losses.each), "row")
        judged += (
            f" in {counted(self.folds, 'fold')} of the training rows" if self.folds else ", too few to split"
        )
        tried = f"{counted(len(self.trials), 'model')} in {self.seconds:.1f} s"
        return f"{tried}, judged by {self.measure} on {judged}" + f"; {self.cut_short}" * bool(self.cut_short)

    @property
    def best_of_each(self) -> list[Trial]:
        """For each learner and its lifts, the trial with the best penalty."""
        best: dict[Any, Trial] = {}
        for trial in self.trials:
            kind = trial.options["learner"], trial.lifts
            best[kind] = min(best.get(kind, trial), trial, key=lambda each: each.losses.mean)
        return list(best.values())

    def to_dict(self) -> dict[str, Any]:
        return {
            "options": self.options,
            "flags": self.chosen.flags,
            "measure": self.measure,
            **{name: getattr(self, name) for name in ("rows", "folds", "seconds", "cut_short")},
            "tried": [{"options": trial.options, "loss": trial.losses.mean} for trial in self.trials],
        }
