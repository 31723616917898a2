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
