"""Train on data that is larger than memory.

The input is parsed once into a `Spool` of tables. Each fit encodes those into a `RowCache`, from which the
usual epoch driver learns. A `Checkpoint` beside the model lets a run that was cut short go on.
"""
