"""Draw the pictures of the README and the docs into the current folder.

Usage: python pictures.py
"""

import matplotlib.pyplot as plt
from sklearn.datasets import load_iris

import linsep
from linsep import Perceptron, plot

iris = load_iris()
petals, species = iris.data[:, 2:], iris.target_names[iris.target]
# Small steps from a poor start let the eye follow the boundaries.
poor_start = {"init": "random", "random_state": 3, "learning_rate": 0.002, "margin": 0}
clf = Perceptron(**poor_start, epochs=2, keep="best", record=True).fit(petals, species)
plot.animation(clf, petals, species, names=iris.feature_names[2:], fps=6).save("learning.gif")

figure = plt.figure(figsize=(12, 7.6), layout="constrained")
wine = linsep.train("wine", features=["alcohol", "flavanoids"], multiclass="ovo")
plot.regions(wine, ax=figure.add_subplot(231))
plot.regions(linsep.train("breast-cancer", learner="svm"), ax=figure.add_subplot(232))
flowers = linsep.train("iris", classes=["setosa", "versicolor"], drop=["petal_width"], learner="svm")
plot.boundary(flowers, ax=figure.add_subplot(233, projection="3d"))
plot.weights(linsep.train("iris", positive="virginica", learner="logistic"), ax=figure.add_subplot(234))
plot.strongest(linsep.train("wine"), most=8, ax=figure.add_subplot(235))
plot.confusion(linsep.train("digits"), ax=figure.add_subplot(236))
figure.savefig("plots.png", dpi=90)
