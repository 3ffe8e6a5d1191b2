"""From a CSV file to a saved model, as whole processes, start-up included.

linsep runs `linsep train FILE --holdout 0 -o MODEL` with its defaults. The peer is the script that gives
scikit-learn's perceptron the same help: `pandas.read_csv`, mean filling, scaling, one-hot categories,
averaging and `joblib.dump`. Both report their training accuracy. The numeric file has 100 columns of normal
numbers with six decimals; the mixed one has six numeric columns with gaps, seven text columns and a yes/no
column. A twentieth of the labels are flipped.
"""

import json
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import polars as pl
from harness import FILES, Line, time_process

BLOCK_ROWS = 50_000

PEER = """
import sys
import joblib
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import SGDClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

frame = pd.read_csv(sys.argv[1])
y = frame.pop("label")
numeric = list(frame.select_dtypes("number"))
prepare = make_pipeline(SimpleImputer(), StandardScaler())
if text := [name for name in frame if name not in numeric]:
    prepare = make_column_transformer((prepare, numeric), (OneHotEncoder(handle_unknown="ignore"), text))
X = prepare.fit_transform(frame)
learner = SGDClassifier(loss="perceptron", learning_rate="constant", eta0=1, penalty=None, average=True)
learner.fit(X, y)
joblib.dump(make_pipeline(prepare, learner), sys.argv[2])
print(learner.score(X, y))
"""


def labels(scores: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return (scores > 0) ^ (rng.random(len(scores)) < 0.05)


def numeric_rows(rng: np.random.Generator) -> pl.DataFrame:
    X = rng.standard_normal((BLOCK_ROWS, 100))
    y = labels(X @ np.random.default_rng(0).standard_normal(100), rng)
    return pl.DataFrame(X, [f"x{j}" for j in range(100)]).with_columns(label=y.astype(np.int8))


def mixed_rows(rng: np.random.Generator) -> pl.DataFrame:
    effects = np.random.default_rng(0)
    columns, scores = {}, np.zeros(BLOCK_ROWS)
    for j in range(6):
        values = rng.standard_normal(BLOCK_ROWS)
        scores += effects.standard_normal() * values
        values[rng.random(BLOCK_ROWS) < 0.02] = np.nan
        columns[f"number{j}"] = pl.Series((values * 10**j).round(3), nan_to_null=True)
    for j, size in enumerate([3, 5, 8, 12, 20, 50, 200]):
        codes = rng.integers(size, size=BLOCK_ROWS)
        scores += effects.standard_normal(size)[codes]
        columns[f"text{j}"] = pl.Series([f"kind-{j}-{code}" for code in range(size)]).gather(codes)
    columns["member"] = pl.Series(["no", "yes"]).gather(rng.integers(2, size=BLOCK_ROWS))
    columns["label"] = pl.Series(["stays", "leaves"]).gather(labels(scores, rng).astype(int))
    return pl.DataFrame(columns)


def csv_file(make: Callable[[np.random.Generator], pl.DataFrame], rows: int, digits: int | None) -> Path:
    path = FILES / f"{make.__name__}-{rows}.csv"
    if not path.exists():
        FILES.mkdir(parents=True, exist_ok=True)
        rng, unfinished = np.random.default_rng(1), path.with_suffix(".part")
        with unfinished.open("wb") as file:
            for block in range(rows // BLOCK_ROWS):
                make(rng).write_csv(file, include_header=not block, float_precision=digits)
        unfinished.rename(path)
    return path


def to_model(work: str, path: Path) -> Line:
    linsep = Path(sys.executable).with_name("linsep")
    with tempfile.TemporaryDirectory() as folder:
        ours = time_process(
            [linsep, "train", path, "--holdout", "0", "--json", "-o", Path(folder, "model.linsep")],
            lambda output: f"{json.loads(output)['train_accuracy']:.1%}",
        )
        peer = time_process(
            [sys.executable, "-c", PEER, path, Path(folder, "model.joblib")],
            lambda output: f"{float(output):.1%}",
        )
    return Line(work, ours, {"pandas + scikit-learn": peer})


def numeric_csv() -> Iterator[Line]:
    yield to_model("1 GB numeric CSV, 1.05M × 100, to a model", csv_file(numeric_rows, 1_050_000, 6))


def mixed_csv() -> Iterator[Line]:
    yield to_model("Mixed CSV, 1M × 14, to a model", csv_file(mixed_rows, 1_000_000, None))


TITLE = "CSV files"
CASES = [numeric_csv, mixed_csv]
