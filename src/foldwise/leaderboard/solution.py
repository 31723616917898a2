"""A contest's answers, the rules that they imply, and an entry's score on each part."""

import math
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from foldwise.contest.ids import are_same, counted_ids
from foldwise.contest.implied_metric import implied_metric
from foldwise.contest.load import Outline, load_outline
from foldwise.contest.row_roles import read_weights
from foldwise.contest.shape import EntryShape, class_columns, own_shape
from foldwise.contest.targets import read_answers
from foldwise.errors import InputError
from foldwise.leaderboard.check import Rules, Verdict
from foldwise.leaderboard.solution_file import SolutionFile, read_solution
from foldwise.options import Settings
from foldwise.reading.formats import Source
from foldwise.reading.labels import Labels, is_numeral, label_key, match_labels, positive_last
from foldwise.reading.spelling import listed
from foldwise.tasks.metrics import Wants, find_metric
from foldwise.tasks.own_metric import resolve_metric, stated_wants

_BY_ORDER = "{} has no ids, so its rows take those of an entry, in order from {!r}."


class _Truth(NamedTuple):
    """`y` indexes `classes`. `in_contest` spells them as the contest's sample does, if known."""

    y: np.ndarray
    classes: list[str]
    in_contest: list[str] | None = None


class Solution:
    """The answers alone may lack a rare class or the sample's header. The contest beside them has
    both, so an entry may follow either.

    `parts` are the Public and the Private rows, and `final` those that decide the ranks.
    """

    def __init__(self, source: Source, settings: Settings, public_only: bool = False) -> None:
        contest = _contest_beside(source, settings)
        file = read_solution(source, settings, contest)
        ids, contest = _ids_and_contest(file, contest)
        self.notes = [] if file.ids is not None else [_BY_ORDER.format(file.name, ids[0])]
        self.public_only = public_only
        self.has_both_parts = file.has_usage and len(file.public) > 0 and len(file.private) > 0
        self.divided = self.has_both_parts and not public_only
        if public_only and not (file.has_usage and len(file.public)):
            raise InputError(
                f"{file.name}: marks no rows as Public, so --public-only has nothing to show. "
                "Add a Usage column."
            )
        self.parts = public, private = file.public, file.private[: 0 if public_only else None]
        self.final = private if len(private) else public

        chosen, wants = _metric_and_wants(file, settings, contest)
        truth = _truth(file, wants, chosen == "f1", settings, contest)
        self.y, self.metric = truth.y, resolve_metric(chosen, wants, truth.classes)
        self._weight = None if file.weight is None else read_weights([file.weight])
        # These refuse what the metric cannot score, such as a negative amount under RMSLE.
        names = ["class"] if file.is_one_hot else file.header[1:]
        self.metric.task(names, truth.classes, self.y[np.concatenate(self.parts)])
        self._require_both_classes(file.name)
        shapes = [self._own_shape(file, truth)]
        if contest and (theirs := self._contest_shape(contest, truth)) and theirs not in shapes:
            shapes.append(theirs)
        self._rules = [Rules(shape, ids, self.metric) for shape in shapes]

    def read(self, entry: Source, name: str, encoding: str) -> tuple[Verdict, np.ndarray | None]:
        """An invalid entry is told of the shape that it comes closer to."""
        verdicts = []
        for rules in self._rules:
            verdict, answers = rules.read(entry, name, encoding, lenient=True)
            if answers is not None:
                return verdict, answers
            verdicts.append(verdict)
        return min(reversed(verdicts), key=lambda verdict: len(verdict.errors)), None

    def weight_of(self, rows: np.ndarray) -> np.ndarray | None:
        return None if self._weight is None else self._weight[rows]

    def score(self, answers: np.ndarray, rows: np.ndarray) -> float | None:
        if not len(rows):
            return None
        with np.errstate(all="ignore"):
            score = self.metric(self.y[rows], answers[rows], self.weight_of(rows))
        if not math.isfinite(score):
            raise InputError(f"its {self.metric.title} is {score}. Check its values.")
        return score

    def _require_both_classes(self, name: str) -> None:
        for title, part in zip(("Public", "Private"), self.parts, strict=True):
            if self.metric.name == "auc" and len(part) and not np.ptp(self.y[part], axis=0).all():
                raise InputError(
                    f"{name}: its {title} rows are all of one class, so they have no AUC. "
                    "Put both classes there, or choose another --metric."
                )

    def _own_shape(self, file: SolutionFile, truth: _Truth) -> EntryShape:
        id_name, *names = file.header
        if not file.is_one_hot:
            shape = own_shape(id_name, names, truth.classes, self.metric)
            if shape.kind != "per-class":
                return shape
            names = [truth.classes[k] for k in np.unique(truth.y)]
        places = [truth.classes.index(name) for name in names]
        return EntryShape(id_name, names, truth.classes, "per-class", places)

    def _contest_shape(self, contest: Outline, truth: _Truth) -> EntryShape | None:
        shape, labels = contest.shape, truth.in_contest
        if labels is None or (shape.kind == "label" and self.metric.wants == "probabilities"):
            return None
        if shape.kind == "per-class":
            places = class_columns(shape.columns, labels) or shape.column_classes
            return replace(shape, labels=labels, column_classes=places)
        targets = 1 if truth.y.ndim == 1 else truth.y.shape[1]
        fits = len(shape.columns) == targets and (shape.kind != "probability" or len(labels) == 2)
        return replace(shape, labels=labels) if fits else None


