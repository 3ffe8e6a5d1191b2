"""The SVM by dual coordinate descent (Hsieh and others, 2008), the quickest way for wide, well-scaled rows.

Maximise  Σ α - ½‖w‖²  with  w = Σ α·y·(x - m)  and  0 ≤ α ≤ cost,  subject to the balance  Σ α·y = 0.
The centre m is kept apart from x, so that rows stay sparse; products carry the metric scale².
The bias is the balance's multiplier. It follows the balance with a stiffness, as in an augmented Lagrangian.
"""

import numpy as np

from linsep.compiled.order import fill_shuffled
from linsep.compiled.solvers import coordinates
from linsep.compiled.solvers.coordinates import ALPHA, BALANCE, BIAS, COST, LABEL, LENGTH
from linsep.solvers.margins import record_weights
from linsep.solvers.problem import Problem, Trace
from linsep.threads import split

STIFFNESS = 0.005  # at least, beside a row's mean squared length
CALL_VALUES = 1 << 27  # between two chances for Ctrl-C
EPOCH_VALUES = 20_000  # Python's time for an epoch, in values read


def solve_by_coordinates(problem: Problem, most_passes: float, trace: Trace) -> None:
    """Each iteration cuts the duality gap of the rows that may move, then checks it on all of them."""
    dual = Dual(problem)
    active, goal = np.arange(problem.design.n_rows, dtype=np.uint32), problem.costs.sum() / 100
    allowed = most_passes / 8
    while trace.left and dual.passes < allowed:
        gap = np.inf
        while gap > goal and dual.passes < allowed and trace.left:
            active, gap = dual.epoch(active)
        weights, bound = dual.solution()
        margins, value = record_weights(problem, weights, trace)
        if abs(value - bound) <= trace.tol * value:
            trace.stopped, trace.support = "converged", dual.alpha > 0
            return
        # The more digits it has found, the longer it may go on.
        digits = np.log(np.clip(1 - bound / value, trace.tol, 1)) / np.log(min(trace.tol, 0.5))
        allowed = max(allowed, most_passes * digits)
        active = _may_move(dual.rests(margins)).nonzero()[0].astype(np.uint32)
        goal = max(min(gap, value - bound) / 20, min(gap / 2, trace.tol * value / 2))


class Dual:
    def __init__(self, problem: Problem) -> None:
        self.design = design = problem.design
        scaling = design.columns.scaling
        self.metric = scaling.scale**2
        self.offset = self.metric @ scaling.centre**2
        self.table = np.zeros((design.n_rows, 5))
        self.table[:, COST], self.table[:, LABEL] = problem.costs, problem.labels
        design.each_block(
            lambda block: coordinates.measure_rows(
                design.rows, design.which[block], scaling.centre, self.metric, self.offset, self.table[block]
            )
        )
        length = self.table[:, LENGTH].mean()
        # Small costs make small imbalances, which need more stiffness to move the bias.
        self.stiffness = np.clip(10 / problem.costs.sum(), STIFFNESS * length, length) * design.columns.unit
        self.coef, self.totals = np.zeros(design.width - 1), np.zeros(3)
        self.epochs, self.passes = 0, 0.0

    @property
    def alpha(self) -> np.ndarray:
        return self.table[:, ALPHA]

    def solution(self) -> tuple[np.ndarray, float]:
        """The weights on Z, and the dual objective, below which the optimum does not lie."""
        scaling, balance, bias = self.design.columns.scaling, self.totals[BALANCE], self.totals[BIAS]
        w = self.coef / np.where(scaling.scale, scaling.scale, 1) - balance * scaling.centre * scaling.scale
        # An imbalance is charged as if the bias were off by a whole margin.
        imbalance = bias * balance + abs(balance) * self.design.columns.unit
        return np.append(w, bias)[None], self.alpha.sum() - w @ w / 2 - imbalance

    def rests(self, margins: np.ndarray) -> np.ndarray:
        """How firmly each α is held at 0 or at its cost; below 0, by how much it is off."""
        depths, alpha = 1 - margins, self.alpha
        return np.where(alpha == 0, -depths, np.where(alpha == self.table[:, COST], depths, -np.abs(depths)))

    def epoch(self, active: np.ndarray) -> tuple[np.ndarray, float]:
        """Visit these rows in a random order. Return those that may yet move, and the gap that was met."""
        design, order, rests = self.design, np.empty(len(active), np.uint32), np.empty(len(active))
        fill_shuffled(order, 0, self.epochs)
        order, gap = active.take(order), 0.0
        values = len(order) * design.columns.row_values
        for part in split(len(order), int(values) // CALL_VALUES + 1):
            gap += coordinates.descend(
                *(design.rows, design.which, order[part], self.table, self.metric),
                *(self.offset, self.stiffness, self.coef, self.totals, rests[part]),
            )
        self.totals[BIAS] += self.stiffness * self.totals[BALANCE]
        self.epochs += 1
        self.passes += (values + EPOCH_VALUES) / (design.n_rows * design.columns.row_values)
        return order[_may_move(rests)], gap


def _may_move(rests: np.ndarray) -> np.ndarray:
    """Shrinking: skip for a while the rows whose α is held at a bound by more than the largest violation."""
    return rests <= -0.7 * rests.min(initial=0)
