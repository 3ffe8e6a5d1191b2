"""`--auto` beside LightGBM and InterpretML's EBM, on the tables under `benchmarks/` in `LINSEP_TEST_DATA`.

Each side gets the same raw frame and its defaults; the peers get text as categories, and a date as its hour,
weekday and month. The folds are `StratifiedKFold(4, shuffle=True, random_state=0)`: all four up to 3,000
rows, else the first. Times are those of `fit` or `train(auto=True, holdout=0)`, added over the folds.
`LINSEP_BENCH_TABLES=pima,hr` names tables, and `LINSEP_BENCH_PEERS=LightGBM,EBM-1` peers; either may be
`all`. Otherwise the slow EBM meets only a few tables.
"""

import os
import time
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
from harness import Line, Timing, time_call
from interpret.glassbox import ExplainableBoostingClassifier
from lightgbm import LGBMClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold

import linsep

# Each peer, and how many times as fast as it the search is to be. LightGBM is there for its accuracy.
PEERS = {
    "LightGBM": (lambda: LGBMClassifier(verbose=-1), 0),
    "EBM-1": (lambda: ExplainableBoostingClassifier(outer_bags=1), 2),
    "EBM": (ExplainableBoostingClassifier, 10),
}
OURS = {"--auto": {"auto": True, "time_limit": 600}, "line": {}}
Fold = tuple[pd.DataFrame, pd.DataFrame]


def wanted(variable: str, names: list[str], usual: str = "all") -> list[str]:
    chosen = os.environ.get(variable, usual).split(",")
    return [name for name in names if name in chosen or chosen == ["all"]]


def read(name: str) -> pd.DataFrame:
    return pd.read_csv(
        Path(os.environ["LINSEP_TEST_DATA"], "benchmarks", f"{name}.csv.gz"), na_values=["?", " "]
    )


def names_in(folder: str, ending: str, usual: str = "all") -> list[str]:
    files = Path(os.environ["LINSEP_TEST_DATA"], "benchmarks", folder).glob(f"*{ending}")
    return wanted("LINSEP_BENCH_TABLES", sorted(file.name.removesuffix(ending) for file in files), usual)


def folds_of(name: str) -> list[Fold]:
    frame = read(f"tables/{name}")
    folds = list(StratifiedKFold(4, shuffle=True, random_state=0).split(frame, frame.iloc[:, -1]))
    return [(frame.iloc[train], frame.iloc[test]) for train, test in folds[: 4 if len(frame) <= 3000 else 1]]


def for_peers(train: pd.DataFrame, test: pd.DataFrame) -> Fold:
    """The columns as a competent user would hand them over. Identifiers are left out."""
    both, columns = pd.concat([train, test]).iloc[:, :-1], []
    for _, column in both.items():
        if column.dtype.kind in "ifb":
            columns.append(column)
        elif column.astype(str).str.match(r"\d{4}-\d\d-\d\d").all():
            moments = pd.to_datetime(column).dt
            columns += [moments.hour, moments.weekday, moments.month]
        elif column.nunique() <= 1000:
            columns.append(column.fillna("?").astype(str).astype("category"))
    X = pd.concat(columns, axis=1, keys=[f"c{at}" for at in range(len(columns))])
    return X.iloc[: len(train)], X.iloc[len(train) :]


def run(side: str, train: pd.DataFrame, test: pd.DataFrame, by_auc: bool) -> tuple[float, float]:
    """The seconds of the fit, and its accuracy or AUC."""
    X, X_test = (train, test) if side in OURS else for_peers(train, test)
    start = time.perf_counter()
    if side in OURS:
        model = linsep.train(X, holdout=0, **OURS[side]).model
    else:
        model = PEERS[side][0]().fit(X, train.iloc[:, -1])
    seconds, truth = time.perf_counter() - start, test.iloc[:, -1].to_numpy().astype(str)
    if not by_auc:
        return seconds, np.mean(model.predict(X_test).astype(str) == truth)
    scores = model.decision_function(X_test) if side in OURS else model.predict_proba(X_test)[:, 1]
    return seconds, roc_auc_score(truth == str(model.classes_[1]), scores)


def side_by_side(
    names: list[str], folds: Callable[[str], list[Fold]], usual_peers: str, by_auc: bool
) -> Iterator[Line]:
    warnings.simplefilter("ignore")
    for warm_up in "iris", "breast-cancer":
        linsep.train(warm_up, auto=True)
    peers, form = wanted("LINSEP_BENCH_PEERS", list(PEERS), usual_peers), "{:.4f}" if by_auc else "{:.2%}"
    results: dict[str, list[tuple[float, float]]] = {side: [] for side in [*OURS, *peers]}
    for name in names:
        for side, own in results.items():
            seconds, figures = np.transpose([run(side, *fold, by_auc) for fold in folds(name)])
            own.append((seconds.sum(), figures.mean()))
        figures = ", ".join(f"{side} {form.format(own[-1][1])}" for side, own in results.items())
        yield Line(name, Timing(results["--auto"][-1][0], quality=figures), {})
    totals = {
        side: Timing(sum(seconds for seconds, _ in own), quality=form.format(np.mean(own, axis=0)[1]))
        for side, own in results.items()
    }
    for peer in peers:
        yield Line(f"All {len(names)}", totals["--auto"], {peer: totals[peer]}, PEERS[peer][1])


def accuracy() -> Iterator[Line]:
    if names := names_in("tables", ".csv.gz"):
        yield from side_by_side(names, folds_of, "LightGBM", by_auc=False)


def against_ebm() -> Iterator[Line]:
    if names := names_in("tables", ".csv.gz", "phoneme,pima,sick"):
        yield from side_by_side(names, folds_of, "all", by_auc=False)


def business() -> Iterator[Line]:
    def folds(name: str) -> list[Fold]:
        return [(read(f"business/{name}-train"), read(f"business/{name}-test"))]

    if names := names_in("business", "-train.csv.gz"):
        yield from side_by_side(names, folds, "LightGBM,EBM-1", by_auc=True)


def predicting() -> Iterator[Line]:
    """A million rows in memory, with text as categories on both sides."""
    for name in wanted("LINSEP_BENCH_TABLES", ["adult", "phoneme", "spambase"]):
        train, test = folds_of(name)[0]
        run, (X, X_test) = linsep.train(train, auto=True, holdout=0), for_peers(train, test)
        peer = PEERS["LightGBM"][0]().fit(X, train.iloc[:, -1])
        rows = np.random.default_rng(0).integers(len(test), size=1_000_000)
        ours = pl.from_pandas(test).with_columns(pl.col(pl.String).cast(pl.Categorical))[rows]
        theirs = X_test.iloc[rows]
        yield Line(
            f"Predict a million rows of {name}, `{run.search.chosen.flags}`",
            time_call(lambda: run.model.predict(ours)),  # noqa: B023 (it is called at once)
            {"LightGBM": time_call(lambda: peer.predict(theirs))},  # noqa: B023
            target=5,
        )


TITLE = "Curves and pairs"
CASES = [accuracy, against_ebm, business, predicting]
