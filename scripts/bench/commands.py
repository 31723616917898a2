"""`submit --model trees` and `predict` as whole processes, beside a LightGBM script."""

import json
import sys
from pathlib import Path

from foldwise.models.losses import LOSSES
from foldwise.models.trees.defaults import suited_settings

from . import generated
from .contests import CENSUS, load
from .timing import FOLDWISE, command, race

PEER = [sys.executable, Path(__file__).with_name("peer_script.py")]


def rows(scratch):
    yield from _races("census", CENSUS, "train.csv.gz", "test_no_label.csv.gz", scratch / "out")
    for name in ("tiny", "wide"):
        folder = generated.write(generated.frame(name), scratch / name, 400)
        yield from _races(name, folder, "train.csv", "test.csv", scratch / "out")


def _booster_settings(rows, columns):
    """Our learning rate, share of columns and bins, under LightGBM's names."""
    ours = suited_settings(rows, columns, 1, LOSSES["logistic"])
    return {
        "learning_rate": ours["learning_rate"],
        "colsample_bytree": ours["column_share"],
        "max_bin": ours["max_bins"],
        "n_estimators": ours["rounds"],
        "early_stopping_rounds": 30,
        "max_depth": 6,
        "reg_lambda": 5,
        "n_jobs": 1,
    }


def _races(name, folder, train, test, out):
    contest, test = load(folder), folder / test
    columns = contest.train.columns
    width = len(columns.numbers) + len(columns.categories)
    settings = _booster_settings(len(contest.y), width)
    settings = json.dumps(settings | {"categories": columns.categories})
    repeats = 3 if len(contest.y) < 1000 else 1

    def seconds(*words):
        return command(*words, repeats=repeats)[0]

    ours = seconds(
        FOLDWISE, "submit", folder, "--out", out, "--model", "trees", "--metric=accuracy"
    )
    theirs = seconds(*PEER, "submit", folder / train, test, out, settings)
    loss = json.loads((out / "report.json").read_text())["entries"][0]["log_loss"]
    peer_loss = json.loads((out / "peer.json").read_text())
    quality = f"log loss: ours {loss:.4f}, its {peer_loss:.4f}"
    yield race(f"{name}, submit", ours, "LightGBM script", theirs, quality)
    ours = seconds(FOLDWISE, "predict", out / "model.npz", test, "--out", out / "again.csv")
    yield race(f"{name}, predict", ours, "LightGBM script", seconds(*PEER, "predict", test, out))
