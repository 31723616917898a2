"""Numbers as people write them: 1.5, 1,5, 1,234.5, $3, 15%, (20)."""

import re
import unicodedata
from collections.abc import Iterable

import numpy as np
import pandas as pd

from foldwise.reading.patterns import matches

# These mean "no value" only among numbers and dates. Among categories, NA can be a real level.
BLANKS = ["", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "None", "?", "#N/A", "<NA>"]
_MORE_BLANKS = ["-", "--", "\u2013", "\u2014", ".", "\\n", "n.a.", "nat", "missing", "unknown"]
_BLANK_KEYS = {word.lower() for word in BLANKS + _MORE_BLANKS}

UNCLEAR_DECIMAL = (
    "may have a decimal mark or a thousands separator. "
    "Pass --decimal . or --decimal , to name the decimal mark"
)

NUMBER = r"(?i)^[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf|infinity)$"
_COMMA_DECIMAL = r"(?i)^[+-]?(\d*,\d+(e[+-]?\d+)?|[1-9]\d{0,2}(\.\d{3})+,\d+|\d{1,3}(\.\d{3}){2,})$"
_COMMA_GROUPED = r"^[+-]?[1-9]\d{0,2}(,\d{2})*(,\d{3})+(\.\d*)?$"
_EITHER = r"^[+-]?[1-9]\d{0,2}[.,]\d{3}$"  # 1,234 is about one or about a thousand
_NO_WORDS = r"^[^A-Za-z]*[0-9\x{ff10}-\x{ff19}][^A-Za-z]*([eE][+-]?\d+)?$"
_JOINED_DIGITS = r"\d[-/:_]\d"  # dates and codes, which need not be undressed
_CURRENCY = "[$£¥฿\u20a0-\u20bf]"  # the range is Unicode's block of them: €, ₹, ₩, ₽
_DRESSING = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        (rf"^['%]|{_CURRENCY}\s*|\s*({_CURRENCY}|%)$", ""),
        ("\u2212", "-"),
        (r"^\((.*)\)$", r"-\1"),  # an accountant's minus
        (r"^(.*\d)-$", r"-\1"),
        ("(?<=\\d)[ '\u2019](?=\\d{3}\\b)", ""),  # 1 234 567
    ]
]


def is_blank(values: np.ndarray) -> np.ndarray:
    return np.array([value.lower() in _BLANK_KEYS for value in values], bool)


def is_ambiguous(values: np.ndarray, marks: str) -> np.ndarray:
    """Which values have one of `marks` where it could be a decimal mark or separate thousands."""
    found = matches(values, rf"\d[{marks}]\d{{3}}")
    found[found] = matches(_undressed(values[found]), _EITHER)
    return found


def decimal_mark(values: np.ndarray) -> str | None:
    """The mark that the values prove, if they prove just one."""
    values = _undressed(values[matches(values, r"^[^A-Za-z]*\d[.,]\d")])
    values = values[~matches(values, _EITHER)]
    comma = matches(values, _COMMA_DECIMAL).any()
    point = (matches(values, NUMBER) | matches(values, _COMMA_GROUPED)).any()
    return None if comma == point else "," if comma else "."


def to_numbers(values: np.ndarray, decimal: str | None = ".") -> np.ndarray:
    """Each text as a float, or NaN if it is not one. `decimal` settles only 1,234 and 1.234."""
    numbers = _plain(values)
    odd = np.isnan(numbers)
    if decimal == ",":
        odd |= matches(values, _EITHER)
    if odd.any():
        odd[odd] = matches(values[odd], _NO_WORDS) & ~matches(values[odd], _JOINED_DIGITS)
    if odd.any():
        numbers[odd] = _dressed(values[odd], decimal)
    return numbers


def is_percentage(values: np.ndarray) -> np.ndarray:
    return np.array(["%" in value or "\uff05" in value for value in values], bool)


def _plain(values: np.ndarray) -> np.ndarray:
    numerals = pd.Series(np.where(matches(values, NUMBER), values, "nan"), dtype=object)
    return np.array(numerals.astype(float))  # pd.to_numeric may round the last digit wrongly


def _undressed(values: Iterable[str]) -> np.ndarray:
    bare = [unicodedata.normalize("NFKD", value) for value in values]
    for pattern, replacement in _DRESSING:
        bare = [pattern.sub(replacement, value) for value in bare]
    return np.array(bare, object)


def _dressed(values: np.ndarray, decimal: str | None) -> np.ndarray:
    bare = _undressed(values)
    has_comma = np.where(matches(bare, _EITHER), decimal == ",", matches(bare, _COMMA_DECIMAL))
    is_grouped = matches(bare, _COMMA_GROUPED) & ~has_comma
    bare[has_comma] = [value.replace(".", "").replace(",", ".") for value in bare[has_comma]]
    bare[is_grouped] = [value.replace(",", "") for value in bare[is_grouped]]
    return np.asarray(_plain(bare) / np.where(is_percentage(values), 100, 1))
