"""From a contest's rows to its schema, and to the tables that models learn from."""

from contextlib import suppress
from dataclasses import dataclass, fields, replace

import numpy as np
import pandas as pd

from foldwise.columns.drift import Drift, expected_of
from foldwise.columns.frames import frames_of
from foldwise.columns.infer import describe_columns, infer_blueprint
from foldwise.columns.table import Columns, Table
from foldwise.contest.chunks import table_of_rows
from foldwise.contest.declared import declared_kinds
from foldwise.contest.discover import Files
from foldwise.contest.roles import Roles, open_source
from foldwise.contest.schema import Schema
from foldwise.errors import InputError
from foldwise.options import Settings
from foldwise.reading.column import Column
from foldwise.reading.sheet import Sheet, stacked_matrices
from foldwise.reading.spelling import listed, text_key


@dataclass(frozen=True)
class JoinedRows:
    """One file's rows, with side columns joined. `columns` are keyed by the schema's places."""

    sheet: Sheet
    columns: dict[int, Column]


def infer_schema(
    schema: Schema,
    train: JoinedRows,
    roles: Roles,
    files: Files,
    settings: Settings,
    notes: list[str],
) -> tuple[Schema, list[int]]:
    """The schema with its table columns, and the places of the columns that may be features."""
    file, matrix = train.sheet.file, train.sheet.matrix
    if matrix is not None:
        if set(settings.categorical) - {"label"} or settings.drop or settings.transform:
            raise InputError(
                f"{file.name}: LIBSVM text is read whole, as numbers. "
                "Remove --categorical, --drop and --transform."
            )
        first = 0 if (matrix.indices == 0).any() else 1
        names = [f"feature {index}" for index in range(first, matrix.shape[1])]
        notes.append(f"Numbers ({len(names):,}): kept sparse")
        return replace(schema, columns=Columns(names, [], []), first_index=first), []
    places = [*roles.features, *range(len(file.names), len(train.columns))]
    twin = None
    with suppress(InputError):  # it only lends names and kinds, so its faults stop nothing
        twin = None if files.twin is None else open_source(files.twin, "training", settings)
    targets = set(map(text_key, roles.target.names))  # which may be in the labels file
    categorical = tuple(name for name in settings.categorical if text_key(name) not in targets)
    settings = replace(settings, categorical=categorical)
    declared = declared_kinds({at: train.columns[at] for at in places}, file, twin, settings)
    summaries = enumerate((one for join in schema.joins for one in join.summaries), len(file.names))
    kinds = {
        place: "category" if summary.how == "commonest" else "number"
        for place, summary in summaries
        if summary.how != "value"
    } | declared.kinds
    columns = {place: train.columns[place] for place in places if place not in declared.dropped}
    names = [column.name for column in train.columns.values()]
    blueprint = infer_blueprint(names, columns, declared.groups, kinds, settings.day_first)
    if not blueprint.places:
        raise InputError(
            f"{file.name}: no column is left to learn from, as each is constant, an id, dropped "
            "or missing from the test file. Check the files, --target and --drop."
        )
    notes += describe_columns(blueprint, columns, kinds)
    inferred = {field.name: getattr(blueprint, field.name) for field in fields(blueprint)}
    return replace(schema, **inferred), list(columns)


def make_tables(
    schema: Schema, parts: list[JoinedRows], test_rows: JoinedRows | None, notes: list[str]
) -> tuple[Schema, Table, Table | None]:
    """The training and test tables, without the columns that the test rows cannot use."""
    tables = [table_of_rows(schema, part.sheet, part.columns) for part in parts]
    test = table_of_rows(schema, test_rows.sheet, test_rows.columns) if test_rows else None
    if schema.first_index is None:
        expected = expected_of(schema, tables[0])
        schema = replace(schema, expected=expected)
        if test is not None and test_rows is not None:
            drift = Drift(schema, expected).add(test)
            unusable = _with_siblings(drift.unusable(), schema, test_rows)
            if 0 < len(unusable) < len(schema.derivations):
                notes.append(
                    "Warning: left out, as every test row is blank there or has a level that "
                    f"training lacks: {listed(unusable)}"
                )
                return make_tables(schema.without(unusable), parts, test_rows, notes)
            notes += drift.warnings()
    return schema, _stacked(tables), test


def _with_siblings(names: list[str], schema: Schema, test: JoinedRows) -> list[str]:
    """A blank text has a length and no words, but those are of no use either."""
    places = {schema.derivations[name].places[0] for name in names}
    blank = {place for place in places if test.columns[place].blank.all()}
    return [
        name
        for name, made in schema.derivations.items()
        if name in names or made.places[0] in blank
    ]


def _stacked(tables: list[Table]) -> Table:
    if len(tables) == 1:
        return tables[0]
    parts = [table.numbers for table in tables]
    numbers = np.concatenate(parts) if isinstance(parts[0], np.ndarray) else stacked_matrices(parts)
    return Table(numbers, np.concatenate([table.codes for table in tables]), tables[0].columns)


def make_frames(
    schema: Schema,
    features: list[int],
    parts: list[JoinedRows],
    test: JoinedRows | None,
    settings: Settings,
) -> tuple[pd.DataFrame | None, pd.DataFrame | None]:
    if settings.transform is None:
        return None, None
    columns = [part.columns for part in ([*parts, test] if test else parts)]
    frames = frames_of(columns, {place: schema.names[place] for place in features})
    return pd.concat(frames[: len(parts)], ignore_index=True), frames[-1] if test else None
