"""Tables, the objectives written out plainly, and an independent solver for the SVM."""

import clarabel
import numpy as np
import scipy.sparse
from scipy.special import logsumexp

SOLVED = ("converged", "separated")


def table(n_rows, n_features, n_classes=2, noise=0.5, density=1.0, decades=0, offset=0):
    rng = np.random.default_rng(n_rows)
    if density < 1:
        X = scipy.sparse.random_array((n_rows, n_features), density=density, format="csr", rng=rng)
    else:
        X = rng.standard_normal((n_rows, n_features))
    scores = X @ rng.standard_normal((n_features, n_classes))
    scores = (scores - scores.mean(axis=0)) / scores.std() + noise * rng.standard_normal(scores.shape)
    sizes = 10 ** rng.uniform(-decades, decades, n_features)
    return (X @ scipy.sparse.diags_array(sizes) if density < 1 else (X + offset) * sizes), scores.argmax(
        axis=1
    )


def hinge_objective(w, b, X, y, C):
    return w @ w / 2 + np.sum(C * np.maximum(0, 1 - (2 * y - 1) * (X @ w + b)))


def quadratic_programme(X, y, C):
    """The SVM's w and b from a general-purpose solver."""
    (n, d), signs, eye = X.shape, 2.0 * y - 1, scipy.sparse.eye_array(len(y))
    rows = scipy.sparse.diags_array(-signs) @ scipy.sparse.hstack(
        [scipy.sparse.csr_array(X), np.ones((n, 1))]
    )
    settings = clarabel.DefaultSettings()
    settings.verbose = False
    solution = clarabel.DefaultSolver(
        scipy.sparse.diags_array(np.r_[np.ones(d), np.zeros(n + 1)], format="csc"),
        np.r_[np.zeros(d + 1), C * np.ones(n)],
        scipy.sparse.block_array([[rows, -eye], [None, -eye]], format="csc"),
        np.r_[-np.ones(n), np.zeros(n)],
        [clarabel.NonnegativeConeT(2 * n)],
        settings,
    ).solve()
    assert "Solved" in str(solution.status)
    return np.array(solution.x[:d]), solution.x[d]


def log_objective(model, X, y, C):
    scores = model.decision_function(X)
    scores = np.c_[np.zeros(len(y)), scores] if scores.ndim == 1 else scores
    return np.sum(model.coef_**2) / 2 + C * np.sum(logsumexp(scores, axis=1) - scores[np.arange(len(y)), y])


def joint_objective(W, b, X, y, C):
    scores, own = X @ W.T + b, (np.arange(len(y)), y)
    depths = scores + 1 - scores[own][:, None]
    depths[own] = 0
    return np.sum(W**2) / 2 + np.sum(C * depths.max(axis=1))


def joint_programme(X, y, C):
    """Crammer and Singer's W and b from a general-purpose solver."""
    (n, d), k = X.shape, y.max() + 1
    Z = scipy.sparse.hstack([scipy.sparse.csr_array(X), np.ones((n, 1))])
    # For each class and row:  the class's score - the own score - the row's slack ≤ -1, or 0 for the own.
    blocks = [
        [scipy.sparse.diags_array(1.0 * (plane == rival) - (y == plane)) @ Z for plane in range(k)]
        + [-scipy.sparse.eye_array(n)]
        for rival in range(k)
    ]
    settings = clarabel.DefaultSettings()
    settings.verbose = False
    solution = clarabel.DefaultSolver(
        scipy.sparse.diags_array(np.r_[np.tile(np.r_[np.ones(d), 0], k), np.zeros(n)], format="csc"),
        np.r_[np.zeros(k * (d + 1)), C * np.ones(n)],
        scipy.sparse.block_array(blocks, format="csc"),
        -np.concatenate([1.0 * (y != rival) for rival in range(k)]),
        [clarabel.NonnegativeConeT(k * n)],
        settings,
    ).solve()
    assert "Solved" in str(solution.status)
    planes = np.reshape(solution.x[:-n], (k, d + 1))
    return planes[:, :-1], planes[:, -1]
