"""What a model's predictions rest on, by the table's own columns and levels."""

import calendar
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, cast

import numpy as np
import pandas as pd
from scipy import sparse

from foldwise.columns.table import Table
from foldwise.features.access import Cells
from foldwise.models.linear import LinearScorer
from foldwise.report.analyses.samples import affordable_rows, own_rows, sample
from foldwise.report.run import FinishedRun
from foldwise.tasks.task import Task
from foldwise.training.crossval import Validated, cross_validate
from foldwise.training.jobs import run_jobs
from foldwise.training.study import Study

_SHOWN_COLUMNS = 12
_SHOWN_LEVELS = 20
_LEVELS_A_COLUMN = 3
_SAMPLED_ROWS = 3000
_SAMPLED_CELLS = 1_000_000
_RANGES = 4
_MIN_LEVEL_ROWS = 5
_SHUFFLED_COLUMNS = 100

_CALENDAR: dict[str, Callable[[int], str]] = {
    "time": lambda days: str(np.datetime64(days, "D")),
    "weekday": calendar.day_name.__getitem__,
    "month": calendar.month_name.__getitem__,
}


class Side(NamedTuple):
    """What the score's `output` favours when it moves in the direction of `sign`."""

    name: str
    output: int
    sign: int


def describe_drivers(run: FinishedRun, promise: pd.Series) -> list[dict[str, Any]]:
    """Of the best model that each method suits."""
    study, found = run.study, {}
    for model in run.ranked_models:
        method, result = method_for(model), None
        if method in found:
            continue
        if method == "weights":
            transform = model.members[0].transform
            schema = run.contest.schema if transform is None else transform.schema
            steps = {name: made.step for name, made in schema.derivations.items()}
            result = by_weights(study, model, steps)
        elif method == "gains":
            result = by_gains(study, model)
        elif method == "permutation" and study.settings.full_report:
            result = by_permutation(study, model, promise, run.deadline)
        if result and result["columns"]:
            found[method] = {"model": model.name, "method": method, **result}
    return list(found.values())


def method_for(model: Validated) -> str | None:
    """One of weights, gains and permutation; None if there was nothing to learn from."""
    scorer = model.members[0].scorer
    if scorer is None:
        return None
    if isinstance(scorer, LinearScorer):
        return "weights"
    return "gains" if hasattr(scorer, "gains") else "permutation"  # naming Ensemble loads numba


