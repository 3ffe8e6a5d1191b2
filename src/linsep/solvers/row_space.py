"""With fewer rows than features, the optimum lies in the span of the rows, where the problem is narrow."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.linalg import lapack, solve_triangular

from linsep.solvers.design import Columns, Design
from linsep.solvers.gram import row_products
from linsep.solvers.hessians import BLAS_SPEED
from linsep.solvers.problem import Problem, Trail
from linsep.training.history import History
from linsep.training.scaling import Scaling

MOST_ROWS = 2500
FEWEST_PASSES = 20  # that give a first-order method a fair chance
NARROW = 200  # so few features are quick to work with as they are


def suits_row_space(problem: Problem) -> bool:
    return (
        problem.design.n_rows <= min(MOST_ROWS, problem.design.width // 2) and problem.design.width > NARROW
    )


def solve_smooth_wide(problem: Problem, solve: Callable[[Problem, Trail], None], trail: Trail) -> None:
    """Descent gets a part of the time that the change to the rows' span would take."""
    design, limit = problem.design, trail.most_iterations
    if not suits_row_space(problem):
        solve(problem, trail)
        return
    cost = design.n_rows**2 * (design.columns.row_values + 3 * design.n_rows) / BLAS_SPEED
    passes = cost / (design.n_rows * design.columns.row_values + 10 * design.width) / 3
    if passes >= FEWEST_PASSES:
        trail.most_iterations = min(limit, int(passes))
        solve(problem, trail)
        trail.most_iterations = limit
    if trail.left and trail.stopped != "converged":
        solve_in_row_space(problem, solve, trail)


def solve_in_row_space(problem: Problem, solve: Callable[[Problem, Trail], None], trail: Trail) -> None:
    """With Z·Zᵀ = L·Lᵀ, the rows of L have the lengths and angles of those of Z, and so the same optimum."""
    design = problem.design
    products = row_products(design)
    factor, order, rank, _ = lapack.dpstrf(products, lower=True, tol=1e-15 * products.diagonal().max())
    factor, order = np.tril(factor[:, : max(rank, 1)]), order - 1
    L = np.ascontiguousarray(factor[order.argsort()])
    unit = design.columns.unit
    columns = Columns(
        Scaling.none(L.shape[1]), unit, np.append((L**2).mean(axis=0), unit), np.ones(L.shape[1])
    )
    narrow = replace(trail, history=History(stride=trail.history.stride), most_iterations=trail.left)
    solve(
        replace(problem, design=Design(L, columns, np.arange(len(L), dtype=np.uint32), design.n_jobs)), narrow
    )
    steps = np.array(narrow.history.path)
    factors = np.zeros((len(steps) * problem.n_planes, design.n_rows))
    if rank:
        flat = steps[..., :-1].reshape(-1, rank).T
        factors[:, order[:rank]] = solve_triangular(factor[:rank], flat, trans="T", lower=True).T
    path = design.combine(factors).reshape(len(steps), problem.n_planes, -1)
    path[..., -1] = steps[..., -1]
    past = narrow.history
    for epoch, tally in enumerate(zip(past.loss, past.errors, past.updates, strict=True), 1):
        trail.note(path[np.searchsorted(past.path_epochs, epoch)], tally)
    trail.stopped, trail.support = narrow.stopped, narrow.support
