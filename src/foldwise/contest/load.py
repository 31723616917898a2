"""A contest's files, read and understood."""

from contextlib import suppress
from dataclasses import dataclass, replace
from difflib import get_close_matches
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from foldwise.contest import ids
from foldwise.contest.chunks import read_test, read_test_chunks
from foldwise.contest.column import Column
from foldwise.contest.discover import Files, find_files
from foldwise.contest.encode import encode, match_columns
from foldwise.contest.entry_ids import check_entry_ids, with_entry_ids
from foldwise.contest.infer import infer_schema, sparse_schema
from foldwise.contest.sample import implied_metric, own_shape, read_sample, sample_shape
from foldwise.contest.schema import Schema
from foldwise.contest.shape import EntryShape
from foldwise.contest.sheet import Reader, Sheet, listed
from foldwise.contest.sources import sha256
from foldwise.contest.split_key import read_split_key
from foldwise.contest.table import UNSEEN, Table
from foldwise.contest.target import Target, describe, target_in_column, target_in_file
from foldwise.contest.text import Source, open_table
from foldwise.errors import InputError
from foldwise.options import Settings

__all__ = ["Contest", "load_contest", "read_test_chunks"]


@dataclass(frozen=True)
class Contest:
    """`y` indexes `classes`; of two classes, the second is the positive one.

    `split_key` codes the group, time or fold column. `inputs` maps file names to SHA-256 digests.
    """

    train: Table
    y: np.ndarray
    classes: list[str]
    train_ids: np.ndarray
    test: Table | None
    test_ids: np.ndarray | None
    schema: Schema
    shape: EntryShape
    metric: str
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
    reader = _open(files.train, "training", settings)
    test = None if files.test is None else _open(files.test, "test", settings)
    sample = None if files.sample is None else read_sample(files.sample, settings.encoding)
    sheet = _read_train(reader, sample, settings, has_labels=files.labels is not None)

    id_place = _train_id(sheet, test, sample, settings)
    id_name = None if id_place is None else sheet.names[id_place]
    train_ids = (
        ids.counted_ids(0, len(sheet)) if id_place is None else ids.read_ids(sheet, id_place)
    )
    ids.check_unique(train_ids, reader)
    notes.append(
        f"Training rows: {len(sheet):,}; id: {'none' if id_name is None else repr(id_name)}"
    )

    train_only = _train_only(reader, test, id_place)
    if files.labels is None:
        target = target_in_column(sheet, train_only or [], sample, settings)
    else:
        target = target_in_file(files.labels, sheet, id_place, train_only, settings)
    notes += describe(target, sheet, settings.folds)
    if test is not None and train_only:
        _check_not_renamed(
            reader, test, set(train_only) - {target.place, *reader.places(settings.drop)}
        )
    split_key = read_split_key(sheet, settings)

    columns = _feature_columns(sheet, {target.place, id_place}, train_only or [], settings, notes)
    if sheet.matrix is None:
        schema = infer_schema(
            list(columns.values()), reader, _twin(files, settings), settings, notes
        )
    else:
        schema = sparse_schema(sheet, settings, notes)
    schema = replace(
        schema,
        target=target.place,
        encoding=settings.encoding,
        header=reader.has_header,
        decimal=settings.decimal,
        id_column=id_name,
    )
    train = encode(schema, sheet, columns)
    del sheet, columns  # before the test file takes its share of memory

    test_ids = test_table = None
    schema = with_entry_ids(schema, test, sample, settings.id)
    if test is not None:
        test_ids, test_table = read_test(test, schema)
        notes += check_entry_ids(test_ids, test, schema, sample) + _all_unseen(test_table)

    metric = settings.metric or implied_metric(sample, target.labels)
    if settings.metric is None:
        notes.append(f"Metric: {metric}, assumed; --metric names the contest's own")
    if sample is None:
        shape = _own_shape(target, schema, settings, metric)
    else:
        shape = sample_shape(sample, target.namings, target.knows_positive, metric, notes)
    pa.default_memory_pool().release_unused()  # the models cannot reuse what Arrow holds on to
    names = [file.name for file in paths.values()]
    return Contest(
        train=train,
        y=target.labels.y,
        classes=target.labels.classes,
        train_ids=train_ids,
        test=test_table,
        test_ids=test_ids,
        schema=schema,
        shape=shape,
        metric=metric,
        split_key=split_key,
        notes=notes,
        inputs={f.name if names.count(f.name) == 1 else str(f): sha256(f) for f in paths.values()},
    )


