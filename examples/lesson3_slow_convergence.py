"""A wide gap takes 6 epochs and a narrow one 701. After INFO 4604 and Raschka's Python Machine Learning.

Usage: python lesson3_slow_convergence.py [iris.data]
"""

import sys

from uci_iris import NAMES, first_hundred

from linsep import Perceptron, plot, separability

LIMITS = [10, 20, 50, 100, 200, 500, 1000]

iris, y = first_hundred(*sys.argv[1:])

for gap, columns, limits in ("wide", [0, 2], [10]), ("narrow", [0, 1], LIMITS):
    X, names = iris[:, columns], NAMES[columns]
    print(f"The {gap} gap: x1 is {names[0]}, x2 is {names[1]}")
    for limit in limits:
        clf = Perceptron.textbook(ties="positive", learning_rate=0.1, epochs=limit).fit(X, y)
        print(f"  limit {limit}: {clf.equation()}, {(clf.predict(X) != y).sum()} wrong")
    updates = clf.history_.updates
    print(f"  {sum(updates)} updates in {clf.n_iter_} epochs, beginning {updates[:10]}")
    # Novikoff's theorem: the narrower the margin, the more updates it may take.
    verdict = separability(X, y)
    print(f"  the widest margin is {verdict.margin:.6g}, which allows {verdict.mistake_bound:.1f} updates")
    plot.updates(clf).save(f"lesson3_{gap}_updates.png")
    plot.regions(clf, X, y, feature_names=names).save(f"lesson3_{gap}_regions.png")

plot.snapshots(clf, X, y, LIMITS, feature_names=names).save("lesson3_snapshots.png")
plot.wrong(clf, X, y).save("lesson3_wrong.png")
