"""Pictures of data, models and learning, drawn with matplotlib.

A `model` is a fitted learner, a `Model` or a `Run`. A learner takes X and y as its `fit` does; a `Model` also
takes a raw table with its labels; a `Run` brings its own rows. Every picture but the animation draws into
`ax`, or fills `figure`, or else opens a pyplot figure, and returns a `Drawing`.
"""

from linsep.views.plots.animation import Animation, animation
from linsep.views.plots.canvas import Drawing
from linsep.views.plots.confusion import confusion
from linsep.views.plots.curves import errors, loss, updates
from linsep.views.plots.decisions import calibration, cutoff, lift, precision_recall, roc
from linsep.views.plots.shapes import curves, pairs
from linsep.views.plots.snapshots import snapshots
from linsep.views.plots.space import boundary, data, regions
from linsep.views.plots.weights import strongest, weights

__all__ = [
    "Animation",
    "Drawing",
    "animation",
    "boundary",
    "calibration",
    "confusion",
    "curves",
    "cutoff",
    "data",
    "errors",
    "lift",
    "loss",
    "pairs",
    "precision_recall",
    "regions",
    "roc",
    "snapshots",
    "strongest",
    "updates",
    "weights",
]
