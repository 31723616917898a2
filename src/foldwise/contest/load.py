"""A contest's files, read and understood."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from foldwise.contest import ids, roles
from foldwise.contest.chunks import join, read_blocks, read_test_chunks
from foldwise.contest.column import Column
from foldwise.contest.delimited import DelimitedReader
from foldwise.contest.discover import ROLES, Files, find_files
from foldwise.contest.encode import encode, match_columns
from foldwise.contest.infer import infer_schema, sparse_schema
from foldwise.contest.labels import Labels, label_key, positive_last, read_labels
from foldwise.contest.limits import check_limit
from foldwise.contest.sample import compare_ids, implied_metric, own_shape, sample_shape
from foldwise.contest.schema import Schema
from foldwise.contest.shape import EntryShape
from foldwise.contest.sheet import Reader, Sheet, listed
from foldwise.contest.sources import sha256
from foldwise.contest.table import Table
from foldwise.contest.text import Source, open_table, read_text_table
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


@dataclass(frozen=True)
class _Target:
    """`namings` are the labels as each file spells them; an entry prefers the first."""

    place: int | None
    namings: list[Labels]
    knows_positive: bool
    header: list[str]


def load_contest(
    source: Path | pd.DataFrame, settings: Settings, frames: dict[str, pd.DataFrame] | None = None
) -> Contest:
    """`source` is a folder, a zip, a training file or a training DataFrame.

    `frames` may hold the "test", "sample" and "labels" tables in place of files.
    """
    files = find_files(source, settings, frames or {})
    given = {role: file for role in ROLES if (file := getattr(files, role)) is not None}
    paths = {role: file for role, file in given.items() if not isinstance(file, pd.DataFrame)}
    notes = [f"Files: {', '.join(f'{r} {f.name}' for r, f in paths.items())}"] if paths else []

    reader = _open(files.train, "training", settings)
    test = None if files.test is None else _open(files.test, "test", settings)
    sample = None if files.sample is None else _read_sample(files.sample, settings)
    sheet = _read_train(reader, sample, settings, has_labels=files.labels is not None)

    id_place = _train_id(sheet, sample, settings)
    train_ids = (
        ids.counted_ids(0, len(sheet)) if id_place is None else ids.read_ids(sheet, id_place)
    )
    ids.check_unique(train_ids, reader)
    train_only = _train_only(reader, test, id_place)
    target = _find_labels(sheet, files, sample, id_place, train_only, settings)
    labels = target.namings[-1]
    notes += _describe(sheet, target, id_place, settings.folds)

    split = roles.split_key(sheet, settings)
    left_out = {target.place, id_place, split[0] if split and not settings.time else None}
    for title, places in (
        ("Only in the training file, so left out", train_only),
        ("Left out as ids", _other_ids(sheet, left_out | set(train_only), settings)),
    ):
        if names := [sheet.names[place] for place in places if place not in left_out]:
            notes.append(f"{title}: {listed(names)}")
        left_out |= set(places)
    columns = {
        place: Column(sheet, place, settings.day_first)
        for place in range(len(sheet.names))
        if place not in left_out
    }
    if sheet.matrix is not None:
        schema = sparse_schema(sheet, settings, notes)
    else:
        schema = infer_schema(
            list(columns.values()), reader, _twin(files, settings), settings, notes
        )
    schema = replace(
        schema,
        target=target.place,
        encoding=settings.encoding,
        header=reader.has_header,
        decimal=settings.decimal,
    )
    id_name = None if id_place is None else sheet.names[id_place]
    schema = _with_test_ids(schema, test, sample, id_name, settings)
    train = encode(schema, sheet, columns)
    del sheet, columns

    test_ids = test_table = None
    if test is not None:
        test_ids, test_table = _read_test(test, schema)
        notes += _check_test_ids(test_ids, test, schema, sample)

    metric = settings.metric or implied_metric(sample, labels)
    if settings.metric is None:
        notes.append(f"Metric: {metric}, assumed; --metric names the contest's own.")
    if sample is not None:
        shape = sample_shape(sample, target.namings, target.knows_positive, metric, notes)
    else:
        shape = _own_shape(target, schema, settings, metric)
    return Contest(
        train=train,
        y=labels.y,
        classes=labels.classes,
        train_ids=train_ids,
        test=test_table,
        test_ids=test_ids,
        schema=schema,
        shape=shape,
        metric=metric,
        split_key=split[1] if split else None,
        notes=notes,
        inputs={file.name: sha256(file) for file in paths.values()},
    )


def _open(source: Source, role: str, settings: Settings) -> Reader:
    name = f"the {role} DataFrame"
    return open_table(source, settings.encoding, settings.header, settings.decimal, name)


def _twin(files: Files, settings: Settings) -> Reader | None:
    with suppress(InputError):  # it only lends names and kinds, so its faults stop nothing
        return None if files.twin is None else _open(files.twin, "training", settings)
    return None


def _read_sample(source: Source, settings: Settings) -> Sheet:
    sample = read_text_table(source, settings.encoding, name="the sample DataFrame")
    if len(sample.names) < 2:
        raise InputError(
            f"{sample.reader.name}: a sample needs an id column and a prediction. Add both."
        )
    return sample


def _read_labels_file(source: Source, settings: Settings) -> Sheet:
    """Its header is optional: a wrong guess cannot pass, as it changes the number of rows."""
    reader = open_table(source, settings.encoding, header=True)
    header = not (isinstance(reader, DelimitedReader) and reader.starts_with_data)
    return read_text_table(source, settings.encoding, header, "the labels DataFrame")


def _read_train(
    reader: Reader, sample: Sheet | None, settings: Settings, has_labels: bool
) -> Sheet:
    named = [settings.id, settings.target, settings.group, *(sample.names[:2] if sample else ())]
    text = {reader.find(name) for name in named if name} | set(ids.id_places(reader))
    sheet = reader.read({place for place in text if place is not None})
    if len(sheet.names) == 1 and sheet.matrix is None and not has_labels:
        raise InputError(
            f"{reader.name}: has only one column. Separate columns with commas, semicolons or tabs."
        )
    return sheet


def _train_id(sheet: Sheet, sample: Sheet | None, settings: Settings) -> int | None:
    if settings.id is not None:
        return sheet.reader.require(settings.id, "--id")
    if sheet.matrix is not None:
        return None
    named = [settings.target, settings.group, settings.fold_column]
    named += [*settings.numeric, *settings.categorical]
    excluded = {sheet.reader.find(name) for name in named if name}
    return roles.find_id(sheet, sample.names[:1] if sample else [], excluded)


def _other_ids(sheet: Sheet, left_out: set[int | None], settings: Settings) -> list[int]:
    wanted = {sheet.reader.find(name) for name in (*settings.numeric, *settings.categorical)}
    places = [place for place in ids.id_places(sheet.reader) if place not in left_out | wanted]
    return [place for place in places if ids.looks_like_ids(sheet, place)]


def _train_only(train: Reader, test: Reader | None, id_place: int | None) -> list[int]:
    if test is None or not (train.has_header and test.has_header):
        return []
    matched = match_columns(train.names, None, True, test)
    if not set(matched) - {id_place}:
        raise InputError(
            f"{test.name}: has none of the features of {train.name}. Name the right file with --test."
        )
    unmatched = [place for place in range(len(train.names)) if place not in matched]
    return [place for place in unmatched if place != id_place]


def _find_labels(
    sheet: Sheet,
    files: Files,
    sample: Sheet | None,
    id_place: int | None,
    train_only: list[int],
    settings: Settings,
) -> _Target:
    reader = sheet.reader
    if files.labels is None:
        if settings.target is not None:
            place = reader.require(settings.target, "--target")
        else:
            named = [place for place in train_only if reader.keys[place] not in ids.INDEX_KEYS]
            place = roles.find_target(sheet, named, sample)
        labels, known = positive_last(
            read_labels(Column(sheet, place)), settings.positive, reader.name
        )
        return _Target(place, [labels], known, ["", ""])

    file = _read_labels_file(files.labels, settings)
    filed, header = roles.labels_from_file(file, sheet, id_place, settings.target)
    # The training file may hold the same labels in words, which must not become a feature.
    stated = [reader.find(name) for name in (settings.target, header[1]) if name]
    suspects = [*stated, *roles.usual_targets(reader), *train_only, len(sheet.names) - 1]
    own_place, own = None, None
    for suspect in suspects:
        if suspect is None or suspect == id_place:
            continue
        with suppress(InputError):
            own = filed.renamed_by(read_labels(Column(sheet, suspect)))
        if own is not None:
            own_place = suspect
            break
        if suspect in stated or (suspect in train_only and suspect in roles.usual_targets(reader)):
            raise InputError(
                f"{file.reader.name}: its labels disagree with the column {sheet.names[suspect]!r} "
                f"of {reader.name}. Use the labels file that belongs to it, or remove one of them."
            )
    positive = settings.positive
    if positive is not None and label_key(positive) not in filed.keys:
        if own is not None:
            positive = filed.classes[
                own.keys.index(positive_last(own, positive, reader.name)[0].keys[1])
            ]
        elif filed.keys == ["0", "1"]:
            positive = None  # it names a raw label, which this file has already made 1
    ordered, known = positive_last(filed, positive, file.reader.name)
    namings = [ordered] if own is None else [ordered, ordered.renamed_by(own) or own]
    return _Target(own_place, namings, known, header)


def _describe(sheet: Sheet, target: _Target, id_place: int | None, folds: int) -> list[str]:
    labels = target.namings[-1]
    name = "the labels file" if target.place is None else repr(sheet.names[target.place])
    classes = f"{len(labels.classes)} classes: {listed(labels.classes)}"
    if len(labels.classes) == 2:
        assumed = "" if target.knows_positive else " (assumed; --positive overrides)"
        classes = f"positive class {labels.classes[1]!r}{assumed} against {labels.classes[0]!r}"
    id_name = "none" if id_place is None else repr(sheet.names[id_place])
    notes = [f"Training rows: {len(sheet):,}; id: {id_name}; target: {name}, {classes}"]
    if rare := [labels.classes[place] for place in np.flatnonzero(np.bincount(labels.y) < folds)]:
        notes.append(f"Warning: fewer rows than folds, so some folds lack them: {listed(rare)}")
    return notes


def _with_test_ids(
    schema: Schema,
    test: Reader | None,
    sample: Sheet | None,
    train_id: str | None,
    settings: Settings,
) -> Schema:
    """Record where test ids come from: a column, else the sample, else the row number."""
    names = [
        name
        for name in (settings.id, sample and sample.names[0], train_id)
        if isinstance(name, str)
    ]
    if test is None:
        return replace(schema, id_column=train_id)
    if not test.has_header:
        found = train_id
    else:
        used = {place for recipe in schema.numbers + schema.categories for place in recipe.places}
        matched = match_columns(schema.names, schema.target, schema.header, test)
        excluded = {matched.get(place) for place in (*used, schema.target) if place is not None}
        place = next((p for name in names if (p := test.find(name)) is not None), None)
        if place is None and set(ids.id_places(test)) - excluded:
            place = roles.find_id(test.read(ids.id_places(test)), [], excluded)
        found = None if place is None else test.names[place]
    if found is not None:
        return replace(schema, id_column=found, first_id=None)
    if sample is None:
        return schema
    sample_ids = ids.read_ids(sample, 0)
    first = ids.first_of_run(sample_ids)
    listing = sample_ids.tolist() if first is None else []
    return replace(schema, id_column=sample.names[0], sample_ids=listing, first_id=first or 0)


def _read_test(test: Reader, schema: Schema) -> tuple[np.ndarray, Table]:
    blocks, rows = [], 0
    for block in read_blocks(test, schema):
        blocks.append(block)
        rows += len(block[0])
        check_limit(test.name, "rows", rows)
    return join(blocks)


def _check_test_ids(
    test_ids: np.ndarray, test: Reader, schema: Schema, sample: Sheet | None
) -> list[str]:
    if schema.first_id is None:
        ids.check_unique(test_ids, test)
        notes = [f"Test rows: {len(test_ids):,}; id: {schema.id_column!r}"]
        return notes + ([] if sample is None else compare_ids(sample, test_ids, test.name))
    if sample is None:
        return [f"Test rows: {len(test_ids):,}; with no id column, they are numbered from 0"]
    ids.check_unique(sample.text(0), sample.reader)
    if len(sample) != len(test_ids):
        raise InputError(
            f"{test.name}: has {len(test_ids):,} rows and no ids, but {sample.reader.name} has ids "
            f"for {len(sample):,}. Use the sample that belongs to it, or name a column with --id."
        )
    return [f"Test rows: {len(test_ids):,}; ids from the sample"]


def _own_shape(target: _Target, schema: Schema, settings: Settings, metric: str) -> EntryShape:
    labels = target.namings[0]
    as_digits = settings.positive is not None and set(labels.keys) != {"0", "1"}
    named = schema.header and target.place is not None and not as_digits
    id_name = schema.id_column if schema.header else None
    value_name = schema.names[target.place] if named and target.place is not None else "label"
    header = [target.header[0] or id_name or "id", target.header[1] or value_name]
    return own_shape(header, ["0", "1"] if as_digits else labels.classes, metric)
