"""Each class's colour and shape. The first hundred classes all differ in one or the other."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from linsep.features.labels import Labels, caseless_key, label_key
from linsep.features.summary import natural_order

# Okabe and Ito's colours for colour-blind readers, less black and yellow, then four from Paul Tol's schemes.
COLOURS = "#0072B2 #E69F00 #009E73 #CC79A7 #D55E00 #56B4E9 #999933 #AA4499 #888888 #6655CC".split()  # noqa: SIM905
MARKERS = {
    "circle": "o",
    "triangle-up": "^",
    "square": "s",
    "diamond": "D",
    "triangle-down": "v",
    "plus": "P",
    "pentagon": "p",
    "star": "*",
    "triangle-left": "<",
    "cross": "X",
}
GREY = COLOURS.index("#888888")

_order: ContextVar[tuple[str, ...]] = ContextVar("order", default=())


@contextmanager
def class_order(classes: Iterable[object]) -> Iterator[None]:
    """Within this block, classes take the colours and markers in this order, whichever of them a plot has."""
    token = _order.set(tuple(map(str, classes)))
    try:
        yield
    finally:
        _order.reset(token)


def looks_of(labels: Labels) -> list[int]:
    """For each class, the number of its colour and shape.

    It is the place of its name among all the labels of its table, so that choosing some classes, or a
    positive one, changes no colour. Several labels taken together are grey.

    >>> looks_of(Labels("kind", ("not b", "b"), {"a": 0, "b": 1, "c": 0}))
    [8, 1]
    """
    key = caseless_key if labels.merge_case else label_key
    known = sorted(set(map(key, labels.codes)), key=natural_order)
    places = {name: at for at, name in enumerate(dict.fromkeys([*map(key, _order.get()), *known]))}
    looks = [places.get(key(label), GREY) for label in labels.classes]
    clash = len({look % len(COLOURS) for look in looks}) < min(len(looks), len(COLOURS))
    return list(range(len(looks))) if clash else looks


def colour(code: int) -> str:
    return COLOURS[code % len(COLOURS)]


def shape(code: int) -> str:
    return list(MARKERS)[(code + code // len(COLOURS)) % len(MARKERS)]


def marker(code: int) -> str:
    """The shape, as matplotlib spells it."""
    return MARKERS[shape(code)]
