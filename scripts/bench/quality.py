"""The default run's error on 30% held out, beside the recorded errors of its peers."""

from pathlib import Path

import numpy as np
import pandas as pd

from . import generated
from .held_out import AMOUNT_METRICS, CONTESTS, error, split
from .timing import FOLDWISE, command

AUTOGLUON = Path(__file__).with_name("autogluon_scores.csv")
SINGLE_MODELS = Path(__file__).with_name("single_model_scores.csv")


def rows(scratch, contests, options=()):
    autogluon = pd.read_csv(AUTOGLUON, index_col=0)
    singles = pd.read_csv(SINGLE_MODELS, index_col=0).min(axis=1)
    ratios = {}
    tiny = generated.write(generated.frame("tiny"), scratch / "tiny", 400)
    command(FOLDWISE, "submit", tiny, "--out", tiny / "out")  # compiles the kernels, if need be
    for name, contest in CONTESTS.items():
        if not (contests / name).is_dir():
            continue
        ours, seconds = measure(contests / name, scratch / name, options)
        theirs = autogluon.loc[name]
        is_classification = contest.metric not in {*AMOUNT_METRICS, "kappa", "map@3"}
        task = (
            "classification" if is_classification and len(contest.targets) == 1 else "other tasks"
        )
        group = f"{task}, {'tuned on' if contest.tuned_on else 'not tuned on'}"
        for key in (group, task):
            ratios.setdefault(key, []).append(ours / theirs["error"])
        yield {
            "contest": name + " †" * (not contest.tuned_on),
            "metric": contest.metric,
            "foldwise": ours,
            "seconds": seconds,
            "AutoGluon": theirs["error"],
            "its seconds": theirs["seconds"],
            "error ratio": f"{ours / theirs['error']:.3f}",
            "best single peer": singles.get(name),
        }
    for group, own in sorted(ratios.items()):
        yield {
            "contest": f"Geometric mean: {group}",
            "error ratio": f"{np.exp(np.log(own).mean()):.3f}",
        }


def measure(source, folder, options):
    """The error and the seconds of a whole command."""
    contest, (train, test) = CONTESTS[source.name], split(source)
    folder.mkdir()
    train.to_csv(folder / "train.csv", index_label="id")
    test.drop(columns=contest.targets).set_axis(len(train) + test.index).to_csv(
        folder / "test.csv", index_label="id"
    )
    targets = [f"--target={name}" for name in contest.targets]
    words = "submit", folder, "--out", folder / "out", "--id=id", f"--metric={contest.metric}"
    seconds, _ = command(FOLDWISE, *words, *targets, *options)
    entry = pd.read_csv(folder / "out" / "submission.csv", index_col=0)
    errors = [
        error(contest.metric, test[name], _predicted(entry, name, contest.metric, train[name]))
        for name in contest.targets
    ]
    return float(np.mean(errors)), seconds


def _predicted(entry, target, metric, labels):
    """The entry's columns for one target, as `error` takes them."""
    if metric == "map@3":
        return entry[target].str.split(expand=True)
    if metric not in ("auc", "logloss", "balanced-logloss"):
        return entry[target]
    if target in entry:  # in every contest here, the positive class sorts last
        return np.column_stack([1 - entry[target], entry[target]])
    return entry[sorted(labels.unique())].pipe(lambda p: p.div(p.sum(axis=1), axis=0))
