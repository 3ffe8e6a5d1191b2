"""Put the end of a run into words, with what to do next."""

from typing import TYPE_CHECKING

from linsep.evaluation.estimate import FEWEST_ROWS
from linsep.model import Model
from linsep.wording import ENDINGS, counted

if TYPE_CHECKING:
    from linsep.workflow.run import Run


def ending(model: Model) -> str:
    unit = "epoch" if "shuffle" in model.parameters else "iteration"
    words = ENDINGS.get(model.training.get("stopped", ""), "has run {}")
    return words.format(counted(model.training.get("epochs", 0), unit))


def advice(run: "Run") -> str:
    """Only a proof calls rows inseparable. That training stopped shows nothing."""
    if not run.train_scores.wrong:
        return ""
    if run.model.plan.texts:
        return "Separability is not checked for text, where it says little. Go by the test accuracy."
    if kernel := run.model.planes.kernel:
        closer = (
            "a larger --gamma"
            if kernel.name == "rbf"
            else "a larger --degree"
            if kernel.coef0
            else "--coef0 1"
        )
        return f"Separability is left to `linsep check --kernel`. For a closer fit, try {closer}."
    multiclass, verdict, separable = run.model.planes.multiclass, run.verdict, run.separable
    if verdict is None or separable is None:
        still_open = "Whether the rows can be separated is open. `linsep check` looks for a proof."
        return still_open + (f" For fewer errors, {step}." if (step := _next_step(run)) else "")
    if "cutoff" in run.model.training:  # errors are then a choice
        return verdict.sentence(multiclass)
    if separable:
        return f"{verdict.sentence(multiclass)} {_how_to_separate(run)}"
    if not verdict.fit_intercept:
        return f"{verdict.sentence(multiclass)} A bias may help, which --no-fit-intercept rules out."
    if verdict.separable:
        return f"{verdict.sentence(multiclass)} With --multiclass joint, every row can be right."
    keep = " --keep best returns the best weights seen." if run.model.parameters.get("keep") == "last" else ""
    step = _next_step(run)
    return f"{verdict.sentence(multiclass)} Accept some errors{f', or {step}' if step else ''}.{keep}"


def _next_step(run: "Run") -> str:
    """How to get beyond a line. Empty if a search has been there already."""
    plan = run.model.plan
    if run.search:
        return ""
    if plan.indices:
        return "" if run.model.parameters.get("kernel") else "bend the boundary with --kernel rbf"
    if plan.lifts:
        return "let --auto choose the curves, pairs and penalty"
    if run.train_scores.rows < FEWEST_ROWS:
        return "add products of the columns with --degree 2"
    return "let --auto look for curves and pairs of columns"


def _how_to_separate(run: "Run") -> str:
    parameters = run.model.parameters
    if run.model.learner != "perceptron":
        return "This learner does not aim at that; --learner perceptron does."
    more = "more --epochs" if parameters["patience"] is None else "--patience none and more --epochs"
    if run.model.training["stopped"] == "epoch_limit":
        more = "more --epochs"
    if parameters["scale"] is None:
        return f"To get there, allow {more}; --scale standard often shortens the way."
    return f"To get there, allow {more}, though a closer fit may do no better on new rows."
