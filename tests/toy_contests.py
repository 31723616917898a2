"""Made-up contests with the usual awkward columns, as frames, tables and folders."""

import numpy as np
import pandas as pd
from studies import table_of


def toy_rows(rows=240, classes=2, seed=0):
    rng = np.random.default_rng(seed)
    size, weight = rng.normal(size=(2, rows)).round(3)
    colour = rng.integers(3, size=rows)
    score = 2 * size + np.abs(weight) + colour + rng.normal(size=rows)
    return pd.DataFrame(
        {
            "id": [f"{seed}_{row:05}" for row in range(rows)],
            "size": size,
            "weight": np.where(rng.random(rows) < 0.1, np.nan, weight),
            "amount": rng.choice([0, 0, 0, 15, 40, 250], rows),
            "colour": np.array(["red", "green", "blue"])[colour],
            "town": [f"town {code}" for code in rng.integers(90, size=rows)],
            "label": pd.qcut(score, classes, labels=False),
        }
    )


def toy_table(rows=240, classes=2, seed=0):
    frame = toy_rows(rows, classes, seed)
    numbers = {name: frame[name] for name in ("size", "weight", "amount")}
    categories = {name: pd.factorize(frame[name])[0] for name in ("colour", "town")}
    return table_of(numbers, categories), frame["label"].to_numpy(np.intp, copy=True)


def write_contest(folder, train=None, test=None):
    """The test rows' labels go to solution.csv."""
    train = toy_rows() if train is None else train
    test = toy_rows(80, seed=1) if test is None else test
    folder.mkdir(parents=True, exist_ok=True)
    train.to_csv(folder / "train.csv", index=False)
    test.drop(columns="label").to_csv(folder / "test.csv", index=False)
    usage = np.resize(["Public", "Private"], len(test))
    test[["id", "label"]].assign(Usage=usage).to_csv(folder / "solution.csv", index=False)
    return folder


GRADES = np.array([3, 4, 5, 6])
TASKS = {
    "yes/no": "auc",
    "labels": "f1-macro",
    "classes": "logloss",
    "top two": "map@2",
    "grades": "kappa",
    "amounts": "rmsle",
    "medians": "mae",
    "several yes/no": "auc",
    "several amounts": "rmse",
}
"""Every kind of task, with a metric that asks for it."""


def task_rows(task, rows=160, seed=0):
    """`toy_rows` with that task's target in `label` and, if it has several, in `other`."""
    frame = toy_rows(rows, 4, seed)
    rank, noise = frame["label"], np.random.default_rng(seed).normal(size=rows)
    amount = np.exp(0.5 * rank + 0.1 * noise).round(3)
    if task == "several yes/no":
        return frame.assign(label=rank // 2, other=(frame["size"] + noise / 2 < 0).astype(int))
    if task == "several amounts":
        return frame.assign(label=amount, other=(noise - 3 * frame["size"]).round(3))
    targets = {"yes/no": rank // 2, "grades": GRADES[rank], "amounts": amount, "medians": amount}
    return frame.assign(label=targets.get(task, np.array(["ant", "bee", "cat", "dog"])[rank]))


def targets_in(frame):
    return [name for name in ("label", "other") if name in frame]


def write_task(folder, task, train=None):
    """A contest whose contest.toml names the metric, two folds and plain features."""
    train, test = task_rows(task) if train is None else train, task_rows(task, 40, seed=1)
    folder.mkdir(parents=True, exist_ok=True)
    train.to_csv(folder / "train.csv", index=False)
    test.drop(columns=targets_in(test)).to_csv(folder / "test.csv", index=False)
    test[["id", *targets_in(test)]].to_csv(folder / "solution.csv", index=False)
    (folder / "contest.toml").write_text(
        f'metric = "{TASKS[task]}"\ntarget = {targets_in(test)}\nfolds = 2\nfeatures = "plain"\n'
    )
    return folder


def linear_model(task):
    return "linear" if TASKS[task] in ("kappa", "rmsle", "mae", "rmse") else "logistic"
