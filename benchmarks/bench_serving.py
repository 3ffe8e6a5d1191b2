"""A made-up table of ten numbers and ten categories, with missing values. The peer is a scikit-learn pipeline
of imputer, scaler, one-hot encoder and logistic regression, as it is and in ONNX Runtime on one thread. Each
side starts from a mapping, as JSON gives it."""

import numpy as np
import pandas as pd
from harness import Line, time_call

import linsep

TITLE = "Raw tables in a service and in scikit-learn"
NUMBERS, WORDS = [f"n{at}" for at in range(10)], [f"c{at}" for at in range(10)]


def table(rows):
    rng = np.random.default_rng(0)
    numbers = np.where(rng.random((rows, 10)) < 0.02, np.nan, rng.normal(size=(rows, 10)))
    words = {name: rng.choice([f"kind{k}" for k in range(3 + 2 * at)], rows) for at, name in enumerate(WORDS)}
    X = pd.DataFrame(numbers, columns=NUMBERS).assign(**words)
    return X, (X["n0"].fillna(0) + (X["c0"] == "kind0") + rng.normal(size=rows) > 0.5).astype(int)


def one_row():
    import onnxruntime
    from skl2onnx import to_onnx
    from sklearn.compose import make_column_transformer
    from sklearn.impute import SimpleImputer
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OneHotEncoder, StandardScaler

    X, y = table(5000)
    columns = make_column_transformer(
        (make_pipeline(SimpleImputer(), StandardScaler()), NUMBERS),
        (OneHotEncoder(handle_unknown="ignore"), WORDS),
    )
    pipeline = make_pipeline(columns, LogisticRegression()).fit(X, y)
    graph = to_onnx(pipeline, X[:1].astype(dict.fromkeys(NUMBERS, np.float32)), options={"zipmap": False})
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(graph.SerializeToString(), settings)
    model, row = linsep.train(X, y, learner="logistic").model, X[:1].to_dict("records")[0]
    types = dict.fromkeys(NUMBERS, np.float32) | dict.fromkeys(WORDS, object)

    def in_onnx_runtime():
        return session.run(["probabilities"], {k: np.array([[v]], types[k]) for k, v in row.items()})[0]

    def timed(call, loops):
        return time_call(call, lambda answer: f"p = {answer[0][1]:.3f}", loops=loops)

    ours = timed(lambda: model.predict_proba(row), 2000)
    yield Line("One row's probability", ours, {"ONNX Runtime": timed(in_onnx_runtime, 2000)})
    peer = timed(lambda: pipeline.predict_proba(pd.DataFrame([row])), 50)
    yield Line("The same", ours, {"scikit-learn": peer}, target=100)


def features():
    from skrub import TableVectorizer

    for rows in 1000, 200_000:
        X, y = table(rows)
        ours, peer = (
            time_call(lambda: kind().fit_transform(X, y), lambda out: f"{out.shape[1]} features", 2)  # noqa: B023
            for kind in (linsep.Features, TableVectorizer)
        )
        yield Line(f"`Features` on {rows:,} rows of pandas", ours, {"skrub": peer}, target=3)


CASES = [one_row, features]