def _open(source: Source, role: str, settings: Settings) -> Reader:
    name = f"the {role} DataFrame"
    return open_table(source, settings.encoding, settings.header, settings.decimal, name)


def _twin(files: Files, settings: Settings) -> Reader | None:
    with suppress(InputError):  # it only lends names and kinds, so its faults stop nothing
        return None if files.twin is None else _open(files.twin, "training", settings)
    return None


def _read_train(
    reader: Reader, sample: Sheet | None, settings: Settings, has_labels: bool
) -> Sheet:
    named = [settings.id, settings.target, settings.group, *settings.categorical]
    named += [] if sample is None else sample.names[:2]
    sheet = reader.read(reader.places(named).union(ids.id_places(reader)))
    if len(sheet.names) == 1 and sheet.matrix is None and not has_labels:
        raise InputError(
            f"{reader.name}: has only one column. Separate columns with commas, semicolons or tabs."
        )
    return sheet


def _train_id(
    sheet: Sheet, test: Reader | None, sample: Sheet | None, settings: Settings
) -> int | None:
    reader = sheet.reader
    if settings.id is not None:
        test_has_it = test is not None and test.find(settings.id) is not None
        if reader.find(settings.id) is not None or not test_has_it:
            return reader.require(settings.id, "--id")
    if sheet.matrix is not None:
        return None
    named = [settings.target, settings.group, settings.fold_column]
    taken = reader.places([*named, *settings.numeric, *settings.categorical])
    return ids.find_id(sheet, [] if sample is None else sample.names[:1], taken)


def _train_only(train: Reader, test: Reader | None, id_place: int | None) -> list[int] | None:
    """The columns that the test file lacks, or None if there are no two headers to compare."""
    if test is None or not (train.has_header and test.has_header):
        return None
    matched = match_columns(train.names, None, True, test)
    if not set(matched) - {id_place}:
        raise InputError(
            f"{test.name}: has none of the features of {train.name}. "
            "Name the right file with --test."
        )
    return sorted(set(range(len(train.names))) - {*matched, id_place})


def _check_not_renamed(train: Reader, test: Reader, train_only: set[int]) -> None:
    """A slip in a name must not cost a feature."""
    known = set(train.keys)
    test_only = {
        key: name for key, name in zip(test.keys, test.names, strict=True) if key not in known
    }
    for place in sorted(train_only)[:100]:
        if close := get_close_matches(train.keys[place], test_only, 1, cutoff=0.85):
            name = train.names[place]
            raise InputError(
                f"{test.name}: has {test_only[close[0]]!r} where {train.name} has {name!r}. "
                f"Give them one name, or pass --drop {name!r} if they are different columns."
            )


def _feature_columns(
    sheet: Sheet,
    roles: set[int | None],
    train_only: list[int],
    settings: Settings,
    notes: list[str],
) -> dict[int, Column]:
    reader = sheet.reader
    left_out = roles | reader.places([settings.group, settings.fold_column])
    wanted = reader.places([*settings.numeric, *settings.categorical, settings.time])
    other_ids = [
        place
        for place in ids.id_places(reader)
        if place not in left_out | wanted and ids.looks_like_ids(sheet, place)
    ]
    for title, places in (
        ("Not in the test file, so left out", train_only),
        ("Left out as ids", other_ids),
    ):
        if names := [sheet.names[place] for place in places if place not in left_out]:
            notes.append(f"{title}: {listed(names)}")
        left_out.update(places)
    places = [place for place in range(len(sheet.names)) if place not in left_out]
    return {place: Column(sheet, place, settings.day_first) for place in places}


def _all_unseen(test: Table) -> list[str]:
    """A category that is spelt another way in the test file can tell the models nothing."""
    names = [
        test.columns.categories[place] for place in np.flatnonzero((test.codes == UNSEEN).all(0))
    ]
    return [f"Warning: no test row has a training level in {listed(names)}"] if names else []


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
