"""Checks of a verdict's evidence that share no code with linsep."""

import numpy as np
from scipy import sparse
from scipy.optimize import linprog


def sides(verdict, y):
    """1 and -1 for the rows that the verdict is about, 0 for the others."""
    negative, positive = verdict.classes
    y = np.asarray(y)
    return np.where(y == positive, 1, -1 if negative is None else -1 * (y == negative))


def check(verdict, X, y):
    X = np.asarray(X.toarray() if sparse.issparse(X) else X, np.float64)
    signs = sides(verdict, y)
    if verdict.separable:
        distances = (signs * (X @ verdict.coef + verdict.intercept))[signs != 0]
        assert distances.min() > 0
        rounding = 1e-14 * (np.abs(X) @ np.abs(verdict.coef)).max()
        np.testing.assert_allclose(np.linalg.norm(verdict.coef), 1)
        np.testing.assert_allclose(distances.min(), verdict.margin, atol=rounding)
        return
    assert verdict.separable is False
    rows, weights = verdict.rows, verdict.row_weights
    assert len(set(rows)) == len(rows) <= X.shape[1] + 2
    assert (weights > 0).all()
    np.testing.assert_allclose([weights[signs[rows] == sign].sum() for sign in (-1, 1)], 1)
    assert signs[rows].all()
    shifted = X[rows] - X[rows[0]]
    assert (np.abs((weights * signs[rows]) @ shifted) <= 1e-11 * np.abs(shifted).max(axis=0)).all()


def feasible(X, y):
    """One linear program for all the rows: can each row's own class score highest?"""
    classes, codes = np.unique(y, return_inverse=True)
    unit = np.eye(len(classes))
    inequalities = [
        np.kron(unit[rival] - unit[own], [*row, 1])
        for row, own in zip(X, codes, strict=True)
        for rival in range(len(classes))
        if rival != own
    ]
    size = len(inequalities[0])
    status = linprog(np.zeros(size), inequalities, -np.ones(len(inequalities)), bounds=(None, None)).status
    assert status in (0, 2)
    return status == 0


def with_gap(rng, n_rows, n_features, gap):
    """Rows of which half lie `gap` / 2 from a slanted hyperplane, and the others further."""
    X, normal = rng.normal(size=(n_rows, n_features)), rng.normal(size=n_features)
    normal /= np.linalg.norm(normal)
    y = np.arange(n_rows) % 2
    distances = gap / 2 + rng.exponential(size=n_rows) * (np.arange(n_rows) >= n_rows // 2)
    return X + np.outer((2 * y - 1) * distances - X @ normal, normal), y


def word_counts(rng, n_rows, n_words, per_row=20):
    """Sparse rows in which a few columns are common and most are rare."""
    words = (n_words ** rng.random(n_rows * per_row)).astype(int) - 1
    rows = np.arange(n_rows).repeat(per_row)
    return sparse.csr_array((np.ones(len(words)), (rows, words)), shape=(n_rows, n_words))
