"""What a picture of a model shows, as numbers. The plots, the report and the playground all draw from here."""

from linsep.views.geometry.lines import Box, segment, slope_intercept
from linsep.views.geometry.palette import colour, marker, shape
from linsep.views.geometry.projection import choose_view
from linsep.views.geometry.regions import borders, regions
from linsep.views.geometry.sample import sample_rows, telling_features
from linsep.views.geometry.view import View

__all__ = [
    "Box",
    "View",
    "borders",
    "choose_view",
    "colour",
    "marker",
    "regions",
    "sample_rows",
    "segment",
    "shape",
    "slope_intercept",
    "telling_features",
]
