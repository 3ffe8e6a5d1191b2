"""`--auto`: choose the learner, the penalty, the curves and the pairs by validation."""

import time
from contextlib import suppress
from dataclasses import asdict, replace
from math import comb

import numpy as np

from linsep.evaluation.cross_validation import Split
from linsep.evaluation.splits import Fold, RowSet
from linsep.evaluation.validation import Validation, n_pairs, with_fewer_pairs
from linsep.features.lifts.lifting import Lifts
from linsep.features.numbers import Number
from linsep.learners.base import LinearClassifier
from linsep.progress import stage, watching
from linsep.stores.budget import fits, memory_budget
from linsep.stores.memory import InMemory
from linsep.stores.store import RowStore
from linsep.workflow.candidates import Candidates, Search, Trial, flags

CHOICES_OF_C = (0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0, 300.0, 1000.0)
FEW_PAIRS, MANY_PAIRS, MOST_PAIRS = 8, 32, 128
FEWEST_ROWS, MOST_ROWS = 2000, 60_000  # in the sample that the search works on
MOST_CELLS, MOST_SCORES = 3_000_000, 200_000  # rows × columns, and rows × classes
LEAST_BUDGET = 2**27  # bytes, for the sample of rows that are streamed
ROWS_PER_SECOND = 5000  # of the time limit
LEAST_GAIN = 0.002  # of the loss, for which a further step of the penalty is tried
ROUGH_TOL = 1e-2  # tells models apart as well as the optimum does
USUAL_TRIALS = 16


class OutOfTime(Exception):
    pass


