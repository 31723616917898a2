"""What each of a contest's files and columns is for: id, target, feature, or nothing."""

from dataclasses import dataclass, replace
from difflib import get_close_matches

import pyarrow as pa

from foldwise.columns.table import Columns
from foldwise.contest import ids
from foldwise.contest.discover import Files
from foldwise.contest.encode import match_columns
from foldwise.contest.entry_ids import id_by_values, with_entry_ids
from foldwise.contest.sample import read_sample
from foldwise.contest.schema import Schema
from foldwise.contest.sheet import Reader, Sheet, listed
from foldwise.contest.target import (
    Target,
    describe,
    likely_places,
    target_in_column,
    target_in_file,
)
from foldwise.contest.text import Source, open_table
from foldwise.errors import InputError
from foldwise.options import Settings


@dataclass(frozen=True)
class Roles:
    """`features` are places in the training file. `schema` has no table columns yet."""

    test: Reader | None
    sample: Sheet | None
    train_ids: pa.Array
    target: Target
    features: list[int]
    schema: Schema


def find_roles(
    files: Files, settings: Settings, notes: list[str], with_features: bool
) -> tuple[Sheet, Roles]:
    """The training rows, and the roles. Features are costly to parse, so they are optional."""
    reader = open_source(files.train, "training", settings)
    test = None if files.test is None else open_source(files.test, "test", settings)
    sample = None if files.sample is None else read_sample(files.sample, settings.encoding)
    settings = replace(settings, id=settings.id or id_by_values(test, sample))
    sheet = _read_train(reader, test, sample, settings, with_features)
    if len(sheet.names) == 1 and sheet.matrix is None and files.labels is None:
        raise InputError(
            f"{reader.name}: has only one column. Separate columns with commas, semicolons or tabs."
        )

    id_place = _train_id(sheet, test, sample, settings)
    id_name = None if id_place is None else sheet.names[id_place]
    if id_place is None:
        train_ids = ids.counted_ids(0, len(sheet))
    else:
        train_ids = ids.read_ids(sheet, id_place)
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
    dropped = reader.places(settings.drop)
    if test is not None and train_only:
        _check_not_renamed(reader, test, set(train_only) - {target.place, *dropped})

    features = _feature_places(sheet, {target.place, id_place}, train_only or [], settings, notes)
    schema = Schema(
        columns=Columns([], [], []),
        numbers=[],
        categories=[],
        names=sheet.names,
        target=target.place,
        encoding=settings.encoding,
        header=reader.has_header,
        decimal=settings.decimal,
        id_column=id_name,
    )
    schema = with_entry_ids(schema, set(features) - dropped, test, sample, settings.id)
    return sheet, Roles(test, sample, train_ids, target, features, schema)


def open_source(source: Source, role: str, settings: Settings) -> Reader:
    name = f"the {role} DataFrame"
    return open_table(source, settings.encoding, settings.header, settings.decimal, name)


def _read_train(
    reader: Reader,
    test: Reader | None,
    sample: Sheet | None,
    settings: Settings,
    with_features: bool,
) -> Sheet:
    named = [settings.id, settings.target, *([] if sample is None else sample.names[:2])]
    needed = reader.places(named).union(ids.id_places(reader))
    text = needed | reader.places([settings.group, *settings.categorical])
    if with_features or test is None or not reader.has_header:
        return reader.read(text)
    return reader.read(text, only=needed | likely_places(reader, test))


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


def _feature_places(
    sheet: Sheet,
    roles: set[int | None],
    train_only: list[int],
    settings: Settings,
    notes: list[str],
) -> list[int]:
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
    return [place for place in range(len(sheet.names)) if place not in left_out]
