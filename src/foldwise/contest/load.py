"""A contest's files, read and understood."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from foldwise.columns.table import Table
from foldwise.contest.chunks import RowReader
from foldwise.contest.discover import find_files
from foldwise.contest.entry_ids import check_entry_ids
from foldwise.contest.extra import read_extra
from foldwise.contest.joins import joined_columns
from foldwise.contest.roles import Roles, find_roles
from foldwise.contest.row_roles import split_key_of, weights_of, with_default_folds
from foldwise.contest.schema import Schema
from foldwise.contest.shape import EntryShape
from foldwise.contest.shared_dates import with_shared_dates
from foldwise.contest.side_tables import find_side_tables
from foldwise.contest.tables import JoinedRows, infer_schema, make_frames, make_tables
from foldwise.options import Settings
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

    @property
    def class_shares(self) -> list[float] | None:
        return self.task.class_shares(self.y[~self.is_extra])

    def for_outside_models(self) -> Self:
        """Others' models take a logarithm only where the metric itself does."""
        if self.metric.scale != "even":
            return self
        metric = replace(self.metric, scale="own")
        return replace(self, metric=metric, task=metric.task(self.task.names, [], self.y))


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
    parts = [JoinedRows(roles.train, own | joined_columns(sides, own, len(own)))]
    schema = replace(roles.schema, joins=[side.join for side in sides])
    schema, features = infer_schema(schema, parts[0], roles, files, settings, notes)
    y, train_ids = roles.target.y, roles.train_ids
    if files.extra is not None:
        extra = read_extra(files.extra, roles, sides, test_ids, settings, notes)
        parts.append(JoinedRows(extra.sheet, extra.columns))
        y, train_ids = np.concatenate([y, extra.y]), np.concatenate([train_ids, extra.ids])
    test_rows = None
    if roles.test is not None:
        reader = RowReader(roles.test.file, schema, sides)
        sheet = reader.kept_rows(roles.test).with_text(reader.text_places)
        test_rows = JoinedRows(sheet, reader.columns(sheet))
        schema = with_shared_dates(schema, parts[0], test_rows, notes)
    for part in parts[1:]:
        schema = schema.with_levels_of(part.columns)
    schema, train, test = make_tables(schema, parts, test_rows, notes)

    settings = with_default_folds(
        settings, schema, train.take(slice(len(roles.train))), test, notes
    )
    split_key = split_key_of(parts, settings)
    is_extra = np.arange(len(y)) >= len(roles.train)
    if split_key is not None and settings.fold_column is not None:
        is_extra = split_key == -1
    weight = weights_of(parts, settings.weight) if settings.weight else None
    train_frame, test_frame = make_frames(schema, features, parts, test_rows, settings)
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


def _digests(files: list[File]) -> dict[str, str]:
    names = [file.name for file in files]
    return {file.name if names.count(file.name) == 1 else str(file): sha256(file) for file in files}
