"""Watch the line and the weights move, and keep the best weights. After J. Forsyth's perceptron article.

Each table with two features becomes an animation; each wider one is tested on held-out rows.
"""

import argparse
from pathlib import Path

import polars as pl

import linsep
from linsep import plot

POCKET = {"keep": "best", "patience": 20, "epochs": 100, "learning_rate": 0.1, "scale": "minmax"}
# From a start at 0, XOR's updates cancel and leave no line to watch. Small steps from elsewhere do not.
START = {"init": [4, -3], "init_bias": -0.5}
SLOWLY = {**START, "learning_rate": 0.04, "margin": 0, "scale": "standard", "epochs": 18}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument(
    "tables", nargs="*", default=["and", "xor", "iris"], help="such as ex_2.arff or vote.arff"
)
parser.add_argument("--label", help="the label's name or number, if it is not the last column")
arguments = parser.parse_args()

for table in arguments.tables:
    name, options = Path(table).stem, {"label": arguments.label, "multiclass": "ovo", **POCKET}
    run = linsep.train(table, holdout=0, **options)
    if is_flat := run.model.plan.n_features == 2:
        run = linsep.train(table, holdout=0, **options | SLOWLY)
    print(f"{name}: {run.ending}; {run.train_scores.wrong} wrong")
    plot.weights(run, by_step=is_flat).save(f"lesson6_{name}_weights.png")
    if is_flat:
        plot.animation(run, frames=30).save(f"lesson6_{name}.gif")
        continue
    for repeats in 5, 50:
        accuracy = linsep.train(table, holdout=0.3, repeats=repeats, **options).test_accuracy
        print(f"  mean test accuracy over {repeats} splits: {accuracy:.1%}")
    for effect in run.model.strongest(3):
        print(f"  {effect.feature} points to {effect.favours}")
    plot.strongest(run).save(f"lesson6_{name}_strongest.png")

patients = pl.DataFrame({"pressure": [100, 150, 120, 130], "BMI": [80, 100, 90, 60], "ill": list("NYNN")})
run = linsep.train(patients, holdout=0, **POCKET)
print(f"patients: {run.ending}; {run.train_scores.wrong} wrong")
print(f"  pressure 125 and BMI 105 give {run.model.predict_one([125, 105])}")
plot.regions(run).save("lesson6_patients.png")
