"""Winnow multiplies its weights where the perceptron adds to them. After INFO 4604.

Usage: python lesson4_winnow.py [iris.data]
"""

import sys

from uci_iris import NAMES, first_hundred

from linsep import Winnow, plot

THRESHOLD = 100

iris, y = first_hundred(*sys.argv[1:])
X, names = iris[:, [0, 2]], NAMES[[0, 2]]

# The course multiplies by η·x; Littlestone's paper by η to the power x.
for update, rate in ("product", 1), ("power", 2):
    clf = Winnow.textbook(update=update, learning_rate=rate, threshold=THRESHOLD).fit(X, y)
    print(f"{update}: {clf.equation(digits=8)}")
    print(f"  the bias is {clf.intercept_[0] + THRESHOLD:g} before the threshold is taken off")
    print(f"  updates {clf.history_.updates}, {(clf.predict(X) != y).sum()} wrong")
    plot.updates(clf).save(f"lesson4_{update}_updates.png")
    plot.regions(clf, X, y, feature_names=names).save(f"lesson4_{update}_regions.png")
    plot.snapshots(clf, X, y, feature_names=names).save(f"lesson4_{update}_snapshots.png")
