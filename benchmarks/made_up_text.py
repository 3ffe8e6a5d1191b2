"""Made-up reviews whose vocabulary keeps growing with the file, as real text's does."""

from pathlib import Path

import numpy as np
import polars as pl
from harness import FILES

SYLLABLES = np.frombuffer("".join(c + v for c in "bdklmprs" for v in "aeio").encode(), np.uint16)
BYTES_PER_ROW = 185


def reviews(rows: int, generator: np.random.Generator) -> pl.DataFrame:
    """Words follow Zipf's law with no last word. A quarter have a tone, which "not" turns round."""
    labels, lengths = generator.integers(2, size=rows), generator.integers(8, 53, size=rows)
    count = lengths.sum()
    rank = (20 * (generator.random(count) ** (-1 / 0.35) - 1)).clip(0, 2**38).astype(np.int64)
    toned, negated = generator.random(count) < 0.25, generator.random(count) < 0.15
    tone = labels.repeat(lengths) ^ (generator.random(count) < 0.2) ^ negated
    number = np.where(toned, 4 * rank + 2 * tone + 1, 2 * rank) + 32
    # A word is its number in base 32, with a syllable for each digit.
    digits = number[:, None] >> 5 * np.arange(9)
    cells = np.zeros((count, 12), np.uint16)
    cells[toned & negated, :2] = np.frombuffer(b"not ", np.uint16)
    cells[:, 2:11] = SYLLABLES[digits & 31] * (digits > 0)
    cells[:, 11] = ord(" ")
    cells[lengths.cumsum() - 1, 11] = ord("\n")
    letters = cells.view(np.uint8)
    texts = letters[letters > 0].tobytes().decode().splitlines()
    return pl.DataFrame({"text": texts, "label": np.array(["bad", "good"])[labels]})


def review_files(megabytes: int, seed: int = 0) -> dict[str, Path]:
    """The same rows in the formats of linsep, fastText and Vowpal Wabbit."""
    lines = {
        "csv": pl.format("{},{}", "text", "label"),
        "fasttext": pl.format("__label__{} {}", "label", "text"),
        "vw": pl.format("{} | {}", pl.col("label").replace({"bad": "-1", "good": "1"}), "text"),
    }
    paths = {form: FILES / f"reviews-{megabytes}-{seed}.{form}" for form in lines}
    if not all(path.exists() for path in paths.values()):
        FILES.mkdir(exist_ok=True)
        generator, parts = (
            np.random.default_rng(seed),
            {form: p.with_suffix(f".{form}~") for form, p in paths.items()},
        )
        for form, part in parts.items():
            part.write_text("text,label\n" * (form == "csv"))
        for _ in range(megabytes):
            frame = reviews(1_000_000 // BYTES_PER_ROW, generator)
            for form, part in parts.items():
                with part.open("ab") as file:
                    frame.select(lines[form]).write_csv(file, include_header=False, quote_style="never")
        for form, part in parts.items():
            part.rename(paths[form])
    return paths
