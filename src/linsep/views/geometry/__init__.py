"""What a picture of a model shows, as numbers. The plots, the report and the playground share it."""

from linsep.views.geometry.bent import AnyView, bent_view
from linsep.views.geometry.curved import Curved, CurvedView
from linsep.views.geometry.lines import Box, limits, segment, slope_intercept
from linsep.views.geometry.palette import colour, looks_of, marker, shape
from linsep.views.geometry.projection import choose_view
from linsep.views.geometry.regions import borders, region_stack, regions
from linsep.views.geometry.sample import sample_rows, telling_features
from linsep.views.geometry.solid import sheets
from linsep.views.geometry.view import View

__all__ = [
    "AnyView",
    "Box",
    "Curved",
    "CurvedView",
    "View",
    "bent_view",
    "borders",
    "choose_view",
    "colour",
    "limits",
    "looks_of",
    "marker",
    "region_stack",
    "regions",
    "sample_rows",
    "segment",
    "shape",
    "sheets",
    "slope_intercept",
    "telling_features",
]
