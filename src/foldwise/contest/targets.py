"""Reading the targets as the metric wants them: classes, grades or amounts, one or several."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from foldwise.contest.implied_metric import UnclearTask, implied_metric
from foldwise.contest.sample_entry import SampleEntry
from foldwise.contest.target_columns import LabelsFile, usual_places
from foldwise.errors import InputError
from foldwise.options import Settings
from foldwise.reading.column import Column
from foldwise.reading.labels import Labels, match_labels, positive_last, read_amounts, read_labels
from foldwise.reading.sheet import Sheet
from foldwise.reading.spelling import listed, text_key
from foldwise.tasks.metrics import Metric, Wants, find_metric
from foldwise.tasks.own_metric import resolve_metric, stated_wants


@dataclass(frozen=True)
class Answers:
    """`y` is (rows,) or (rows, targets): amounts, or places in `classes`.

    `spellings` has each target's own classes, which several targets need not share.
    """

    y: np.ndarray
    classes: list[str]
    knows_positive: bool
    spellings: list[list[str]]


@dataclass(frozen=True)
class Target(Answers):
    """`places` are the training file's columns that hold the targets, under any spelling.

    `namings` are the classes as the labels file, then the training file, spells them.
    """

    metric: Metric
    names: list[str]
    places: list[int]
    namings: list[list[str]]


def read_answers(
    columns: list[Column], wants: Wants, settings: Settings, shown: Collection[str] = ()
) -> Answers:
    """`shown` are labels as another of the contest's files spells them."""
    if wants == "amounts":
        return Answers(_side_by_side([read_amounts(column) for column in columns]), [], False, [])
    found = [_read_classes(column, wants, settings, shown) for column in columns]
    spellings = [labels.classes for labels, _ in found]
    knows_positive = all(known for _, known in found)
    classes = spellings[0]
    if len(columns) > 1:
        for column, own in zip(columns, spellings, strict=True):
            if len(own) > 2:
                raise InputError(
                    f"{column.file_name}, column {column.name!r}: has {len(own)} classes, but "
                    "several targets must all be yes/no, or all be amounts. Name one --target, "
                    "or a --metric such as rmse."
                )
        if any(match_labels(classes, own).tolist() != [0, 1] for own in spellings):
            classes = ["0", "1"]
    y = _side_by_side([labels.y for labels, _ in found])
    return Answers(y, classes, knows_positive, spellings)


def _side_by_side(columns: list[np.ndarray]) -> np.ndarray:
    return columns[0] if len(columns) == 1 else np.column_stack(columns)


def _is_declared(column: Column, settings: Settings) -> bool:
    return text_key(column.name) in map(text_key, settings.categorical)


def _read_classes(
    column: Column, wants: Wants, settings: Settings, shown: Collection[str]
) -> tuple[Labels, bool]:
    labels = read_labels(column, shown, _is_declared(column, settings))
    if wants == "grades" and len(labels.classes) > 2 and not labels.are_numbers:
        raise InputError(
            f"{column.file_name}, column {column.name!r}: the metric scores ordered grades, but "
            f"the order of {listed(labels.classes)} is unknown. Write them as numbers."
        )
    return positive_last(labels, settings.positive, column.file_name)


def read_target(
    train: Sheet,
    found: list[int] | LabelsFile,
    train_only: list[int] | None,
    sample: SampleEntry | None,
    settings: Settings,
) -> Target:
    """`train_only` is None if there is no test file's header to compare with."""
    if isinstance(found, LabelsFile):
        columns, names = found.columns, [name or "label" for name in found.names]
        places = sorted(train.file.places([*settings.target, *found.names]))
    else:
        columns, places = [train.column(place) for place in found], found
        names = [column.name for column in columns]
    chosen, wants = _metric_and_wants(columns, sample, settings)
    own = None
    if isinstance(found, LabelsFile) and len(columns) == 1 and wants != "amounts":
        filed = read_labels(columns[0], as_written=_is_declared(columns[0], settings))
        places, own = _same_labels(filed, columns[0].file_name, train, places, train_only)
        settings = replace(settings, positive=_as_filed(settings.positive, filed, own, train))
    answers = read_answers(columns, wants, settings, _shown(sample, len(columns), wants))
    if answers.classes and not _is_declared(columns[0], settings):
        _refuse_amounts(columns[0], answers.classes)
    namings = [answers.classes]
    if own is not None:
        namings.append((Labels(answers.y, answers.classes).renamed_by(own) or own).classes)
    return Target(
        answers.y,
        namings[-1],
        answers.knows_positive,
        answers.spellings,
        resolve_metric(chosen, wants, namings[-1]),
        names,
        places,
        namings,
    )


