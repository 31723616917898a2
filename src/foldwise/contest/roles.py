"""What each of the training file's columns is for: id, target, feature, or nothing."""

from dataclasses import dataclass, replace
from difflib import get_close_matches

import numpy as np
import pandas as pd

from foldwise.columns.kinds import holds_dates
from foldwise.columns.table import Columns
from foldwise.contest import ids
from foldwise.contest.discover import Files
from foldwise.contest.entry_ids import id_by_values, with_entry_ids
from foldwise.contest.sample_entry import SampleEntry, read_sample, sample_shape
from foldwise.contest.schema import Schema
from foldwise.contest.shape import EntryShape, own_shape
from foldwise.contest.target_columns import LabelsFile, find_targets, read_labels_file, usual_places
from foldwise.contest.targets import Target, describe_target, read_target
from foldwise.errors import InputError
from foldwise.options import Settings
from foldwise.reading.formats import Source, open_table
from foldwise.reading.labels import label_key
from foldwise.reading.matching import match_columns
from foldwise.reading.sheet import Sheet, TableFile
from foldwise.reading.spelling import listed
from foldwise.tasks.metrics import Metric
from foldwise.tasks.own_metric import stated_wants
from foldwise.tasks.task import Task


@dataclass(frozen=True)
class Roles:
    """`features` are places in the training file. `schema` has no table columns yet."""

    train: Sheet
    test: Sheet | None
    sample: SampleEntry | None
    id_place: int | None
    train_ids: np.ndarray
    target: Target
    task: Task
    features: list[int]
    schema: Schema
    shape: EntryShape

    @property
    def metric(self) -> Metric:
        return self.target.metric


def open_source(source: Source, role: str, settings: Settings) -> TableFile:
    name = f"the {role} DataFrame"
    return open_table(source, settings.encoding, settings.header, settings.decimal, name)


def find_roles(files: Files, settings: Settings, notes: list[str]) -> Roles:
    file = open_source(files.train, "training", settings)
    test_file = None if files.test is None else open_source(files.test, "test", settings)
    sample = None
    if files.sample is not None:
        sample = read_sample(files.sample, settings.encoding, test_file)
    test = None if test_file is None else test_file.read(_text_places(test_file, sample, settings))
    settings = replace(settings, id=settings.id or id_by_values(test, sample))
    train_only = _train_only(file, test_file)
    train = _read_train(file, train_only, sample, settings, files.labels is not None)

    id_place = _train_id(train, test_file, sample, train_only or [], settings)
    id_name = None if id_place is None else train.names[id_place]
    train_ids = _train_ids(train, id_place)
    notes.append(
        f"Training rows: {len(train):,}; id: {'none' if id_name is None else repr(id_name)}"
    )
    known = {
        id_place,
        *file.places([settings.weight, settings.group, settings.time, settings.fold_column]),
    }
    lacking = None if train_only is None else [at for at in train_only if at not in known]

    found: list[int] | LabelsFile
    if files.labels is None:
        found = find_targets(train, settings.target, lacking or [], sample)
        train = train.with_text(found if _may_be_labels(settings) else [])
    else:
        found = read_labels_file(files.labels, train, id_place, sample, settings)
    target = read_target(train, found, lacking, sample, settings)
    notes += describe_target(target, train, settings.folds)
    if settings.metric is None:
        notes.append(f"Metric: {target.metric.name}, assumed; --metric names the contest's own")

    dropped = file.places(settings.drop)
    if test_file is not None and lacking:
        _check_not_renamed(file, test_file, set(lacking) - {*target.places, *dropped})
    features = _feature_places(train, id_place, target.places, train_only or [], settings, notes)
    schema = Schema(
        Columns([], [], []),
        numbers=[],
        categories=[],
        names=train.names,
        target=next(iter(target.places), None),
        further_targets=target.places[1:],
        encoding=settings.encoding,
        header=file.has_header,
        decimal=settings.decimal,
        id_column=id_name,
    )
    others = set(features) - dropped - {id_place}
    schema = with_entry_ids(schema, others, test, sample, settings.id)
    task = target.metric.task(target.names, target.classes, target.y)
    if sample is None:
        shape = _own_shape(target, found, schema, settings)
    else:
        count = len(target.names)
        shape = sample_shape(
            sample, count, target.namings, target.knows_positive, target.metric, notes
        )
    return Roles(train, test, sample, id_place, train_ids, target, task, features, schema, shape)


