"""A category's levels: found in the training rows, then looked up for any rows."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from foldwise.contest.sheet import as_strings
from foldwise.contest.table import UNSEEN


def _keys(values: pa.Array) -> pa.Array:
    """What spellings of one level share, whatever their letter case and spacing."""
    if pc.all(pc.string_is_ascii(values)).as_py() is False:
        values = pc.utf8_normalize(values, "NFKC")
    return pc.binary_join(pc.utf8_split_whitespace(pc.utf8_lower(values)), " ")


def find_levels(values: pa.Array, counts: np.ndarray) -> tuple[list[str], np.ndarray]:
    """The sorted levels, each in its commonest spelling, and the rows that each has."""
    coded = values.dictionary_encode()
    values, counts = coded.dictionary, np.bincount(coded.indices, counts)
    keys = _keys(values)
    # Among many very short codes, aB and Ab are different things.
    are_codes = len(values) > 16 and pc.max(pc.utf8_length(values)).as_py() <= 3
    table = pa.table(
        {"key": keys, "count": np.zeros(len(keys)) if are_codes else -counts, "value": values}
    )
    order = pc.sort_indices(table, [(name, "ascending") for name in table.column_names])
    ordered = (values if are_codes else keys).take(order)
    starts = np.flatnonzero(np.append(True, np.asarray(pc.not_equal(ordered[1:], ordered[:-1]))))
    levels = values.take(order).take(starts).to_numpy(zero_copy_only=False).tolist()
    return levels, np.add.reduceat(counts[np.asarray(order)], starts)


def look_up(values: pa.Array, levels: list[str]) -> np.ndarray:
    known = pa.array(levels, pa.string())
    codes = pc.index_in(values, known)
    if codes.null_count:
        codes = pc.coalesce(codes, pc.index_in(_keys(values), _keys(known)))
    return np.asarray(codes.fill_null(UNSEEN))


def number_names(numbers: np.ndarray) -> tuple[pa.Array, np.ndarray]:
    """Numbers that name categories: the distinct ones as text, and each row's place among them."""
    coded = pa.array(numbers, from_pandas=True).dictionary_encode(null_encoding="encode")
    return as_strings(coded.dictionary), np.asarray(coded.indices)
