"""The one rule for labels: which spellings are one class, in training, entries and solutions.

`1`, `1.0` and `+1` are always one label, as are `>50K` and `>50K.`. Letter case and padding zeros
are set aside too, unless a file uses them to tell its classes apart.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from decimal import Decimal

import numpy as np

from foldwise.errors import InputError
from foldwise.reading.column import Column
from foldwise.reading.limits import LIMITS
from foldwise.reading.notation import number_notation, read_numbers
from foldwise.reading.spelling import listed, places_by_key

_NUMERAL = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)(e[+-]?[0-9]{1,2})?", re.IGNORECASE)
_PADDED = re.compile(r"^0\d|\.\d*[1-9]0+$")  # 01 and 1.10 may be codes, unlike 1 and 1.1
_NEVER_LABELS = ("", "nan", "?", "<na>", "#n/a")
_SELDOM_LABELS = ("na", "n/a", "null")
# (negative, positive)
OPPOSITES = [
    ("0", "1"),
    ("-1", "1"),
    ("false", "true"),
    ("no", "yes"),
    ("n", "y"),
    ("f", "t"),
    ("negative", "positive"),
    ("neg", "pos"),
    ("否", "是"),
]
_REMEDY = "If this is not the column to predict, name that with --target."


def _strict_key(label: str) -> str:
    """What spellings share that can only be one label."""
    key = " ".join(unicodedata.normalize("NFKC", label).split())
    numeral = re.sub(r",(0{1,2})$", r".\1", key)
    if is_numeral(numeral) and not _PADDED.search(numeral):
        return _plain_numeral(numeral)
    return key.rstrip(". ") or key


def label_key(label: str) -> str:
    """What spellings share that may be one label: '01' and '+1' give '1'; '>50K.' gives '>50k'."""
    key = _strict_key(label).casefold()
    return _plain_numeral(key) if is_numeral(key) else key


def _plain_numeral(numeral: str) -> str:
    return f"{Decimal(numeral).normalize() + 0:f}"


def is_numeral(key: str) -> bool:
    return bool(_NUMERAL.fullmatch(key))


def match_labels(classes: list[str], spellings: Iterable[str]) -> np.ndarray:
    """Each spelling's place in `classes`, or -1 if it could be none or several of them."""
    strict = {_strict_key(name): place for place, name in enumerate(classes)}
    loose = places_by_key(map(label_key, classes))
    sole = {key: places[0] for key, places in loose.items() if len(places) == 1}
    return np.array(
        [strict.get(_strict_key(label), sole.get(label_key(label), -1)) for label in spellings], int
    )


@dataclass(frozen=True)
class Labels:
    """`y` indexes `classes`, which holds each class's commonest spelling."""

    y: np.ndarray
    classes: list[str]

    @property
    def keys(self) -> list[str]:
        return [label_key(name) for name in self.classes]

    @property
    def are_numbers(self) -> bool:
        return all(map(is_numeral, self.keys))

    def flipped(self) -> "Labels":
        return Labels(1 - self.y, self.classes[::-1])

    def renamed_by(self, other: "Labels") -> "Labels | None":
        """These labels under `other`'s names, if the two split the rows in the same way."""
        partner = np.zeros(len(self.classes), int)
        partner[self.y] = other.y
        if len(other.classes) != len(self.classes) or (partner[self.y] != other.y).any():
            return None
        return Labels(self.y, [other.classes[place] for place in partner])


def read_labels(column: Column, shown: Collection[str] = (), as_written: bool = False) -> Labels:
    """A column's classes, in the order of their numbers or else of their names.

    `shown` are the labels of another of the contest's files, such as the sample. With
    `as_written`, `a` and `A` are two classes, and `NA` is one, whatever the files show.
    """
    if len(column.values) > 4 * LIMITS["classes"]:  # too many, however they are spelt
        raise _too_many(column)
    shown_keys = set(map(_strict_key, shown))
    _refuse_blanks(column, shown_keys, as_written)
    strict = [_strict_key(value) for value in column.values]
    apart = as_written or _spelling_matters(column, strict, shown_keys)
    keys = strict if apart else [label_key(value) for value in column.values]
    order = sorted(set(keys), key=lambda key: (label_key(key), key))
    if all(is_numeral(label_key(key)) for key in order):
        order.sort(key=lambda key: float(label_key(key)))
    if len(order) > LIMITS["classes"]:
        raise _too_many(column)
    if len(order) == 1:
        raise InputError(
            f"{column.file_name}, column {column.name!r}: every label is {column.values[0]!r}; "
            f"two classes are needed. {_REMEDY}"
        )
    commonest = {keys[at]: column.values[at] for at in np.argsort(column.counts, kind="stable")}
    places = {key: place for place, key in enumerate(order)}
    y = np.array([places[key] for key in keys])[column.rows]
    return Labels(y, [commonest[key] for key in order])


