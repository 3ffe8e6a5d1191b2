"""How well the scores rank the rows, what their probabilities are worth, and what a cutoff trades."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from linsep.errors import InputError
from linsep.evaluation.metrics import Metrics, wilson_interval
from linsep.evaluation.ranking import Curve
from linsep.views.geometry import colour, marker
from linsep.views.plots.canvas import Drawing, add_caption, add_legend, ink, name_axes, panels, set_title
from linsep.views.plots.subject import Subject
from linsep.views.plots.text import legend_labels
from linsep.views.text import short_names
from linsep.wording import counted

SIZE = (4.4, 3.9)
MOST_CLASSES = 10
MOST_BANDS, BAND_ROWS = 10, 20  # of a calibration plot; and the fewest rows in each
CORNERS = 500  # more would not show
RARE = 0.05  # below this share, the cutoffs of interest lie so near 0 that they need a log scale
SLOT = 0.01  # lift among a smaller share of the rows is mostly noise


class Shown(NamedTuple):
    """One class against the rest."""

    look: int
    curve: Curve
    style: dict[str, Any]


def roc(model: Any, X: Any = None, y: Any = None, *, ax: Any = None, figure: Any = None) -> Drawing:
    """Recall against the false alarm rate, over all cutoffs: on X and y, or on a run's test rows."""
    metrics, looks, note = _metrics(model, X, y)
    drawing = panels(ax, figure, size=SIZE)
    for shown in _classes(metrics, looks):
        _line(
            drawing, np.append(0, shown.curve.false_alarm_rate), np.append(0, shown.curve.recall), shown.style
        )
    _guide(drawing, [0, 1], [0, 1], "chance")
    if here := _at_cutoff(metrics):
        _mark(drawing, here.false_alarm_rate, here.recall)
    title = f"{_whose(metrics, 'AUC')}: {metrics.auc:.3f}"
    return _finish(drawing, title, "false alarms, as a share of the other rows", "recall", note)


def precision_recall(
    model: Any, X: Any = None, y: Any = None, *, ax: Any = None, figure: Any = None
) -> Drawing:
    """Precision against recall, over all cutoffs. It shows a rare class better than `roc` does."""
    metrics, looks, note = _metrics(model, X, y)
    drawing = panels(ax, figure, size=SIZE)
    for shown in _classes(metrics, looks):
        curve, steps = shown.curve, {"drawstyle": "steps-pre", **shown.style}
        _line(drawing, np.append(0, curve.recall), np.append(curve.precision[0], curve.precision), steps)
    if len(metrics.classes) == 2:
        _guide(drawing, [0, 1], [curve.precision[-1]] * 2, "chance")
    if here := _at_cutoff(metrics):
        _mark(drawing, here.recall, here.precision)
    title = f"{_whose(metrics, 'average precision')}: {metrics.average_precision:.3f}"
    return _finish(drawing, title, "recall", "precision", note)


def lift(model: Any, X: Any = None, y: Any = None, *, ax: Any = None, figure: Any = None) -> Drawing:
    """How many times as common a class is among the highest scores as among all rows."""
    metrics, looks, note = _metrics(model, X, y)
    drawing, shares, tenths = panels(ax, figure, size=SIZE), np.arange(SLOT, 1 + SLOT / 2, SLOT), []
    for shown in _classes(metrics, looks):
        flagged, found = np.append(0, shown.curve.flagged), np.append(0, shown.curve.recall)
        _line(drawing, shares, np.interp(shares, flagged, found) / shares, shown.style)
        tenths.append(np.interp(0.1, flagged, found) / 0.1)
    _guide(drawing, [0, 1], [1, 1], "chance")
    if (here := _at_cutoff(metrics)) and here.flagged >= SLOT:
        _mark(drawing, here.flagged, here.recall / here.flagged)
    title = f"{_whose(metrics, 'lift')} in the top tenth: {np.mean(tenths):.1f}×"
    _finish(drawing, title, "share of the rows, highest scores first", "lift", note)
    drawing.ax.yaxis.set_major_formatter("{x:g}×")
    return drawing


def calibration(model: Any, X: Any = None, y: Any = None, *, ax: Any = None, figure: Any = None) -> Drawing:
    """The share of rows in a class against the probability that the model gave it, for bands of rows."""
    metrics, looks, note = _metrics(model, X, y)
    if metrics.log_loss is None:
        raise InputError("This model has no probabilities to draw. Train it with --calibrate.")
    drawing, largest = panels(ax, figure, size=SIZE), 0.0
    for shown in _classes(metrics, looks):
        given, observed, rows = _bands(metrics, shown.curve)
        drawing.ax.plot(given, observed, marker=marker(shown.look), markersize=4.5, **shown.style)
        largest = max(largest, given.max(), observed.max())
        if len(metrics.classes) == 2:
            drawing.ax.vlines(given, *wilson_interval(observed, rows), color=shown.style["color"], alpha=0.4)
            note += " The bars are 95% intervals."
    _guide(drawing, [0, largest], [0, largest], "calibrated")
    name = _second(metrics) if len(metrics.classes) == 2 else "the class"
    return _finish(
        drawing, f"Log-loss: {metrics.log_loss:.3f}", f"probability of {name}", "observed share", note
    )


