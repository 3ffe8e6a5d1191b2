"""The base of the learners that are solved to the optimum. Each of them only has to solve one contest."""

import logging
from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar, Self

import numpy as np

from linsep.blas import one_blas_thread
from linsep.errors import InputError
from linsep.hyperplanes import Hyperplanes
from linsep.learners.base import LinearClassifier, parameters
from linsep.solvers.contests import Contest, compacted, contests_at_once, join, plan_contests, solve_contests
from linsep.solvers.design import Columns
from linsep.solvers.problem import Trail
from linsep.training.examples import Batch, Examples
from linsep.training.history import History
from linsep.training.saved_state import history_from, history_state

LARGEST_COST = 1e60
STOPS = ("converged", "no_progress", "epoch_limit")  # a fit reports the worst of its contests'


@parameters
class ExactLearner(LinearClassifier):
    tol: float = 1e-4
    epochs: int = 1000

    streams: ClassVar[bool] = False
    STREAMING_LOSS: ClassVar[str] = ""  # the loss with which Neuron approaches the same optimum

    _planes: ClassVar[Any] = None

    @abstractmethod
    def _solve(
        self, examples: Any, columns: Columns, contest: Contest, totals: np.ndarray, trail: Trail
    ) -> None:
        """Leave the way to the optimum in `trail`. `totals` are each class's summed sample weights."""

    def _findings(self, examples: Any, trails: list[Trail]) -> dict[str, np.ndarray]:
        """Further fitted attributes."""
        return {}

    def _split(self) -> str:
        """The `multiclass` by which the contests are formed."""
        return self.multiclass

    def _fit(
        self,
        examples: Examples,
        classes: np.ndarray,
        feature_names: Sequence[str] | None,
        on_epoch: Callable[[Any], None] | None,
    ) -> None:
        if not self.streams and not isinstance(examples, Batch):
            raise InputError(
                f"{type(self).__name__} needs all the rows in memory at once. To stream them or use a "
                f"cluster, choose the neuron learner with the loss {self.STREAMING_LOSS!r}."
            )
        totals = examples.class_totals(len(classes))
        C = getattr(self, "C", "auto")
        costs = self._class_weights(classes, examples) * (totals > 0) * (1.0 if C == "auto" else float(C))
        if not costs @ totals < LARGEST_COST:
            raise InputError(
                f"C and the rows' weights add up to over {LARGEST_COST:g}, so sums overflow. Lower them."
            )
        if not costs.any():
            raise InputError("class_weight is 0 for every class, which leaves no row to learn from.")
        contests, biases = plan_contests(costs, self._split())
        with one_blas_thread(examples.n_rows * examples.n_features):
            columns = Columns.of(statistics := examples.statistics(), self.scale, self.fit_intercept)
            examples = compacted(examples, columns)
            trails = solve_contests(
                contests,
                lambda contest, trail: self._solve(examples, columns, contest, totals, trail),
                Trail(self.tol, self.epochs),
                examples.n_features + 1,
                contests_at_once(examples, len(contests), self.n_jobs),
            )
            history = join(contests, [trail.history for trail in trails], biases, columns, costs @ totals)
            coef, intercept = history.path[-1][:, :-1].copy(), history.path[-1][:, -1].copy()
            planes = Hyperplanes(coef, intercept, classes, self.multiclass, logistic=self._is_logistic())
            stopped = max((trail.stopped for trail in trails), key=STOPS.index, default="converged")
            if stopped == "converged" and not examples.count_wrong(planes, 0):
                stopped = "separated"
        if stopped not in ("converged", "separated") and self.epochs:
            advice = "Scale the columns, or raise epochs or tol."
            logging.getLogger("linsep").warning(
                "%s stopped short of the optimum. %s", type(self).__name__, advice
            )
        self.__dict__.update(self._findings(examples, trails), _statistics=statistics)
        self._adopt(planes, history, stopped)

    def _adopt(self, planes: Hyperplanes, history: History, stopped: str) -> None:
        self.__dict__["_planes"] = planes
        self.classes_, self.n_features_in_ = planes.classes, planes.coef.shape[1]
        self.history_, self.n_iter_, self.stopped_ = history, len(history.loss), stopped

    def _hyperplanes(self) -> Hyperplanes:
        return self._planes

    def _is_logistic(self) -> bool:
        return False

    def _has_probabilities(self) -> bool:
        return False

    def saved_state(self) -> dict[str, np.ndarray]:
        return {**history_state(self.history_), "stopped": np.array(self.stopped_)}

    def restore(self, planes: Hyperplanes, state: Mapping[str, np.ndarray]) -> Self:
        self.check_parameters()
        self._adopt(planes, history_from(state, *planes.coef.shape), str(state.get("stopped", "")))
        return self
