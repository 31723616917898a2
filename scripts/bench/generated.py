"""Contests of awkward shapes, made up from a seed."""

import numpy as np
import pandas as pd

# Rows, numbers, each category's levels, classes.
SHAPES = {
    "tiny": (900, 5, [2, 3, 9], 2),
    "tall": (542_560, 10, [2, 5, 9, 17, 24, 50], 2),
    "wide": (4000, 5000, [], 2),
    "many levels": (100_000, 4, [30, 300, 3000, 30_000], 2),
    "26 classes": (20_000, 16, [], 26),
}


def frame(name, seed=11):
    """Labels follow bends, steps and products of a few columns, and noise."""
    rows, numbers, categories, classes = SHAPES[name]
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((rows, numbers)).round(3)
    useful = X[:, :16]
    parts = [useful, np.abs(useful), useful > 0.5, useful * np.roll(useful, 1, axis=1) / 2]
    scores = sum(part @ rng.standard_normal((part.shape[1], classes)) for part in parts)
    scores = (scores - scores.mean(axis=0)) / scores.std() * (1.5 if classes == 2 else 5)
    table = pd.DataFrame(X).add_prefix("number_")
    for index, levels in enumerate(categories):
        codes = (levels * rng.random(rows) ** 3).astype(int)
        scores += rng.normal(0, 0.5, (levels, classes))[codes]
        table[f"category_{index}"] = np.char.add("level ", codes.astype(str))
    label = (scores + rng.gumbel(size=scores.shape)).argmax(axis=1)
    return pd.concat(
        [pd.Series(range(rows), name="id"), table, pd.Series(label, name="label")], axis=1
    )


def clusters(classes, rows=5000, seed=11):
    """Each class is a Gaussian cloud in 20 numbers."""
    rng = np.random.default_rng(seed)
    label = rng.permutation(rows) % classes
    X = rng.standard_normal((classes, 20))[label] + rng.standard_normal((rows, 20))
    table = pd.DataFrame(X.round(3)).add_prefix("number_")
    return table.assign(label=np.char.add("c", label.astype(str))).rename_axis("id").reset_index()


def write(table, folder, test_rows):
    """A contest folder: `table` to train on, and its first rows again to predict."""
    folder.mkdir()
    table.to_csv(folder / "train.csv", index=False)
    table.iloc[:test_rows, :-1].to_csv(folder / "test.csv", index=False)
    return folder
