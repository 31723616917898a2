"""A contest's files, read and understood."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from foldwise.columns.drift import Drift, expected_of
from foldwise.columns.frames import frames_of
from foldwise.columns.infer import describe_columns, infer_blueprint
from foldwise.columns.table import Columns, Table
from foldwise.contest.chunks import RowReader, table_of_rows
from foldwise.contest.declared import declared_kinds
from foldwise.contest.discover import Files, find_files
from foldwise.contest.entry_ids import check_entry_ids
from foldwise.contest.extra import read_extra
from foldwise.contest.joins import joined_columns
from foldwise.contest.roles import Roles, find_roles, open_source
from foldwise.contest.row_roles import future_column, read_split_key, read_weights
from foldwise.contest.schema import Schema
from foldwise.contest.shape import EntryShape
from foldwise.contest.side_tables import find_side_tables
from foldwise.errors import InputError
from foldwise.options import Settings
from foldwise.reading.column import Column
from foldwise.reading.sheet import Sheet, stacked_matrices
from foldwise.reading.sources import File, sha256
from foldwise.reading.spelling import listed
from foldwise.tasks.metrics import Metric
from foldwise.tasks.task import Task

Frames = dict[str, pd.DataFrame]


@dataclass(frozen=True)
class Outline:
    """What an entry is checked by. `y` is as tasks/task.py describes it. Ids are arrays of str."""

    task: Task
    metric: Metric
    y: np.ndarray
    test_ids: np.ndarray | None
    shape: EntryShape


@dataclass(frozen=True)
class Contest(Outline):
    """The rows of --extra come last in `train`, `y` and the other arrays of training rows.

    `split_key` ranks the group, time or fold column, with -1 where an extra row has none.
    `settings` has `time` filled in if the folds go by time by default. `inputs` maps file names to
    SHA-256 digests. The two frames are made only for a transform.
    """

    metric_assumed: bool
    train: Table
    train_ids: np.ndarray
    test: Table | None
    schema: Schema
    settings: Settings
    split_key: np.ndarray | None
    is_extra: np.ndarray
    weight: np.ndarray | None
    notes: list[str]
    inputs: dict[str, str]
    train_frame: pd.DataFrame | None = None
    test_frame: pd.DataFrame | None = None


@dataclass(frozen=True)
class _Rows:
    """One file's rows, with side columns joined. `columns` are keyed by the schema's places."""

    sheet: Sheet
    columns: dict[int, Column]


def load_outline(
    source: Path | pd.DataFrame, settings: Settings, frames: Frames | None = None
) -> Outline:
    """As `load_contest`, but it looks only at the ids, the targets and the sample."""
    roles = find_roles(find_files(source, settings, frames or {}), settings, [])
    return Outline(roles.task, roles.metric, roles.target.y, _test_ids(roles, []), roles.shape)


def load_contest(
    source: Path | pd.DataFrame, settings: Settings, frames: Frames | None = None
) -> Contest:
    """`source` is a folder, a zip, a training file or a training DataFrame.

    `frames` may hold the "test", "sample", "labels" and "extra" tables in place of files.
    """
    files = find_files(source, settings, frames or {})
    paths = files.paths()
    notes = [f"Files: {', '.join(f'{r} {f.name}' for r, f in paths.items())}"] if paths else []
    roles = find_roles(files, settings, notes)
    test_ids = _test_ids(roles, notes)
    joined = find_side_tables(files.others if settings.side_tables else [], roles, settings, notes)
    if unused := files.unused + ([] if settings.side_tables else files.others):
        notes.append(f"Not used: {listed([file.name for file in unused])}")
    sides = list(joined.values())

    own = {place: roles.train.column(place) for place in range(len(roles.train.names))}
    parts = [_Rows(roles.train, own | joined_columns(sides, own, len(own)))]
    schema = replace(roles.schema, joins=[side.join for side in sides])
    schema, features = _inferred(schema, parts[0], roles, files, settings, notes)
    y, train_ids = roles.target.y, roles.train_ids
    if files.extra is not None:
        extra = read_extra(files.extra, roles, sides, test_ids, settings, notes)
        parts.append(_Rows(extra.sheet, extra.columns))
        y, train_ids = np.concatenate([y, extra.y]), np.concatenate([train_ids, extra.ids])
        schema = schema.with_levels_of(extra.columns)
    test_rows = None
    if roles.test is not None:
        reader = RowReader(roles.test.file, schema, sides)
        sheet = reader.kept_rows(roles.test).with_text(reader.text_places)
        test_rows = _Rows(sheet, reader.columns(sheet))
    schema, train, test = _tables(schema, parts, test_rows, notes)

    settings = _with_default_folds(settings, schema, train, test, len(roles.train), notes)
    split_key = _split_key(parts, settings)
    is_extra = np.arange(len(y)) >= len(roles.train)
    if split_key is not None and settings.fold_column is not None:
        is_extra = split_key == -1
    weight = read_weights(_named(parts, settings.weight, "--weight")) if settings.weight else None
    train_frame, test_frame = _frames(schema, features, parts, test_rows, settings)
    return Contest(
        task=roles.metric.task(roles.target.names, roles.target.classes, y),
        metric=roles.metric,
        metric_assumed=settings.metric is None,
        y=y,
        train=train,
        train_ids=train_ids,
        test=test,
        test_ids=test_ids,
        schema=schema,
        shape=roles.shape,
        settings=settings,
        split_key=split_key,
        is_extra=is_extra,
        weight=weight,
        notes=notes,
        inputs=_digests([*paths.values(), *joined]),
        train_frame=train_frame,
        test_frame=test_frame,
    )


def _test_ids(roles: Roles, notes: list[str]) -> np.ndarray | None:
    if roles.test is None:
        return None
    reader = RowReader(roles.test.file, roles.schema)
    sheet = reader.kept_rows(roles.test)
    reader.check_count(len(sheet))
    test_ids = reader.ids(sheet)
    notes += check_entry_ids(test_ids, sheet, roles.schema, roles.sample)
    return test_ids


def _inferred(
    schema: Schema, train: _Rows, roles: Roles, files: Files, settings: Settings, notes: list[str]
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
    return replace(schema, **vars(blueprint)), list(columns)


def _tables(
    schema: Schema, parts: list[_Rows], test_rows: _Rows | None, notes: list[str]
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
                return _tables(schema.without(unusable), parts, test_rows, notes)
            notes += drift.warnings()
    return schema, _stacked(tables), test


def _with_siblings(names: list[str], schema: Schema, test: _Rows) -> list[str]:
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


def _with_default_folds(
    settings: Settings,
    schema: Schema,
    train: Table,
    test: Table | None,
    rows: int,
    notes: list[str],
) -> Settings:
    """Random folds would flatter a model that must predict the future."""
    if test is None or settings.group or settings.time or settings.fold_column:
        return settings
    dates = {
        schema.source_of(name): (train.numbers[:rows, at], test.numbers[:, at])
        for at, (name, made) in enumerate(zip(train.columns.numbers, schema.numbers, strict=False))
        if made.step == "time" and made.places[0] < len(schema.own_names)
    }
    if (name := future_column(dates, settings.folds)) is None:
        return settings
    later = f"every test row is later than training by {name!r}"
    if settings.repeats > 1:
        notes.append(f"Warning: {later}, but --repeats draws random folds, whose score is too kind")
        return settings
    notes.append(f"Folds go by time, as {later}")
    return replace(settings, time=name)


def _named(parts: list[_Rows], name: str, option: str) -> list[Column]:
    place = parts[0].sheet.file.require(name, option)
    return [part.columns[place] for part in parts]


def _split_key(parts: list[_Rows], settings: Settings) -> np.ndarray | None:
    names = {
        "--group": settings.group,
        "--time": settings.time,
        "--fold-column": settings.fold_column,
    }
    for option, name in names.items():
        if name is not None:
            return read_split_key(_named(parts, name, option), option, settings.day_first)
    return None


def _frames(
    schema: Schema, features: list[int], parts: list[_Rows], test: _Rows | None, settings: Settings
) -> tuple[pd.DataFrame | None, pd.DataFrame | None]:
    if settings.transform is None:
        return None, None
    columns = [part.columns for part in ([*parts, test] if test else parts)]
    frames = frames_of(columns, {place: schema.names[place] for place in features})
    return pd.concat(frames[: len(parts)], ignore_index=True), frames[-1] if test else None


def _digests(files: list[File]) -> dict[str, str]:
    names = [file.name for file in files]
    return {file.name if names.count(file.name) == 1 else str(file): sha256(file) for file in files}
