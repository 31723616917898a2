"""DataFrames for a user's own features: the file's columns going in, and a table coming out."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from foldwise.columns.derivations import Blueprint
from foldwise.columns.indicators import find_groups
from foldwise.columns.infer import infer_blueprint
from foldwise.columns.table import Table
from foldwise.errors import InputError
from foldwise.options import Settings
from foldwise.reading.column import Column
from foldwise.reading.matching import match_columns
from foldwise.reading.numerals import BLANKS, NUMBER, to_numbers
from foldwise.reading.patterns import matches
from foldwise.reading.sheet import Sheet
from foldwise.reading.spelling import listed
from foldwise.reading.typed import FrameFile

_NAME = "the transform's output"


def frames_of(
    parts: Sequence[Mapping[int, Column]], names: Mapping[int, str]
) -> list[pd.DataFrame]:
    """A DataFrame of each part's columns. A column is text in all of them if it is in one."""
    by_place = [_as_pandas_reads([part[place] for part in parts]) for place in names]
    return [
        pd.concat(cells, axis=1, ignore_index=True).set_axis(list(names.values()), axis=1)
        for cells in zip(*by_place, strict=True)
    ]


def _as_pandas_reads(columns: list[Column]) -> list[pd.Series]:
    if columns[0].is_typed or not any(column.is_text for column in columns):
        cells = [column.cells.reset_index(drop=True) for column in columns]
        return cells if columns[0].is_typed else [_widened(own) for own in cells]
    blanks = [pd.Series(column.values).isin(BLANKS).to_numpy() for column in columns]
    filled = np.concatenate([c.values[~blank] for c, blank in zip(columns, blanks, strict=True)])
    are_numbers = matches(np.array([v.replace(",", ".") for v in filled], object), NUMBER).all()
    are_truths = {value.lower() for value in filled} <= {"true", "false"}
    series = []
    for column, blank in zip(columns, blanks, strict=True):
        if are_numbers:
            values = to_numbers(column.values, column.decimal)
            values = (
                values.astype(int)
                if all(v.lstrip("-").isdigit() for v in column.values)
                else values
            )
        else:
            values = np.array(
                [v.lower() == "true" if are_truths else v for v in column.values], object
            )
            values[blank] = np.nan
        series.append(pd.Series(values[column.rows]).infer_objects())
    return series


def _widened(cells: pd.Series) -> pd.Series:
    """Bytes save memory, but would overflow in a user's sums."""
    return cells.astype(np.int64) if cells.dtype == np.uint8 else cells


def schema_of(frame: pd.DataFrame, settings: Settings) -> Blueprint:
    """The kinds of a transform's output, inferred from these rows as a file's would be."""
    sheet = _sheet(frame)
    columns = {place: sheet.column(place) for place in range(len(sheet.names))}
    declared = {
        place: "category"
        for place, column in columns.items()
        if isinstance(column.cells.dtype, pd.CategoricalDtype)
    }
    declared |= dict.fromkeys(sheet.file.places(settings.numeric), "number")
    declared |= dict.fromkeys(sheet.file.places(settings.categorical), "category")
    groups = find_groups({at: column for at, column in columns.items() if at not in declared})
    blueprint = infer_blueprint(sheet.names, columns, groups, declared, settings.day_first)
    if not blueprint.places:
        raise InputError(f"{_NAME}: no column is left to learn from, as each is constant.")
    return blueprint


def table_of(blueprint: Blueprint, frame: pd.DataFrame) -> Table:
    sheet = _sheet(frame)
    matched = match_columns(blueprint.names, sheet.file)
    if missing := [blueprint.names[place] for place in sorted(blueprint.places - set(matched))]:
        raise InputError(
            f"{_NAME}: lacks {listed(missing)}, which it has for the training rows. "
            "Return the same columns for any rows."
        )
    return blueprint.table({place: sheet.column(own) for place, own in matched.items()}, len(sheet))


def _sheet(frame: pd.DataFrame) -> Sheet:
    return next(FrameFile(frame.reset_index(drop=True), _NAME).chunks((), max(len(frame), 1)))
