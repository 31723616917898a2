"""The column that decides the folds: a group, a time, or the folds themselves."""

import numpy as np

from foldwise.contest.column import Column
from foldwise.contest.kinds import holds_dates
from foldwise.contest.levels import levels_of
from foldwise.contest.sheet import Sheet
from foldwise.options import Settings


def read_split_key(sheet: Sheet, settings: Settings) -> np.ndarray | None:
    """Each row's rank among the column's values. Equal values have equal ranks."""
    names = {"--group": settings.group, "--time": settings.time}
    for option, name in (names | {"--fold-column": settings.fold_column}).items():
        if name is not None:
            column = Column(sheet, sheet.reader.require(name, option), settings.day_first)
            blank = column.blank if option == "--time" else np.asarray(column.values) == ""
            column.refuse(blank, f"is blank, but {option} needs a value in every row. Fill it in")
            return np.unique(_keys(column, option), return_inverse=True)[1].astype(np.int64)
    return None


def _keys(column: Column, option: str) -> np.ndarray:
    not_numbers = np.isnan(column.value_numbers)
    if option == "--time" and holds_dates(column):
        return np.asarray(column.value_times.to_numpy()[column.rows])
    if option == "--time":
        column.refuse(
            not_numbers,
            "is not a date or a number, so --time cannot order it. Correct it or the option",
        )
    if option != "--group" and not not_numbers.any():
        return column.numbers()
    return levels_of(column).codes.take(column.rows)