def _contest_beside(source: Source, settings: Settings) -> Outline | None:
    with suppress(InputError):
        return load_outline(source.parent, settings) if isinstance(source, Path) else None
    return None


def _ids_and_contest(
    file: SolutionFile, contest: Outline | None
) -> tuple[np.ndarray, Outline | None]:
    """The rows' ids, and the contest if it is about the same rows."""
    theirs, rows = None if contest is None else contest.test_ids, len(file.answers[0])
    if file.ids is not None:
        return file.ids, contest if theirs is not None and are_same(theirs, file.ids) else None
    if theirs is not None and len(theirs) == rows:
        return theirs, contest
    return counted_ids(0, rows), None


def _metric_and_wants(
    file: SolutionFile, settings: Settings, contest: Outline | None
) -> tuple[Any, Wants]:
    if settings.metric is not None and (wants := stated_wants(settings.metric)):
        return settings.metric, wants
    if contest is not None:
        implied = contest.metric
    elif file.is_one_hot:
        implied = find_metric("logloss")
    else:
        implied = find_metric(implied_metric(file.answers, None, bool(settings.categorical)))
    return settings.metric or implied.name, implied.wants


def _truth(
    file: SolutionFile, wants: Wants, is_f1: bool, settings: Settings, contest: Outline | None
) -> _Truth:
    if file.is_one_hot and wants == "amounts":
        raise InputError(f"{file.name}: has a column for each class. Choose another --metric.")
    namings = [] if contest is None else [contest.shape.labels, contest.task.classes]
    if file.is_one_hot:
        marks = [column.value_numbers[column.rows] for column in file.answers]
        labels, knows_positive = Labels(np.argmax(marks, axis=0), file.header[1:]), True
    else:
        shown = [label for naming in namings for label in naming]
        answers = read_answers(file.answers, wants, replace(settings, positive=None), shown)
        labels, knows_positive = Labels(answers.y, answers.classes), answers.knows_positive
    if wants == "amounts":
        return _Truth(labels.y, [], [])
    if namings and (truth := _in_contest_order(labels, namings, wants, file.is_one_hot)):
        return truth
    if len(labels.classes) == 2 and not file.is_one_hot and (wants == "probabilities" or is_f1):
        labels = _positive_second(labels, knows_positive, settings.positive, file.name)
    return _Truth(labels.y, labels.classes)


def _in_contest_order(
    labels: Labels, namings: list[list[str]], wants: Wants, is_one_hot: bool
) -> _Truth | None:
    """The contest's classes, then any that only the answers have. None if they share none.

    `namings` spell the contest's classes as its sample, then its training file, does.
    """
    found = [match_labels(naming, labels.classes) for naming in namings]
    if is_one_hot:
        found += filter(len, (np.array(class_columns(labels.classes, n) or []) for n in namings))
    places = max(found, key=lambda places: (places >= 0).sum()).copy()
    if (places < 0).all():
        return None
    # Two classes that the answers keep apart stay apart.
    is_new = (places < 0) | [place in places[:k] for k, place in enumerate(places)]
    places[is_new] = len(namings[0]) + np.arange(is_new.sum())
    theirs = namings[0] + [label for label, new in zip(labels.classes, is_new, strict=True) if new]
    ours = np.array(theirs, object)
    ours[places] = labels.classes
    order = np.arange(len(ours))
    if wants == "grades" and len(ours) > 2 and all(is_numeral(label_key(one)) for one in ours):
        order = np.argsort([float(label_key(label)) for label in ours])
    return _Truth(order.argsort()[places][labels.y], list(ours[order]), [theirs[k] for k in order])


def _positive_second(labels: Labels, is_known: bool, positive: str | None, name: str) -> Labels:
    if positive and labels.keys == ["0", "1"] and label_key(positive) not in labels.keys:
        positive = None  # it names a training label, which the answers have already made 1
    if positive is not None:
        return positive_last(labels, positive, name)[0]
    if is_known or labels.are_numbers:
        return labels
    raise InputError(
        f"{name}: cannot tell which of {listed(labels.classes)} is the positive class. "
        "Name it with --positive."
    )
