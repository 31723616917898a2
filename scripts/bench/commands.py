"""`submit --model trees` and `predict` as whole processes, beside a LightGBM script."""

import json
import sys
from pathlib import Path

from . import generated
from .contests import CENSUS, load
from .model_peers import booster_settings
from .timing import FOLDWISE, command, race

PEER = [sys.executable, Path(__file__).with_name("peer_script.py")]


def rows(scratch):
    # Untimed, as it may set up .venv and compile the trees.
    command("make", "submit", f"OUT={scratch / 'out'}", "ARGS=--model trees")
    yield from _races("census", CENSUS, "train.csv.gz", "test_no_label.csv.gz", scratch / "out")
    for name, (count, *_) in generated.SHAPES.items():
        folder = generated.write(generated.frame(name), scratch / name, count // 2)
        yield from _races(name, folder, "train.csv", "test.csv", scratch / "out")


def _races(name, folder, train, test, out):
    contest, test = load(folder), folder / test
    columns = contest.train.columns
    width = len(columns.numbers) + len(columns.categories)
    settings = booster_settings(len(contest.y), width, len(contest.classes))
    settings = json.dumps(settings | {"categories": columns.categories})
    repeats = 3 if len(contest.y) < 1000 else 1

    def seconds(*words, repeats=repeats):
        return command(*words, repeats=repeats)[0]

    def call(function, *paths, options=""):
        arguments = ", ".join(json.dumps(str(path)) for path in paths)
        return sys.executable, "-c", f"import foldwise; foldwise.{function}({arguments}{options})"

    ours = {
        "command": seconds(FOLDWISE, "submit", folder, "--out", out, "--model", "trees"),
        "make": seconds("make", "submit", f"DATA={folder}", f"OUT={out}", "ARGS=--model trees"),
        "Python": seconds(*call("submit", folder, out, options=", model='trees'")),
    }
    theirs = seconds(*PEER, "submit", folder / train, test, out, settings)
    loss = json.loads((out / "report.json").read_text())["entries"][0]["log_loss"]
    peer_loss = json.loads((out / "peer.json").read_text())
    yield _row(f"{name}, submit", ours, theirs, f"; log loss: ours {loss:.4f}, its {peer_loss:.4f}")

    model, entry = out / "model.npz", out / "again.csv"
    ours = {
        "command": seconds(FOLDWISE, "predict", model, test, "--out", entry, repeats=3),
        "Python": seconds(*call("predict", model, test, entry), repeats=3),
    }
    yield _row(f"{name}, predict", ours, seconds(*PEER, "predict", test, out, repeats=2))


def _row(task, ours, theirs, quality=""):
    others = ", ".join(
        f"{way} {seconds:.3g} s" for way, seconds in ours.items() if way != "command"
    )
    return race(task, ours["command"], "LightGBM script", theirs, others + quality)
