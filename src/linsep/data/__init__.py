"""From files, frames and arrays to a matrix and labels.

`open_source` finds out what a file is and reads it as `Table`s. A `Survey` of those settles the `Labels` and
the `ColumnPlan`, which a model stores and which turn any later table into the same features.

>>> data = load(open_source("xor"))
>>> data.labels.classes, data.y.tolist()
((0, 1), [0, 1, 1, 0])
>>> data.plan.encode(data.table).X.tolist()
[[0.0, 0.0], [0.0, 1.0], [1.0, 0.0], [1.0, 1.0]]
"""

from linsep.data.columns.column import Column
from linsep.data.columns.encode import Encoded
from linsep.data.columns.plan import ColumnPlan
from linsep.data.labels import Labelled, Labels
from linsep.data.options import ReadOptions, Selection
from linsep.data.readers.builtin import BUILT_IN
from linsep.data.source import Source, open_source
from linsep.data.survey import Dataset, Findings, Survey, load
from linsep.data.table import Table

__all__ = [
    "BUILT_IN",
    "Column",
    "ColumnPlan",
    "Dataset",
    "Encoded",
    "Findings",
    "Labelled",
    "Labels",
    "ReadOptions",
    "Selection",
    "Source",
    "Survey",
    "Table",
    "load",
    "open_source",
]
