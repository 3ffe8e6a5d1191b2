"""The widest margin between two classes, and Novikoff's mistake bound. Both depend on the columns' units."""

import contextlib
from dataclasses import replace
from functools import partial

import numpy as np

from linsep.separation.decide import hyperplane_verdict
from linsep.separation.descent import descend_to_widest
from linsep.separation.limits import Deadline, NoProofError
from linsep.separation.nearest import EPSILON
from linsep.separation.problem import Problem, lowest
from linsep.separation.result import Separability
from linsep.separation.search import FIRST_BATCH, Frame, Search

ACCURACY = 1e-5  # a margin this close to its upper limit is the widest, and a row this close touches it


def widen(problem: Problem, verdict: Separability, deadline: Deadline) -> Separability:
    """Improve a separable verdict, as far as time and floating point allow."""
    with contextlib.suppress(NoProofError):
        leads = problem.leads(_plane(verdict), deadline)
        radius = _radius(problem, deadline)
        verdict = _with_bound(verdict, radius, _plane(verdict), leads)

        plane, limit = _widest(problem, leads, deadline, free_bias=bool(problem.constant))
        wider = hyperplane_verdict(problem, plane[0, :-1], deadline)
        if wider is not None and (wider.margin or 0) >= (verdict.margin or 0) * (1 - ACCURACY):
            verdict = replace(verdict, coef=wider.coef, intercept=wider.intercept, margin=wider.margin)
            leads = problem.leads(_plane(verdict), deadline)
            verdict = _with_bound(verdict, radius, _plane(verdict), leads)
        # Far from the origin, the intercept's own rounding moves the hyperplane.
        slack = ACCURACY * limit + min(4 * EPSILON * abs(verdict.intercept), limit / 100)
        if leads.min() >= limit - slack:
            touching = np.flatnonzero(leads <= limit + slack)
            verdict = replace(verdict, widest=True, rows=problem.in_X(touching))

        if problem.constant:
            plane, _ = _widest(problem, leads, deadline, free_bias=False)
            verdict = _with_bound(verdict, radius, plane, problem.leads(plane, deadline))
    return verdict


def _widest(
    problem: Problem, leads: np.ndarray, deadline: Deadline, free_bias: bool
) -> tuple[np.ndarray, float]:
    """The widest-margin plane, sought from the rows with low `leads`, and an upper limit on margins."""
    if problem.n_features > max(2000, problem.n_rows / 4) and problem.n_rows * problem.n_features > 10**6:
        return descend_to_widest(problem, free_bias, deadline)
    frame = _centred_frame if free_bias else partial(_origin_frame, problem.constant)
    search = Search(problem, lowest(leads, FIRST_BATCH), frame, tolerance=1e-10, free_bias=free_bias)
    search.solve(deadline)
    while search.grow(deadline):
        search.solve(deadline)
    return search.planes, _half_gap(search)


def _half_gap(search: Search) -> float:
    """Half the distance between a point in each class's hull; without a bias, in the hull of the
    signed rows and in its mirror image.
    """
    rows = search.working[search.support]
    values, _ = search.problem.dense(rows)
    codes = search.problem.codes[rows]
    if not search.problem.constant:
        return float(np.hypot.reduce(search.weights * (2 * codes - 1) @ values) / search.weights.sum())
    weights = search.weights / np.bincount(codes, search.weights)[codes] * (2 * codes - 1)
    return float(np.hypot.reduce(weights @ (values - values[0]))) / 2


def _centred_frame(values: np.ndarray) -> Frame:
    centre = values.mean(axis=0)
    return Frame(centre, np.abs(values - centre).max())


def _origin_frame(constant: float, values: np.ndarray) -> Frame:
    """The perceptron's own view: the bias is a weight on a constant."""
    scale = np.abs(values).max(initial=constant)
    return Frame(np.zeros(values.shape[1]), scale, constant=constant / scale)


def _plane(verdict: Separability) -> np.ndarray:
    return np.append(verdict.coef, verdict.intercept)[None]


def _radius(problem: Problem, deadline: Deadline) -> float:
    ones = np.ones(problem.n_features)
    squares = (((block * block) @ ones).max() for _, block in problem.blocks(deadline))
    return float(np.sqrt(problem.constant + max(squares)))


def _with_bound(verdict: Separability, radius: float, plane: np.ndarray, leads: np.ndarray) -> Separability:
    """(R/γ)² holds for the γ of any separating plane, so keep the lowest seen."""
    margin = leads.min() / np.hypot.reduce(plane[0])
    bound = (radius / margin) ** 2
    bound = float(f"{bound:.12g}")  # or 51 could come out as 50.999..., and be read as 50 updates
    if margin > 0 and 1 <= bound < (verdict.mistake_bound or np.inf):
        return replace(verdict, mistake_bound=bound, radius=radius, bound_margin=float(margin))
    return verdict
