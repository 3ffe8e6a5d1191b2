"""No line parts XOR or a ring. Add the product or the squares as features, and a plane does.
A kernel does the same without listing the features.

Usage: python lesson7_lifting.py
"""

import numpy as np
import polars as pl
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import linsep
from linsep import SVM, Perceptron, plot

rng = np.random.default_rng(0)
y = np.arange(120) % 2
angles, radii = rng.uniform(0, 2 * np.pi, 120), np.where(y, 0.8, 2) + rng.normal(0, 0.2, 120)
X = np.column_stack([radii * np.cos(angles), radii * np.sin(angles)])
ring = pl.DataFrame(X, ["x1", "x2"]).with_columns(y=y)

for name, table in ("xor", "xor"), ("ring", ring):
    line = linsep.train(table, holdout=0, epochs=100)
    curve = linsep.train(table, holdout=0, epochs=100, degree=2)
    print(f"{name}: {line.train_scores.wrong} wrong with a line, {curve.train_scores.wrong} with degree 2")
    print(f"  {curve.model.equation(digits=3)}")
    plot.regions(curve).save(f"lesson7_{name}_regions.png")
    plot.lifted(curve).save(f"lesson7_{name}_lifted.png")

plot.animation(curve, frames=20).save("lesson7_ring.gif")

# One feature of your own is enough for the ring: the squared distance from its middle.
distance = FunctionTransformer(lambda rows: (rows**2).sum(axis=1, keepdims=True))
by_hand = make_pipeline(distance, Perceptron()).fit(X, y)
print(f"By hand: {plot.regions(by_hand, X, y).wrong} wrong")

# A kernel compares each row with a few training rows instead. They are boxed in the picture.
svm = SVM(kernel="rbf", C=10).fit(X, y)
print(f"With a kernel: {(svm.predict(X) != y).sum()} wrong, {len(svm.support_)} support rows")
plot.regions(svm, X, y).save("lesson7_kernel.png")
