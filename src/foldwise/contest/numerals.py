"""Numbers as people write them: 1.5, 1,5, 1,234.5, $3, 15%, (20)."""

from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from foldwise.contest.sheet import normalized
from foldwise.contest.threads import in_slices
from foldwise.errors import InputError

# These mean "no value" only among numbers and dates. Among categories, NA can be a real level.
BLANKS = ["", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "None", "?", "#N/A", "<NA>"]
_MORE_BLANKS = ["-", "--", "\u2013", "\u2014", ".", "\\n", "n.a.", "nat", "missing", "unknown"]
_BLANK_KEYS = pa.array([word.lower() for word in BLANKS + _MORE_BLANKS])

NUMBER = r"(?i)^[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf|infinity)$"
_COMMA_DECIMAL = r"(?i)^[+-]?(\d*,\d+(e[+-]?\d+)?|[1-9]\d{0,2}(\.\d{3})+,\d+|\d{1,3}(\.\d{3}){2,})$"
_COMMA_GROUPED = r"^[+-]?[1-9]\d{0,2}(,\d{2})*(,\d{3})+(\.\d*)?$"
_EITHER = r"^[+-]?[1-9]\d{0,2}[.,]\d{3}$"  # 1,234 is about one or about a thousand
# The second is the exact test, but it is slow to compile, and the first rules most text out.
_NO_WORDS = [r"^[^A-Za-z]+([eE][+-]?\d+)?$", r"^\PL*\p{Nd}\PL*([eE][+-]?\d+)?$"]
_STARTS_NUMBER = np.array([byte > 127 or byte in b"0123456789+-.,'$(Ii" for byte in range(256)])
_DRESSING = [
    (r"^'|[$€£¥₹]\s*|\s*[$€£¥₹%]$", ""),
    ("\u2212", "-"),
    (r"^\((.*)\)$", r"-\1"),
    (r"^(.*\d)-$", r"-\1"),
    ("(\\d)[ '\u00a0\u202f\u2019](\\d{3})\\b", r"\1\2"),
    ("(\\d)[ '\u00a0\u202f\u2019](\\d{3})\\b", r"\1\2"),  # again, as matches cannot overlap
]


def matches(values: pa.Array, pattern: str) -> np.ndarray:
    return np.asarray(in_slices(partial(pc.match_substring_regex, pattern=pattern), values))


def leading_bytes(values: pa.Array, count: int) -> np.ndarray:
    """Each value's first 1, 2, 4 or 8 bytes as an integer, which sorts as they do."""
    heads = pc.binary_slice(values.view(pa.binary()), 0, count).view(pa.string())
    padded = pc.ascii_rpad(heads, count, "\0").buffers()[2]
    return np.frombuffer(padded, f">u{count}", len(values)).astype(f"u{count}")


def may_be_numbers(values: pa.Array) -> np.ndarray:
    """False where the first character rules it out, which spares most text the slower patterns."""
    return _STARTS_NUMBER.take(leading_bytes(values, 1))


def is_blank(values: pa.Array) -> np.ndarray:
    return np.asarray(pc.is_in(pc.ascii_lower(values), _BLANK_KEYS))


def is_ambiguous(values: pa.Array, mark: str) -> np.ndarray:
    """Which values have `mark` where it could be a decimal mark or separate thousands."""
    values = _undressed(values)
    return matches(values, _EITHER) & np.asarray(pc.match_substring(values, mark))


def decimal_mark(cells: pa.Array) -> str | None:
    """The mark that the cells prove, if they prove just one."""
    cells = _undressed(cells.filter(matches(cells, r"\d[.,]\d")))
    cells = cells.filter(~matches(cells, _EITHER))
    comma = matches(cells, _COMMA_DECIMAL).any()
    point = (matches(cells, NUMBER) | matches(cells, _COMMA_GROUPED)).any()
    return None if comma == point else "," if comma else "."


def to_numbers(values: pa.Array, decimal: str | None = ".") -> np.ndarray:
    """Each value as a float, or NaN if it is not a number."""
    if not (possible := may_be_numbers(values)).any():
        return np.full(len(values), np.nan)
    numbers = _plain(values)
    odd = (np.isnan(numbers) & possible) | (matches(values, _EITHER) if decimal == "," else False)
    for pattern in _NO_WORDS:
        if odd.any():
            odd[odd] = matches(values.filter(odd), pattern)
    if odd.any():
        numbers[odd] = _dressed(normalized(values.filter(odd)), decimal)
    return numbers


def _plain(values: pa.Array) -> np.ndarray:
    is_number = np.asarray(pc.ascii_is_decimal(values))
    if is_number.all():
        return np.array(values.cast(pa.float64()))
    is_number = matches(values, NUMBER)
    numbers = np.full(len(values), np.nan)
    if is_number.any():
        numbers[is_number] = values.filter(is_number).cast(pa.float64())
    return numbers


def _undressed(values: pa.Array) -> pa.Array:
    for pattern, replacement in _DRESSING if len(values) else ():
        values = pc.replace_substring_regex(values, pattern, replacement)
    return values


def _dressed(values: pa.Array, decimal: str | None) -> np.ndarray:
    scale = np.where(matches(values, "%$"), 100, 1)
    values = _undressed(values)
    comma = np.where(matches(values, _EITHER), decimal == ",", matches(values, _COMMA_DECIMAL))
    with_point = pc.replace_substring(pc.replace_substring(values, ".", ""), ",", ".")
    ungrouped = pc.if_else(
        matches(values, _COMMA_GROUPED), pc.replace_substring(values, ",", ""), values
    )
    return np.asarray(_plain(pc.if_else(comma, with_point, ungrouped)) / scale)


def unclear_decimal(where: str, value: str) -> InputError:
    return InputError(
        f"{where}: {value!r} may have a decimal mark or a thousands separator. "
        "Pass --decimal . or --decimal , to name the decimal mark."
    )
