"""What the report says in words and tables."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from linsep import __version__
from linsep.evaluation.metrics import Metrics
from linsep.features.wild import wild_cells
from linsep.model import Model
from linsep.views.player.scene import Scene
from linsep.views.text import short
from linsep.wording import counted, percent

if TYPE_CHECKING:
    from linsep.workflow.run import Run

MOST_ROWS = 200  # of any table
MOST_CATEGORIES = 5
MOST_TEXT = 400  # characters in a sentence that quotes names
EQUATION_FEATURES, EQUATION_PLANES = 12, 6


class Table(NamedTuple):
    titles: list[str]
    rows: list[list[str]]
    total: int  # more than `rows` has, if it is cut short


def facts(run: "Run") -> dict[str, Any]:
    model, scores = run.model, run.test_scores or run.train_scores
    learner = "SVM" if model.learner == "svm" else model.learner.capitalize()
    return {
        "version": __version__,
        "title": f"{learner} on {short(Path(model.training['data']).name)}",
        "sentence": _sentence(run),
        "cautions": [short(caution, MOST_TEXT) for caution in run.cautions],
        "tiles": _tiles(run, scores) + _ranking_tiles(run.model, scores),
        "verdict": _verdict(run),
        "scored": "test" if run.test_scores else "training",
        "classes": _classes(run, scores),
        "equation": _equation(model),
        "data_notes": _data_notes(run),
        "columns": _columns(run),
        "parameters": {name: short(value) for name, value in model.parameters.items() if name != "record"},
    }


def view_notes(run: "Run", scene: Scene) -> list[str]:
    notes = []
    if len(scene.codes) < run.findings.rows:
        notes.append(f"The points are a sample of the {run.findings.rows:,} rows.")
    if scene.X.shape[1] > 2:
        notes += [
            f"For the result: {scene.view.caption[0].lower()}{scene.view.caption[1:]}",
            "Earlier boundaries are slices through the same view. Rings always mark the real mistakes.",
        ]
    elif scene.view.caption:
        notes.append(scene.view.caption)
    return notes


def _sentence(run: "Run") -> str:
    trained = f"{percent(run.train_accuracy)} of the {counted(run.train_scores.rows, 'training row')} right"
    tested = "" if run.test_accuracy is None else f" ({percent(run.test_accuracy)} on test rows)"
    return f"It {run.ending}, and gets {trained}{tested}."


def _tiles(run: "Run", scores: Metrics) -> list[tuple[str, str, str]]:
    """A title, a figure and a remark for each."""
    spread = "" if scores.spread is None else f" ± {100 * scores.spread:.1f}"
    tested = percent(scores.accuracy) + spread if run.test_scores else "none"
    train, rows = run.train_scores, "test rows" if run.test_scores else "training rows"
    interval = "; 95% interval {} to {}".format(*map(percent, scores.accuracy_interval)) * bool(
        run.test_scores
    )
    return [
        ("Test accuracy", tested, short(run.estimate.note, MOST_TEXT) + interval),
        (
            "Training accuracy",
            percent(train.accuracy),
            f"{train.wrong:,} of {counted(train.rows, 'row')} wrong",
        ),
        ("Balanced accuracy", percent(scores.balanced_accuracy), f"mean recall, on the {rows}"),
        ("Baseline", percent(scores.baseline), f"always answering {short(scores.majority)}"),
    ]


def _ranking_tiles(model: Model, scores: Metrics) -> list[tuple[str, str, str]]:
    interval, second = scores.auc_interval, short(scores.classes[-1])
    whose = f"for {second}" if len(scores.classes) == 2 else "the mean over the classes"
    tiles = [
        ("AUC", scores.auc, "95% interval {:.3f} to {:.3f}".format(*interval) if interval else whose),
        ("Average precision", scores.average_precision, whose),
        ("Log-loss", scores.log_loss, "of the probabilities; lower is better"),
        ("Cutoff", model.training.get("cutoff"), f"the probability above which {second} is predicted"),
    ]
    return [(title, f"{figure:.3f}", remark) for title, figure, remark in tiles if figure is not None]


def _verdict(run: "Run") -> dict[str, str]:
    """It gets no colour: rows that are learned by heart are separable, and most useful tables are not."""
    multiclass = run.model.planes.multiclass
    if run.verdict is not None and run.verdict.separable_by(multiclass) is not None:
        sentence = run.advice or run.verdict.sentence(multiclass)
    elif run.train_scores.wrong:
        sentence = f"Undecided: {run.advice[0].lower()}{run.advice[1:]}"
    else:
        sentence = "Separable: this model gets every training row right."
    word, _, reason = sentence.partition(": ")
    return {"word": word, "reason": short(reason, MOST_TEXT)}


def _classes(run: "Run", scores: Metrics) -> Table:
    recall, precision = scores.recall, scores.precision
    rows = [
        [short(label), f"{count:,}", _share(recall[label]), _share(precision[label])]
        for label, count in zip(scores.classes[:MOST_ROWS], scores.confusion.sum(axis=1), strict=False)
    ]
    return Table(["Class", "Rows", "Recall", "Precision"], rows, len(scores.classes))


def _share(share: float | None) -> str:
    return "–" if share is None else percent(share)


def _equation(model: Model) -> str:
    planes = model.planes
    if planes.coef.shape[1] > EQUATION_FEATURES or len(planes.coef) > EQUATION_PLANES:
        return ""
    named = replace(planes, classes=np.array(list(map(short, planes.classes))))
    return named.equation(list(map(short, model.plan.feature_names)), model.digits)


def _data_notes(run: "Run") -> list[str]:
    found, plan, label = run.findings, run.model.plan, run.model.labels.column
    size = f"{counted(found.rows, 'row')} and {counted(len(plan.column_names), 'column')}"
    notes = [f"The model learned from {size}, as {counted(plan.n_features, 'feature')}."]
    if label and not plan.indices:
        notes.append(f"The label is “{short(label)}”{', the last column' * found.label_guessed}.")
    for count, why in (found.unlabelled, "with no label"), (found.other_classes, "of other classes"):
        if count:
            notes.append(f"Left out: {counted(count, 'row')} {why}.")
    if wild := wild_cells(plan):
        notes.append(f"Wild cells: {wild}")
    return [*notes, *found.notes]


def _columns(run: "Run") -> Table:
    plan, gaps = run.model.plan, run.findings.gaps
    left_out = [
        [short(name), f"left out: {why}", ""] for name, why in list(plan.left_out.items())[:MOST_ROWS]
    ]
    # A plan of millions of plain numbers is shown by its first few.
    terms = plan.terms[: 10 if plan.indices else MOST_ROWS]
    used = [
        [short(t.name), short(t.describe(), 200), f"{gaps[t.name]:,}" if t.name in gaps else ""]
        for t in terms
    ]
    return Table(["Column", "Used as", "Gaps"], used + left_out, len(plan.terms) + len(plan.left_out))
