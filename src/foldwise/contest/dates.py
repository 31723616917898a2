"""Dates and times of day as people write them."""

import re
from datetime import datetime

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from foldwise.contest.numerals import is_blank, matches

_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_CLOCK = r"([01]?\d|2[0-3]):[0-5]\d(:\d\d(\.\d+)?)? ?([ap]m|z|utc|[+-]\d\d:?\d\d)?"
_YEAR_LAST = r"\d\d?[-/]\d\d?[-/]\d\d(\d\d)?|\d\d?\.\d\d?\.\d{4}|\d\d\.\d\d\.\d\d"
_DAY = (
    rf"\d{{4}}[-/.年]\d\d?[-/.月]\d\d?日?|{_YEAR_LAST}"
    rf"|\d\d?[- ]{_MONTH}[- ]\d\d(\d\d)?|{_MONTH} \d\d?,? \d{{4}}"
)
DATE = rf"(?i)^(({_DAY})((t|,? ){_CLOCK})?|{_CLOCK})$"
DATE_HINT = r"\d\D+\d"  # every date has this, and it is far quicker to compile

_DAYS = ["%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y年%m月%d日"] + [
    form.replace("%b", month).replace("%Y", year)
    for form in ("%d %b %Y", "%d-%b-%Y", "%b %d, %Y", "%b %d %Y")
    for month in ("%b", "%B")
    for year in ("%Y", "%y")
]
_CLOCKS = ["%H:%M", "%H:%M:%S", "%H:%M:%S.%f", "%I:%M %p", "%I:%M:%S %p", "%I:%M%p"]
_ZONES = ["", "%z", " %z", " UTC"]


def shows_day_first(values: pa.Array) -> bool | None:
    """Whether dates such as 31/01/2024 put the day first. None if no value tells."""
    if matches(values, r"^(1[3-9]|[23]\d)[-/.]\d\d?[-/.]").any():
        return True
    return False if matches(values, r"^\d\d?[-/.](1[3-9]|[23]\d)[-/.]").any() else None


def needs_order(values: pa.Array) -> np.ndarray:
    return matches(values, f"^({_YEAR_LAST})")


def to_times(values: pa.Array, day_first: bool | None) -> tuple[pd.DatetimeIndex, np.ndarray]:
    """The values as UTC times, and a mark on the first that is neither a date nor blank."""
    times = np.full(len(values), np.datetime64("NaT"), "datetime64[us]")
    left = ~is_blank(values)
    values = (
        pc.replace_substring_regex(values, r"\s+", " ")
        if matches(values, r"\s\s").any()
        else values
    )
    while left.any():
        first = int(left.argmax())
        form = _format_of(values[first].as_py(), day_first)
        if form is not None:
            text = values.filter(left).to_pandas()
            parsed = pd.to_datetime(text, format=form, errors="coerce", utc=True, cache=False)
            times[left] = parsed.dt.tz_localize(None).to_numpy()
        if np.isnat(times[first]):
            return pd.DatetimeIndex(times), np.arange(len(values)) == first
        left &= np.isnat(times)
    return pd.DatetimeIndex(times), left


def _format_of(value: str, day_first: bool | None) -> str | None:
    if re.match(r"\d{4}-\d\d-\d\d(?!.*[mMC]$)", value):
        return "ISO8601"
    days = list(_DAYS)
    if day_first is not None:
        order = "%d/%m/" if day_first else "%m/%d/"
        days += [order.replace("/", mark) + year for mark in "/.-" for year in ("%Y", "%y")]
    clocks = [clock + zone for zone in _ZONES for clock in _CLOCKS]
    timed = [day + gap + clock for gap in (" ", ", ") for clock in clocks for day in days]
    for form in _CLOCKS + timed if ":" in value else days:
        try:
            datetime.strptime(value, form)
        except ValueError:
            continue
        return form
    return None
