"""What each column of a file of answers is for. It may be a test file that has its labels."""

from dataclasses import dataclass

import numpy as np

from foldwise.contest.ids import INDEX_KEYS, check_unique, find_id, is_id_name, read_ids
from foldwise.contest.load import Outline
from foldwise.contest.target_columns import usual_places
from foldwise.errors import InputError
from foldwise.options import Settings
from foldwise.reading.column import Column
from foldwise.reading.delimited import DelimitedFile
from foldwise.reading.formats import Source, read_text_table
from foldwise.reading.sheet import Sheet
from foldwise.reading.spelling import listed, text_key
from foldwise.tasks.own_metric import stated_wants

_USAGE_NAMES = ("Usage", "Indicator")  # the second is Kaggle's older name
_USAGES = ("public", "private", "ignored")


@dataclass(frozen=True, eq=False)
class SolutionFile:
    """`public` and `private` index the rows; with no Usage column, both are all of them.

    `answers` are a column for each target or, if `is_one_hot`, for each class. `ids` is None if
    only their order tells the rows apart.
    """

    name: str
    header: list[str]
    ids: np.ndarray | None
    answers: list[Column]
    is_one_hot: bool
    weight: Column | None
    public: np.ndarray
    private: np.ndarray
    has_usage: bool


def read_solution(source: Source, settings: Settings, contest: Outline | None) -> SolutionFile:
    """The `contest` beside the file lends the names of the id and the targets."""
    sheet = _with_header_if_any(source, settings.encoding)
    file = sheet.file
    usage = _usage_place(sheet, settings)
    public, private = _parts(sheet, usage)
    # An Ignored row may hold anything, so it borrows a scored row's answer.
    scored = np.concatenate([public, private])
    rows = np.full(len(sheet), scored.min())
    rows[scored] = scored
    filled = sheet.take(rows)

    weight = file.find(settings.weight) if settings.weight else None
    free = [
        p for p, key in enumerate(file.keys) if p not in (usage, weight) and key not in INDEX_KEYS
    ]
    places = _named_targets(sheet, settings, contest)
    id_place = _id_place(sheet, free, places, settings, contest)
    others = [place for place in free if place != id_place]
    is_one_hot = not places and _is_one_hot(filled, others)
    places = places or (others if is_one_hot else _unnamed_targets(filled, others, settings))
    ids, id_name = None, "id"
    if id_place is not None:
        ids = read_ids(sheet, id_place)
        check_unique(sheet.column(id_place))
        id_name = sheet.names[id_place]
    return SolutionFile(
        file.name,
        [id_name, *(sheet.names[place] for place in places)]
        if file.has_header
        else ["id", "label"],
        ids,
        [filled.column(place) for place in places],
        is_one_hot,
        None if weight is None else filled.column(weight),
        public,
        private,
        usage is not None,
    )


def _with_header_if_any(source: Source, encoding: str) -> Sheet:
    sheet = read_text_table(source, encoding, name="the solution")
    is_data = isinstance(sheet.file, DelimitedFile) and sheet.file.starts_with_data
    if is_data and not any(map(is_id_name, sheet.names)):
        return read_text_table(source, encoding, header=False)
    return sheet


def _usage_place(sheet: Sheet, settings: Settings) -> int | None:
    """A test file's feature may have such a name too, so its values or its place must fit."""
    for place in sorted(sheet.file.places(_USAGE_NAMES) - sheet.file.places(settings.target)):
        words = map(text_key, sheet.column(place).values)
        if place == len(sheet.names) - 1 == 2 or any(word.startswith(_USAGES) for word in words):
            return place
    return None


def _parts(sheet: Sheet, usage: int | None) -> tuple[np.ndarray, np.ndarray]:
    if usage is None:
        return np.arange(len(sheet)), np.arange(len(sheet))
    column = sheet.column(usage)
    words = np.array([text_key(word) for word in column.values])
    column.refuse(~np.isin(words, _USAGES), "is not Public, Private or Ignored. Correct it")
    if (words == "ignored").all():
        raise InputError(f"{sheet.file.name}: every row is Ignored. Mark some Public or Private.")
    public, private = (np.flatnonzero((words == word)[column.rows]) for word in _USAGES[:2])
    return public, private


def _named_targets(sheet: Sheet, settings: Settings, contest: Outline | None) -> list[int]:
    """Names may be the training file's, which a solution need not share. Empty if none fit."""
    namings = [list(settings.target)]
    if contest is not None:
        namings += [contest.shape.columns] * (contest.shape.kind != "per-class")
        namings.append(contest.task.names)
    for names in namings:
        places = [place for name in names if (place := sheet.file.find(name)) is not None]
        if places and len(places) == len(names):
            return places
    return [] if sheet.file.has_header else [len(sheet.names) - 1]


def _id_place(
    sheet: Sheet, free: list[int], targets: list[int], settings: Settings, contest: Outline | None
) -> int | None:
    others = [place for place in free if place not in targets]
    names = [settings.id, contest and contest.shape.id_column]
    taken = [place for place in range(len(sheet.names)) if place not in others]
    named = [name for name in names if name]
    if (found := find_id(sheet, named, taken)) is not None and (
        is_id_name(sheet.names[found]) or found in sheet.file.places(named)
    ):
        return found
    # With one column beside the answers, or a column a class, the first is the id by its place.
    if len(others) == (1 if targets else 2) or (not targets and _is_one_hot(sheet, others[1:])):
        return others[0]
    return found


def _is_one_hot(sheet: Sheet, places: list[int]) -> bool:
    columns = [sheet.column(place) for place in places]
    if len(columns) < 2 or not all(np.isin(one.value_numbers, (0, 1)).all() for one in columns):
        return False
    return bool((np.sum([one.value_numbers[one.rows] for one in columns], axis=0) == 1).all())


def _unnamed_targets(sheet: Sheet, others: list[int], settings: Settings) -> list[int]:
    if not others:
        raise InputError(
            f"{sheet.file.name}: has the columns {listed(sheet.names)}. A solution needs an id "
            "and an answer, and may have Usage."
        )
    usual = [place for place in usual_places(sheet.file) if place in others]
    if len(others) == 1 or len(usual) == 1:
        return usual or others
    # Several targets are all yes/no or all amounts, and only a metric says that they go together.
    wants = settings.metric and stated_wants(settings.metric)
    numbers = np.concatenate([sheet.column(place).value_numbers for place in others])
    if wants and (np.isfinite(numbers) if wants == "amounts" else np.isin(numbers, (0, 1))).all():
        return others
    raise InputError(
        f"{sheet.file.name}: cannot tell which of {listed([sheet.names[p] for p in others])} is "
        "the answer, and they do not mark one class a row with 1 and the rest with 0. Name it "
        "with --target, which is repeated for several."
    )
