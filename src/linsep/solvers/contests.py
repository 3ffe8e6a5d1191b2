"""Split a classification into problems, and join their solutions into one model and one history."""

from bisect import bisect_right
from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from linsep.hyperplanes import REST, sides
from linsep.solvers.design import Columns, Design
from linsep.solvers.problem import Problem, Trail
from linsep.solvers.row_space import NARROW
from linsep.threads import in_threads, thread_count
from linsep.training.examples import Batch, Examples
from linsep.training.history import PATH_VALUES, History

SMALL_TABLE, LARGE_TABLE = 50_000, 4_000_000  # values
WALKOVER = 40.0  # a score whose probability rounds to 1, for a side that has no rows against it


@dataclass(eq=False)
class Contest:
    """Planes that are learned together."""

    planes: list[int]
    labels: np.ndarray  # for each class, the label of its rows in the problem
    class_costs: np.ndarray  # 0 for a class that takes no part
    shares_cores: bool = False  # with other contests, so that it must do with one

    def problem(self, columns: Columns, batch: Batch) -> Problem:
        which, classes = np.arange(batch.n_rows, dtype=np.uint32), batch.labels
        if not self.class_costs.all():
            which = (self.class_costs > 0).take(classes).nonzero()[0].astype(np.uint32)
            classes = classes.take(which)
        costs = self.class_costs.take(classes)
        if len(batch.weights):
            costs *= batch.weights.take(which)
        design = Design(batch.X, columns, which, 1 if self.shares_cores else batch.n_jobs)
        return Problem(design, self.labels.take(classes), costs, len(self.planes))


def plan_contests(class_costs: np.ndarray, multiclass: str) -> tuple[list[Contest], np.ndarray]:
    """The contests, and each plane's bias if it is in none because a side has no rows that count."""
    n_classes, present = len(class_costs), class_costs > 0
    if multiclass == "joint" and n_classes > 2 and present.sum() > 1:
        contest = Contest(present.nonzero()[0].tolist(), present.cumsum() - 1, class_costs)
        return [contest], -WALKOVER * ~present
    contests, biases = [], []
    for plane, (down, up) in enumerate(sides(n_classes, multiclass)):
        signs = np.full(n_classes, -1.0 if down == REST else 0.0, np.float32)
        signs[down], signs[up] = -1, 1
        has_down, has_up = present[signs < 0].any(), present[up]
        biases.append(WALKOVER * (int(has_up) - int(has_down)))
        if has_down and has_up:
            contests.append(Contest([plane], signs, class_costs * np.abs(signs)))
    return contests, np.array(biases)


def compacted(examples: Examples, columns: Columns) -> Examples:
    """Wide rows that are nearly all zeros are quicker to read as a sparse matrix, which is small."""
    if not isinstance(examples, Batch) or examples.n_features < max(NARROW, 40 * columns.row_values):
        return examples
    batch = copy(examples)
    batch.X = csr_array(batch.X)
    return batch


def contests_at_once(examples: Examples, n_contests: int, n_jobs: int | None) -> int:
    """Small contests are mostly Python's work; those on a large narrow array share out their own rows."""
    threads = thread_count(n_jobs)
    if not isinstance(examples, Batch) or n_contests <= threads or examples.X.size < SMALL_TABLE:
        return 1
    return threads if examples.X.size < LARGE_TABLE or examples.n_features > NARROW else 1


def solve_contests(
    contests: list[Contest], solve: Callable[[Contest, Trail], None], blank: Trail, width: int, threads: int
) -> list[Trail]:
    """Solve each contest within the limits of `blank`, as many at a time as there are threads."""
    # Paths are thinned from the start, since together they could outgrow X.
    size = width * sum(len(contest.planes) for contest in contests)
    stride = 1 << (64 * size // PATH_VALUES).bit_length()

    def run(contest: Contest) -> Trail:
        trail = replace(blank, history=History(stride=stride))
        trail.history.extend_path(np.zeros((len(contest.planes), width)))
        if trail.left:
            solve(replace(contest, shares_cores=threads > 1), trail)
        return trail

    return in_threads(run, contests, threads, blank.halt)


def join(
    contests: list[Contest], histories: list[History], biases: np.ndarray, columns: Columns, total_cost: float
) -> History:
    """One history, in the units of X. A contest that ends early keeps its last weights and figures."""
    length = max((len(history.loss) for history in histories), default=0)

    def total(name: str) -> np.ndarray:
        series = [getattr(history, name) or [0] for history in histories]
        return np.sum([values + values[-1:] * (length - len(values)) for values in series], axis=0)[:length]

    joined = History()
    if length:
        joined = History(
            total("updates").tolist(), total("errors").tolist(), (total("loss") / total_cost).tolist()
        )
    joined.path_epochs = max((history.path_epochs for history in histories), key=max, default=[0])
    path = np.zeros((len(joined.path_epochs), len(biases), len(columns.penalised)))
    path[:, :, -1] = biases * columns.unit
    for contest, history in zip(contests, histories, strict=True):
        latest = [history.path[bisect_right(history.path_epochs, epoch) - 1] for epoch in joined.path_epochs]
        path[:, contest.planes] = latest
    path[..., :-1] *= columns.scaling.stretch
    path[..., -1] -= path[..., :-1] @ columns.scaling.centre
    joined.path = list(path)
    return joined
