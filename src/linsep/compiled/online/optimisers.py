"""How an error changes a neuron's weights. `error` includes the row's weight; `bias` is a position."""

import math

import numpy as np

from linsep.compiled.jit import inline
from linsep.compiled.online.state import GRADIENT, SQUARES, TOUCHED, VELOCITY, WEIGHTS, Neuron, Params
from linsep.compiled.online.weights import after_l1, assign, move, pay_l1, penalise
from linsep.compiled.rows import Row, add_row, column

POWER, PRODUCT, BALANCED = range(3)
WINNOW_RANGE = 2.0**100  # weights stay between this and its inverse, from where they can always come back

ADAM_MEAN_MEMORY, ADAM_SQUARE_MEMORY, ADAM_EPSILON = 0.9, 0.999, 1e-7


@inline
def current_rate(neuron: Neuron, params: Params) -> float:
    slowing = 1 + neuron.steps if params.harmonic else math.sqrt(1 + params.decay * neuron.steps)
    return params.rate / (params.rate_unit * slowing)


@inline
def add(vectors: np.ndarray, neuron: Neuron, bias: int, row: Row, error: float, params: Params) -> None:
    """w += rate · error · x"""
    neuron.step = params.rate * error
    if error:
        move(vectors, neuron, bias, row, params)


@inline
def multiply(vectors: np.ndarray, neuron: Neuron, bias: int, row: Row, error: float, params: Params) -> None:
    """Littlestone (1988): multiply each weight by rate^x after an underestimate, else divide."""
    neuron.step = error
    if error:
        values, weights, pace = row.values, vectors[WEIGHTS], error * math.log(params.rate)
        for k in range(len(values)):
            if values[k]:
                j = column(row, k)
                assign(vectors, neuron.seen, j, _multiplied(weights[j], values[k], error, pace, params))
        if params.bias_input:
            assign(vectors, neuron.seen, bias, _multiplied(weights[bias], 1.0, error, pace, params))


@inline
def _multiplied(weight: float, value: float, error: float, pace: float, params: Params) -> float:
    if params.form == BALANCED:
        # The weight is u - 1/u: a positive part and a negative one, of which one grows as the other shrinks.
        sign, half = math.copysign(1.0, weight), abs(weight) / 2
        larger = _within_range((half + math.sqrt(half * half + 1)) * math.exp(sign * pace * value))
        return sign * (larger - 1 / larger)
    factor = params.rate * value if params.form == PRODUCT else params.rate**value
    if abs(error) != 1:
        factor **= abs(error)
    return _within_range(weight * factor if error > 0 else weight / factor)


@inline
def _within_range(weight: float) -> float:
    return (
        WINNOW_RANGE if weight > WINNOW_RANGE else 1 / WINNOW_RANGE if weight < 1 / WINNOW_RANGE else weight
    )


@inline
def descend(vectors: np.ndarray, neuron: Neuron, bias: int, row: Row, error: float, params: Params) -> None:
    """Stochastic gradient descent: a step for each row, with penalties and a rate that may decay."""
    rate = current_rate(neuron, params)
    neuron.step = rate * error
    neuron.steps += 1
    penalise(vectors, neuron, bias, rate, params)
    if error:
        move(vectors, neuron, bias, row, params)
    if params.l1:
        values = row.values
        for k in range(len(values)):
            if values[k]:
                pay_l1(vectors, neuron, column(row, k))


@inline
def gather(vectors: np.ndarray, neuron: Neuron, bias: int, row: Row, error: float, params: Params) -> None:
    """Add the row to the batch's gradient, and take a step when the batch is full."""
    neuron.step = current_rate(neuron, params) * error
    if error:
        add_row(vectors[GRADIENT], row, error)
        vectors[GRADIENT, bias] += error * params.bias_input
        listed, stored = int(neuron.touched), len(row.values)
        neuron.touched += stored
        if neuron.touched < bias:
            for k in range(stored):
                vectors[TOUCHED, listed + k] = column(row, k)
    neuron.pending += 1
    if neuron.pending >= params.batch_size:
        finish_batch(vectors, neuron, bias, params)


@inline
def finish_batch(vectors: np.ndarray, neuron: Neuron, bias: int, params: Params) -> None:
    rate = current_rate(neuron, params)
    neuron.steps += 1
    if params.adam or params.momentum:
        _step_with_memory(vectors, neuron, bias, rate, params)
    else:
        _plain_step(vectors, neuron, bias, rate, params)
    neuron.pending = neuron.touched = 0.0


@inline
def _plain_step(vectors: np.ndarray, neuron: Neuron, bias: int, rate: float, params: Params) -> None:
    """Visits only the columns that the batch touched, where these are few."""
    penalise(vectors, neuron, bias, rate, params)
    weights, gradient, step = vectors[WEIGHTS], vectors[GRADIENT], rate / neuron.pending
    listed, shrunk_step = neuron.touched < bias, step / neuron.shrink
    for k in range(int(neuron.touched) if listed else bias):
        j = int(vectors[TOUCHED, k]) if listed else k
        if gradient[j]:
            assign(vectors, neuron.shrink_sum, j, weights[j] + shrunk_step * gradient[j])
            gradient[j] = 0.0
            if params.l1:
                pay_l1(vectors, neuron, j)
    assign(vectors, neuron.seen, bias, weights[bias] + step * gradient[bias])
    gradient[bias] = 0.0


@inline
def _step_with_memory(vectors: np.ndarray, neuron: Neuron, bias: int, rate: float, params: Params) -> None:
    """Momentum (Polyak, 1964; Nesterov, 1983) or Adam (Kingma and Ba, 2015). Either moves every weight."""
    weights, gradient = vectors[WEIGHTS], vectors[GRADIENT]
    velocity, squares = vectors[VELOCITY], vectors[SQUARES]
    if params.adam:
        rate *= math.sqrt(1 - ADAM_SQUARE_MEMORY**neuron.steps) / (1 - ADAM_MEAN_MEMORY**neuron.steps)
    for j in range(bias + 1):
        downhill = gradient[j] / neuron.pending - (2 * params.l2 * weights[j] if j < bias else 0.0)
        gradient[j] = 0.0
        if params.adam:
            velocity[j] += (1 - ADAM_MEAN_MEMORY) * (downhill - velocity[j])
            squares[j] += (1 - ADAM_SQUARE_MEMORY) * (downhill * downhill - squares[j])
            pace = rate / (math.sqrt(squares[j]) + ADAM_EPSILON)
            change = pace * velocity[j]
        else:
            velocity[j] = params.momentum * velocity[j] + rate * downhill
            pace = rate / (1 - params.momentum)
            change = params.momentum * velocity[j] + rate * downhill if params.nesterov else velocity[j]
        weight = weights[j] + change
        if params.l1 and j < bias:
            weight = after_l1(weight, pace * params.l1, 0.0)
        assign(vectors, neuron.shrink_sum if j < bias else neuron.seen, j, weight)


def vectors_needed(optimiser: object) -> int:
    return {gather: SQUARES + 1, descend: GRADIENT}.get(optimiser, 2)  # type: ignore[call-overload]
