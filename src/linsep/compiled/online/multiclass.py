"""How a rule for two classes serves more. A strategy turns the neurons' scores into their errors."""

import math
from collections.abc import Callable

import numpy as np

from linsep.compiled.jit import inline
from linsep.compiled.online.rules import Outcome, is_wrong
from linsep.compiled.online.state import Layer, Neuron

Rule = Callable[..., Outcome]


@inline
def separately(rule: Rule, layer: Layer, duties: tuple, label: int, length: float, weight: float) -> None:
    """Each neuron has a two-class problem of its own: the only one, a class against the rest, or a pair."""
    params = layer.params[0]
    for plane in duties:
        neuron, target = layer.neurons[plane], layer.targets[label, plane]
        neuron.error, loss = rule(neuron.score, target, length, params)
        _tally(neuron, is_wrong(neuron.score, target, params), loss, weight)


@inline
def against_rival(rule: Rule, layer: Layer, duties: tuple, label: int, length: float, weight: float) -> None:
    """Kesler's construction: the rule judges the right class's lead over the best of the others."""
    own, rival = layer.neurons[label], layer.neurons[_best_other(layer.neurons, label)]
    lead = own.score - rival.score
    # A draw is a mistake whatever the rule for ties, or weights that start equal would stay so.
    error, loss = rule(lead if lead else -1e-300, 1.0, 2 * length, layer.params[0])
    for plane in duties:
        layer.neurons[plane].error = 0.0
    own.error, rival.error = error, -error
    _tally(own, lead <= 0, loss, weight)


@inline
def softmax(rule: Rule, layer: Layer, duties: tuple, label: int, length: float, weight: float) -> None:
    """The logistic rule for many classes: each error is the class's target, 0 or 1, less its probability."""
    neurons = layer.neurons
    own, best_other = neurons[label], neurons[_best_other(neurons, label)].score
    top, total = max(own.score, best_other), 0.0
    for plane in duties:
        neurons[plane].error = math.exp(neurons[plane].score - top)
        total += neurons[plane].error
    for plane in duties:
        neurons[plane].error /= -total
    own.error += 1
    _tally(own, own.score <= best_other, top - own.score + math.log(total), weight)


@inline
def _best_other(neurons: np.ndarray, label: int) -> int:
    best, best_score = 0, -np.inf
    for plane in range(len(neurons)):
        score = -np.inf if plane == label else neurons[plane].score
        best = plane if score > best_score else best
        best_score = score if score > best_score else best_score
    return best


@inline
def _tally(neuron: Neuron, wrong: bool, loss: float, weight: float) -> None:
    if weight and (neuron.error or loss):
        neuron.updates += neuron.error != 0
        neuron.errors += wrong
        neuron.loss += weight * loss
