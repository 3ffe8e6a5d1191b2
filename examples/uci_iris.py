"""The iris data as the UCI repository's `iris.data` has it, which lessons 3 and 4 use."""

import numpy as np
from sklearn.datasets import load_iris

NAMES = np.array(["sepal length (cm)", "sepal width (cm)", "petal length (cm)", "petal width (cm)"])


def first_hundred(path: str | None = None) -> tuple[np.ndarray, np.ndarray]:
    """The measurements and species of setosa and versicolor."""
    if path:
        cells = np.loadtxt(path, str, delimiter=",")[:100]
        return cells[:, :4].astype(float), cells[:, 4]
    X = load_iris().data[:100]
    X[[34, 37]] = 4.9, 3.1, 1.5, 0.1  # scikit-learn's copy differs in these two rows
    return X, np.repeat(["Iris-setosa", "Iris-versicolor"], 50)
