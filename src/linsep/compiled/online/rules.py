"""The learning rules.

Each gets a row's score f, its target y = ±1 and its squared length, and returns (error, loss). The plain
optimiser then does  w += rate · error · x.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from linsep.compiled.jit import inline
from linsep.compiled.online.state import Params

Outcome = tuple[float, float]

PA, PA_I, PA_II = range(3)
WITHIN_MARGIN = "The margin is 1: a row that is right still updates while target × score is below that."


class Traits(NamedTuple):
    """What the rest of linsep must know about a rule."""

    error: str  # its formula, as the replay and the playground show it
    updates: str  # a sentence on which rows cause an update
    mistake_driven: bool = False  # it minimises no loss, so progress shows only as fewer updates
    gives_log_odds: bool = False  # its scores turn into probabilities
    is_regression: bool = False  # it aims at scores of exactly ±1, so even a right row can have a huge error
    # For a rule that needs a row's length: the most that the row's weight may scale its step.
    heaviest: Callable[[float, float, Params], float] | None = None


def rule(error: str, updates: str, **traits: Any) -> Callable[[Callable[..., Outcome]], Any]:
    """Mark a function as a rule, with its `Traits`."""

    def mark(function: Any) -> Any:
        function.traits = Traits(error, updates, **traits)
        return inline(function)

    return mark


@inline
def is_wrong(score: float, target: float, params: Params) -> bool:
    return (target * score < 0) | ((score == 0) & (target != params.tie))


@rule("target − output", "Only a mistake updates: there is no margin.", mistake_driven=True)
def perceptron(score: float, target: float, length: float, params: Params) -> Outcome:
    """Rosenblatt (1958): target minus output. A row inside the margin counts as a mistake."""
    shortfall = params.margin - target * score
    if shortfall > 0 or (score == 0 and target != params.tie):
        return params.error_size * target, shortfall
    return 0.0, 0.0


@inline
def _within_twice_the_need(rate: float, length: float, params: Params) -> float:
    """A step of over twice what the row needs would leave a larger error than it found."""
    if params.form == PA_I:
        return math.inf  # C bounds its steps
    return 2 + (0.5 * params.rate_unit / (params.C * length) if params.form == PA_II else 0.0)


@rule("target × (1 − target × score) / ‖x‖², held back by C", WITHIN_MARGIN, heaviest=_within_twice_the_need)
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
def _within_reach(rate: float, length: float, params: Params) -> float:
    return params.max_reach / (rate * length)


@rule(
    "2 × (target − score)",
    "A row that is right still updates, unless its score is its target.",
    is_regression=True,
    heaviest=_within_reach,
)
def squared(score: float, target: float, length: float, params: Params) -> Outcome:
    """Widrow and Hoff (1960): down the slope of (y - f)²."""
    residual = target - score
    return 2 * residual, residual * residual


@rule("the target", WITHIN_MARGIN)
def hinge(score: float, target: float, length: float, params: Params) -> Outcome:
    """Down the slope of max(0, 1 - y·f)."""
    loss = 1 - target * score
    return (target, loss) if loss > 0 else (0.0, 0.0)


@rule(
    "the target", "The margin is 1: a row that is right still updates while target × score is at most that."
)
def pegasos(score: float, target: float, length: float, params: Params) -> Outcome:
    """The hinge as courses on Pegasos take it: a row right on the margin also causes an update."""
    loss = 1 - target * score
    return (target, loss) if loss >= 0 else (0.0, 0.0)


@rule(
    "target − probability",
    "A row that is right still updates, as no probability is 0 or 1.",
    gives_log_odds=True,
)
def logistic(score: float, target: float, length: float, params: Params) -> Outcome:
    """Down the slope of log(1 + exp(-y·f)), written so that exp cannot overflow."""
    odds = math.exp(-abs(score))
    if target * score > 0:
        return target * odds / (1 + odds), math.log(1 + odds)
    return target / (1 + odds), math.log(1 + odds) + abs(score)
