"""Faults in the data that show without fitting a model."""

from typing import Any

import numpy as np
from scipy import sparse

from foldwise.columns.table import UNSEEN, Table
from foldwise.contest.sheet import listed
from foldwise.features.access import commonest, level_counts, slabs
from foldwise.models.matrices import dense
from foldwise.report.analyses.samples import affordable_rows, sample
from foldwise.training.crossval import Study

Check = dict[str, Any]

_GIVEAWAY = 0.8
_FEWEST_ROWS = 30
_SAMPLED_CELLS = 1_000_000
_SPARSE_COLUMNS = 1000
_NOTABLE_SHARE = 0.02


def check(status: str, text: str, **figures: Any) -> Check:
    """`status` is "ok", "note", "warning" or "skipped"."""
    return {"status": status, "text": text, **figures}


def column_strengths(study: Study) -> np.ndarray:
    """How far each column alone tells the class, the numbers first: 0 is chance and 1 is fully.

    With the rows sorted by such a column, neighbours share their class. The classes are sampled
    evenly, so that a rare one counts.
    """
    table, seed = study.table, study.settings.seed
    each = max(affordable_rows(table, _SAMPLED_CELLS, 3000) // study.n_classes, 10)
    rows = [sample(np.flatnonzero(study.y == k), each, seed) for k in range(study.n_classes)]
    shuffled = np.random.default_rng(seed).permutation(np.concatenate(rows))
    table, y = table.take(shuffled), study.y[shuffled]
    width = table.numbers.shape[1]
    numbers = np.arange(width)
    if not isinstance(table.numbers, np.ndarray):
        numbers = commonest(np.bincount(table.numbers.indices), 1, _SPARSE_COLUMNS)
    values = np.vstack([dense(table.numbers[:, numbers]).T, table.codes.T])
    in_order = y[np.argsort(values, axis=1)]
    agreement = np.mean(in_order[:, 1:] == in_order[:, :-1], axis=1)
    chance = np.sum((np.bincount(y) / len(y)) ** 2)
    strengths = np.zeros(width + table.codes.shape[1])
    strengths[np.append(numbers, np.arange(width, len(strengths)))] = agreement - chance
    return strengths / (1 - chance)


def giveaway(study: Study, strengths: np.ndarray) -> Check:
    if len(study.y) < _FEWEST_ROWS:
        return check("skipped", "There are too few rows to tell.")
    names = [*study.table.columns.numbers, *study.table.columns.categories]
    found = [names[column] for column in np.flatnonzero(strengths >= _GIVEAWAY)]
    if not found:
        return check("ok", "No column tells the class on its own.", columns=[])
    return check(
        "warning",
        f"The class can almost be read from {listed(found)} alone. If that was recorded after "
        "the outcome, or is made from it, leave it out with --drop.",
        columns=found,
    )


def duplicates(study: Study, test: Table | None) -> Check:
    """Copies flatter a score only if the test rows have fewer of them than the folds do."""
    keys = _row_keys(study.table)
    distinct, kind = np.unique(keys, return_inverse=True)
    copied = np.concatenate(
        [
            np.isin(kind[split.validation], kind[split.training], kind="table")
            for split in study.splits
            if split.repeat == 0
        ]
    )
    test_share = None
    if test is not None:
        test_keys = np.sort(_row_keys(test))
        nearest = distinct.take(np.searchsorted(distinct, test_keys), mode="clip")
        test_share = np.mean(nearest == test_keys)
    figures = {"rows": copied.sum(), "share": copied.mean(), "test_share": test_share}
    if not copied.any():
        return check("ok", "No scored row has a copy among its fold's training rows.", **figures)
    text = (
        f"{copied.sum():,} of the scored rows ({copied.mean():.1%}) had a row with the same "
        "features among their fold's training rows"
    )
    text += "." if test_share is None else f", against {test_share:.1%} of the test rows."
    if copied.mean() - (test_share or 0) < _NOTABLE_SHARE:
        return check("note", f"{text} That should not flatter the score.", **figures)
    advice = "If they are repeated records, the score is too kind: remove them, or use --group."
    return check("warning", f"{text} {advice}", **figures)


def unseen_levels(train: Table, test: Table | None) -> Check:
    """New levels are to be expected about as often as training has levels of one row."""
    if test is None:
        return check("skipped", "There are no test rows.")
    shares = np.mean(test.codes == UNSEEN, axis=0)
    found = []
    for column in np.argsort(-shares, kind="stable")[: np.count_nonzero(shares)].tolist():
        expected = np.sum(level_counts(train, column) == 1) / len(train)
        luck = 3 * np.sqrt(expected * (1 - expected) * (1 / len(test) + 1 / len(train)))
        surprising = shares[column] > expected + luck + _NOTABLE_SHARE
        name = train.columns.categories[column]
        found.append({"name": name, "share": shares[column], "surprising": surprising})
    if not found:
        return check("ok", "Every level in the test rows also occurs in training.", columns=[])
    worst = [one for one in found if one["surprising"]]
    named = ", ".join(
        f"{one['name']!r} ({one['share'] * len(test):,.0f} of {len(test):,} rows)"
        for one in (worst or found)[:3]
    )
    text = f"Test rows have levels that training lacks{', most' * (len(found) > 3)} in {named}."
    if worst:
        advice = "That is more than the folds met. Look for a change of spelling, or use --drop."
        return check("warning", f"{text} {advice}", columns=found)
    return check("note", f"{text} The folds met about as many, so the score holds.", columns=found)


def _row_keys(table: Table) -> np.ndarray:
    """A 64-bit hash of each row: its cells' bits times a random odd number for each column."""
    width = table.numbers.shape[1]
    rng = np.random.default_rng(0)
    odd = rng.integers(2**63, size=width + table.codes.shape[1], dtype=np.uint64) * 2 + 1
    numbers, keys = table.numbers, np.zeros(len(table), np.uint64)
    if isinstance(numbers, np.ndarray):
        for slab in slabs(*numbers.shape):
            keys += np.einsum("ij,j->i", _bits(numbers[:, slab]), odd[:width][slab])
    else:
        bits = _bits(numbers.data), numbers.indices, numbers.indptr
        keys += sparse.csr_array(bits, numbers.shape) @ odd[:width]
    for codes, factor in zip(table.codes.T, odd[width:], strict=True):
        keys += codes.astype(np.uint64) * factor
    return keys


def _bits(values: np.ndarray) -> np.ndarray:
    bits = np.add(values, 0.0, dtype=np.float64).view(np.uint64)  # adding 0 turns -0 into 0
    bits ^= bits >> 32  # round numbers differ in their high bits only
    return bits
