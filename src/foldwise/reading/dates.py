"""Dates and times of day as people write them.

A value is cut into its day, clock and zone. Each has few forms, and few distinct values to parse.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from foldwise.reading.patterns import extract, matches, replaced

_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_WEEKDAY = r"(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,?\s+"
_NTH, _YEAR = r"\d\d?(?:st|nd|rd|th)?", r"\d\d(?:\d\d)?"
_YEAR_LAST = rf"\d\d?[-/]\d\d?[-/]{_YEAR}|\d\d?\.\d\d?\.\d{{4}}|\d\d\.\d\d\.\d\d"
_DAY = "|".join(
    [
        r"\d{4}(?:[-/.年]|년 ?)\d\d?(?:[-/.月]|월 ?)\d\d?[日일]?",
        _YEAR_LAST,
        rf"{_NTH}[-/.\s]*{_MONTH}[-/.,\s]*{_YEAR}",
        rf"{_MONTH}[-/.\s]+{_NTH}[-/,\s]+{_YEAR}",
        rf"\d{{4}}[-/\s]?{_MONTH}[-/\s]?\d\d?",
        r"(?:19|20)\d\d-(?:0[1-9]|1[0-2])",
        rf"(?:{_MONTH}[-\s]?|0[1-9]/|1[0-2]/)(?:19|20)\d\d",
    ]
)
_CLOCK = r"(?:[01]?\d|2[0-3]):[0-5]\d(?::\d\d(?:[.,]\d+)?)?(?:\s*[ap]m)?"
_ZONE = r"z|utc|[a-z]{2,3}t|(?:utc|gmt)?[+-]\d\d?(?::?\d\d)?"
_DATE = (
    rf"(?i)^(?:(?:{_WEEKDAY})?(?P<day>{_DAY})(?:[t:_]|,?\s+(?:at\s+)?|$))?"
    rf"(?:(?P<clock>{_CLOCK})\s*(?P<zone>{_ZONE})?)?$"
)
_COMPACT_DAY = r"^((?:19|20)\d\d)(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])"
# Forms that are first rewritten: 20200131, 20200131T173000 and Fri Jan 31 17:30:00 +0000 2020.
_REWRITTEN = {
    rf"{_COMPACT_DAY}(?:\.0|( \d\d?:.*))?$": r"\1-\2-\3\4",
    rf"{_COMPACT_DAY}[T_ ](\d\d)(\d\d)(\d\d)": r"\1-\2-\3T\4:\5:\6",
    r"^[A-Za-z]{3} ([A-Za-z]{3}) +(\d\d?) (\d\d:.*) (\d{4})$": r"\2 \1 \4 \3",
}
_DAY_FORMS = ["%Y %m %d", "%d %b %Y", "%b %d %Y", "%Y %b %d", "%Y %m", "%b %Y", "%m %Y"]
_CLOCK_FORMS = ["%H:%M:%S", "%H:%M", "%H:%M:%S.%f", "%I:%M%p", "%I:%M:%S%p", "%I:%M:%S.%f%p"]
_NO_DAY = np.datetime64("1900-01-01", "us")  # where pandas puts a clock that has no date
POSIX_FIRST_YEAR = 1969


@dataclass(frozen=True)
class Times:
    """`local` is the time as written, and `utc` has its zone's offset taken off."""

    local: pd.DatetimeIndex
    utc: pd.DatetimeIndex


def is_date(values: np.ndarray) -> np.ndarray:
    found = matches(values, r"\d\D+\d|\d{4}")  # far quicker to compile, and rules most text out
    return matches(_rewritten(values), _DATE) & found if found.any() else found


def _rewritten(values: np.ndarray) -> np.ndarray:
    for pattern, replacement in _REWRITTEN.items():
        if matches(values, pattern).any():
            values = replaced(values, pattern, replacement)
    return values


def shows_day_first(values: np.ndarray) -> bool | None:
    """Whether dates such as 31/01/2024 put the day first. None if no value tells."""
    if matches(values, r"(^|\s)(1[3-9]|[23]\d)[-/.]\d\d?[-/.]").any():
        return True
    return False if matches(values, r"(^|\s)\d\d?[-/.](1[3-9]|[23]\d)[-/.]").any() else None


def needs_order(values: np.ndarray) -> np.ndarray:
    return matches(values, rf"(^|\s)({_YEAR_LAST})")


def first_year(values: np.ndarray) -> int:
    """The start of the hundred years that have these dates in their middle.

    Two-digit years are cut at their widest gap, so that 67 and 70 stay three years apart.
    """
    days = [_words(day) for day in pd.unique(extract(_rewritten(values), _DATE)["day"]) if day]
    full = [int(word) for words in days for word in words if len(word) == 4]
    short = sorted({int(words[-1]) for words in days if _has_short_year(words)})
    if full:
        return max(full) - min((max(full) - min(full)) // 2 + 49, 99)
    if not short:
        return POSIX_FIRST_YEAR
    gaps = np.diff(short, append=short[0] + 100)
    last = short[gaps.argmax()]
    last += 2000 if last < 50 else 1900  # as spreadsheets do
    return int(last + gaps.max() // 2 - 99)


def to_times(values: np.ndarray, day_first: bool | None, start: int) -> Times:
    """NaT for what is not a date. Two-digit years fall in the hundred years from `start`."""
    parts = extract(_rewritten(values), _DATE)
    order = [] if day_first is None else ["%d %m %Y" if day_first else "%m %d %Y"]
    days = _parsed(parts["day"], partial(_tidy_day, start=start), order + _DAY_FORMS)
    clocks = _parsed(parts["clock"], _tidy_clock, _CLOCK_FORMS)
    local = days + (clocks - _NO_DAY)
    local[(parts["day"] == "") & (parts["clock"] == "")] = np.datetime64("NaT")
    rows, zones = pd.factorize(parts["zone"])
    offsets = np.array([_offset_minutes(zone) for zone in zones], "timedelta64[m]")
    return Times(pd.DatetimeIndex(local), pd.DatetimeIndex(local - offsets[rows]))


def _parsed(texts: np.ndarray, tidy: Callable[[str], str], forms: list[str]) -> np.ndarray:
    rows, distinct = pd.factorize(texts)
    tidied = np.array([text and tidy(text) for text in distinct], object)
    times = np.where(distinct == "", _NO_DAY, np.datetime64("NaT", "us"))
    for form in forms:
        if (left := np.isnat(times)).any():
            times[left] = pd.to_datetime(tidied[left], format=form, errors="coerce")
    return times[rows]


def _words(day: str) -> list[str]:
    """'5th January, 2020' -> ['5', 'Jan', '2020']."""
    return [digits or month for digits, month in re.findall(r"(\d+)|([A-Za-z]{3})[A-Za-z]*", day)]


def _has_short_year(words: list[str]) -> bool:
    return all(len(word) < 4 for word in words)


def _tidy_day(day: str, start: int) -> str:
    words = _words(day)
    if _has_short_year(words):
        words[-1] = str(start + (int(words[-1]) - start) % 100)
    return " ".join(words)


def _tidy_clock(clock: str) -> str:
    return "".join(clock.split()).replace(",", ".")


def _offset_minutes(zone: str) -> int:
    if not (offset := re.search(r"(\d\d?):?(\d\d)?$", zone)):  # CST names several zones
        return 0
    minutes = 60 * int(offset[1]) + int(offset[2] or 0)
    return -minutes if "-" in zone else minutes
