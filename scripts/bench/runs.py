"""Whole runs, as a user starts them: their time and memory as the rows and the classes grow."""

import json

import numpy as np
import pandas as pd

from . import generated
from .contests import CENSUS
from .timing import FOLDWISE, command, python_call


def rows(scratch, contests):
    out = scratch / "out"

    def row(task, *words):
        seconds, memory = command(*words)
        return {"task": task, "seconds": seconds, "peak MB": memory}

    def submit(task, folder, *options):
        measured = row(task, FOLDWISE, "submit", folder, "--out", out, *options)
        report = json.loads((out / "report.json").read_text())
        size = round((out / "model.npz").stat().st_size / 1e6, 1)
        return measured | {
            "model MB": str(size),
            "score": f"{report['metric']} {report['cv_score']:.4f}",
        }

    def predict(task, test):
        return row(
            task, FOLDWISE, "predict", out / "model.npz", test, "--out", scratch / "again.csv"
        )

    tiny = generated.write(generated.frame("tiny"), scratch / "tiny", 400)
    command("make", "submit", "ARGS=", f"DATA={tiny}", f"OUT={out}")  # may set up and compile
    yield submit("900 rows, command", tiny)
    yield row("900 rows, make", "make", "submit", "ARGS=", f"DATA={tiny}", f"OUT={out}")
    yield row("900 rows, Python", *python_call("submit", tiny, out))
    yield submit("census", CENSUS)
    yield predict("census, predict", CENSUS / "test_no_label.csv.gz")

    census = pd.read_csv(CENSUS / "train.csv.gz", dtype=str, keep_default_na=False)
    by_age = census[[*census.columns.drop("age"), "age"]]
    yield submit(
        "census, age by RMSE", generated.write(by_age, scratch / "age", 27_622), "--metric=rmse"
    )
    for name, table, options in (("", census, []), (", age by RMSE", by_age, ["--metric=rmse"])):
        tenfold = pd.concat([table] * 10).assign(id=np.arange(10 * len(table)))
        folder = generated.write(tenfold, scratch / f"tenfold{name}", 276_220)
        yield submit(f"census ten times over{name}", folder, *options)

    many = generated.write(generated.frame("26 classes")[:14_000], scratch / "26", 2000)
    yield submit("14,000 rows of 26 classes", many, "--metric=logloss")
    for classes in (100, 1000):
        folder = generated.write(generated.clusters(classes), scratch / str(classes), 2000)
        yield submit(f"5,000 rows of {classes} classes", folder, "--metric=logloss")
    if (contests / "leaf").is_dir():
        yield submit("leaf, 990 rows of 99 classes", contests / "leaf")
