"""Free text, as whole processes from a file to a saved model, on made-up reviews with a growing vocabulary.

Quality is the accuracy on other reviews. fastText and Vowpal Wabbit get word pairs, five passes and both
cores; fastText also gets 10 dimensions, which is quicker than its default. None of them makes a hold-out
fit, so linsep runs with `--holdout 0`. `accuracy` needs `LINSEP_TEST_DATA`. The case `gigabyte` runs only
with `LINSEP_BENCH_HUGE=1`.
"""

import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl
from bench_command import LINSEP, python
from harness import Line, Timing, time_call, time_process
from made_up_text import review_files

import linsep

FASTTEXT = """
import sys
import fasttext

model = fasttext.train_supervised(sys.argv[1], epoch=5, wordNgrams=2, dim=10, thread=2, verbose=0)
model.save_model(sys.argv[2])
"""

FASTTEXT_PREDICT = """
import sys
import fasttext

with open(sys.argv[2]) as file:
    labels, _ = fasttext.load_model(sys.argv[1]).predict(file.read().splitlines())
print("prediction", *(own[0].removeprefix("__label__") for own in labels), sep="\\n")
"""

VOWPAL_WABBIT = """
import sys
import vowpalwabbit

options = "--ngram 2 -b 22 --passes 5 --holdout_off --loss_function logistic --quiet -k"
files = f"-d {sys.argv[1]} --cache_file {sys.argv[2]}.cache -f {sys.argv[2]}"
vowpalwabbit.Workspace(f"{options} {files}").finish()
"""

SCIKIT_LEARN = """
import sys
import joblib
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

frame = pd.read_csv(sys.argv[1])
joblib.dump(make_pipeline(TfidfVectorizer(), LinearSVC()).fit(frame["text"], frame["label"]), sys.argv[2])
"""


def _training(megabytes: int, with_scikit_learn: bool) -> Iterator[Line]:
    import fasttext
    import joblib
    import vowpalwabbit

    files, tests = review_files(megabytes), review_files(5, seed=1)
    test, work = pl.read_csv(tests["csv"]), f"Training on {megabytes:,} MB"
    with tempfile.TemporaryDirectory() as folder:
        model = str(Path(folder, "model"))

        def share(predictions: np.ndarray) -> str:
            return f"{np.mean(predictions == test['label'].to_numpy()):.1%}"

        def of_fasttext(_: str) -> str:
            return f"{fasttext.load_model(model).test(str(tests['fasttext']))[1]:.1%}"

        def of_vowpal_wabbit(_: str) -> str:
            tested = vowpalwabbit.Workspace(f"-d {tests['vw']} -t -i {model} --binary --quiet")
            return f"{1 - tested.get_sum_loss() / tested.get_weighted_examples():.1%}"

        time_process([LINSEP, "train", tests["csv"]], repeats=1)  # compiles the kernels
        command = [LINSEP, "train", files["csv"], "--holdout", 0, "-o", model]
        ours = time_process(command, lambda _: share(linsep.load(model).predict(test)), 1)
        peers = {
            "fastText": time_process(python(FASTTEXT, files["fasttext"], model), of_fasttext, 1),
            "Vowpal Wabbit": time_process(python(VOWPAL_WABBIT, files["vw"], model), of_vowpal_wabbit, 1),
        }
        yield from (Line(work, ours, {name: timing}) for name, timing in peers.items())
        if with_scikit_learn:
            command = python(SCIKIT_LEARN, files["csv"], model)
            peer = time_process(command, lambda _: share(joblib.load(model).predict(test["text"])), 1)
            yield Line(work, ours, {"TF-IDF + LinearSVC": peer}, 10)


def training() -> Iterator[Line]:
    return _training(100, with_scikit_learn=True)


def gigabyte() -> Iterator[Line]:
    return _training(1000, with_scikit_learn=False)


def prediction() -> Iterator[Line]:
    import fasttext

    small, large = review_files(20, seed=2), review_files(100)
    frame = pl.read_csv(large["csv"])
    with tempfile.TemporaryDirectory() as folder:
        ours, theirs, lines = (Path(folder, name) for name in ("m.linsep", "m.bin", "texts.txt"))
        frame.select("text").write_csv(lines, include_header=False)
        linsep.train(small["csv"], holdout=0, output=ours)
        subprocess.run(list(map(str, python(FASTTEXT, small["fasttext"], theirs))), check=True)

        def share(output: str) -> str:
            return f"{(pl.read_csv(output.encode())['prediction'] == frame['label']).mean():.1%}"

        peer = time_process(python(FASTTEXT_PREDICT, theirs, lines), share)
        timing = time_process([LINSEP, "predict", ours, large["csv"]], share)
        yield Line("Predicting 100 MB", timing, {"fastText": peer})

        model, other, messages = linsep.load(ours), fasttext.load_model(str(theirs)), frame["text"][:2000]
        # fastText's own predict() for one text fails under NumPy 2, so this is the quicker call beneath it.
        calls = (
            (lambda m: model.predict_one({"text": m})),
            (lambda m: other.f.predict(m + "\n", 1, 0, "strict")),
        )
        timing, peer = (time_call(lambda call=call: list(map(call, messages))) for call in calls)
        each = [Timing(timed.seconds / len(messages)) for timed in (timing, peer)]
        yield Line("One message", each[0], {"fastText": each[1]}, 1)


def accuracy() -> Iterator[Line]:
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.pipeline import make_pipeline
    from sklearn.svm import LinearSVC

    for path in sorted(Path(os.environ["LINSEP_TEST_DATA"], "benchmarks", "text").glob("*-train.csv.gz")):
        name = path.name.removesuffix("-train.csv.gz")
        train, test = pl.read_csv(path), pl.read_csv(path.with_name(f"{name}-test.csv.gz"))
        start = time.perf_counter()
        ours = linsep.train(train, test=test).test_accuracy
        middle = time.perf_counter()
        pipeline = make_pipeline(TfidfVectorizer(), LinearSVC()).fit(train["text"], train["label"])
        theirs = pipeline.score(test["text"], test["label"])
        peer = Timing(time.perf_counter() - middle, quality=f"{theirs:.1%}")
        yield Line(name, Timing(middle - start, quality=f"{ours:.1%}"), {"TF-IDF + LinearSVC": peer}, 0)


TITLE = "Text"
CASES = [
    training,
    prediction,
    *[accuracy] * ("LINSEP_TEST_DATA" in os.environ),
    *[gigabyte] * ("LINSEP_BENCH_HUGE" in os.environ),
]