def cutoff(model: Any, X: Any = None, y: Any = None, *, ax: Any = None, figure: Any = None) -> Drawing:
    """Recall, precision and the share of rows flagged, for each cutoff between two classes."""
    metrics, _, note = _metrics(model, X, y)
    if len(metrics.classes) != 2:
        raise InputError("A cutoff parts two classes. Choose them with --positive or --classes.")
    drawing, curve = panels(ax, figure, size=SIZE), metrics.rankings[0].curve()
    has_probabilities = metrics.log_loss is not None
    # The model's own cutoff is a score of 0.
    places = np.append(curve.thresholds, 0)
    *_, own = places = metrics.probabilities(places) if has_probabilities else places
    series = {"recall": curve.recall, "precision": curve.precision, "rows flagged": curve.flagged}
    for number, (name, shares) in enumerate(series.items()):
        style = {"color": colour(number), "linestyle": ("-", "--", "-.")[number], "drawstyle": "steps-post"}
        _line(drawing, places[:-1], shares, {"label": name, **style})
    _guide(drawing, [own, own], [0, 1], "the model's cutoff")
    unit, title = "probability" if has_probabilities else "score", f"Flagging {_second(metrics)}"
    _finish(drawing, title, f"cutoff, as a {unit}", "share", note)
    if not has_probabilities:
        drawing.ax.xaxis.set_major_formatter("{x:g}")
    elif (rate := curve.precision[-1]) < RARE:
        drawing.ax.set(xscale="log", xlim=(max(min(places.min(), rate / 2), rate / 100), 1))
        drawing.ax.xaxis.set_major_formatter(_as_percent)
    return drawing


def _metrics(model: Any, X: Any, y: Any) -> tuple[Metrics, list[int], str]:
    subject = Subject.of(model, X, y)
    metrics, note = subject.metrics(X, y)
    if len(metrics.fits) > 1:
        note += " This is the first fit."
    metrics = metrics.fits[0] if metrics.fits else metrics
    if metrics.auc is None:
        raise InputError("This picture needs rows of at least two classes.")
    if len(metrics.rankings) > MOST_CLASSES:
        note += f" Of {counted(len(metrics.classes), 'class')}, those with the lowest AUC are drawn."
    return metrics, subject.classes.looks, note.strip()


def _classes(metrics: Metrics, looks: list[int]) -> Iterator[Shown]:
    codes = [1] if len(metrics.classes) == 2 else range(len(metrics.classes))
    ranked = {
        code: ranking for code, ranking in zip(codes, metrics.rankings, strict=True) if ranking.has_both_sides
    }
    labels = legend_labels(metrics.classes)
    for place, code in enumerate(sorted(sorted(ranked, key=lambda code: ranked[code].auc)[:MOST_CLASSES])):
        style = {"color": colour(looks[code] if len(codes) <= MOST_CLASSES else place), "label": labels[code]}
        yield Shown(looks[code], ranked[code].curve(), style)


def _second(metrics: Metrics) -> str:
    return f"“{short_names(metrics.classes, 28)[1]}”"


def _whose(metrics: Metrics, figure: str) -> str:
    if len(metrics.classes) > 2:
        return f"Mean {figure}"
    return f"{figure[0].upper()}{figure[1:]} for {_second(metrics)}"


class Point(NamedTuple):
    recall: float
    precision: float
    false_alarm_rate: float
    flagged: float


def _at_cutoff(metrics: Metrics) -> Point | None:
    """Where a two-class model stands, if it flags any row."""
    if len(metrics.classes) != 2 or not metrics.mass[:, 1].any():
        return None
    (passed, false_alarms), (missed, hits) = metrics.mass / metrics.mass.sum()
    flagged = hits + false_alarms
    return Point(hits / (hits + missed), hits / flagged, false_alarms / (false_alarms + passed), flagged)


def _bands(metrics: Metrics, curve: Curve) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each band of probabilities: their mean, the share of its rows in the class, and their number."""
    weights, hits = np.diff(curve.flagged, prepend=0), np.diff(curve.recall * curve.precision[-1], prepend=0)
    chances = metrics.probabilities(curve.thresholds)
    # Bands hold as many rows each, counting for more those that are expected in the class. Otherwise
    # a rare class would have one point for all its high probabilities.
    size = weights + weights * chances / (np.sum(weights * chances) or 1)
    count = np.clip(metrics.rows // BAND_ROWS, 2, MOST_BANDS)
    band = np.unique(((size.cumsum() - size / 2) / size.sum() * count).astype(int), return_inverse=True)[1]
    share = np.bincount(band, weights)
    observed = (np.bincount(band, hits) / share).clip(0, 1)
    return np.bincount(band, weights * chances) / share, observed, share * metrics.effective_rows


def _line(drawing: Drawing, across: np.ndarray, up: np.ndarray, style: dict[str, Any]) -> None:
    """Keep one corner for each short stretch of the way."""
    moves = sum(np.abs(np.diff(values, prepend=values[0])) / (np.ptp(values) or 1) for values in (across, up))
    way = np.cumsum(moves)
    kept = np.diff(np.floor(way * CORNERS / (way[-1] or 1)), prepend=-1) > 0
    kept[:-1] |= kept[1:]  # both ends of a long stretch
    kept[-1] = True
    drawing.ax.plot(across[kept], up[kept], linewidth=1.6, **style)


def _guide(drawing: Drawing, across: list[float], up: list[float], label: str) -> None:
    drawing.ax.plot(across, up, ":", color=ink(), linewidth=1, alpha=0.7, label=label)


def _mark(drawing: Drawing, across: float, up: float) -> None:
    drawing.ax.plot(across, up, "o", color=ink(), markersize=5.5, label="the model's cutoff")


def _as_percent(share: float, _: int) -> str:
    return f"{100 * share:g}%"


def _finish(drawing: Drawing, title: str, across: str, up: str, note: str) -> Drawing:
    ax = drawing.ax
    ax.update_datalim([(0, 0)])
    ax.autoscale_view()
    for axis in ax.xaxis, ax.yaxis:
        axis.set_major_formatter(_as_percent)
    ax.grid(alpha=0.25)
    name_axes(ax, across, up)
    set_title(ax, title)
    add_legend(drawing, below=True)
    add_caption(drawing, note)
    return drawing
