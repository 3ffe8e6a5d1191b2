"""For exact=True: take the residue of rounding off each score and weight, so that ties fall as on paper."""

from linsep.compiled.jit import inline
from linsep.compiled.online.state import WEIGHTS, Layer
from linsep.compiled.rows import Row, column
from linsep.rounding import on_paper

inline(on_paper)


@inline
def tidy_score(layer: Layer, plane: int, row: Row) -> None:
    neuron, weights = layer.neurons[plane], layer.vectors[plane, WEIGHTS]
    size = abs(weights[layer.n_features] - layer.params[0].threshold)
    for k in range(len(row.values)):
        size += abs(weights[column(row, k)] * neuron.shrink * row.values[k])
    neuron.score = on_paper(neuron.score, size)


@inline
def tidy_weights(layer: Layer, plane: int, row: Row, step: float) -> None:
    """After `step` · x was added. Residue that stayed would grow, and a weight of 0 would get a sign."""
    weights, bias = layer.vectors[plane, WEIGHTS], layer.n_features
    for k in range(len(row.values)):
        j = column(row, k)
        weights[j] = on_paper(weights[j], abs(weights[j]) + abs(step * row.values[k]))
    weights[bias] = on_paper(weights[bias], abs(weights[bias]) + abs(step))