def _text_places(file: TableFile, sample: SampleEntry | None, settings: Settings) -> set[int]:
    """The columns whose spelling will probably be needed. Any other would be read again."""
    named = [settings.id, settings.group, *settings.categorical]
    named += [sample.ids.name] if sample else []
    return file.places(named).union(ids.id_places(file))


def _may_be_labels(settings: Settings) -> bool:
    """Labels keep their spelling. Amounts are far quicker to read as numbers."""
    return settings.metric is None or stated_wants(settings.metric) != "amounts"


def _read_train(
    file: TableFile,
    train_only: list[int] | None,
    sample: SampleEntry | None,
    settings: Settings,
    has_labels_file: bool,
) -> Sheet:
    text = _text_places(file, sample, settings)
    if _may_be_labels(settings):
        text |= file.places([*settings.target, sample.names[0] if sample else None])
        text.update(usual_places(file), train_only or [len(file.names) - 1])
    train = file.read(text)
    if len(file.names) == 1 and train.matrix is None and not has_labels_file:
        raise InputError(
            f"{file.name}: has only one column. Separate columns with commas, semicolons or tabs."
        )
    # With no ids, only its place ties a row to its label in another file.
    is_by_row = has_labels_file and not any(map(ids.is_id_name, file.names))
    return train if is_by_row else train.without_empty_rows()


def _train_only(train: TableFile, test: TableFile | None) -> list[int] | None:
    """The columns that the test file lacks, or None if there are no two headers to compare."""
    if test is None or not (train.has_header and test.has_header):
        return None
    if not (matched := match_columns(train.names, test)):
        raise InputError(
            f"{test.name}: has none of the columns of {train.name}. "
            "Name the right file with --test."
        )
    return sorted(set(range(len(train.names))) - set(matched))


def _train_id(
    train: Sheet,
    test: TableFile | None,
    sample: SampleEntry | None,
    train_only: list[int],
    settings: Settings,
) -> int | None:
    file = train.file
    if settings.id is not None:
        test_has_it = test is not None and test.find(settings.id) is not None
        if file.find(settings.id) is not None or not test_has_it:
            return file.require(settings.id, "--id")
    if train.matrix is not None:
        return None
    named = [*settings.target, settings.group, settings.fold_column, settings.weight]
    taken = file.places([*named, *settings.numeric, *settings.categorical])
    # A column that merely counts up could be the target.
    last = [] if file.has_header else [len(file.names) - 1]
    taken |= {*usual_places(file), *train_only, *last} - set(ids.id_places(file))
    return ids.find_id(train, [] if sample is None else [sample.ids.name], taken)


def _train_ids(train: Sheet, place: int | None) -> np.ndarray:
    if place is not None:
        found = ids.read_ids(train, place)
        ids.check_unique(train.column(place))
        return found
    if train.row_names is not None and pd.Index(train.row_names).is_unique:
        return train.row_names
    return ids.counted_ids(0, len(train))


def _check_not_renamed(train: TableFile, test: TableFile, train_only: set[int]) -> None:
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
    train: Sheet,
    id_place: int | None,
    targets: list[int],
    train_only: list[int],
    settings: Settings,
    notes: list[str],
) -> list[int]:
    file = train.file
    left_out = {*targets, *file.places([settings.group, settings.fold_column, settings.weight])}
    wanted = file.places([*settings.numeric, *settings.categorical, settings.time])
    if id_place is not None:  # an id that is a date is a feature too
        is_feature = holds_dates(train.column(id_place)) and id_place not in train_only
        (wanted if is_feature else left_out).add(id_place)
    other_ids = ids.id_like_places(train, left_out | wanted)
    for title, places in (
        ("Not in the test file, so left out", train_only),
        ("Left out as ids or counters; --numeric keeps one", other_ids),
    ):
        if names := [train.names[place] for place in places if place not in left_out]:
            notes.append(f"{title}: {listed(names)}")
        left_out.update(places)
    return [place for place in range(len(train.names)) if place not in left_out]


def _own_shape(
    target: Target, found: list[int] | LabelsFile, schema: Schema, settings: Settings
) -> EntryShape:
    """With no sample, an entry looks like the labels, unless --positive asked for 0 and 1."""
    classes, names = target.namings[0], target.names
    id_name = found.id_name if isinstance(found, LabelsFile) else ""
    as_digits = settings.positive is not None and set(map(label_key, classes)) != {"0", "1"}
    if schema.header:
        id_name = id_name or schema.id_column or ""
    if len(names) == 1 and not isinstance(found, LabelsFile) and (as_digits or not schema.header):
        names = ["label"]
    return own_shape(id_name or "id", names, ["0", "1"] if as_digits else classes, target.metric)