def by_weights(study: Study, model: Validated, steps: Mapping[str, str]) -> dict[str, Any]:
    """A column's share is the spread, over rows, of what it adds to the score.

    A single weight says little: adding one amount to the weights of all a column's levels, or of
    all classes, changes no prediction. So every effect is measured from the mean.
    `steps` says how each column was derived from the file's.
    """
    member, seed = model.members[0], study.settings.seed
    assert isinstance(member.scorer, LinearScorer) and member.inputs is not None
    weights = member.scorer.weights * member.scale.deviation  # (features, outputs)
    if study.task.loss == "softmax":
        weights = weights - weights.mean(axis=1, keepdims=True)
    most = affordable_rows(study.table, _SAMPLED_CELLS // weights.shape[1], _SAMPLED_ROWS)
    table = study.table_for(member, sample(own_rows(study), most, seed))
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

    sides, levels = _sides(study.task, member.fitted), []
    for name in (column["name"] for column in columns):
        if cells := _cells(table, name):
            added = added_by(int(np.argmax(names == name)))
            effects = _effects(table, cells, added - added.mean(axis=0), sides, steps.get(name, ""))
            levels += _weightiest(effects, _LEVELS_A_COLUMN)
    levels = sorted(_weightiest(levels, _SHOWN_LEVELS), key=lambda level: -level["effect"])
    return {"columns": columns, "levels": levels}


def by_gains(study: Study, model: Validated) -> dict[str, Any]:
    """A column's share of the training loss that the trees' splits removed, over all folds."""
    gains = [
        pd.Series(
            cast(Any, member.scorer).gains,
            member.inputs.sources(study.table_for(member, study.oof_rows[:1]).columns),
        )
        for member in model.members
        if member.scorer is not None and member.inputs is not None
    ]
    return {"columns": _ranked(pd.concat(gains).groupby(level=0).sum()), "levels": []}


def by_permutation(
    study: Study, model: Validated, promise: pd.Series, deadline: float | None
) -> dict[str, Any] | None:
    """The rise in loss when one column is shuffled among the first fold's validation rows.

    Of very many columns, those with the most `promise` are tried. None if time runs out.
    """
    if model.refitted:  # it has seen the validation rows
        recipe = replace(model.recipe, values=[model.value], extends=False)
        if not (
            again := cross_validate(replace(study, splits=study.splits[:1]), [recipe], deadline)
        ):
            return None
        model = again[0]
    member, seed = model.members[0], study.settings.seed
    most = affordable_rows(study.table, _SAMPLED_CELLS // 4, _SAMPLED_ROWS)
    rows = sample(study.splits[0].validation, most, seed)
    table, order = study.table_for(member, rows), np.random.default_rng(seed).permutation(len(rows))
    names = np.array([*table.columns.numbers, *table.columns.categories], object)
    # A column that a transform made has no promise yet, and is tried first.
    ranks = promise.reindex(names, fill_value=np.inf).to_numpy()
    columns = np.argsort(-ranks, kind="stable")[:_SHUFFLED_COLUMNS]

    def loss_without(column: int) -> float:
        return study.mean_loss(rows, member.predict(_shuffled(table, column, order)))

    try:
        jobs = [partial(loss_without, column) for column in columns]
        losses = run_jobs(jobs, study.settings.jobs, deadline)
    except TimeoutError:
        return None
    rises = pd.Series(losses, names[columns]) - study.mean_loss(rows, member.predict(table))
    return {"columns": _ranked(rises), "levels": []}


def _shuffled(table: Table, column: int, order: np.ndarray) -> Table:
    """`column` counts the numbers first."""
    numbers, codes = table.numbers, table.codes.copy()
    if column >= numbers.shape[1]:
        codes[:, column - numbers.shape[1]] = codes[order, column - numbers.shape[1]]
    else:
        stack = np.hstack if isinstance(numbers, np.ndarray) else sparse.hstack
        shuffled = numbers[:, [column]][order]
        numbers = stack([numbers[:, :column], shuffled, numbers[:, column + 1 :]])
    return replace(table, numbers=numbers, codes=codes)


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


def _sides(task: Task, fitted: np.ndarray) -> list[Side]:
    """What a rise in each of the `fitted` outputs favours and, but for a softmax, a fall."""
    if task.loss == "softmax":
        return [Side(task.classes[output], place, 1) for place, output in enumerate(fitted)]
    sides = []
    for place, output in enumerate(fitted):
        name = task.names[output]
        words = [f"lower {name}", f"higher {name}"]
        if task.kind == "classes":
            words = [f"{name} = {label}" if task.names[1:] else label for label in task.classes]
        sides += [Side(words[0], place, -1), Side(words[1], place, 1)]
    return sides


def _effects(
    table: Table, cells: Cells, added: np.ndarray, sides: list[Side], step: str
) -> list[dict[str, Any]]:
    """For each cell, the side that it favours most, and by how much above the column's mean."""
    cell, effects = cells.apply(table), []
    _, outputs, signs = map(np.array, zip(*sides, strict=True))
    for index in np.flatnonzero(np.bincount(cell) >= _MIN_LEVEL_ROWS).tolist():
        effect = added[cell == index].mean(axis=0)[outputs] * signs
        side = sides[effect.argmax()]
        effects.append(
            {
                "name": _cell_name(table, cells, index, step),
                "towards": side.name,
                "downwards": side.sign < 0,
                "effect": effect.max(),
                "rows": np.mean(cell == index),
            }
        )
    return effects


def _cell_name(table: Table, cells: Cells, index: int, step: str) -> str:
    """`step` made the column. Ranges of a date's parts are spelt as a calendar spells them."""
    if not (cells.is_number and step in _CALENDAR and len(cells.marks) >= max(index, 1)):
        return cells.name(table.columns, index)
    marks = [_CALENDAR[step](int(mark // 1)) for mark in cells.marks]
    after = [f"after {marks[index - 1]}"] if index else []
    until = [f"up to {marks[index]}"] if index < len(marks) else []
    return f"{cells.source(table.columns)} {', '.join(after + until)}"
