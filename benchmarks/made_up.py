"""Generated rows with a known linear truth, some of whose labels are wrong."""

import numpy as np
from scipy import sparse


def labels_for(X, rng, n_classes=2, noise=0.05):
    scores = X @ rng.standard_normal((X.shape[1], n_classes)).astype(X.dtype)
    y = (scores - scores.mean(axis=0)).argmax(axis=1)
    wrong = rng.random(len(y)) < noise
    y[wrong] = (y[wrong] + rng.integers(1, n_classes, wrong.sum())) % n_classes
    return y


def dense(n_rows, n_features, n_classes=2, noise=0.05, dtype=np.float64, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((n_rows, n_features), dtype=np.float32).astype(dtype, copy=False)
    return X, labels_for(X, rng, n_classes, noise)


def words(n_rows, n_features, per_row, n_classes=2, noise=0.05, seed=0):
    """Sparse rows of unit length, in which a few columns are common and most are rare, as in text."""
    rng = np.random.default_rng(seed)
    ranks = (n_features * rng.random(n_rows * per_row) ** 2).astype(np.int32)
    columns = rng.permutation(n_features).astype(np.int32)[ranks]
    values = rng.random(len(columns)) * (3 / per_row) ** 0.5
    starts = np.arange(0, len(columns) + 1, per_row, dtype=np.int32)
    X = sparse.csr_matrix((values, columns, starts), shape=(n_rows, n_features))
    X.sum_duplicates()
    return X, labels_for(X, rng, n_classes, noise)
