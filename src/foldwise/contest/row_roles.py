"""The columns that say how a row is used: its weight, and its group, time or fold.

`parts` are the training file's rows, then the extra rows if there are any.
"""

from dataclasses import replace

import numpy as np

from foldwise.columns.kinds import holds_dates
from foldwise.columns.levels import find_levels, look_up
from foldwise.columns.table import Table
from foldwise.contest.schema import Schema
from foldwise.contest.tables import JoinedRows
from foldwise.errors import InputError
from foldwise.options import Settings
from foldwise.reading.column import Column
from foldwise.reading.notation import (
    date_notation,
    number_notation,
    read_numbers,
    read_times,
    with_day_order,
)


def _named(parts: list[JoinedRows], name: str, option: str) -> list[Column]:
    place = parts[0].sheet.file.require(name, option)
    return [part.columns[place] for part in parts]


def weights_of(parts: list[JoinedRows], name: str) -> np.ndarray:
    return read_weights(_named(parts, name, "--weight"))


def read_weights(columns: list[Column]) -> np.ndarray:
    """A blank weight in any but the first column becomes the first's mean."""
    train = columns[0]
    for column in columns:
        numbers = column.value_numbers
        wrong = ~(np.isfinite(numbers) & (numbers >= 0)) & (~column.blank | (column is train))
        column.refuse(wrong, "is not a weight. --weight needs a finite number, 0 or more")
    weights = np.concatenate([read_numbers(own, number_notation(own)) for own in columns])
    if not (mean := weights[: len(train)].mean()) > 0:
        raise InputError(f"{train.file_name}: every {train.name!r} is 0. Check --weight.")
    return np.where(np.isnan(weights), mean, weights).astype(float)


def split_key_of(parts: list[JoinedRows], settings: Settings) -> np.ndarray | None:
    """Each row's rank by the group, time or fold column; -1 for an extra row that has none."""
    names = {
        "--group": settings.group,
        "--time": settings.time,
        "--fold-column": settings.fold_column,
    }
    for option, name in names.items():
        if name is not None:
            return _ranks(_named(parts, name, option), option, settings.day_first)
    return None


def _ranks(columns: list[Column], option: str, day_first: bool | None) -> np.ndarray:
    train = columns[0]
    blanks = [own.blank if option == "--time" else own.values == "" for own in columns]
    train.refuse(blanks[0], f"is blank, but {option} needs a value in every row. Fill it in")
    if option == "--time":
        keys = _moments(columns, day_first)
    elif option == "--group" or np.isnan(train.value_numbers).any():
        values = np.concatenate([column.values for column in columns])
        levels = find_levels(values, np.concatenate([column.counts for column in columns]))
        keys = [look_up(column.values, levels).astype(float) for column in columns]
    else:
        keys = [column.value_numbers for column in columns]
    if option == "--fold-column":
        blanks = [(own.value_numbers == -1) | (own is not train) for own in columns]
    parts = zip(columns, keys, blanks, strict=True)
    key = np.concatenate(
        [np.where(blank, np.nan, own)[column.rows] for column, own, blank in parts]
    )
    return np.where(np.isnan(key), -1, np.unique(key, return_inverse=True)[1])


def _moments(columns: list[Column], day_first: bool | None) -> list[np.ndarray]:
    """Each column's distinct values as numbers in time order."""
    if holds_dates(columns[0]):
        notation = date_notation(columns[0], day_first)
        times = [read_times(own, with_day_order(notation, own)).utc for own in columns]
        return [np.where(own.isna(), np.nan, own.to_numpy().astype(np.int64)) for own in times]
    for column in columns:
        column.refuse(
            np.isnan(column.value_numbers) & ~column.blank,
            "is not a date or a number, so --time cannot order it. Correct it or the option",
        )
    return [column.value_numbers for column in columns]


def with_default_folds(
    settings: Settings, schema: Schema, train: Table, test: Table | None, notes: list[str]
) -> Settings:
    """Random folds would flatter a model that must predict the future."""
    if test is None or settings.group or settings.time or settings.fold_column:
        return settings
    for place, made in enumerate(schema.numbers):
        if made.step != "time" or made.places[0] >= len(schema.own_names):
            continue
        past, future = train.numbers[:, place], test.numbers[:, place]
        is_later = future.min() >= past.max() and future.max() > past.max()  # not if any is blank
        if is_later and len(np.unique(past)) > settings.folds:
            name = schema.names[made.places[0]]
            later = f"every test row is later than training by {name!r}"
            if settings.repeats > 1:
                notes.append(f"Warning: {later}, so the random folds of --repeats are too kind")
                return settings
            notes.append(f"Folds go by time, as {later}")
            return replace(settings, time=name)
    return settings
