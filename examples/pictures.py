"""Draw the pictures of the README and the docs into the current folder.

Usage: python pictures.py
"""

import matplotlib.pyplot as plt
from sklearn.datasets import load_iris, make_circles

import linsep
from linsep import SVM, LeastSquares, Logistic, Perceptron, plot

iris = load_iris()
sepals, species = iris.data[:100, :2], iris.target_names[iris.target[:100]]
# Small steps from a poor start let the eye follow the boundary.
poor_start = {"init": [0.3, 1.5], "init_bias": -6.3, "learning_rate": 0.01}
clf = Perceptron.textbook(**poor_start, scale="standard", shuffle=True, record=True).fit(sepals, species)
plot.animation(clf, sepals, species, feature_names=iris.feature_names[:2], frames=80, fps=7).save(
    "learning.gif"
)

wine = linsep.train("wine", features=["alcohol", "flavanoids"], learner="svm", multiclass="ovo")
cancer = linsep.train("breast-cancer", learner="svm")
flowers = linsep.train("iris", classes=["setosa", "versicolor"], drop=["petal_width"], learner="svm")
virginica = linsep.train("iris", positive="virginica", learner="logistic")

figure = plt.figure(figsize=(12, 12.5), layout="constrained")
parts = figure.subfigures(3, 2, hspace=0.05, wspace=0.04).flat
plot.regions(wine, figure=next(parts))
plot.regions(cancer, figure=next(parts))
plot.boundary(flowers, figure=next(parts))
plot.weights(virginica, figure=next(parts))
plot.strongest(cancer, figure=next(parts))
plot.confusion(linsep.train("digits"), figure=next(parts))
figure.savefig("plots.png", dpi=80)

bent = linsep.train("wine", positive="cultivar_1", curves=True, pairs=3, learner="logistic", C=0.1)
figure = plt.figure(figsize=(11, 6), layout="constrained")
above, below = figure.subfigures(2, 1)
plot.curves(bent, most=3, figure=above)
plot.pairs(bent, figure=below)
figure.savefig("curves.png", dpi=80)

petals, kinds, names = iris.data[50:, 2:], iris.target_names[iris.target[50:]], iris.feature_names[2:]
ring = make_circles(100, noise=0.08, factor=0.45, random_state=0)
figure = plt.figure(figsize=(12, 12.5), layout="constrained")
top, middle, bottom = figure.subfigures(3, hspace=0.05)
(a, b), (c, d) = top.subfigures(1, 2), bottom.subfigures(1, 2)
plot.steps(Perceptron.textbook(update="yx"), [[3, 1], [1, 2], [-1, 1]], [1, -1, -1], 2, figure=a)
plot.regions(Logistic(), petals, kinds, feature_names=names, probability=True, figure=b)
plot.projection(LeastSquares(), petals, kinds, feature_names=names, figure=middle)
plot.regions(SVM(kernel="rbf", C=10), *ring, figure=c)
plot.lifted(SVM(kernel="rbf", C=10), *ring, figure=d)
figure.savefig("course.png", dpi=80)
