"""A first perceptron: tell two irises apart by their sepals. After Michigan State University's CMSE 202.

Usage: python lesson1_first_perceptron.py [binary-iris.csv]
"""

import sys

import polars as pl
from sklearn.datasets import load_iris

import linsep
from linsep import plot

if len(sys.argv) > 1:
    flowers = sys.argv[1]
else:
    sepals = load_iris().data[:100, :2]
    sepals[[37, 41]] = [4.9, 3.1], [4.5, 2.6]  # as the course's file has these two rows
    flowers = pl.DataFrame(sepals, ["sepal_length", "sepal_width"])
    flowers = flowers.with_columns(label=pl.Series(["Iris-setosa"] * 50 + ["Iris-versicolor"] * 50))

plot.data(flowers).save("lesson1_data.png")

# With a limit of 0 epochs, the model keeps its starting weights.
for limit in 0, 10, 1000:
    run = linsep.train(
        flowers, textbook=True, positive="Iris-setosa", init=1, learning_rate=0.01, epochs=limit
    )
    print(f"Limit {limit}: {run.model.equation()}")
    print(f"  {run.train_scores.wrong} wrong after {run.learner.n_iter_} epochs")
    print(f"  a sepal of 7.0 by 3.2 is {run.model.predict_one([7.0, 3.2])}")

drawing = plot.boundary(run)
drawing.save("lesson1_boundary.png")
print(f"Slope {drawing.slope:.4f}, intercept {drawing.intercept:.4f}")
