"""Row ids: finding their column, and keeping them exactly as written."""

import re
from collections.abc import Collection

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from foldwise.contest.numerals import matches
from foldwise.contest.sheet import Reader, Sheet
from foldwise.errors import InputError

INDEX_KEYS = ("", "unnamed:0")  # what pandas and R call the row numbers that they save
_ID_NAME = re.compile(r"(?i:(^|[\W_])(id|uuid)|^(index|idx|row))$|[a-z](Id|ID)$|编号$|序号$")


def is_id_name(name: str) -> bool:
    return bool(_ID_NAME.search(name))


def id_places(reader: Reader) -> list[int]:
    """The columns that may hold ids, which must therefore be read as text."""
    return [place for place, name in enumerate(reader.names) if place == 0 or is_id_name(name)]


def find_id(sheet: Sheet, names: list[str], taken: Collection[int]) -> int | None:
    """The first column called one of `names` or "id"; else one whose values are ids."""
    reader = sheet.reader
    for name in [*names, "id"]:
        if (place := reader.find(name)) is not None and place not in taken:
            return place
    places = [place for place in id_places(reader) if place not in taken]
    places.sort(key=lambda place: reader.keys[place] in INDEX_KEYS)
    return next((place for place in places if looks_like_ids(sheet, place)), None)


def looks_like_ids(sheet: Sheet, place: int) -> bool:
    """By name, if hardly a value repeats: a stray repeat is to be reported. Or if they count up."""
    name, cells = sheet.names[place], sheet.strings(place)
    if is_id_name(name) or name.lower().endswith("id") or sheet.reader.keys[place] in INDEX_KEYS:
        repeats = 0 if _ascend(cells) else len(sheet) - pc.count_distinct(cells).as_py()
        is_measured = matches(cells[:100], r"^[+-]?\d*[.,]\d*[1-9]\d*$").any()  # uric acid
        return bool(repeats <= max(len(sheet) // 100, len(sheet) > 4) and not is_measured)
    return len(sheet) >= 20 and first_of_run(cells) in (0, 1)


def counted_ids(first: int, rows: int) -> pa.Array:
    return pa.array(np.arange(first, first + rows)).cast(pa.string())


def first_of_run(ids: pa.Array) -> int | None:
    """The first id, if the ids simply count up from it."""
    if not re.fullmatch(r"[0-9]{1,15}", first := ids[0].as_py()):
        return None
    return int(first) if ids.equals(counted_ids(int(first), len(ids))) else None


def read_ids(sheet: Sheet, place: int) -> pa.Array:
    ids = sheet.strings(place)
    if not (lengths := np.asarray(pc.binary_length(ids))).all():
        raise InputError(
            f"{sheet.where(int(lengths.argmin()), place)}: the id is blank. Fill it in."
        )
    if ids[-1].as_py().lower() in ("total", "totals", "grand total", "合计", "总计"):
        raise InputError(f"{sheet.where(len(ids) - 1)}: is a row of totals, not data. Remove it.")
    return ids


def _ascend(ids: pa.Array) -> bool:
    """Whether each is longer than the last or sorts after it, as with most ids: 9, 10, 11."""
    growth = np.diff(pc.binary_length(ids))
    return bool(np.where(growth, growth > 0, pc.greater(ids[1:], ids[:-1])).all())


def check_unique(ids: pa.Array, reader: Reader) -> None:
    if _ascend(ids):  # far quicker than hashing them
        return
    firsts = np.asarray(pc.index_in(ids, ids))
    if (repeated := firsts != np.arange(len(ids))).any():
        row = int(repeated.argmax())
        raise InputError(
            f"{reader.name}, {reader.position(row)}: the id {ids[row].as_py()!r} is also on "
            f"{reader.position(int(firsts[row]))}. Remove the repeat. If the "
            "column is not the id, name the id with --id, or the column with --categorical."
        )


def only_in(ids: pa.Array, others: pa.Array) -> list[str]:
    """Those of `ids` that `others` lacks."""
    return [] if ids.equals(others) else ids.filter(pc.invert(pc.is_in(ids, others))).to_pylist()


def are_same(ids: pa.Array, others: pa.Array) -> bool:
    return not (only_in(ids, others) or only_in(others, ids))
