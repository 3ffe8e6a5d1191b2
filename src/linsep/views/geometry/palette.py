"""Each class's colour and shape. The first hundred classes all differ in one or the other."""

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


def colour(code: int) -> str:
    return COLOURS[code % len(COLOURS)]


def shape(code: int) -> str:
    return list(MARKERS)[(code + code // len(COLOURS)) % len(MARKERS)]


def marker(code: int) -> str:
    """The shape, as matplotlib spells it."""
    return MARKERS[shape(code)]
