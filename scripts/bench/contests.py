"""The public data sets of the benchmarks, split into training rows and held-out rows."""

from pathlib import Path

import numpy as np
import pandas as pd

from foldwise.contest.config import resolve_settings
from foldwise.contest.load import load_contest
from foldwise.training.folds import holdout_rows

from . import generated

CENSUS = Path("data/census")

# A folder's name, and the options that it needs.
PUBLIC = {
    "titanic": {},
    "rainfall-s5e3": {},
    "bank-marketing": {},
    "spaceship-titanic": {},
    "obesity-s4e2": {},
    "shelter-animals": {},
    "amazon-access": {},
    "a9a": {},
    "mnist-5k": {"header": False},
    "census-full": {"header": False, "drop": ["column 25"]},  # a survey weight
}


def load(folder, **options):
    needed = PUBLIC.get(folder.name, {}) if isinstance(folder, Path) else {}
    return load_contest(folder, resolve_settings(folder, needed | options))


def every_shape():
    """Yield (name, contest) for census and each generated input."""
    yield "census", load(CENSUS)
    for name in generated.SHAPES:
        yield name, load(generated.frame(name))


def held_out(folder):
    """Yield (train, y, test, y_test): the published split if its answers are known, and otherwise
    30% of the training file, drawn several times for a small one.
    """
    contest = load(folder)
    answers = _answers(folder)
    if answers is not None:
        yield contest.train, contest.y, contest.test, answers
        return
    rows = len(contest.y)
    for seed in range(5 if rows < 5000 else 3 if 5000 < rows < 10_000 else 1):
        kept, held = holdout_rows(contest.y, 0.3, seed)
        yield contest.train.take(kept), contest.y[kept], contest.train.take(held), contest.y[held]


def _answers(folder):
    if (folder / "solution.csv").exists():
        return pd.read_csv(folder / "solution.csv")["label"].to_numpy()
    if folder.name == "a9a":
        return (np.loadtxt(folder / "a9a.t", usecols=0) > 0).astype(int)
    if folder.name == "census-full":
        labels = pd.read_csv(folder / "census-income.test.gz", header=None).iloc[:, -1]
        return labels.str.contains("+", regex=False).to_numpy(int)
    return None
