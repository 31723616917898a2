"""A contest's files, read and understood."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from foldwise.columns.table import UNSEEN, Table
from foldwise.contest import threads
from foldwise.contest.chunks import read_test_ids, start_test
from foldwise.contest.column import Column
from foldwise.contest.discover import Files, find_files
from foldwise.contest.encode import encode
from foldwise.contest.entry_ids import check_entry_ids
from foldwise.contest.infer import infer_schema, sparse_schema
from foldwise.contest.roles import Roles, find_roles, open_source
from foldwise.contest.sample import implied_metric, own_shape, sample_shape
from foldwise.contest.schema import Schema
from foldwise.contest.shape import EntryShape
from foldwise.contest.sheet import Reader, Sheet, listed
from foldwise.contest.sources import File, sha256, size
from foldwise.contest.split_key import read_split_key
from foldwise.contest.target import Target
from foldwise.errors import InputError
from foldwise.options import Settings

_SMALL_BYTES = 250_000


@dataclass(frozen=True)
class Outline:
    """What an entry is checked by. `y` is each training row's class."""

    y: np.ndarray
    test_ids: pa.Array | None
    shape: EntryShape
    metric: str


@dataclass(frozen=True)
class Contest(Outline):
    """`y` indexes `classes`; of two classes, the second is the positive one.

    `split_key` codes the group, time or fold column. `inputs` maps file names to SHA-256 digests.
    """

    train: Table
    classes: list[str]
    train_ids: pa.Array
    test: Table | None
    schema: Schema
    split_key: np.ndarray | None
    notes: list[str]
    inputs: dict[str, str]


def load_contest(
    source: Path | pd.DataFrame, settings: Settings, frames: dict[str, pd.DataFrame] | None = None
) -> Contest:
    """`source` is a folder, a zip, a training file or a training DataFrame.

    `frames` may hold the "test", "sample" and "labels" tables in place of files.
    """
    files = find_files(source, settings, frames or {})
    paths = files.paths()
    notes = [f"Files: {', '.join(f'{r} {f.name}' for r, f in paths.items())}"] if paths else []
    with threads.limited_to(_jobs(files, settings)):
        sheet, roles = find_roles(files, settings, notes, with_features=True)
        read_test = roles.test and start_test(roles.test, roles.schema, sheet)
        digests = threads.started(lambda: _digests(list(paths.values())))
        split_key = read_split_key(sheet, settings)
        schema, train = _typed(sheet, roles, _twin(files, settings), settings, notes)
        inputs = digests()
        del sheet  # before the test table takes its share of memory
        pa.default_memory_pool().release_unused()

        test_ids = test = None
        if roles.test and read_test:
            test_ids, test = read_test(schema)
            notes += check_entry_ids(test_ids, roles.test, schema, roles.sample) + _all_unseen(test)
    metric, shape = _entry(roles, settings, notes)
    pa.default_memory_pool().release_unused()  # the models cannot reuse what Arrow holds on to
    return Contest(
        train=train,
        y=roles.target.labels.y,
        classes=roles.target.labels.classes,
        train_ids=roles.train_ids,
        test=test,
        test_ids=test_ids,
        schema=schema,
        shape=shape,
        metric=metric,
        split_key=split_key,
        notes=notes,
        inputs=inputs,
    )


def load_outline(
    source: Path | pd.DataFrame, settings: Settings, frames: dict[str, pd.DataFrame] | None = None
) -> Outline:
    """As `load_contest`, but it reads only the ids, the labels and the sample."""
    files = find_files(source, settings, frames or {})
    with threads.limited_to(_jobs(files, settings)):
        _, roles = find_roles(files, settings, [], with_features=False)
        test_ids = None
        if roles.test is not None:
            test_ids = read_test_ids(roles.test, roles.schema)
            check_entry_ids(test_ids, roles.test, roles.schema, roles.sample)
    metric, shape = _entry(roles, settings, [])
    return Outline(roles.target.labels.y, test_ids, shape, metric)


def _jobs(files: Files, settings: Settings) -> int | None:
    """A small contest is read before a thread would have started."""
    is_small = isinstance(files.train, File) and size(files.train) < _SMALL_BYTES
    return 1 if is_small else settings.jobs


def _digests(files: list[File]) -> dict[str, str]:
    names = [file.name for file in files]
    return {file.name if names.count(file.name) == 1 else str(file): sha256(file) for file in files}


def _typed(
    sheet: Sheet, roles: Roles, twin: Reader | None, settings: Settings, notes: list[str]
) -> tuple[Schema, Table]:
    columns = {place: Column(sheet, place, settings.day_first) for place in roles.features}
    if sheet.matrix is None:
        schema = infer_schema(
            roles.schema, [*columns.values()], sheet.reader, twin, settings, notes
        )
    else:
        schema = sparse_schema(roles.schema, sheet, settings, notes)
    return schema, encode(schema, sheet, columns)


def _twin(files: Files, settings: Settings) -> Reader | None:
    with suppress(InputError):  # it only lends names and kinds, so its faults stop nothing
        return None if files.twin is None else open_source(files.twin, "training", settings)
    return None


def _all_unseen(test: Table) -> list[str]:
    """A category that is spelt another way in the test file can tell the models nothing."""
    names = [
        test.columns.categories[place] for place in np.flatnonzero((test.codes == UNSEEN).all(0))
    ]
    return [f"Warning: no test row has a training level in {listed(names)}"] if names else []


def _entry(roles: Roles, settings: Settings, notes: list[str]) -> tuple[str, EntryShape]:
    """The metric, and the shape that it and the sample give an entry."""
    sample, target = roles.sample, roles.target
    metric = settings.metric or implied_metric(sample, target.labels)
    if settings.metric is None:
        notes.append(f"Metric: {metric}, assumed; --metric names the contest's own")
    if sample is None:
        return metric, _own_shape(target, roles.schema, settings, metric)
    return metric, sample_shape(sample, target.namings, target.knows_positive, metric, notes)


def _own_shape(target: Target, schema: Schema, settings: Settings, metric: str) -> EntryShape:
    """With no sample, an entry looks like the labels, unless --positive asked for 0 and 1."""
    labels = target.namings[0]
    as_digits = settings.positive is not None and set(labels.keys) != {"0", "1"}
    id_name, name = target.header
    if schema.header:
        id_name = id_name or schema.id_column or ""
        if target.place is not None and not as_digits:
            name = name or schema.names[target.place]
    spellings = ["0", "1"] if as_digits else labels.classes
    return own_shape([id_name or "id", name or "label"], spellings, metric)