def _metric_and_wants(
    columns: list[Column], sample: SampleEntry | None, settings: Settings
) -> tuple[object, Wants]:
    if settings.metric is not None and (wants := stated_wants(settings.metric)):
        return settings.metric, wants
    remedy = "Set your metric's `wants` attribute to 'labels', 'probabilities' or 'amounts'."
    try:
        implied = find_metric(implied_metric(columns, sample, _is_declared(columns[0], settings)))
    except UnclearTask as error:
        if settings.metric is None:
            raise
        raise InputError(f"{error.cause} {remedy}") from None
    if settings.metric is not None and implied.wants == "ranking":
        raise InputError(f"The sample ranks several labels, which only map@K scores. {remedy}")
    return settings.metric or implied.name, implied.wants


def _shown(sample: SampleEntry | None, targets: int, wants: Wants) -> list[str]:
    if sample is None or wants == "amounts":
        return []
    if len(sample.names) > targets:
        return sample.names
    return " ".join(sample.shown).split() if wants == "ranking" else sample.shown


def _refuse_amounts(column: Column, classes: list[str]) -> None:
    """Amounts leave many values with a few rows each, and gaps that numbered classes do not."""
    is_scattered = len(classes) > 50 and column.value_numbers.max() > 1.1 * len(classes)
    are_amounts = column.is_fraction.any() or (is_scattered and np.mean(column.counts < 5) > 0.25)
    if len(classes) > 20 and (are_amounts or len(classes) > len(column) / 2):
        raise InputError(
            f"{column.file_name}, column {column.name!r}: its {len(classes)} different values are "
            "not classes. Check --target, or pass a --metric for amounts, such as rmse. If they "
            f"are classes, pass --categorical {column.name!r}."
        )


def _same_labels(
    filed: Labels, file_name: str, train: Sheet, stated: list[int], train_only: list[int] | None
) -> tuple[list[int], Labels | None]:
    """The training file may hold the labels file's labels in words. They must not be a feature."""
    usual = usual_places(train.file)
    others = [len(train.names) - 1, 0] if train_only is None else train_only
    for place in [*stated, *usual, *others]:
        with suppress(InputError):
            if own := filed.renamed_by(read_labels(train.column(place))):
                return [place], own
        if train.matrix is None and (place in stated or (place in usual and place in others)):
            raise InputError(
                f"{file_name}: its labels disagree with the column {train.names[place]!r} of "
                f"{train.file.name}. Use the labels file that belongs to it, or remove one."
            )
    return [], None


def _as_filed(positive: str | None, filed: Labels, own: Labels | None, train: Sheet) -> str | None:
    """--positive as the labels file spells it."""
    if positive is None or match_labels(filed.classes, [positive])[0] >= 0:
        return positive
    if own is not None:
        word = positive_last(own, positive, train.file.name)[0].classes[1]
        return filed.classes[own.classes.index(word)]
    return None if filed.keys == ["0", "1"] else positive  # the file has already made it 1


def describe_target(target: Target, train: Sheet, folds: int) -> list[str]:
    classes = target.classes
    name = listed([train.names[place] for place in target.places]) or "the labels file"
    if not train.file.has_header and train.matrix is None:
        name += " (--target names another)"
    if not classes:
        return [f"Target: {name}, amounts from {target.y.min():,.6g} to {target.y.max():,.6g}"]
    if len(classes) == 2:
        assumed = "" if target.knows_positive else " (assumed; --positive overrides)"
        notes = [f"Target: {name}, positive class {classes[1]!r}{assumed} against {classes[0]!r}"]
    else:
        kind = "ordered grades" if target.metric.wants == "grades" else "classes"
        notes = [f"Target: {name}, {len(classes)} {kind}: {listed(classes)}"]
    counts = np.min([np.bincount(own) for own in target.y.reshape(len(train), -1).T], axis=0)
    if rare := [classes[place] for place in np.flatnonzero(counts < folds)]:
        notes.append(f"Warning: these classes have fewer rows than there are folds: {listed(rare)}")
    return notes
