"""Whole runs, as a user starts them: their time and memory as the input grows."""

import json
import sys

import numpy as np
import pandas as pd

from . import generated
from .contests import CENSUS
from .timing import FOLDWISE, command


def rows(scratch, folders):
    out = scratch / "out"

    def row(task, *words, repeats=1):
        seconds, memory = command(*words, repeats=repeats)
        return {"task": task, "seconds": seconds, "peak MB": memory}

    def submit(task, folder, *options, repeats=1):
        return row(task, FOLDWISE, "submit", folder, "--out", out, *options, repeats=repeats)

    def predict(task, test):
        return row(
            task, FOLDWISE, "predict", out / "model.npz", test, "--out", scratch / "again.csv"
        )

    yield row("import pandas", sys.executable, "-c", "import pandas", repeats=9)
    yield row("foldwise --help", FOLDWISE, "--help", repeats=9)
    tiny = generated.write(generated.frame("tiny"), scratch / "tiny", 400)
    for folder in [tiny, *(one for one in folders if one.name == "titanic")]:
        call = (
            f"import foldwise; foldwise.submit({json.dumps(str(folder))}, {json.dumps(str(out))})"
        )
        yield submit(f"{folder.name}, command", folder, repeats=3)
        yield row(
            f"{folder.name}, make",
            "make",
            "submit",
            "ARGS=",
            f"DATA={folder}",
            f"OUT={out}",
            repeats=3,
        )
        yield row(f"{folder.name}, Python", sys.executable, "-c", call, repeats=3)
    yield submit("census", CENSUS)
    yield predict("census, predict", CENSUS / "test_no_label.csv.gz")
    yield submit("census, --full-report", CENSUS, "--full-report")

    census = pd.read_csv(CENSUS / "train.csv.gz", dtype=str, keep_default_na=False)
    tenfold = pd.concat([census] * 10).assign(id=np.arange(10 * len(census)))
    folder = generated.write(tenfold, scratch / "tenfold", 276_220)
    (folder / "contest.toml").write_bytes((CENSUS / "contest.toml").read_bytes())
    yield submit("census ten times over", folder)
    yield predict("census ten times over, predict", folder / "test.csv")
    yield submit("census ten times over, --features plain", folder, "--features", "plain")

    for name in ("wide", "many levels", "26 classes"):
        yield submit(name, generated.write(generated.frame(name), scratch / name, 2000))
    rng = np.random.default_rng(0)
    codes = rng.permutation(1_200_000) % 1_000_000
    number = rng.standard_normal(len(codes)).round(3)
    label = (number + rng.logistic(size=len(codes)) > 0).astype(int)
    table = pd.DataFrame(
        {"visitor": np.char.add("v", codes.astype(str)), "x": number, "label": label}
    )
    yield submit("a million levels", generated.write(table, scratch / "million", 2000))
