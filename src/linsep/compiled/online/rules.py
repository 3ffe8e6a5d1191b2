"""The learning rules.

Each gets a row's score f, its target y = ±1 and its squared length, and returns (error, loss). The plain
optimiser then does  w += rate · error · x.
"""

import math

from linsep.compiled.jit import inline
from linsep.compiled.online.state import Params

Outcome = tuple[float, float]

PA, PA_I, PA_II = range(3)


@inline
def is_wrong(score: float, target: float, params: Params) -> bool:
    return (target * score < 0) | ((score == 0) & (target != params.tie))


@inline
def perceptron(score: float, target: float, length: float, params: Params) -> Outcome:
    """Rosenblatt (1958): target minus output. A row inside the margin counts as a mistake."""
    shortfall = params.margin - target * score
    if shortfall > 0 or (score == 0 and target != params.tie):
        return params.error_size * target, shortfall
    return 0.0, 0.0


@inline
def passive_aggressive(score: float, target: float, length: float, params: Params) -> Outcome:
    """Crammer and others (2006): the shortest step that gives the row a margin of 1, tempered by C."""
    loss = 1 - target * score
    if loss <= 0:
        return 0.0, 0.0
    if length == 0:
        return 0.0, loss
    C = params.C / params.rate_unit
    if params.form == PA_II:
        return target * loss / (length + 0.5 / C), loss
    step = loss / length
    if params.form == PA_I and step > C:
        step = C
    return target * step, loss


@inline
def squared(score: float, target: float, length: float, params: Params) -> Outcome:
    """Widrow and Hoff (1960): down the slope of (y - f)²."""
    residual = target - score
    return 2 * residual, residual * residual


@inline
def hinge(score: float, target: float, length: float, params: Params) -> Outcome:
    """Down the slope of max(0, 1 - y·f)."""
    loss = 1 - target * score
    return (target, loss) if loss > 0 else (0.0, 0.0)


@inline
def logistic(score: float, target: float, length: float, params: Params) -> Outcome:
    """Down the slope of log(1 + exp(-y·f)), written so that exp cannot overflow."""
    odds = math.exp(-abs(score))
    if target * score > 0:
        return target * odds / (1 + odds), math.log(1 + odds)
    return target / (1 + odds), math.log(1 + odds) + abs(score)


@inline
def _heaviest_for_squared(rate: float, length: float, params: Params) -> float:
    return params.max_reach / (rate * length)


@inline
def _heaviest_for_passive_aggressive(rate: float, length: float, params: Params) -> float:
    """A step of over twice what the row needs would leave a larger error than it found."""
    if params.form == PA_I:
        return math.inf  # C bounds its steps
    return 2 + (0.5 * params.rate_unit / (params.C * length) if params.form == PA_II else 0.0)


# The rules that use a row's length, each with the most that the row's weight may scale its step.
HEAVIEST = {squared: _heaviest_for_squared, passive_aggressive: _heaviest_for_passive_aggressive}
