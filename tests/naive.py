"""Each online rule as a lecture would write it, to hold the kernels against."""

import math

import numpy as np

SLOPES = {
    "perceptron": lambda y, f: y if y * f <= 0 else 0,
    "squared": lambda y, f: 2 * (y - f),
    "hinge": lambda y, f: y if y * f < 1 else 0,
    "logistic": lambda y, f: y * (1 - math.tanh(y * f / 2)) / 2,
}


def with_ones(X):
    return np.column_stack([X, np.ones(len(X))])


def run(X, y, epochs, start, update):
    """Return the last weights and the mean of all of them, bias last. y is ±1."""
    w, visited = np.full(X.shape[1] + 1, float(start)), []
    for _ in range(epochs):
        for x, target in zip(with_ones(X), y, strict=True):
            w = update(w, x, target)
            visited.append(w)
    return {"last": w, "average": np.mean(visited, axis=0)}


def perceptron(rate, targets, ties, margin):
    def update(w, x, y):
        f = w @ x
        output = np.sign(f) or {"negative": -1, "positive": 1, "mistake": -y}[ties]
        if y * f < margin:
            output = -y
        return w + rate * (y - output) / (2 if targets == "binary" else 1) * x

    return update


def passive_aggressive(variant, C):
    def update(w, x, y):
        loss, length = max(0, 1 - y * (w @ x)), x @ x
        tau = {"pa": loss / length, "pa-i": min(C, loss / length), "pa-ii": loss / (length + 1 / (2 * C))}
        return w + tau[variant] * y * x

    return update


def winnow(factor, threshold):
    def update(w, x, y):
        output = 1 if w @ x >= threshold else -1
        return w if output == y else w * factor(x) if y > 0 else w / factor(x)

    return update


def balanced_winnow(rate, n_features):
    up, down = np.ones(n_features + 1), np.ones(n_features + 1)

    def update(w, x, y):
        if (1 if w @ x >= 0 else -1) != y:
            up[:] *= rate ** (y * x)
            down[:] /= rate ** (y * x)
        return up - down

    return update


def neuron(n_rows, loss, rate, decay, l2, batch_size, momentum=0.0, nesterov=False, adam=False):
    batch, state = [], {"row": 0, "t": 0, "m": 0.0, "v": 0.0}

    def update(w, x, y):
        batch.append(-SLOPES[loss](y, w @ x) * x)
        state["row"] += 1
        if len(batch) < batch_size and state["row"] % n_rows:
            return w
        gradient = np.mean(batch, axis=0) + 2 * l2 * np.append(w[:-1], 0)
        eta = rate / math.sqrt(1 + decay * state["t"])
        batch.clear()
        state["t"] += 1
        if adam:
            state["m"] = 0.9 * state["m"] + 0.1 * gradient
            state["v"] = 0.999 * state["v"] + 0.001 * gradient**2
            eta *= math.sqrt(1 - 0.999 ** state["t"]) / (1 - 0.9 ** state["t"])
            return w - eta * state["m"] / (np.sqrt(state["v"]) + 1e-7)
        state["m"] = momentum * state["m"] - eta * gradient
        return w + (momentum * state["m"] - eta * gradient if nesterov else state["m"])

    return update


def joint_perceptron(X, labels, n_classes, epochs):
    w = np.zeros((n_classes, X.shape[1] + 1))
    for _ in range(epochs):
        for x, label in zip(with_ones(X), labels, strict=True):
            scores = w @ x
            rival = max((other for other in range(n_classes) if other != label), key=scores.__getitem__)
            if scores[label] <= scores[rival]:
                w[label] += x
                w[rival] -= x
    return w


def softmax_descent(X, labels, n_classes, epochs, rate):
    w = np.zeros((n_classes, X.shape[1] + 1))
    for _ in range(epochs):
        for x, label in zip(with_ones(X), labels, strict=True):
            odds = np.exp(w @ x)
            w += rate * np.outer(np.eye(n_classes)[label] - odds / odds.sum(), x)
    return w
