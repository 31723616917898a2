"""What a model's predictions rest on, by the table's own columns and levels."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from foldwise.columns.table import Table
from foldwise.features.access import Cells
from foldwise.models.linear import LinearScorer
from foldwise.report.analyses.samples import affordable_rows, sample
from foldwise.training.crossval import LOG_LOSS, Study, Validated
from foldwise.training.jobs import run_jobs
from foldwise.training.member import Member

_SHOWN_COLUMNS = 12
_SHOWN_LEVELS = 20
_LEVELS_A_COLUMN = 3
_SAMPLED_ROWS = 3000
_SAMPLED_CELLS = 1_000_000
_RANGES = 4
_MIN_LEVEL_ROWS = 5
_SHUFFLED_COLUMNS = 100


def method_for(model: Validated) -> str | None:
    """One of weights, gains and permutation; None if there was nothing to learn from."""
    scorer = model.members[0].scorer
    if scorer is None:
        return None
    if isinstance(scorer, LinearScorer):
        return "weights"
    return "gains" if hasattr(scorer, "gains") else "permutation"  # naming Forest loads numba


def by_weights(study: Study, model: Validated, classes: list[str]) -> dict[str, Any]:
    """A column's share is the spread, over rows, of what it adds to the score.

    A single weight says little: adding one amount to the weights of all a column's levels, or of
    all classes, changes no prediction. So every effect is measured from the mean.
    """
    member, seed = model.members[0], study.settings.seed
    weights = vars(member.scorer)["weights"]
    if weights.shape[1] > 1:
        weights = weights - weights.mean(axis=1, keepdims=True)
    most = affordable_rows(study.table, _SAMPLED_CELLS // weights.shape[1], _SAMPLED_ROWS)
    table = study.table.take(sample(len(study.y), most, seed))
    X = member.inputs.transform(table)
    X = X if isinstance(X, np.ndarray) else X.tocsc()
    source, names = pd.factorize(np.array(member.inputs.sources(table.columns), object))

    def added_by(column: int) -> np.ndarray:
        features = np.flatnonzero(source == column)
        return X[:, features] @ weights[features]

    # Features that are their column's only one are done all at once, as there may be thousands.
    alone = ((X**2).mean(axis=0) - X.mean(axis=0) ** 2) * (weights**2).sum(axis=1)
    variance = np.bincount(source, alone)
    for column in np.flatnonzero(np.bincount(source) > 1).tolist():
        variance[column] = added_by(column).var(axis=0).sum()
    columns = _ranked(pd.Series(np.sqrt(np.maximum(variance, 0)), names))

    known = [name for name, rows in zip(classes, member.class_counts, strict=True) if rows]
    levels = []
    for name in (column["name"] for column in columns):
        if cells := _cells(table, name):
            effects = _effects(table, cells, added_by(int(np.argmax(names == name))), known)
            levels += _weightiest(effects, _LEVELS_A_COLUMN)
    levels = sorted(_weightiest(levels, _SHOWN_LEVELS), key=lambda level: -level["effect"])
    return {"columns": columns, "levels": levels}


def by_gains(study: Study, model: Validated) -> dict[str, Any]:
    """A column's share of the training loss that the trees' splits removed, over all folds."""
    gains = [
        pd.Series(vars(member.scorer)["gains"], member.inputs.sources(study.table.columns))
        for member in model.members
        if member.scorer is not None
    ]
    return {"columns": _ranked(pd.concat(gains).groupby(level=0).sum()), "levels": []}


def by_permutation(
    study: Study, model: Validated, columns: np.ndarray, deadline: float | None
) -> dict[str, Any] | None:
    """The rise in log loss when one column is shuffled among the first fold's validation rows.

    `columns` are in order of promise, and count the numbers first. None if time runs out.
    """
    member, seed, columns = model.members[0], study.settings.seed, columns[:_SHUFFLED_COLUMNS]
    most = affordable_rows(study.table, _SAMPLED_CELLS // 4, _SAMPLED_ROWS)
    rows = sample(study.splits[0].validation, most, seed)
    table, y = study.table.take(rows), study.y[rows]
    order = np.random.default_rng(seed).permutation(len(rows))
    jobs = [partial(_shuffled_loss, member, table, y, column, order) for column in columns]
    losses = dict(run_jobs(jobs, study.settings.jobs, deadline))
    if len(losses) < len(jobs):
        return None
    rises = pd.Series(losses).sort_index() - LOG_LOSS(y, member.predict(table))
    names = [*table.columns.numbers, *table.columns.categories]
    return {"columns": _ranked(rises.set_axis([names[c] for c in columns])), "levels": []}


def _shuffled_loss(
    member: Member, table: Table, y: np.ndarray, column: int, order: np.ndarray
) -> float:
    numbers, codes = table.numbers, table.codes.copy()
    if column >= numbers.shape[1]:
        codes[:, column - numbers.shape[1]] = codes[order, column - numbers.shape[1]]
    else:
        stack = np.hstack if isinstance(numbers, np.ndarray) else sparse.hstack
        shuffled = numbers[:, [column]][order]
        numbers = stack([numbers[:, :column], shuffled, numbers[:, column + 1 :]])
    return LOG_LOSS(y, member.predict(replace(table, numbers=numbers, codes=codes)))


def _ranked(amounts: pd.Series) -> list[dict[str, Any]]:
    amounts = amounts[amounts > 1e-9]
    shares = (amounts / amounts.sum()).nlargest(_SHOWN_COLUMNS)
    return [{"name": name, "share": share} for name, share in shares.items()]


def _weightiest(levels: list[dict[str, Any]], most: int) -> list[dict[str, Any]]:
    """By effect times spread, so that a large effect on a handful of rows does not lead."""
    return sorted(levels, key=lambda level: -level["effect"] * level["rows"] ** 0.5)[:most]


def _cells(table: Table, name: str) -> Cells | None:
    """A category's levels or a number's ranges; None for a pair of columns."""
    if name in table.columns.categories:
        return Cells.of_category(table, table.columns.categories.index(name), _MIN_LEVEL_ROWS)
    if name in table.columns.numbers:
        cells = Cells.of_number(table, table.columns.numbers.index(name), _RANGES)
        # The least value stands apart only if it is common, as an amount of 0 is.
        apart = np.mean(cells.apply(table) == 0) > 0.1 or len(cells.marks) < _RANGES
        return cells if apart else replace(cells, marks=cells.marks[1:])
    return None


def _effects(
    table: Table, cells: Cells, added: np.ndarray, classes: list[str]
) -> list[dict[str, Any]]:
    """For each cell, the class that it favours most, and by how much above the column's mean."""
    added = added - added.mean(axis=0)
    if added.shape[1] == 1:
        added = np.hstack([-added, added])
    cell, effects = cells.apply(table), []
    for index in np.flatnonzero(np.bincount(cell) >= _MIN_LEVEL_ROWS).tolist():
        effect = added[cell == index].mean(axis=0)
        effects.append(
            {
                "name": cells.name(table.columns, index),
                "towards": classes[effect.argmax()],
                "effect": effect.max(),
                "rows": np.mean(cell == index),
            }
        )
    return effects
