"""Labels: which spellings are one class, and which of two classes is the positive one."""

import re
import unicodedata
from dataclasses import dataclass
from decimal import Decimal

import numpy as np

from foldwise.contest.column import Column
from foldwise.contest.limits import LIMITS
from foldwise.contest.sheet import listed
from foldwise.errors import InputError

_NUMERAL = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)(e[+-]?[0-9]{1,2})?")
_MISSING = ("", "nan", "?", "<na>", "#n/a")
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


def label_key(label: str) -> str:
    """What spellings of one label share: '1.0' and '+1' give '1'; '>50K.' gives '>50k'."""
    key = " ".join(unicodedata.normalize("NFKC", label).casefold().split())
    if _NUMERAL.fullmatch(numeral := re.sub(r",(0{1,2})$", r".\1", key)):
        return f"{Decimal(numeral).normalize() + 0:f}"
    return key.rstrip(". ") or key


def is_numeral(key: str) -> bool:
    return bool(_NUMERAL.fullmatch(key))


@dataclass(frozen=True)
class Labels:
    """`y` indexes `classes`, which holds each class's commonest spelling."""

    y: np.ndarray
    classes: list[str]

    @property
    def keys(self) -> list[str]:
        return [label_key(name) for name in self.classes]

    def flipped(self) -> "Labels":
        return Labels(1 - self.y, self.classes[::-1])

    def renamed_by(self, other: "Labels") -> "Labels | None":
        """These labels under `other`'s names, if the two split the rows in the same way."""
        partner = np.zeros(len(self.classes), int)
        partner[self.y] = other.y
        if len(other.classes) != len(self.classes) or (partner[self.y] != other.y).any():
            return None
        return Labels(self.y, [other.classes[place] for place in partner])


def read_labels(column: Column) -> Labels:
    where = f"{column.sheet.reader.name}, column {column.name!r}"
    remedy = "If this is not the column to predict, name that with --target."
    if len(column.values) > 4 * LIMITS["classes"]:  # too many, however they are spelt
        raise _too_many(where, remedy)
    spellings = column.values.to_pylist()
    keys = [label_key(spelling) for spelling in spellings]
    missing = np.array([key in _MISSING for key in keys])
    is_word = ~np.array([is_numeral(key) for key in keys])
    numeric = not (is_word & ~column.blank).any()
    if numeric or (column.counts[is_word].sum() == 1 and np.count_nonzero(~is_word) > 1):
        missing |= is_word  # a stray word among numbers
    column.refuse(missing, "is not a label like the others. Correct it or remove the row")
    order = sorted(set(keys), key=float if numeric else str)
    if len(order) > LIMITS["classes"]:
        raise _too_many(where, remedy)
    if len(order) == 1:
        raise InputError(
            f"{where}: every label is {spellings[0]!r}; two classes are needed. {remedy}"
        )
    fractional = numeric and any("." in key for key in order)
    # Amounts leave many values with a few rows each, and gaps that numbered classes do not.
    has_gaps = numeric and float(order[-1]) > 1.1 * len(order)
    scattered = has_gaps and len(order) > 50 and np.mean(column.counts < 5) > 0.25
    if len(order) > 20 and (fractional or scattered or len(order) > len(column.sheet) / 2):
        raise InputError(
            f"{where}: its {len(order)} different values are not classes, and foldwise does no "
            f"regression. {remedy} If they are classes, spell them as words, such as c17."
        )
    commonest = {
        keys[value]: spellings[value] for value in np.argsort(column.counts, kind="stable")
    }
    places = {key: place for place, key in enumerate(order)}
    y = np.array([places[key] for key in keys]).take(column.rows)
    return Labels(y, [commonest[key] for key in order])


def _too_many(where: str, remedy: str) -> InputError:
    return InputError(f"{where}: over the limit of {LIMITS['classes']:,} classes. {remedy}")


def positive_last(labels: Labels, positive: str | None, where: str) -> tuple[Labels, bool]:
    """Put the positive class second, and say whether it is known rather than assumed."""
    keys = labels.keys
    if positive is not None:
        if len(keys) > 2 or label_key(positive) not in keys:
            raise InputError(
                f"{where}: --positive {positive!r} must be one of two classes, but they are "
                f"{listed(labels.classes)}. Correct or remove it."
            )
        return labels.flipped() if keys[0] == label_key(positive) else labels, True
    if len(keys) > 2:
        return labels, False
    if tuple(keys) in OPPOSITES or tuple(keys[::-1]) in OPPOSITES:
        return labels if tuple(keys) in OPPOSITES else labels.flipped(), True
    if all(map(is_numeral, keys)):
        return labels, False
    return labels.flipped() if labels.y.mean() > 0.5 else labels, False  # the rarer class
