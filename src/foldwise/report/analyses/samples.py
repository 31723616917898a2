"""Bounded, seeded samples, so that an analysis costs about the same at any size."""

from dataclasses import replace

import numpy as np

from foldwise.columns.table import Table
from foldwise.training.study import Study

_FEWEST_ROWS = 300  # below this, a sample says too little, however wide the rows
_MANY_ROWS = 20_000  # above this, two folds give a steady score


def sample(rows: np.ndarray | int, most: int, seed: int) -> np.ndarray:
    """Up to `most` of the given rows, or of `range(rows)`, in order."""
    count = rows if isinstance(rows, int) else len(rows)
    return np.sort(np.random.default_rng(seed).choice(rows, min(most, count), replace=False))


def affordable_rows(table: Table, cells: int, most: int) -> int:
    """How many of a table's rows hold about `cells` values."""
    width = (table.numbers.size + table.codes.size) / len(table)
    return int(np.clip(cells / max(width, 1), _FEWEST_ROWS, most))


def scored_once(study: Study) -> np.ndarray:
    """The first repeat's places in the out-of-fold arrays. Later repeats are not new rows."""
    return np.flatnonzero(study.oof_repeat == 0)


def own_rows(study: Study) -> np.ndarray:
    """The contest's own training rows, as far as the folds score them. Extra rows never are."""
    return study.oof_rows[scored_once(study)]


def first_folds(study: Study) -> Study:
    """The study on as few of its folds as give a steady score, for extra fits."""
    return replace(study, splits=study.splits[: 2 if len(study.y) > _MANY_ROWS else 5])
