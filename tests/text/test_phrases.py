"""The compiled loops against the plain definition in features/phrases.py."""

import hashlib
import inspect
import math
import pickle
import subprocess
import sys
import unicodedata
from collections import Counter

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from linsep.features import phrases, vocabulary
from linsep.features.phrases import EMPTY, features_of, phrases_of, spelling, words_of
from linsep.features.text import FreeText
from linsep.features.vocabulary import TextSample, TextScorer
from linsep.readers.packed import Packed

PIECES = [*"abAB  \n\0.<>'’éßİ好きﬁ½…😀\u0301\u200d\ufe0f한\ud800", "<start>", "abcdefgh", "ไทย", "ﷺ"]
texts = st.text() | st.lists(st.sampled_from(PIECES), max_size=30).map("".join)


def sample_of(rows, y=None, first=0):
    y = np.zeros(len(rows), int) if y is None else y
    return TextSample.of(Packed.of(rows), y, np.arange(first, first + len(rows)))


def fitted(rows):
    return FreeText("text").fitted(sample_of(rows))


def as_dicts(X):
    return [dict(zip(row.indices.tolist(), row.data.tolist(), strict=True)) for row in X]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Don’t PAY £5.50!", ["don't", "pay", "£", "5", ".", "50", "!"]),
        ("ΟΔΟΣ οδος", ["οδοσ", "οδοσ"]),
        ("我喜欢Python。", ["我", "喜", "欢", "python", "。"]),
        ("ok👍🏽❤\ufe0f", ["ok", "👍", "🏽", "❤"]),
        ("हिन्दी भाषा।", ["हिन्दी", "भाषा", "।"]),
        ("ＦＵＬＬ\u00a0wi\u00addth", ["full", "width"]),
        (" \t\n", []),
    ],
)
def test_words_in_several_scripts(text, words):
    assert words_of(text) == words


def test_accents_count_but_not_how_they_are_stored():
    text = "Café Việt 한국어 が"
    assert words_of(unicodedata.normalize("NFD", text)) == words_of(text) != words_of("Cafe Viet 한국어 が")


def test_no_version_of_python_changes_how_a_character_is_spelled():
    spelled = "|".join(spelling.__wrapped__(chr(code)) for code in range(0x20000))
    assert hashlib.sha256(spelled.encode()).hexdigest()[:16] == "89718951ebd92ee4"


@given(st.lists(texts, min_size=1, max_size=8), st.booleans())
@example(["x" * 1000 + " " + "y" * 1001, "x" * 999 + " " + "y" * 1001], True)
def test_the_vocabulary_is_the_phrases_of_two_rows_or_more(rows, runs):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(vocabulary, "RUN_BYTES", 10**6 * runs)
        term = fitted(rows)
    counts = Counter(phrase for row in rows for phrase in phrases_of(row, term.runs))
    expected = {
        phrase: (1 + math.log(len(rows) / count)) / (1 if phrase[0] == phrase[-1] == " " else 2)
        for phrase, count in counts.items()
        if count > 1 and len(phrase.encode()) <= vocabulary.LONGEST_PHRASE
    }
    assert dict(zip(term.phrases, term.weights, strict=True)) == pytest.approx(
        expected or {EMPTY: 1}, abs=1e-4
    )


@given(st.lists(texts, min_size=1, max_size=5), st.lists(texts, max_size=3))
@example([" ".join(f"w{n}" for n in range(9000))], ["w7 " * 40_000 + "w8"])
def test_kernels_give_the_features_of_the_definition(seen, unseen):
    term, rows = fitted(seen * 2 + seen[:1]), seen + unseen
    X, known = term.encode(rows), term.vocabulary
    assert as_dicts(X) == [features_of(row, known, term.runs) for row in rows]
    assert all((np.diff(row.indices) > 0).all() for row in X)
    coef, intercept = np.random.default_rng(0).normal(size=(2, term.width)), np.array([1.0, 2.0])
    score = TextScorer(term.finder, coef, intercept)
    assert np.allclose([score(row) for row in rows], X @ coef.T + intercept, rtol=1e-12, atol=1e-12)


def test_slabs_on_several_threads_give_the_same_rows(reviews, monkeypatch):
    rows = ["", *sorted(reviews()["review"], key=len), "lovely " * 500]
    term = fitted(rows)
    whole = as_dicts(term.encode(rows))
    monkeypatch.setattr(vocabulary, "SLAB_BYTES", 100)
    assert as_dicts(term.encode(rows)) == whole
    assert term.encode([]).shape == (0, term.width)


def test_the_source_runs_on_the_standard_library_alone(reviews):
    rows = reviews()["review"].to_list()
    term = fitted(rows)
    source, known = inspect.getsource(phrases), term.vocabulary
    script = f"{source}\nprint(features_of({rows[0]!a}, {known!a}, {term.runs}))"
    done = subprocess.run(
        [sys.executable, "-IS", "-"], input=script.encode(), capture_output=True, check=True
    )
    assert done.stdout.decode().strip() == str(as_dicts(term.encode(rows[:1]))[0])


def test_a_sample_is_bounded_fair_to_rare_classes_and_the_same_in_any_chunks(monkeypatch):
    monkeypatch.setattr(vocabulary, "SAMPLE_BYTES", 10_000)
    rows, y = [f"row number {at:06}" for at in range(20_000)], (np.arange(20_000) % 200 == 0).astype(int)
    total = sample_of(rows[:1], y[:1])
    for start in range(1, len(rows), 333):
        total += sample_of(rows[start : start + 333], y[start : start + 333], start)
        assert len(pickle.dumps(total)) < 60_000
    texts, labels, _ = total.drawn()
    assert list(texts) == list(sample_of(rows, y).drawn().texts)
    assert labels.sum() == y.sum()
    assert 5000 <= 18 * (labels == 0).sum() < 6000


def test_a_large_corpus_has_runs_only_if_its_script_has_no_spaces(monkeypatch):
    monkeypatch.setattr(vocabulary, "RUN_BYTES", 10)
    assert not fitted(["the food was very good"] * 2).runs
    assert fitted(["อาหารอร่อยมากและบริการดี"] * 2).runs


def test_a_full_table_keeps_counting_the_phrases_it_has(monkeypatch):
    monkeypatch.setattr(vocabulary, "COUNTING_SLOTS", 64)
    term = fitted([f"common rare{at}" for at in range(500)])
    assert term.weights[list(term.phrases).index(" common ")] == 1
