"""A category's levels: found in the training rows, then looked up for any rows."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from foldwise.columns.table import UNSEEN
from foldwise.contest.column import Column
from foldwise.contest.numerals import BLANKS, leading_bytes, matches
from foldwise.contest.sheet import as_strings, normalized

_EXACT = 2**53  # floats hold every integer below this


@dataclass(frozen=True)
class Levels:
    """Sorted `names`, the rows that each has, and the level of each value they were found in."""

    names: list[str]
    counts: np.ndarray
    codes: np.ndarray


def _keys(values: pa.Array) -> pa.Array:
    """What spellings of one level share, whatever their letter case, spacing and full stop."""
    keys = pc.utf8_lower(normalized(values))
    if not pc.ascii_is_alnum(keys).false_count or not matches(keys, r"\s\s|[^\S ]|\.$").any():
        return keys
    return pc.replace_substring_regex(
        pc.replace_substring_regex(keys, r"\s+", " "), r"([^.])\.$", r"\1"
    )


def levels_of(column: Column) -> Levels:
    return (_distinct_levels if column.is_tidy else find_levels)(column.values, column.counts)


def find_levels(values: pa.Array, counts: np.ndarray) -> Levels:
    """Each level is named by its commonest spelling."""
    coded = values.dictionary_encode()
    places = np.asarray(coded.indices)
    levels = _distinct_levels(coded.dictionary, np.bincount(places, counts))
    return replace(levels, codes=levels.codes.take(places))


def _distinct_levels(values: pa.Array, counts: np.ndarray) -> Levels:
    keys = _keys(values)
    are_codes = _case_matters(values)
    order = _sorted(keys, np.zeros(len(keys)) if are_codes else -counts, values)
    ordered = (values if are_codes else keys).take(order)
    is_first = np.append(True, np.asarray(pc.not_equal(ordered[1:], ordered[:-1])))
    codes = np.empty(len(values), np.int32)
    codes[order] = np.cumsum(is_first) - 1
    if not (is_first.all() and keys.equals(values)):
        ordered = values.take(order[is_first])
    return Levels(
        ordered.to_numpy(zero_copy_only=False).tolist(), np.bincount(codes, counts), codes
    )


def _sorted(keys: pa.Array, ranks: np.ndarray, values: pa.Array) -> np.ndarray:
    """The order by key, rank and value. Integers sort far faster, so text only breaks ties."""
    heads = leading_bytes(keys, 8)
    order = heads.argsort()
    as_next = np.diff(heads[order]) == 0
    tied = np.append(as_next, False) | np.append(False, as_next)
    if len(rows := order[tied]):
        ties = pa.record_batch([keys, ranks, values], ["key", "rank", "value"]).take(rows)
        by = [(name, "ascending") for name in ties.column_names]
        order[tied] = rows[np.asarray(pc.sort_indices(ties, by))]
    return order


def _case_matters(values: pa.Array) -> bool:
    """Among many very short codes, aB and Ab are different things."""
    if len(values) <= 16 or (longest := pc.max(pc.utf8_length(values)).as_py()) > 3:
        return False
    return bool(longest == 1 or matches(values, r"\p{Ll}\p{Lu}").any())


def look_up(values: pa.Array, levels: list[str]) -> np.ndarray:
    known = pa.array(levels, pa.string())
    codes = pc.index_in(values, known)
    if codes.null_count:
        keys, known_keys = _keys(values), _keys(known)
        if not (keys.equals(values) and known_keys.equals(known)):
            codes = pc.coalesce(codes, pc.index_in(keys, known_keys))
        if len(levels) <= 3:  # True and False, saved as 1 and 0 by another program
            digits = pa.array(["0", "1", "0.0", "1.0"])
            words = pa.array(["false", "true"] * 2).take(pc.index_in(keys, digits))
            codes = pc.coalesce(codes, pc.index_in(words, known_keys))
        if levels[0] == "":  # another program's word for a blank
            codes = pc.coalesce(codes, pc.if_else(pc.is_in(values, pa.array(BLANKS)), 0, None))
    return np.asarray(codes.fill_null(UNSEEN) if codes.null_count else codes)


def look_up_codes(column: Column, levels: list[str]) -> np.ndarray:
    """Training may have read very long codes as floats, which round them."""
    codes, numbers = look_up(code_names(column), levels), column.value_numbers
    if (retry := (codes == UNSEEN) & (np.abs(numbers) >= _EXACT)).any():
        return np.where(retry, look_up(as_strings(pa.array(numbers)), levels), codes)
    return codes


def code_names(column: Column) -> pa.Array:
    """The distinct values of a column of numeric codes, with 7, 07 and 7.0 all as "7"."""
    numbers = column.value_numbers
    is_exact = np.abs(numbers) < _EXACT
    return pc.if_else(is_exact | column.blank, as_strings(pa.array(numbers)), column.values)
