"""How the page writes numbers. None, an undefined value, is "n/a"."""

import math

_UNDEFINED = "n/a"
_SUFFIXES = ((1e9, "bn"), (1e6, "m"), (1e3, "k"))


def written(value: float | None, spec: str) -> str:
    return _UNDEFINED if value is None else format(value, spec)


def decimals_for(score: float | None, is_amount: bool) -> int:
    """Four, unless the metric is in the units of very large or very small amounts."""
    if not (score and is_amount):
        return 4
    power = math.floor(math.log10(abs(score)))
    return max(4 - power, 0) if power >= 2 else min(max(2 - power, 4), 12)


def amount(value: float | None) -> str:
    """About four digits, and no exponent in everyday sizes."""
    return written(value, ",.0f" if value and 1000 <= abs(value) < 1e15 else ".4g")


def tick(value: float) -> str:
    """Short enough for an axis: 250k."""
    for size, suffix in _SUFFIXES:
        if size <= abs(value) < 1000 * size and abs(value) >= 10_000:
            return f"{value / size:g}{suffix}"
    return f"{value:,g}"


def seconds(value: float) -> str:
    return f"{value:.2f}" if value < 10 else f"{value:.0f}"
