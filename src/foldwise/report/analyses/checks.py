"""Faults in the data that show without fitting a model."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from foldwise.columns.drift import Drift
from foldwise.columns.table import UNSEEN, Table
from foldwise.contest.schema import Schema
from foldwise.dealing import strata_of_amounts
from foldwise.features.access import commonest, slabs
from foldwise.models.matrices import dense
from foldwise.reading.spelling import listed
from foldwise.report.analyses.samples import affordable_rows, own_rows
from foldwise.training.study import Study

Check = dict[str, Any]

WARNING = "Warning: "  # how a note that warns begins

_GIVEAWAY = 0.8  # the strongest honest columns, such as sex on the Titanic, reach about 0.3
_CHECKED_TARGETS = 10
_FEWEST_ROWS = 30
_SAMPLED_CELLS = 1_000_000
_SPARSE_COLUMNS = 1000
_NOTABLE_SHARE = 0.02


def check(status: str, text: str, **figures: Any) -> Check:
    """`status` is "ok", "note", "warning" or "skipped"."""
    return {"status": status, "text": text, **figures}


def column_strengths(study: Study) -> pd.Series:
    """How far each column alone tells a target, by name: 0 is chance and 1 is fully."""
    rows, columns = own_rows(study), study.table.columns
    targets = study.y[rows].reshape(len(rows), -1).T[:_CHECKED_TARGETS]
    if not study.task.classes:
        targets = np.array([strata_of_amounts(amounts) for amounts in targets])
    most = affordable_rows(study.table, _SAMPLED_CELLS // len(targets), 3000)
    strengths = [_strengths(study, rows, classes, most) for classes in targets]
    return pd.Series(np.max(strengths, axis=0), [*columns.numbers, *columns.categories])


def _strengths(study: Study, rows: np.ndarray, classes: np.ndarray, most: int) -> np.ndarray:
    """With the rows sorted by a telling column, neighbours share their class, or their tenth of
    the amounts. The classes are sampled evenly, so that a rare one counts.
    """
    order = np.random.default_rng(study.settings.seed).permutation(len(rows))
    each = max(most // len(np.unique(classes)), 10)
    taken = order[pd.Series(order).groupby(classes[order]).cumcount().to_numpy() < each]
    # Rare classes now crowd the end, and a constant column would leave them there as neighbours.
    taken = np.random.default_rng(study.settings.seed).permutation(taken)
    table, y = study.table.take(rows[taken]), classes[taken]
    width = table.numbers.shape[1]
    strengths = np.zeros(width + table.codes.shape[1])
    chance = np.sum((np.bincount(y) / len(y)) ** 2)
    if chance == 1:
        return strengths
    numbers = np.arange(width)
    if not isinstance(table.numbers, np.ndarray):
        numbers = commonest(np.bincount(table.numbers.indices), 1, _SPARSE_COLUMNS)
    values = np.vstack([dense(table.numbers[:, numbers]).T, table.codes.T])
    in_order = y[np.argsort(values, axis=1)]
    agreement = np.mean(in_order[:, 1:] == in_order[:, :-1], axis=1)
    strengths[np.append(numbers, np.arange(width, len(strengths)))] = agreement - chance
    return strengths / (1 - chance)


def giveaway(study: Study, strengths: pd.Series) -> Check:
    if len(own_rows(study)) < _FEWEST_ROWS:
        return check("skipped", "There are too few rows to tell.")
    target = repr(study.task.names[0]) if len(study.task.names) == 1 else "a target"
    found = list(strengths.index[strengths >= _GIVEAWAY])
    if not found:
        return check("ok", f"No column tells {target} on its own.", columns=[])
    return check(
        "warning",
        f"{listed(found)} alone can almost tell {target}. If that was recorded after the outcome, "
        "or is made from it, the score is false: leave it out.",
        columns=found,
    )


def duplicates(study: Study, test: Table | None, is_extra: np.ndarray) -> Check:
    """Copies flatter a score only if the test rows have fewer of them than the folds do."""
    keys = _row_keys(study.table)
    kind = pd.factorize(keys)[0]
    copied = np.concatenate(
        [
            np.isin(kind[split.validation], kind[split.training], kind="table")
            for split in study.splits
            if split.repeat == 0
        ]
    )
    test_share = None
    if test is not None:  # extra rows may be the test rows themselves, with pseudo-labels
        test_share = pd.Index(_row_keys(test)).isin(keys[~is_extra]).mean()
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
    advice = "If they are repeated records, the score is too kind: keep one of each."
    return check("warning", f"{text} {advice}", **figures)


def unseen_levels(schema: Schema, test: Table | None) -> Check:
    """The figures behind the warning that columns/drift.py gives as the contest is read."""
    if test is None:
        return check("skipped", "There are no test rows.")
    counts = np.sum(test.codes == UNSEEN, axis=0)
    if schema.expected is None or not counts.any():
        return check("ok", "Every level in the test rows also occurs in training.", columns=[])
    drift, names = Drift(schema, schema.expected).add(test), test.columns.categories
    surprising = drift.surprising("unseen")[-len(names) :]
    order = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    found = [
        {"name": names[at], "share": counts[at] / len(test), "surprising": surprising[at]}
        for at in order
    ]
    if warning := drift.warning("unseen"):
        return check("warning", warning.removeprefix(WARNING), columns=found)
    named = ", ".join(f"{names[at]!r} ({counts[at]:,} of {len(test):,} rows)" for at in order[:3])
    text = f"Test rows have levels that training lacks{', most' * (len(found) > 3)} in {named}."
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
