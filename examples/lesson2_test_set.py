"""Labels 0 and 1, one step in slow motion, and a test set. After Sebastian Raschka's STAT 453.

Usage: python lesson2_test_set.py [dataset.csv]
"""

import random
import sys

import numpy as np
from sklearn.datasets import load_iris

from linsep import Perceptron, plot

if len(sys.argv) > 1:
    table = np.loadtxt(sys.argv[1], delimiter=",", skiprows=1)
    X, y = table[:, :2], table[:, 2].astype(int)
else:
    # The course's rows are the petals of setosa, then those of virginica less 2.
    petals = load_iris().data[:, 2:]
    petals[[34, 37]] = 1.5, 0.1  # as the UCI copy of iris has these two rows
    X, y = np.vstack([petals[:50], petals[100:] - 2]).round(1), np.repeat([0, 1], 50)

order = list(range(100))
random.seed(123)
random.shuffle(order)
train, test = order[:80], order[80:]

# One example by itself. Forward: score it and predict. Backward: add error · x to the weights.
single = Perceptron.textbook(targets="binary", learning_rate=1, epochs=0).fit(X, y)
step = single.learn_one([1.1, 2.1], 1)
print(f"Forward: score {step.score:g}, prediction {step.prediction}")
print(f"Backward: error {step.error:g}, new score function {single.equation()}")

clf = Perceptron.textbook(targets="binary", learning_rate=1, epochs=1, record=True).fit(X[train], y[train])
print(f"After one epoch: {clf.equation()}")
print(f"Accuracy: training {clf.score(X[train], y[train]):.0%}, test {clf.score(X[test], y[test]):.0%}")

plot.boundary(clf, X[train], y[train], test=(X[test], y[test])).save("lesson2_boundary.png")
plot.steps(clf, X[train], y[train]).save("lesson2_steps.png")
