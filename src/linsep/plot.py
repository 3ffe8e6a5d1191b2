"""Pictures of data, models and learning, drawn with matplotlib.

A `model` is a learner, a `Model`, a `Run`, or a scikit-learn classifier or pipeline.
A learner takes X and y as its `fit` does; a `Model` also takes a raw table with its labels; a `Run` brings
its own rows. Every picture but the animation draws into `ax`, or fills `figure`, or else
opens a pyplot figure, and returns a `Drawing`.
"""

from linsep.views.geometry.palette import class_order
from linsep.views.plots.animation import Animation, animation
from linsep.views.plots.canvas import Drawing
from linsep.views.plots.confusion import confusion
from linsep.views.plots.decisions import calibration, cutoff, lift, precision_recall, roc
from linsep.views.plots.learning import errors, loss, updates, wrong
from linsep.views.plots.lifted import lifted
from linsep.views.plots.scores import losses, projection, sigmoid
from linsep.views.plots.shapes import curves, pairs
from linsep.views.plots.snapshots import snapshots
from linsep.views.plots.space import boundary, data, regions
from linsep.views.plots.steps import steps
from linsep.views.plots.weights import strongest, weights

__all__ = [
    "Animation",
    "Drawing",
    "animation",
    "boundary",
    "calibration",
    "class_order",
    "confusion",
    "curves",
    "cutoff",
    "data",
    "errors",
    "lift",
    "lifted",
    "loss",
    "losses",
    "pairs",
    "precision_recall",
    "projection",
    "regions",
    "roc",
    "sigmoid",
    "snapshots",
    "steps",
    "strongest",
    "updates",
    "weights",
    "wrong",
]
