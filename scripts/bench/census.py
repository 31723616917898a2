"""Held-out scores on the census stand-in."""

import shutil

import foldwise
from foldwise.contest.derive import write_processed

from .contests import CENSUS
from .timing import FOLDWISE, command

RUNS = [
    "--features plain --model logistic",
    "--features plain --model generative",
    "",
    "--metric logloss",
]
COURSE_FILES = ["train.csv.gz", "test_no_label.csv.gz", "X_train", "Y_train", "X_test"]


def both_forms(scratch):
    folder = scratch / "census"
    if not folder.exists():
        write_processed(shutil.copytree(CENSUS, folder))
    return folder


def rows(scratch):
    out, entry = scratch / "out", scratch / "out" / "submission.csv"
    command(FOLDWISE, "submit", CENSUS, "--out", out, "--model", "trees")  # compiles the kernels
    paths = [*(both_forms(scratch) / name for name in COURSE_FILES), scratch / "entry.csv"]
    for name in ("hw2_logistic.sh", "hw2_generative.sh", "hw2_best.sh"):
        seconds, memory = command("bash", f"scripts/{name}", *paths, FOLDWISE_OUT=str(out))
        yield _row(name, "accuracy", _score(paths[-1], "accuracy"), seconds, memory)
    for options in RUNS:
        seconds, memory = command(FOLDWISE, "submit", CENSUS, "--out", out, *options.split())
        metric = "logloss" if "logloss" in options else "accuracy"
        yield _row(f"submit {options}".strip(), metric, _score(entry, metric), seconds, memory)
    empty_cache = {"NUMBA_CACHE_DIR": str(scratch / "kernels")}
    seconds, memory = command(FOLDWISE, "submit", CENSUS, "--out", out, **empty_cache)
    yield _row(
        "submit, first run (compiles)", "accuracy", _score(entry, "accuracy"), seconds, memory
    )


def _score(entry, metric):
    """On all the test rows; the Public and Private halves are of one size."""
    (standing,) = foldwise.score(entry, CENSUS / "solution.csv", metric)
    return (standing.public + standing.private) / 2


def _row(run, metric, score, seconds, memory):
    return {"run": run, "metric": metric, "held out": score, "seconds": seconds, "peak MB": memory}
