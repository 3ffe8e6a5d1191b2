"""One neuron becomes a perceptron, Fisher's discriminant or an SVM by its loss. After a Keras tutorial.

Usage: python lesson5_losses.py [iris.data]
"""

import sys

import matplotlib.pyplot as plt
import numpy as np
from sklearn.datasets import load_iris

from linsep import SVM, LeastSquares, Neuron, plot

ADAM = {"optimizer": "adam", "learning_rate": 0.01, "epochs": 5}
MOMENTUM = {"loss": "squared", "learning_rate": 0.001, "momentum": 0.9, "epochs": 10}
NEURONS = {
    "perceptron": {"loss": "perceptron", "learning_rate": 1, "epochs": 2},
    "Fisher": {"loss": "squared", "learning_rate": 0.01, "epochs": 10},
    "SVM": {"loss": "hinge", "l2": 0.1, **ADAM},
    "momentum": MOMENTUM,
    "Nesterov": {**MOMENTUM, "nesterov": True},
    "logistic": {"loss": "logistic", "l2": 0.01, "batch_size": 16, **ADAM},
}

iris = load_iris()
measured = np.loadtxt(sys.argv[1], delimiter=",", usecols=range(4)) if len(sys.argv) > 1 else iris.data
species = iris.target_names[iris.target]
plot.data(measured[:, :3], species, feature_names=iris.feature_names[:3]).save("lesson5_data.png")
plot.losses().save("lesson5_losses.png")

order = np.random.RandomState(0).permutation(150)
X, names = measured[order, 1:3], iris.feature_names[1:3]
y = np.where(species[order] == "setosa", "setosa", "other")  # the later label in the alphabet is +1

boundaries, panels = plt.subplots(2, 3, figsize=(12, 7), sharex=True, sharey=True, layout="constrained")
losses, curves = plt.subplots(layout="constrained")
for (name, settings), panel in zip(NEURONS.items(), panels.flat, strict=True):
    clf = Neuron.textbook(init=0.01, init_bias=0, **settings).fit(X, y)
    (w1, w2), bias = clf.coef_[0], clf.intercept_[0]
    print(f"{name}: weights {w1:.6f}, {w2:.6f}, bias {bias:.6f}")
    print("  loss per epoch:", *(f"{loss:.4f}" for loss in clf.history_.loss))
    plot.loss(clf, ax=curves, label=name)
    if is_logistic := name == "logistic":
        # In batches of 16, five epochs are only 50 steps. It needs about as many as the SVM's 750.
        clf.set_params(epochs=75).fit(X, y)
    panel.set_title(f"{name}, {clf.n_iter_} epochs: {(clf.predict(X) != y).sum()} wrong")
    with plot.class_order([*iris.target_names, "other"]):  # setosa stays blue
        plot.regions(clf, X, y, feature_names=names, margin=False, probability=is_logistic, ax=panel)
    panel.get_legend().remove()
boundaries.legend(*panel.get_legend_handles_labels(), loc="outside right upper", frameon=False)
boundaries.savefig("lesson5_boundaries.png")
losses.savefig("lesson5_loss.png")

with plot.class_order([*iris.target_names, "other"]):
    plot.sigmoid(clf, X, y).save("lesson5_sigmoid.png")
    plot.projection(LeastSquares(), X, y, feature_names=names).save("lesson5_fisher.png")
    plot.regions(SVM(), X, y, feature_names=names).save("lesson5_support.png")

for start in 0, "random":
    clf = Neuron.textbook(init=start, **NEURONS["perceptron"]).fit(X, y)
    print(f"From a {start} start: {clf.equation()}, {(clf.predict(X) != y).sum()} wrong")
