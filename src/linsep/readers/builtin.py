"""Data that needs no file: four classic sets from scikit-learn, and the logic gates."""

import numpy as np

from linsep.readers.frames import slots_of
from linsep.readers.table import Table, Text

GATES = {"and": (0, 0, 0, 1), "or": (0, 1, 1, 1), "nand": (1, 1, 1, 0), "xor": (0, 1, 1, 0)}
LABELS = {"iris": "species", "wine": "cultivar", "breast-cancer": "diagnosis", "digits": "digit"}
BUILT_IN = (*LABELS, *GATES)


def built_in(name: str) -> Table:
    if name in GATES:
        X, y = np.array([[0.0, 0.0], [0.0, 1.0], [1.0, 0.0], [1.0, 1.0]]), np.array(GATES[name])
        columns, classes = ["x1", "x2", "y"], ["0", "1"]
    else:
        from sklearn import datasets

        bunch = getattr(datasets, "load_" + name.replace("-", "_"))()
        X, y = np.ascontiguousarray(bunch.data), bunch.target
        columns = [column.removesuffix(" (cm)").replace(" ", "_") for column in bunch.feature_names]
        columns.append(LABELS[name])
        classes = [str(target).replace("class_", "cultivar_") for target in bunch.target_names]
    rows, width = X.shape
    label = Text(classes, y.astype(np.int32))
    slots = slots_of(range(width), width + 1)
    return Table(name, columns, X, slots, {width: label}, np.arange(1, rows + 1), unit="row", owned=False)
