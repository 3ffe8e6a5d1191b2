"""A `Run` as one HTML page that works offline."""

import html
from pathlib import Path

from linsep.views.geometry import looks_of
from linsep.views.player import Scene, render, replay
from linsep.views.report.facts import facts, view_notes
from linsep.views.report.figures import figures
from linsep.views.report.run import Run
from linsep.views.report.words import words


def report_html(run: Run) -> str:
    """Under 3 MB: the replay and the figures each have an allowance, and every list has a longest length."""
    sample, plan = run.train_sample, run.model.plan
    scene = Scene.sampled(run.model.planes, sample.X, sample.y, plan.feature_names, sample.total, plan)
    scene.looks = looks_of(run.model.labels)
    played = replay(run.learner, run.record, scene)
    played["notes"] += view_notes(run, scene)
    data = {"backdrop": scene.backdrop(), "replay": played}
    return render(
        Path(__file__).parent / "assets", data, **facts(run), figures=figures(run), words=words(run)
    )


def notebook_html(run: Run) -> str:
    """The report in a sandboxed frame, where it and the notebook cannot touch each other's styles or keys."""
    style = "width: 100%; height: 760px; border: 0; resize: vertical"
    page = html.escape(report_html(run), quote=False).replace("'", "&#39;")
    return f"<iframe title='linsep report' sandbox='allow-scripts' style='{style}' srcdoc='{page}'></iframe>"
