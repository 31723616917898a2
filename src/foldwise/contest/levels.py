"""A category's levels: found in the training rows, then looked up for any rows."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from foldwise.contest.column import Column
from foldwise.contest.numerals import BLANKS, matches
from foldwise.contest.sheet import as_strings, normalized
from foldwise.contest.table import UNSEEN


@dataclass(frozen=True)
class Levels:
    """Sorted `names`, the rows that each has, and the level of each value they were found in."""

    names: list[str]
    counts: np.ndarray
    codes: np.ndarray


def _keys(values: pa.Array) -> pa.Array:
    """What spellings of one level share, whatever their letter case, spacing and full stop."""
    keys = pc.utf8_lower(normalized(values))
    if np.all(pc.ascii_is_alnum(keys)) or not matches(keys, r"\s\s|[^\S ]|\.$").any():
        return keys
    return pc.replace_substring_regex(
        pc.replace_substring_regex(keys, r"\s+", " "), r"([^.])\.$", r"\1"
    )


def find_levels(values: pa.Array, counts: np.ndarray) -> Levels:
    """Each level is named by its commonest spelling."""
    coded = values.dictionary_encode()
    values, counts = coded.dictionary, np.bincount(coded.indices, counts)
    keys = _keys(values)
    are_codes = _case_matters(values)
    table = pa.table(
        {"key": keys, "count": np.zeros(len(keys)) if are_codes else -counts, "value": values}
    )
    order = pc.sort_indices(table, [(name, "ascending") for name in table.column_names])
    ordered = (values if are_codes else keys).take(order)
    is_first = np.append(True, np.asarray(pc.not_equal(ordered[1:], ordered[:-1])))
    codes = np.empty(len(values), np.int32)
    codes[np.asarray(order)] = np.cumsum(is_first) - 1
    names = values.take(order.filter(is_first)).to_numpy(zero_copy_only=False).tolist()
    return Levels(names, np.bincount(codes, counts), codes[np.asarray(coded.indices)])


def _case_matters(values: pa.Array) -> bool:
    """Among many very short codes, aB and Ab are different things."""
    longest = pc.max(pc.utf8_length(values)).as_py()
    if len(values) <= 16 or longest > 3:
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
    return np.asarray(codes.fill_null(UNSEEN))


def code_names(column: Column) -> pa.Array:
    """The distinct values of a column of numeric codes, with 7, 07 and 7.0 all as "7"."""
    numbers = column.value_numbers
    is_exact = np.abs(numbers) < 2**53
    return pc.if_else(is_exact | column.blank, as_strings(pa.array(numbers)), column.values)
