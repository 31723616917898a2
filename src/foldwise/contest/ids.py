"""Row ids: finding their column, and keeping them exactly as written."""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd

from foldwise.errors import InputError
from foldwise.reading.column import Column, spell
from foldwise.reading.numerals import to_numbers
from foldwise.reading.patterns import extract
from foldwise.reading.sheet import Sheet, TableFile

INDEX_KEYS = ("", "unnamed:0")  # what pandas and R call the row numbers that they save
_ID_NAME = re.compile(r"(?i:(^|[\W_])(id|uuid)|^(index|idx|row))$|[a-z](Id|ID)$|编号$|序号$")
_FEWEST_COUNTED = 20  # fewer integers may count up by chance
_FEWEST_SHUFFLED = 100  # so many amounts in a narrow range would repeat


def is_id_name(name: str) -> bool:
    return bool(_ID_NAME.search(name))


def id_places(file: TableFile) -> list[int]:
    """The columns that may be ids by their name or place, and so must be read as text."""
    return [place for place, name in enumerate(file.names) if place == 0 or is_id_name(name)]


def find_id(sheet: Sheet, names: list[str], taken: Collection[int]) -> int | None:
    """The first column called one of `names` or "id"; else one whose values are ids."""
    for name in [*names, "id"]:
        if (place := sheet.file.find(name)) is not None and place not in taken:
            return place
    for place in id_like_places(sheet, taken):
        column = sheet.column(place)
        if _are_ids(sheet, place) or (len(column.values) == len(column) and all(column.values)):
            return place
    return None


def id_like_places(sheet: Sheet, taken: Collection[int]) -> list[int]:
    """Columns that are named like ids and are, then saved row numbers, then other counters."""
    free = [place for place in range(len(sheet.names)) if place not in taken]
    named = [place for place in id_places(sheet.file) if place in free and _are_ids(sheet, place)]
    named.sort(key=lambda place: sheet.file.keys[place] in INDEX_KEYS)
    return named + [at for at in free if at not in named and is_counter(sheet.column(at))]


def _are_ids(sheet: Sheet, place: int) -> bool:
    """By name, if hardly a value repeats: a stray repeat is to be reported."""
    column = sheet.column(place)
    is_index = column.name == sheet.file.index_name
    is_named = is_id_name(column.name) or column.name.lower().endswith("id")
    if not (is_named or sheet.file.keys[place] in INDEX_KEYS or is_index):
        return False
    repeats = len(column) - len(column.values)
    is_measured = any(re.fullmatch(r"[+-]?\d*[.,]\d*[1-9]\d*", v) for v in column.values[:100])
    return repeats <= max(len(column) // 100, len(column) > 4) and not is_measured  # uric acid


def is_counter(column: Column) -> bool:
    """Whether the column numbers the rows, as 1, 2, 3 or 10, 20, 30 or row-1, row-2 do.

    Some may have been left out or mistyped, or the rows shuffled since.

    A file is often sorted by its label, so a model that learns a counter looks far too good.
    """
    opening = [spell(cell) for cell in column.cells.array[:_FEWEST_COUNTED].tolist()]
    prefixes = {re.sub(r"-?\d+(\.0)?$", "", cell) for cell in opening}
    if len(set(opening)) < _FEWEST_COUNTED or len(prefixes) > 1 or re.search(r"\d", min(prefixes)):
        return False
    numbers = column.value_numbers
    if prefixes != {""}:
        numbers = to_numbers(extract(column.values, r"^\D+(?P<count>\d+)$")["count"])
    numbers = numbers[column.rows]
    counts = pd.unique(numbers[np.floor(numbers) == numbers])
    if len(counts) < 0.99 * len(column):
        return False
    steps = np.diff(counts)
    is_ordered = (steps > 0).all() or (steps < 0).all()
    is_even = np.mean(np.diff(np.sort(counts), 2) == 0) > 0.95
    is_dense = np.ptp(counts) < 4 * len(counts)
    return bool(is_even or (is_dense and (is_ordered or len(counts) >= _FEWEST_SHUFFLED)))


def counted_ids(first: int, rows: int) -> np.ndarray:
    return np.array(list(map(str, range(first, first + rows))), object)


def first_of_run(ids: np.ndarray) -> int | None:
    """The first id, if the ids simply count up from it."""
    if not re.fullmatch(r"[0-9]{1,15}", ids[0]):
        return None
    return int(ids[0]) if np.array_equal(ids, counted_ids(int(ids[0]), len(ids))) else None


def read_ids(sheet: Sheet, place: int) -> np.ndarray:
    ids = sheet.text(place)
    if (blank := ids == "").any():
        raise InputError(f"{sheet.where(int(blank.argmax()), place)}: the id is blank. Fill it in.")
    if ids[-1].lower() in ("total", "totals", "grand total", "合计", "总计"):
        raise InputError(f"{sheet.where(len(ids) - 1)}: is a row of totals, not data. Remove it.")
    return ids


def check_unique(column: Column) -> None:
    if len(column.values) == len(column):
        return
    row = int(pd.Index(column.rows).duplicated().argmax())
    earlier = int(np.argmax(column.rows == column.rows[row]))
    raise InputError(
        f"{column.file_name}, {column.position(row)}: the id {column.text[row]!r} is also on "
        f"{column.position(earlier)}. Remove the repeat. If the column is not the id, name the id "
        "with --id, or the column with --categorical."
    )


def only_in(ids: np.ndarray, others: np.ndarray) -> list[str]:
    """Those of `ids` that `others` lacks."""
    if np.array_equal(ids, others):
        return []
    known = set(others)
    return [one for one in ids if one not in known]


def are_same(ids: np.ndarray, others: np.ndarray) -> bool:
    return not (only_in(ids, others) or only_in(others, ids))