class Searcher:
    """Starts from a line, and adds to it for as long as that helps."""

    def __init__(self, store: RowStore, rows: RowSet | None, candidates: Candidates, budget: int) -> None:
        """It sees only `rows`, if they are given. `budget` is the memory that the data may take."""
        self.started, self.store, self.candidates = time.monotonic(), store, candidates
        self.in_memory = isinstance(store, InMemory)
        self.budget = budget if self.in_memory else max(budget, LEAST_BUDGET)
        self.name, *self.others = candidates.names(self.in_memory)
        self.validation = Validation(store, rows, self._sample_size(), candidates.opener.random_state)
        self.trials: dict[tuple[str, Lifts, float], Trial] = {}  # by learner, lifts and C
        self.encoded: dict[Lifts, list[Split]] = {}
        self.seconds_per_value, self.cut_short = 0.0, ""

    def run(self) -> Search:
        # The many short stages within are watched apart, so that the progress of the whole stays in view.
        with stage("Searching", self._progress) as self.shown, watching(), suppress(OutOfTime):
            self._try_lifts()
            self._try_other_learners()
            self._try_most_pairs()
        validation, seconds = self.validation, time.monotonic() - self.started
        trials, folds = list(self.trials.values()), len(validation.folds) * validation.is_unseen
        return Search(trials, self.trials[self._choice()], validation.n_rows, folds, seconds, self.cut_short)

    def _try_lifts(self) -> None:
        plan, fixed = self.store.schema.plan, self.candidates.fixed_lifts
        line = Lifts(**fixed)
        line_C = self._tune(self.name, line, 30.0 if plan.texts else 0.1 if line else 1.0, (-2, 2))
        if plan.indices or len(plan.texts) == len(plan.terms):
            return
        curves_help = False
        if "curves" not in fixed and any(isinstance(term, Number) for term in plan.terms):
            curved = replace(line, curves=True)
            self._encode(replace(curved, pairs=fixed.get("pairs", MANY_PAIRS)))
            C = self._tune(self.name, curved, line_C if plan.texts else 0.1)
            curves_help = self._best()[1] == curved and self._choice()[1] == curved
            self._try_pairs(curved, C)
        if not curves_help:
            self._try_pairs(line, line_C)

    def _try_pairs(self, base: Lifts, C: float) -> None:
        if "pairs" in self.candidates.fixed_lifts:
            return
        found = self._encode(replace(base, pairs=MANY_PAIRS))
        if not found:
            return
        few, many = (replace(base, pairs=min(pairs, found)) for pairs in (FEW_PAIRS, MANY_PAIRS))
        self._try(self.name, few, C)
        # More pairs may need a stronger penalty. Plain products are so few that a weaker one may do, too.
        self._tune(self.name, many, C, (-1,) if base.curves else (-2, 2))
        # Where a few pairs will do, fewer still might.
        while (chosen := self._choice())[1] == few and few.pairs > 1:
            few = replace(few, pairs=few.pairs // 2)
            self._try(self.name, few, chosen[2])

    def _try_other_learners(self) -> None:
        _, lifts, C = self._choice()
        stronger = CHOICES_OF_C[
            max(CHOICES_OF_C.index(C) - 1, 0)
        ]  # a hinge pulls harder than the logistic loss
        for name in self.others:
            if self._try(name, lifts, stronger) and self._best()[0] == name:
                self._tune(name, lifts, stronger)

    def _try_most_pairs(self) -> None:
        """These take longest, so they come last, and only if the best so far has all its pairs."""
        name, lifts, C = self._best()
        if lifts.pairs != MANY_PAIRS or "pairs" in self.candidates.fixed_lifts:
            return
        variables = sum(len(term.liftable) for term in self.store.schema.plan.terms)
        if comb(variables, 2) >= 2 * MANY_PAIRS and self._has_room(lifts, MOST_PAIRS / MANY_PAIRS):
            most = replace(lifts, pairs=self._encode(replace(lifts, pairs=MOST_PAIRS)))
            self._tune(name, most, C, (-1,) if self.validation.n_rows <= FEWEST_ROWS else ())

    def _tune(self, name: str, lifts: Lifts, start: float, steps: tuple[int, ...] = (-1, 1)) -> float:
        """Go along `CHOICES_OF_C` in the first of these steps that helps, while it does. Return its C."""
        best = first = int(np.abs(np.log(np.divide(CHOICES_OF_C, start))).argmin())
        least = self._try(name, lifts, CHOICES_OF_C[first])
        for step in steps if self.candidates.penalty_name(name) else ():
            while least and 0 <= best + step < len(CHOICES_OF_C):
                trial = self._try(name, lifts, CHOICES_OF_C[best + step])
                if not (trial and trial.losses.mean < (1 - LEAST_GAIN) * least.losses.mean):
                    break
                best, least = best + step, trial
            if best != first:
                break
        return CHOICES_OF_C[best]

    def _try(self, name: str, lifts: Lifts, C: float) -> Trial | None:
        """None if the model would not fit in memory."""
        if (name, lifts, C) in self.trials:
            return self.trials[name, lifts, C]
        splits, started = self._splits(lifts), time.monotonic()
        if self.trials and not self._has_room(lifts):
            return None
        penalty = self.candidates.penalty(name, C, self.store.findings.rows, self.validation.mean_weight)
        given = {key: value for key, value in asdict(lifts).items() if value != getattr(Lifts, key)}
        self.shown.detail = flags(options := {"learner": name, **penalty, **given})
        planes = []
        for split in splits:
            self._check_time(split.train.X.size * self.seconds_per_value)
            planes.append(split.fit(self._rough_learner(name, C, split)).hyperplanes_)
        self.seconds_per_value = (time.monotonic() - started) / sum(each.train.X.size or 1 for each in splits)
        self.seconds_per_value *= bool(self.trials)  # the first trial also loads the kernels
        learner = self.candidates.learners[name]
        are_odds = (
            planes[0].has_probabilities and planes[0].multiclass == "joint" and not learner.class_weight
        )
        trial = Trial(options, lifts, self.validation.losses(splits, planes, are_odds))
        return self.trials.setdefault((name, lifts, C), trial)

    def _rough_learner(self, name: str, C: float, split: Split) -> LinearClassifier:
        learner = self.candidates.learners[name].clone()
        learner.set_params(
            **self.candidates.penalty(name, C, split.train.n_rows, self.validation.mean_weight)
        )
        if hasattr(learner, "record"):
            return learner.set_params(record=False)
        return learner.set_params(tol=max(learner.tol, ROUGH_TOL))

    def _encode(self, lifts: Lifts) -> int:
        """Encode the folds, which also serves all with fewer pairs. Return how many pairs were found."""
        if lifts not in self.encoded:
            self._check_time(0)
            started, splits, n_folds = time.monotonic(), list[Split](), len(self.validation.folds)
            for split in self.validation.encoded(lifts):
                splits.append(split)
                self._check_time((time.monotonic() - started) * (n_folds / len(splits) - 1))
            self.encoded[lifts] = splits
        return max(map(n_pairs, self.encoded[lifts]))

    def _splits(self, lifts: Lifts) -> list[Split]:
        for wider, splits in self.encoded.items():
            if wider.pairs >= lifts.pairs and replace(wider, pairs=lifts.pairs) == lifts:
                return [with_fewer_pairs(split, lifts.pairs) for split in splits]
        self._encode(lifts)
        return self.encoded[lifts]

    def _best(self) -> tuple[str, Lifts, float]:
        return min(self.trials, key=lambda key: self.trials[key].losses.mean)

    def _choice(self) -> tuple[str, Lifts, float]:
        """The simplest model that the best does not beat by more than noise, with its best penalty."""
        best = self.trials[self._best()].losses
        good = [key for key, trial in self.trials.items() if not best.beats(trial.losses)]

        def complexity(key: tuple[str, Lifts, float]) -> tuple[float, ...]:
            name, lifts, _ = key
            return lifts.pairs, lifts.curves, name != self.name, self.trials[key].losses.mean

        return min(good, key=complexity)

    def _sample_size(self) -> int:
        columns = max(len(self.store.schema.plan.inputs), 1)
        row_bytes = 12 * (8 * columns + 6 * MANY_PAIRS)  # with curves and pairs
        limits = (
            MOST_CELLS // columns,
            self.budget // (3 * row_bytes),
            self.candidates.time_limit * ROWS_PER_SECOND,
        )
        by_classes = (
            MOST_ROWS if self.store.schema.plan.texts else MOST_SCORES // len(self.store.labels.classes)
        )
        return int(max(FEWEST_ROWS, min(MOST_ROWS, by_classes, *limits)))

    def _has_room(self, lifts: Lifts, growth: float = 1.0) -> bool:
        """Whether there is time for these features, or so many times as many, and memory for all the rows."""
        splits = self._splits(lifts)
        values = growth * splits[0].train.X.size
        self._check_time(values * len(splits) * self.seconds_per_value)
        held = self.store if self.in_memory else self.validation.store
        if lifts and not fits(12 * values * held.findings.rows / splits[0].train.n_rows, self.budget):
            self.cut_short = "larger models would not fit in --memory"
            return False
        return True

    def _check_time(self, needed: float) -> None:
        if self.trials and time.monotonic() + needed > self.started + self.candidates.time_limit:
            self.cut_short = f"stopped by the time limit of {self.candidates.time_limit:g} s"
            raise OutOfTime

    def _progress(self) -> float:
        by_time = (time.monotonic() - self.started) / self.candidates.time_limit
        return min(max(by_time, len(self.trials) / max(USUAL_TRIALS, len(self.trials) + 2)), 1.0)


def search_each(
    store: RowStore, folds: list[Fold], candidates: Candidates, memory: str | int | None
) -> list[Search]:
    """A search within the training rows of each hold-out, never its test rows; else one of all the rows."""
    each = replace(candidates, time_limit=candidates.time_limit / max(len(folds), 1))
    sides = [fold.train for fold in folds] or [None]
    return [Searcher(store, rows, each, memory_budget(memory)).run() for rows in sides]


def adopt(search: Search, store: RowStore, candidates: Candidates) -> LinearClassifier:
    """Give the store the chosen lifts, and return the chosen learner."""
    store.use_lifts(search.chosen.lifts)
    learner = candidates.learners[search.options["learner"]].clone()
    return learner.set_params(**{key: value for key, value in search.options.items() if key in ("C", "l2")})
