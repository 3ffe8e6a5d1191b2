"""Whole `fit` calls with scaling, against 50k rows, 40 features and three classes.

Online learners run five epochs. For threads, two separate models are fitted at once and in turn, each with
`n_jobs=1`.
"""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
from harness import Line, time_call
from made_up import dense
from sklearn.base import clone

from linsep.learners import LEARNERS, learner_class

BASE = {"n_rows": 50_000, "n_features": 40, "n_classes": 3}


def learners(**options):
    for learner in (learner_class(name)(**options) for name in LEARNERS):
        yield learner.set_params(epochs=5, patience=None) if hasattr(learner, "patience") else learner


def tenfold():
    base = dense(**BASE)
    tables = {name: dense(**{**BASE, name: 10 * size}) for name, size in BASE.items()}
    for learner in learners():
        small = time_call(partial(learner.fit, *base))
        for name, table in tables.items():
            large = time_call(partial(learner.fit, *table), repeats=2)
            large.quality = (
                f"{large.seconds / small.seconds:.1f}× the time, "
                f"{large.peak_bytes / small.peak_bytes:.1f}× the memory"
            )
            yield Line(f"`{type(learner).__name__}`, 10× the {name[2:]}", large, {})


def threads():
    X, y = dense(400_000, 40)

    def fit_two(learner, mapping):
        return list(mapping(lambda labels: clone(learner).fit(X, labels).coef_, [y, 1 - y]))

    def as_in_turn(learner, weights):
        return "same weights" if np.array_equal(weights, fit_two(learner, map)) else "other weights"

    for learner in learners(n_jobs=1):
        with ThreadPoolExecutor(2) as pool:
            at_once = time_call(partial(fit_two, learner, pool.map), partial(as_in_turn, learner))
        peer = {"in turn": time_call(partial(fit_two, learner, map))}
        yield Line(f"`{type(learner).__name__}`, two of 400k × 40 at once", at_once, peer, 1.5)


TITLE = "Growth and threads"
CASES = [tenfold, threads]
