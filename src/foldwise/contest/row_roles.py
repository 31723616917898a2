"""The columns that say how a row is used: its weight, and its group, time or fold.

Each function takes the training file's column, then the extra rows' if there are any.
"""

from collections.abc import Mapping

import numpy as np

from foldwise.columns.kinds import holds_dates
from foldwise.columns.levels import find_levels, look_up
from foldwise.errors import InputError
from foldwise.reading.column import Column
from foldwise.reading.notation import (
    date_notation,
    number_notation,
    read_numbers,
    read_times,
    with_day_order,
)


def read_weights(columns: list[Column]) -> np.ndarray:
    """An extra row without a weight gets the training rows' mean."""
    train = columns[0]
    for column in columns:
        numbers = column.value_numbers
        wrong = ~(np.isfinite(numbers) & (numbers >= 0)) & (~column.blank | (column is train))
        column.refuse(wrong, "is not a weight. --weight needs a finite number, 0 or more")
    weights = np.concatenate([read_numbers(own, number_notation(own)) for own in columns])
    if not (mean := weights[: len(train)].mean()) > 0:
        raise InputError(f"{train.file_name}: every {train.name!r} is 0. Check --weight.")
    return np.where(np.isnan(weights), mean, weights).astype(float)


def read_split_key(columns: list[Column], option: str, day_first: bool | None) -> np.ndarray:
    """Each row's rank among the columns' values. It is -1 for a blank extra row, and in fold -1."""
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
        blanks = [own.value_numbers == -1 if own is train else own.counts > 0 for own in columns]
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


def future_column(dates: Mapping[str, tuple[np.ndarray, np.ndarray]], folds: int) -> str | None:
    """Of these (training, test) times, the first by which every test row is later than training."""
    for name, (train, test) in dates.items():
        is_later = test.min() >= train.max() and test.max() > train.max()  # False with any blank
        if is_later and len(np.unique(train)) > folds:
            return name
    return None
