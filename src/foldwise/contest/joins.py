"""Joining a side table to a contest's rows by the key that they share.

Where a key has many rows they are summarised, in ways that never depend on their order: a side
file's order often follows the target, and would be learnt.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from foldwise.columns.levels import find_levels, look_up
from foldwise.columns.steps import number_step
from foldwise.errors import InputError
from foldwise.reading.column import Column
from foldwise.reading.formats import open_table
from foldwise.reading.notation import Notation, read_numbers
from foldwise.reading.patterns import replaced
from foldwise.reading.sheet import Sheet


@dataclass(frozen=True)
class Summary(Notation):
    """One joined column: what `how` makes of the side table's `column` over a key's rows.

    value                     the one row's cell
    rows                      how many there are
    sum, mean, min, max       of its numbers, or of what `step` derives from its cells
    distinct, commonest       of its levels
    count, total              the rows of one `level`, or their sum of the column `amount`
    """

    name: str
    how: str
    column: str
    step: str = "number"
    level: str = ""
    amount: str = ""


@dataclass(frozen=True)
class Join:
    """The side table `file` has the columns `keys`, which training has at `key_places`."""

    file: str
    keys: list[str]
    key_places: list[int]
    summaries: list[Summary]


def row_keys(columns: Sequence[Column]) -> pd.Index:
    """Each row's key as text, with 7.0 as 7. A key with a blank part is missing."""
    rows, distinct = np.zeros(len(columns[0]), np.int64), np.array([""], object)
    for column in columns:
        values = replaced(column.values, r"^(\d+)\.0+$", r"\1")
        rows, pairs = pd.factorize(rows * len(values) + column.rows)
        distinct = distinct[pairs // len(values)] + (values + "\t")[pairs % len(values)]
    keys = distinct[rows]
    keys[np.any([(column.values == "")[column.rows] for column in columns], axis=0)] = None
    return pd.Index(keys, dtype=object)


class SideTable:
    """A side file's rows, with one value of each summary for each key."""

    def __init__(self, join: Join, sheet: Sheet) -> None:
        self.join, self._sheet = join, sheet
        keys = row_keys([self._column(name) for name in join.keys])
        groups, self._keys = pd.factorize(keys)
        self._rows = np.flatnonzero(groups >= 0)
        self._groups = groups[self._rows]

    def columns_for(self, keys: Sequence[Column]) -> list[Column]:
        groups = self._keys.get_indexer(row_keys(keys))
        found = []
        for summary, column in zip(self.join.summaries, self._by_key, strict=True):
            taken = column.take(groups)
            if summary.how in ("rows", "count", "total", "distinct", "sum"):
                taken = replace(taken, cells=taken.cells.fillna(0))  # of no rows
            found.append(replace(taken, name=summary.name))
        return found

    @cached_property
    def _by_key(self) -> list[Column]:
        return [self._summarised(summary) for summary in self.join.summaries]

    def _summarised(self, summary: Summary) -> Column:
        column = self._column(summary.column)
        if summary.how != "value":
            return replace(column, cells=pd.Series(self._values(summary, column)), is_typed=True)
        if len(self._keys) < len(self._rows):
            row = self._rows[pd.Index(self._groups).duplicated().argmax()]
            raise InputError(
                f"{self._sheet.where(row)}: repeats a key, but in training each key had one row. "
                "Remove the repeat."
            )
        return column.take(self._rows)

    def _values(self, summary: Summary, column: Column) -> np.ndarray:
        if summary.how == "rows":
            return np.bincount(self._groups)
        if summary.how in ("sum", "mean", "min", "max"):
            return self._statistic(summary.how, self._groups, self._numbers(summary, column))
        codes, levels = self._levels(column)
        if summary.how in ("count", "total"):
            chosen = codes == look_up(np.array([summary.level], object), levels)[0]
            amounts = np.ones(len(codes))
            if summary.how == "total":
                amounts = self._numbers(summary, self._column(summary.amount))
            return np.nan_to_num(self._statistic("sum", self._groups[chosen], amounts[chosen]))
        pairs, counts = np.unique(self._groups * len(levels) + codes, return_counts=True)
        groups, codes = np.divmod(pairs, len(levels))
        if summary.how == "distinct":
            return np.bincount(groups)
        order = np.lexsort((codes, -counts, groups))  # a tie goes to the earlier name
        return np.array(levels, object)[codes[order][np.unique(groups, return_index=True)[1]]]

    def _statistic(self, how: str, groups: np.ndarray, numbers: np.ndarray) -> np.ndarray:
        order = np.argsort(numbers)  # even a sum's rounding would show the rows' order
        found = pd.Series(numbers[order]).groupby(groups[order]).agg(how)
        return found.reindex(range(len(self._keys))).to_numpy(float)

    def _numbers(self, summary: Summary, column: Column) -> np.ndarray:
        key = ("by row", summary.step)
        if key not in column.memo:
            if summary.step == "number":
                numbers = read_numbers(column, summary).astype(float)
            else:
                numbers = number_step(summary.step, column, summary)[column.rows]
            column.memo[key] = numbers[self._rows]
        return np.asarray(column.memo[key])

    def _levels(self, column: Column) -> tuple[np.ndarray, list[str]]:
        if "levels" not in column.memo:
            levels = find_levels(column.values, column.counts)
            column.memo["levels"] = look_up(column.values, levels)[column.rows[self._rows]], levels
        return column.memo["levels"]

    def _column(self, name: str) -> Column:
        return self._sheet.column(self._sheet.file.require(name, "the model's join"))


def joined_columns(
    sides: Sequence[SideTable], own: Mapping[int, Column], first_place: int
) -> dict[int, Column]:
    """The columns that the side tables add to a file's `own`, keyed by the places after those."""
    added = [
        column
        for side in sides
        for column in side.columns_for([own[place] for place in side.join.key_places])
    ]
    return dict(enumerate(added, first_place))


def open_side_tables(
    joins: list[Join],
    given: Sequence[str | Path],
    test: Path | pd.DataFrame,
    encoding: str,
    decimal: str | None,
) -> list[SideTable]:
    """Each side file is the one of its name among `given`, or else beside the test file."""
    by_stem = {stem(Path(path).name): Path(path) for path in given}
    if len(given) == len(joins) == 1:
        by_stem = {stem(joins[0].file): Path(given[0])}
    if unknown := set(by_stem) - {stem(join.file) for join in joins}:
        raise InputError(
            f"{by_stem[min(unknown)]}: the model has no side table of this name. It joins "
            f"{', '.join(join.file for join in joins) or 'none'}."
        )
    folders = [] if isinstance(test, pd.DataFrame) else test.absolute().parents[:2]
    sides = []
    for join in joins:
        near = (folder / join.file for folder in folders if (folder / join.file).is_file())
        path = by_stem.get(stem(join.file)) or next(near, None)
        if path is None:
            raise InputError(
                f"The model needs the side table {join.file}. Put it beside the test file, "
                "or name it with --side."
            )
        file = open_table(path, encoding, True, decimal)
        sides.append(SideTable(join, file.read_text()))
    return sides


def stem(file_name: str) -> str:
    return file_name.split(".")[0]
