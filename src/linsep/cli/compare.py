"""linsep compare"""

from typing import TYPE_CHECKING, Any

import click

from linsep.cli.notices import progress
from linsep.cli.options import (
    Command,
    column_options,
    data_argument,
    json_option,
    names_in,
    parameter_options,
    reading_options,
    shared,
)

if TYPE_CHECKING:
    from linsep.evaluation.comparison import Comparison


@click.command("compare", cls=Command)
@data_argument
@shared(
    "Options", "--learners", "A,B", "Compare only these learners.", parse=lambda text: names_in(text.lower())
)
@shared("Options", "--folds", "N", "How many folds: 5 unless given.", type=int)
@json_option
@column_options
@parameter_options
@reading_options
def command(data: list[str], as_json: bool, options: dict[str, Any]) -> None:
    """Run every learner on the same folds.

    A learner's option goes to each learner that has it.
    """
    from linsep.cli.output import print_json
    from linsep.evaluation.comparison import compare

    with progress():
        comparison = compare(data, **options)
    if as_json:
        print_json(comparison.to_dict())
    else:
        _print(comparison)


def _print(comparison: "Comparison") -> None:
    from linsep.cli.output import Page, table
    from linsep.cli.sections import add_data
    from linsep.wording import percent

    page, corpus, rows = Page(), comparison.corpus, []
    add_data(page, corpus.name, corpus.labels, corpus.plan, corpus.findings)
    page.gap()
    for entry in comparison:
        if (scores := entry.scores) and (seconds := entry.seconds) is not None:
            spread = "" if scores.spread is None else f"± {100 * scores.spread:.1f}"
            time = f"{seconds:.2f} s" if seconds >= 1 else f"{1000 * seconds:.1f} ms"
            rows.append(
                [entry.name, percent(scores.accuracy), spread, percent(scores.balanced_accuracy), time]
            )
    rows.append(["(largest class)", percent(comparison.to_dict()["baseline"])])
    page.add(
        f"{comparison.folds} folds", table(["learner", "accuracy", "spread", "balanced", "time a fit"], rows)
    )
    for entry in comparison:
        if entry.error:
            page.add("Failed", f"{entry.name}: {entry.error}")
    page.print()
