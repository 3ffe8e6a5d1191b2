import numpy as np
import polars as pl
import pytest
from scipy.sparse import random_array
from sklearn.datasets import dump_svmlight_file


def mixed_table(rows, seed):
    """Three noisy classes from numbers with gaps and a category."""
    rng = np.random.default_rng(seed)
    X, colour = rng.normal(size=(rows, 8)), rng.integers(4, size=rows)
    weights = np.random.default_rng(0).normal(size=(12, 3))
    scores = X @ weights[:8] + weights[8:][colour] + rng.normal(size=(rows, 3))
    X = (X * np.arange(1, 9) + 10).round(3)
    X[rng.random(rows) < 0.02, 0] = np.nan
    return pl.DataFrame(X, [f"n{j}" for j in range(8)]).with_columns(
        pl.col("n0").fill_nan(None),
        colour=np.array(["red", "green", "blue", "grey"])[colour],
        kind=np.array(["a", "b", "c"])[scores.argmax(axis=1)],
    )


@pytest.fixture(scope="session")
def frame():
    return mixed_table(60_000, seed=1)


@pytest.fixture(scope="session")
def unseen():
    return mixed_table(50_000, seed=2)


@pytest.fixture(scope="session")
def csv(frame, tmp_path_factory):
    path = tmp_path_factory.mktemp("streaming") / "rows.csv"
    frame.write_csv(path)
    return path


@pytest.fixture(scope="session")
def libsvm(tmp_path_factory):
    """Some of its rows have no features."""
    rng = np.random.default_rng(0)
    X = random_array((40_000, 300), density=0.02, format="csr", rng=rng)
    y = X @ rng.normal(size=300) + rng.normal(0, 0.3, 40_000) > 0
    path = tmp_path_factory.mktemp("streaming") / "rows.svm"
    dump_svmlight_file(X, y, str(path), zero_based=False)
    return path
