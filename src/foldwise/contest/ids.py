"""Row ids: finding their column, and keeping them exactly as written."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from foldwise.contest.sheet import Reader, Sheet
from foldwise.errors import InputError

INDEX_KEYS = ("", "unnamed: 0")  # what pandas and R call the row numbers that they save
_ID_NAME = re.compile(r"(?i:(^|[\W_])(id|uuid)|^(index|idx|row))$|[a-z](Id|ID)$|编号$|序号$")


def is_id_name(name: str) -> bool:
    return bool(_ID_NAME.search(name))


def id_places(reader: Reader) -> list[int]:
    """The columns that may hold ids, which must therefore be read as text."""
    return [place for place, name in enumerate(reader.names) if place == 0 or is_id_name(name)]


def looks_like_ids(sheet: Sheet, place: int) -> bool:
    """Whether no value repeats, and either the name or the values say that they are ids."""
    cells = sheet.strings(place)
    if pc.count_distinct(cells).as_py() < len(sheet):
        return False
    name = sheet.names[place]
    if is_id_name(name) or name.lower().endswith("id") or sheet.reader.keys[place] in INDEX_KEYS:
        return True
    return len(sheet) >= 20 and first_of_run(sheet.text(place)) in (0, 1)


def counted_ids(first: int, rows: int) -> np.ndarray:
    numbers = pa.array(np.arange(first, first + rows))
    return np.asarray(numbers.cast(pa.string()).to_numpy(zero_copy_only=False))


def first_of_run(ids: np.ndarray) -> int | None:
    """The first id, if the ids simply count up from it."""
    if not re.fullmatch(r"[0-9]{1,15}", ids[0]):
        return None
    return int(ids[0]) if np.array_equal(ids, counted_ids(int(ids[0]), len(ids))) else None


def read_ids(sheet: Sheet, place: int) -> np.ndarray:
    ids = sheet.text(place)
    if (blank := ids == "").any():
        raise InputError(f"{sheet.where(int(blank.argmax()), place)}: the id is blank. Fill it in.")
    return ids


def check_unique(ids: np.ndarray, reader: Reader) -> None:
    repeated = pd.Index(ids, dtype=object).duplicated()
    if repeated.any():
        row = int(repeated.argmax())
        raise InputError(
            f"{reader.name}, {reader.position(row)}: the id {ids[row]!r} is also on "
            f"{reader.position(int((ids == ids[row]).argmax()))}. Remove the repeat, or name the "
            "right column with --id."
        )
