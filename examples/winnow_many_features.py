"""Five features decide and 9,995 are noise. Winnow makes far fewer mistakes than the perceptron.

Usage: python winnow_many_features.py
"""

import matplotlib.pyplot as plt
import numpy as np
from scipy.sparse import csr_array

from linsep import Perceptron, Winnow

ROWS, FEATURES, RELEVANT, BATCH = 4000, 10_000, 5, 50

rng = np.random.default_rng(0)
relevant = np.sort(rng.choice(FEATURES, RELEVANT, replace=False))
# A feature is 1 in 13% of the rows, so that about half of the rows have at least one of the five.
on = rng.integers(100, size=(ROWS, FEATURES), dtype=np.uint8) < 13
X, y = csr_array(on), on[:, relevant].any(axis=1)

figure, ax = plt.subplots(figsize=(6.4, 3.8), layout="constrained")
for clf, colour in (Perceptron.textbook(), "#E69F00"), (Winnow.textbook(), "#0072B2"):
    # Each row is seen once, so every mistake is made on a row that is new.
    for start in range(0, ROWS, BATCH):
        clf.partial_fit(X[start : start + BATCH], y[start : start + BATCH])
    name, mistakes = type(clf).__name__, np.cumsum([0, *clf.history_.errors])
    ax.plot(range(0, ROWS + 1, BATCH), mistakes, color=colour)
    ax.annotate(f" {name}", (ROWS, mistakes[-1]), va="center")
    print(f"{name}: {mistakes[-1]} mistakes in {ROWS} rows")

print(f"Littlestone's bound for Winnow: {2 + 3 * RELEVANT * (1 + np.log2(FEATURES)):.0f}")
print(f"The relevant features: {relevant.tolist()}")
print(f"Winnow's largest weights: {np.sort(clf.coef_[0].argsort()[-RELEVANT:]).tolist()}")

ax.set(xlabel="rows seen", ylabel="mistakes so far", title="5 relevant features among 10,000")
ax.spines[["top", "right"]].set_visible(False)
figure.savefig("winnow_mistakes.png", dpi=110)