def _too_many(column: Column) -> InputError:
    return InputError(
        f"{column.file_name}, column {column.name!r}: over the limit of {LIMITS['classes']:,} "
        f"classes. {_REMEDY} If it is an amount, pass a --metric such as rmse."
    )


def _are_opposites(keys: Collection[str]) -> bool:
    return any(set(keys) == set(pair) for pair in OPPOSITES)


def _refuse_blanks(column: Column, shown: set[str], as_written: bool) -> None:
    keys = np.array([label_key(value) for value in column.values], object)
    is_word = np.array([not is_numeral(key) for key in keys])
    wrong = np.isin(keys, _NEVER_LABELS)
    if column.counts[is_word].sum() == 1 and np.count_nonzero(~is_word) > 1:
        wrong |= is_word  # a stray word among numbers
    column.refuse(wrong, "is not a label like the others. Correct it or remove the row")

    if not (is_word & ~column.blank).any():
        doubtful = column.blank
    elif _are_opposites(set(keys[~column.blank])):
        doubtful = column.blank & (keys != "unknown")
    else:
        are_codes = all(re.fullmatch("[A-Z]{2,5}", value) for value in column.values)  # EU, NA
        doubtful = np.isin(keys, _SELDOM_LABELS) & ~(are_codes & (keys == "na"))
    column.refuse(
        doubtful & [not as_written and _strict_key(value) not in shown for value in column.values],
        "is a blank, not a label like the others. Correct it or remove the row; if it is a class, "
        f"pass --categorical {column.name!r}",
    )


def _spelling_matters(column: Column, strict: list[str], shown: set[str]) -> bool:
    """Whether `a` and `A`, or `1` and `01`, are two classes in this column."""
    groups: dict[str, Counter[str]] = {}
    for key, count in zip(strict, column.counts, strict=True):
        groups.setdefault(label_key(key), Counter())[key] += count
    if any(len(shown.intersection(group)) > 1 for group in groups.values()):
        return True
    if _are_opposites(groups) or set(groups) <= set(map(label_key, shown)):
        return False
    for group in groups.values():
        # A spelling of a few rows is a slip.
        common = [key for key, count in group.items() if count >= max(3, group.total() / 10)]
        if len(common) > 1 and len(groups) == 1:
            return True
        if len(common) > 1:
            raise InputError(
                f"{column.where(int(np.argmax(column.rows == strict.index(common[1]))))}: "
                f"{listed(common)} are both common, and may be one label or two. Spell them "
                f"alike, or pass --categorical {column.name!r} to keep each spelling a class."
            )
    return False


def positive_last(labels: Labels, positive: str | None, where: str) -> tuple[Labels, bool]:
    """Put the positive class second, and say whether it is known rather than assumed."""
    if positive is not None:
        place = match_labels(labels.classes, [positive])[0]
        if len(labels.classes) > 2 or place < 0:
            raise InputError(
                f"{where}: --positive {positive!r} must be one of two classes, but they are "
                f"{listed(labels.classes)}. Correct or remove it."
            )
        return labels if place == 1 else labels.flipped(), True
    if len(labels.classes) > 2:
        return labels, False
    if _are_opposites(labels.keys):
        return labels if tuple(labels.keys) in OPPOSITES else labels.flipped(), True
    if labels.are_numbers:
        return labels, False
    return labels.flipped() if labels.y.mean() > 0.5 else labels, False  # the rarer class


def read_amounts(column: Column) -> np.ndarray:
    """A target of amounts: a finite number in every row."""
    if column.is_text or column.cells.hasnans:
        column.refuse(
            np.isnan(column.value_numbers),
            "is not a number, but the target is an amount. Correct it or remove the row; "
            "for classes, pass a --metric such as accuracy",
        )
    return read_numbers(column, number_notation(column)).astype(float)
