"""Build a layer of neurons: at the start, and again when a new class turns up."""

import functools
from collections.abc import Sequence

import numpy as np

from linsep.compiled.online import state
from linsep.compiled.online.optimisers import vectors_needed
from linsep.compiled.online.state import WEIGHTS, Layer
from linsep.compiled.rows import aligned_zeros
from linsep.errors import InputError
from linsep.hyperplanes import REST, sides
from linsep.training.recipe import Recipe
from linsep.training.scaling import Scaling

WEIGHT_LIMIT = 1 << 28  # 2 GB for each vector that the neurons keep
RANDOM_START = 0.01  # the standard deviation of init="random"

_NEW_NEURON = np.zeros(1, state.NEURON)
_NEW_NEURON["shrink"] = 1


def new_layer(recipe: Recipe, n_classes: int, n_features: int) -> Layer:
    """All weights are 0, and every class weighs 1."""
    n_classes = max(n_classes, 2)
    n_planes = n_classes * (n_classes - 1) // 2 if recipe.multiclass == "ovo" or n_classes == 2 else n_classes
    if n_planes * max(n_features, n_classes) > WEIGHT_LIMIT:
        raise InputError(
            f"{n_classes:,} classes and {n_features:,} features need {n_planes:,} hyperplanes, with over "
            f"{WEIGHT_LIMIT:,} numbers in all. Use fewer classes or features."
        )
    vectors = aligned_zeros(n_planes, vectors_needed(recipe.method.optimiser), n_features + 1)
    targets, duties = _division_of_labour(n_classes, recipe.multiclass == "ovo")
    neurons = _NEW_NEURON.repeat(n_planes)
    return Layer(
        vectors, neurons, targets.copy(), duties.copy(), np.ones(n_classes), settings_of(recipe), n_features
    )


def settings_of(recipe: Recipe) -> np.ndarray:
    shared = {"bias_input": recipe.fit_intercept, "averages": recipe.averages}
    values = {**state.DEFAULT_SETTINGS, **recipe.method.settings, **shared}.values()
    return np.fromiter(values, float, len(state.DEFAULT_SETTINGS)).view(state.SETTINGS)


@functools.lru_cache(8)
def _division_of_labour(n_classes: int, pairs: bool) -> tuple[np.ndarray, np.ndarray]:
    planes = sides(n_classes, "ovo" if pairs else "ovr")
    targets = np.zeros((n_classes, len(planes)))
    for plane, (down, up) in enumerate(planes):
        targets[slice(None) if down == REST else down, plane] = -1
        targets[up, plane] = 1
    return targets, targets.nonzero()[1].astype(np.uint32).reshape(n_classes, -1)


def set_start(layer: Layer, recipe: Recipe, scaling: Scaling) -> None:
    """The user's numbers are in the units of X; random and default ones apply to the scaled columns."""
    init, method = recipe.init, recipe.method
    if init is None and recipe.init_bias is None and not method.start:
        return
    start = layer.vectors[:, WEIGHTS, : layer.n_features + 1]
    weights, bias = start[:, :-1], start[:, -1]
    if init is None or isinstance(init, str):
        start += method.start
        if init == "random":
            start += np.random.default_rng(recipe.seed).normal(0, RANDOM_START, start.shape)
    else:
        coef = _spread("init", init, weights.shape)
        weights[:], bias[:] = scaling.rescale(coef, np.asarray(init if np.ndim(init) == 0 else method.start))
    if recipe.init_bias is not None:
        bias[:] = (
            _spread("init_bias", recipe.init_bias, bias.shape) + (weights * scaling.stretch) @ scaling.centre
        )
    bias *= recipe.fit_intercept
    if not method.allows_negative_weights and (start if recipe.fit_intercept else weights).min() <= 0:
        raise InputError("Winnow multiplies its weights, so init and init_bias must be above 0.")


def _spread(name: str, given: object, shape: tuple[int, ...]) -> np.ndarray:
    values = np.asarray(given, float)
    if values.shape not in [(), shape, shape[1:]]:
        raise InputError(f"{name} must be one number, or have the shape {shape}; it has {values.shape}.")
    return np.broadcast_to(values, shape)


def carry_over(old: Layer, new: Layer, places: Sequence[int], recipe: Recipe) -> None:
    """Copy what was learned into a layer for more classes. `places` has each old class's new position, or
    `REST` for the side of a lone class that was still empty."""
    learned = {}
    for plane, (down, up) in enumerate(sides(len(places), recipe.multiclass)):
        pair = REST if down == REST else places[down], places[up]
        learned[pair] = plane, 1
        if len(places) == 2 and recipe.method.allows_negative_weights:
            learned[pair[::-1]] = plane, -1
    if len(places) == 2:
        learned |= {(REST, up): source for (_, up), source in learned.items() if up != REST}
    for plane, (down, up) in enumerate(sides(len(new.class_weights), recipe.multiclass)):
        source = learned.get((down, up))
        if REST in places and not source:
            source = learned.get((REST, up)) or (learned.get((down, REST)) if down != REST else None)
        if source:
            new.vectors[plane], new.neurons[plane] = old.vectors[source[0]], old.neurons[source[0]]
            # The two sides change places by negating every vector that is linear in the errors.
            new.vectors[plane, [slot for slot in state.SIGNED if slot < new.vectors.shape[1]]] *= source[1]
        elif recipe.multiclass == "joint" and len(new.neurons) > 1:
            # Joint scores are compared with each other, so their averages must span the same rows.
            new.neurons[plane]["seen"] = new.neurons[plane]["shrink_sum"] = old.neurons[0]["seen"]
