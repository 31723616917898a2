"""A contest's answers: which rows are Public and Private, and the rules that they imply."""

from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np

from foldwise.contest.column import Column
from foldwise.contest.ids import INDEX_KEYS, are_same, check_unique, find_id, read_ids
from foldwise.contest.labels import Labels, is_numeral, label_key, positive_last, read_labels
from foldwise.contest.load import load_outline
from foldwise.contest.sample import class_columns, own_shape
from foldwise.contest.shape import EntryShape
from foldwise.contest.sheet import Sheet, listed
from foldwise.contest.text import Source, read_text_table
from foldwise.errors import InputError
from foldwise.leaderboard.check import Rules, Verdict
from foldwise.options import Settings

USAGES = ("public", "private", "ignored")


class Solution:
    """`public` and `private` index the rows. With no Usage column, both are all of them."""

    def __init__(self, source: Source, settings: Settings) -> None:
        self._folder = source.parent if isinstance(source, Path) else None
        sheet = read_text_table(source, settings.encoding, name="the solution")
        usage = sheet.reader.find("Usage")
        self.public, self.private = _parts(sheet, usage)
        self.final = self.private if len(self.private) else self.public
        self.divided = usage is not None and len(self.public) > 0 and len(self.private) > 0
        id_place, places = _columns(sheet, usage, settings)
        self._ids = read_ids(sheet, id_place)
        check_unique(self._ids, sheet.reader)

        # An Ignored row may hold anything, so it borrows a scored row's answer.
        scored = np.concatenate([self.public, self.private])
        rows = np.full(len(sheet), scored.min())
        rows[scored] = scored
        sheet = replace(sheet, table=sheet.table.take(rows))
        metric = settings.metric or ("logloss" if len(places) > 1 else "accuracy")
        self._settings = replace(settings, metric=metric)
        header = [sheet.names[place] for place in (id_place, *places)]
        if len(places) > 1:
            self.y = _one_hot(sheet, places)
            shape = EntryShape(header[0], header[1:], header[1:], "per-class")
        else:
            labels = self._ordered(read_labels(Column(sheet, places[0])), sheet.reader.name)
            self.y, shape = labels.y, own_shape(header, labels.classes, metric)
        self.rules = Rules(shape, self._ids, metric)
        for title, part in (("Public", self.public), ("Private", self.private)):
            if metric == "auc" and len(np.unique(self.y[part])) == 1:
                raise InputError(
                    f"{sheet.reader.name}: its {title} rows are all of one class, so they have no "
                    "AUC. Put both classes there, or choose another --metric."
                )

    def read(self, entry: Source, name: str, encoding: str) -> tuple[Verdict, np.ndarray | None]:
        """The answers alone may lack a rare class or the sample's header; the contest has both."""
        verdict, prediction = self.rules.read(entry, name, encoding, lenient=True)
        if prediction is None and self._contest_rules:
            return self._contest_rules.read(entry, name, encoding, lenient=True)
        return verdict, prediction

    def _ordered(self, labels: Labels, name: str) -> Labels:
        """With the positive class second, where the metric tells the two apart."""
        positive = self._settings.positive
        if len(labels.keys) > 2 or self._settings.metric not in ("auc", "logloss", "f1"):
            return labels
        if positive and labels.keys == ["0", "1"] and label_key(positive) not in labels.keys:
            positive = None  # it names a training label, which the answers have already made 1
        ordered, known = positive_last(labels, positive, name)
        if known or all(map(is_numeral, labels.keys)):
            return ordered
        if self._contest_shape and label_key(self._contest_shape.labels[1]) in labels.keys:
            return positive_last(labels, self._contest_shape.labels[1], name)[0]
        raise InputError(
            f"{name}: cannot tell which of {listed(labels.classes)} is the positive class. "
            "Name it with --positive."
        )

    @cached_property
    def _contest_shape(self) -> EntryShape | None:
        """The shape wanted by the contest beside the answers, if it is about the same rows."""
        with suppress(InputError):
            contest = load_outline(self._folder, self._settings) if self._folder else None
            if contest and contest.test_ids is not None and are_same(contest.test_ids, self._ids):
                return contest.shape
        return None

    @cached_property
    def _contest_rules(self) -> Rules | None:
        """That shape, with the answers' classes first so that `y` still holds."""
        shape, own, metric = self._contest_shape, self.rules.shape, self.rules.metric
        if shape is None or shape == own or (shape.kind == "label" and not metric.wants_labels):
            return None
        others = {label_key(label): label for label in shape.labels}
        labels = [others.pop(label_key(label), "") for label in own.labels] + [*others.values()]
        if "" in labels or (shape.kind == "probability" and labels != shape.labels):
            return None
        places = class_columns(shape.columns, labels) if shape.kind == "per-class" else None
        ordered = replace(shape, labels=labels, column_classes=places or [])
        return Rules(ordered, self._ids, metric.name)


def _parts(sheet: Sheet, usage: int | None) -> tuple[np.ndarray, np.ndarray]:
    if usage is None:
        return np.arange(len(sheet)), np.arange(len(sheet))
    column = Column(sheet, usage)
    words = np.array([word.casefold() for word in column.values.to_pylist()])
    column.refuse(~np.isin(words, USAGES), "is not Public, Private or Ignored. Correct it")
    if (words == "ignored").all():
        raise InputError(f"{sheet.reader.name}: every row is Ignored. Mark some Public or Private.")
    public, private = (np.flatnonzero((words == word)[column.rows]) for word in USAGES[:2])
    return public, private


def _columns(sheet: Sheet, usage: int | None, settings: Settings) -> tuple[int, list[int]]:
    """The id's place, and the answer's: one column of labels, or one column a class."""
    reader = sheet.reader
    places = [p for p, key in enumerate(reader.keys) if p != usage and key not in INDEX_KEYS]
    if len(places) < 2:
        raise InputError(
            f"{reader.name}: has the columns {listed(sheet.names)}. A solution needs an id and an "
            "answer, and may have Usage."
        )
    target = reader.find(settings.target) if settings.target else None
    taken = [p for p in range(len(sheet.names)) if p not in places or p == target]
    id_place = find_id(sheet, [settings.id] if settings.id else [], taken)
    if id_place is None:
        id_place = next(place for place in places if place != target)
    return id_place, [p for p in places if p != id_place] if target is None else [target]


def _one_hot(sheet: Sheet, places: list[int]) -> np.ndarray:
    columns = [Column(sheet, place) for place in places]
    marks = np.column_stack([column.value_numbers[column.rows] for column in columns])
    wrong = ((marks == 1).sum(1) != 1) | ((marks == 0).sum(1) != len(places) - 1)
    if wrong.any():
        raise InputError(
            f"{sheet.where(int(wrong.argmax()))}: {listed([column.name for column in columns])} "
            "do not mark one class with 1 and the rest with 0. If just one of them is the answer, "
            "name it with --target."
        )
    return np.asarray(marks.argmax(1))
