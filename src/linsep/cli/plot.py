"""linsep plot"""

from pathlib import Path
from typing import Any

import click

from linsep.cli.notices import progress, tell
from linsep.cli.options import (
    Command,
    auto_options,
    column_options,
    data_argument,
    decision_options,
    learner_options,
    lift_options,
    names_in,
    reading_options,
    shared,
)
from linsep.errors import InputError

# These judge a model by rows that it has not seen.
TESTED = ("confusion", "roc", "precision-recall", "lift", "calibration", "cutoff")
# Each kind of picture, and which of the options that not all kinds have it takes.
KINDS = {
    "data": {"axes"},
    "boundary": {"axes", "test", "holdout"},
    "regions": {"axes", "test", "holdout"},
    "snapshots": {"axes", "at"},
    "animation": {"axes"},
    "updates": set(),
    "errors": set(),
    "loss": set(),
    "weights": set(),
    "strongest": set(),
    "curves": {"terms"},
    "pairs": {"terms"},
    **{kind: {"test", "holdout"} for kind in TESTED},
}
NEED_ROWS = ("boundary", "regions", "snapshots", "animation", *TESTED)


def _epochs(text: str) -> list[int]:
    if not all(epoch.isdecimal() for epoch in names_in(text)):
        raise InputError(f"--at takes whole numbers, such as 1,10,100, not {text!r}.")
    return [int(epoch) for epoch in names_in(text)]


@click.command("plot", cls=Command)
@click.argument("kind", metavar="KIND", type=click.Choice(list(KINDS), case_sensitive=False))
@data_argument
@click.option("-o", "--output", metavar="FILE", help="A .png, .svg or .pdf file; .gif for an animation.")
@shared(
    "Options", "--axes", "A,B[,C]", "Show these features, and hold the others at their means.", parse=names_in
)
@shared("Options", "--at", "N,N", "The epochs of the snapshots; 0 is the start.", parse=_epochs)
@shared("Options", "--terms", "A,B*C", "The curves or pairs to draw; else the strongest.", parse=names_in)
@click.option("--dpi", metavar="N", type=click.IntRange(30, 600), help="Pixels per inch.")
@decision_options
@column_options
@lift_options
@auto_options
@shared("Testing", "--holdout", "F", "Also show this share of the rows, with a separate fit.", type=float)
@shared("Testing", "--test", "FILE", "Also show this labelled file.")
@learner_options
@reading_options
def command(kind: str, data: list[str], output: str | None, dpi: int | None, options: dict[str, Any]) -> None:
    """Draw the data, a model or its learning.

    DATA is as for `linsep train`, and a model is trained on it. To draw a saved model instead, name its
    .linsep file before DATA. KIND is one of:

    \b
      data        the rows by class; in 3-D with three features
      boundary    the rows, with the line or plane that parts them
      regions     each class's region, the margin and the wrong rows
      snapshots   the regions at several epochs
      animation   the run as a GIF
      updates, errors, loss   per epoch
      weights     each weight's path over the epochs
      strongest   the features that matter most
      curves, pairs   what each curve or pair adds to the score
      confusion   rows by true and predicted class
      roc, precision-recall, lift   how well the scores rank the rows
      calibration probabilities against what came true
      cutoff      recall and precision at each cutoff
    """
    from matplotlib.figure import Figure

    from linsep import plot
    from linsep.cli.files import check_outputs
    from linsep.views.plots.canvas import FORMATS, format_of

    formats = ("gif",) if kind == "animation" else FORMATS
    if not output:
        output = f"{kind}.{formats[0]}"
        if Path(output).exists():
            raise InputError(f"{output} exists. Name the file to write with -o.")
    format_of(output, formats)
    check_outputs([output], [*data, options.get("test")])
    _refuse((options.keys() & set().union(*KINDS.values())) - KINDS[kind], f"a plot of {kind}")
    settings = {
        name: options.pop(key)
        for key, name in [("axes", "features"), ("at", "epochs"), ("terms", "terms")]
        if key in options
    }
    size = {"dpi": dpi} if dpi else {}
    with progress():
        draw, subject = getattr(plot, kind.replace("-", "_")), _subject(kind, data, options, settings)
        if kind == "animation":
            draw(*subject, **settings, **size).save(output)
        else:
            draw(*subject, **settings, figure=Figure()).save(output, **size)
    tell(f"Saved {output}")


def _subject(kind: str, data: list[str], options: dict[str, Any], settings: dict[str, Any]) -> list[Any]:
    """The plot's first arguments. Test rows go into `settings`."""
    from linsep.data import load, open_source
    from linsep.options import sort_options

    if data[0].lower().endswith(".linsep"):
        return _saved(kind, data[0], data[1:], options, settings)
    if kind == "data":
        reading, selection, rest = sort_options(options)
        _refuse(rest, "a plot of data, which trains nothing")
        return [load(open_source(data, reading), selection)]
    from linsep.workflow.train import train

    if kind not in TESTED and (options.get("holdout") or "test" in options):
        settings["test"] = True
    run = train(data, **(options if kind in TESTED else {"holdout": 0, **options}))
    if kind == "calibration" and not run.model.has_probabilities:
        options["calibrate"] = True
        run = train(data, **options)
    return [run]


def _saved(
    kind: str, path: str, data: list[str], options: dict[str, Any], settings: dict[str, Any]
) -> list[Any]:
    from dataclasses import asdict

    from linsep.model import load
    from linsep.readers.options import ReadOptions

    if kind == "data":
        raise InputError("A plot of data shows no model. Leave the model out, or plot its boundary.")
    reading = {name: options.pop(name) for name in asdict(ReadOptions()) if name in options}
    label, test = options.pop("label", None), None if kind in TESTED else options.pop("test", None)
    _refuse(options, "a saved model")
    model = load(path)
    if test:
        settings["test"] = model.open(test, **reading).read(), label
    if kind in ("curves", "pairs"):
        return [model]  # it knows its training rows' distribution
    if not data and kind in NEED_ROWS:
        raise InputError(f"A plot of {kind} needs rows. Name a data file after {path}.")
    return [model, model.open(data, **reading).read(), label] if data else [model]


def _refuse(options: Any, what: str) -> None:
    if options:
        option = min(options).replace("random_state", "seed").replace("_", "-")
        raise InputError(f"--{option} does not apply to {what}. Leave it out.")
