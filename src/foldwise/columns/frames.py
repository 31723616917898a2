"""DataFrames for a user's own features: the file's columns going in, and a table coming out."""

import io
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
    """One column of each file. Cells that came with a type keep it."""
    texts = [column for column in columns if column.is_text and not column.is_typed]
    if not texts:
        return [_widened(column.cells) for column in columns]
    if not columns[0].is_typed:
        texts = columns
    values = pd.Series(np.concatenate([column.values for column in texts]), dtype=object)
    csv = io.StringIO(values.to_csv(index=False))
    mark = texts[0].decimal or "."
    read = pd.read_csv(csv, skip_blank_lines=False, low_memory=False, decimal=mark).iloc[:, 0]
    starts = np.cumsum([0, *(len(column.values) for column in texts)])
    cells = {own: read.iloc[start + own.rows] for own, start in zip(texts, starts, strict=False)}
    return [_widened(cells.get(column, column.cells)) for column in columns]


def _widened(cells: pd.Series) -> pd.Series:
    """Bytes save memory, but would overflow in a user's sums."""
    return (cells.astype(np.int64) if cells.dtype == np.uint8 else cells).reset_index(drop=True)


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
