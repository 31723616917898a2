"""A category's levels: found in the training rows, then looked up for any rows."""

from collections import Counter

import numpy as np
import pandas as pd

from foldwise.columns.table import UNSEEN
from foldwise.reading.column import Column, spell
from foldwise.reading.numerals import BLANKS, to_numbers
from foldwise.reading.patterns import matches
from foldwise.reading.spelling import level_key, places_by_key

_EXACT = 2**53  # floats hold every integer below this
_TRUTH = {"0": "false", "0.0": "false", "1": "true", "1.0": "true"}


def find_levels(values: np.ndarray, counts: np.ndarray) -> list[str]:
    """The sorted levels of `values` that have `counts` rows. Each takes its commonest spelling."""
    places, spellings = pd.factorize(values)
    rows = np.bincount(places, counts).tolist()
    groups = places_by_key(map(level_key, spellings))
    for group in groups.values():
        group.sort(key=lambda place: (-rows[place], spellings[place]))
    apart = set(range(len(rows))) if _are_short_codes(spellings) else _kept_apart(groups, rows)
    return [
        spellings[place]
        for key in sorted(groups)
        for place in groups[key]
        if place == groups[key][0] or place in apart
    ]


def _are_short_codes(spellings: np.ndarray) -> bool:
    """Among many very short codes, aB and Ab are different things."""
    if len(spellings) <= 16 or (longest := max(map(len, spellings))) > 3:
        return False
    return bool(longest == 1 or matches(spellings, r"\p{Ll}\p{Lu}").any())


def _kept_apart(groups: dict[str, list[int]], rows: list[float]) -> set[int]:
    """Second spellings that are common, as `None` (not recorded) can be beside `none`.

    If most of the column's words have one, it is only the typing that varies.
    """
    rivals = {
        place: key
        for key, (first, *others) in groups.items()
        for place in others
        if rows[place] >= max(10, rows[first] / 20)
    }
    words = Counter(key for key in rivals.values() if len(key) > 1)
    is_typing = len(words) > len(groups) / 2
    return set() if is_typing else set(rivals)


def look_up(values: np.ndarray, levels: list[str]) -> np.ndarray:
    """Each value's place in `levels`, or UNSEEN."""
    codes = pd.Index(levels, dtype=object).get_indexer(pd.Index(values, dtype=object))
    if (missing := codes < 0).any():
        known = {level_key(level): code for code, level in reversed(list(enumerate(levels)))}
        if len(levels) <= 3:  # True and False, saved as 1 and 0 by another program
            known = {digit: known[word] for digit, word in _TRUTH.items() if word in known} | known
        blanks = dict.fromkeys(BLANKS, 0) if levels[0] == "" else {}  # another program's words
        places, others = pd.factorize(values[missing])
        found = [known.get(level_key(value), blanks.get(value, UNSEEN)) for value in others]
        codes[missing] = np.array(found)[places]
    return codes


def code_names(column: Column) -> np.ndarray:
    """The distinct values of a column of numeric codes, with 7, 07 and 7.0 all as "7"."""
    names = np.where(column.blank, "", column.values)
    is_exact = np.abs(column.value_numbers) < _EXACT
    names[is_exact] = [spell(number) for number in column.value_numbers[is_exact].tolist()]
    return names


def look_up_codes(column: Column, levels: list[str]) -> np.ndarray:
    """As `look_up`, then by number: very long codes may have been read as floats, and rounded."""
    codes = look_up(code_names(column), levels)
    if (missing := (codes == UNSEEN) & ~np.isnan(column.value_numbers)).any():
        numbers = to_numbers(np.array(levels, object))
        known = {number: code for code, number in enumerate(numbers)}
        codes[missing] = [known.get(number, UNSEEN) for number in column.value_numbers[missing]]
    return codes
