"""scikit-learn's perceptron as a competent user would run it."""

from sklearn.linear_model import SGDClassifier


def averaged_perceptron(**settings):
    """`Perceptron` keeps its last weights, which on noisy rows are far less accurate than their mean."""
    rule = {"loss": "perceptron", "learning_rate": "constant", "eta0": 1.0, "penalty": None}
    return SGDClassifier(average=True, **rule, **settings)
