"""From data to places on a chart: axes, their ticks, and lines."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

Values = Sequence[float | None]


# The share of a logarithmic axis that lies between 0 and the least value above it.
_ZERO_GAP = 0.14
# Values closer together than this ratio get an even axis, which is easier to read.
_LEAST_LOG_RATIO = 4


@dataclass(frozen=True)
class Scale:
    """Maps `low` to `start` and `high` to `end`. A logarithmic axis has no place for 0, so that
    stands apart, at `zero`.
    """

    low: float
    high: float
    start: float
    end: float
    ticks: list[float]
    log: bool = False
    zero: float | None = None

    def __call__(self, value: float) -> float:
        if value == 0 and self.zero is not None:
            return self.zero
        low, high, at = map(math.log if self.log else float, (self.low, self.high, value))
        return round(self.start + (at - low) / (high - low) * (self.end - self.start), 1)


def scale(
    values: Iterable[float | None], start: float, end: float, log: bool = False, steps: int = 5
) -> Scale:
    """A scale that holds all the values, with round ticks. It is even if any is below 0."""
    known = [value for value in values if value is not None]
    low, high = min(known, default=0.0), max(known, default=1.0)
    least = min((value for value in known if value > 0), default=high)
    if not (log and low >= 0 and high > _LEAST_LOG_RATIO * least):
        are_counts = all(isinstance(value, int) for value in known)  # no epoch is 1.5
        return _even(
            low, high, start, end, min(steps, int(high - low) or 1) if are_counts else steps
        )
    powers = range(math.floor(math.log10(least)), math.ceil(math.log10(high)) + 1)
    digits = (1, 2, 5) if high < 50 * least else (1, 3) if high < 500 * least else (1,)
    ticks = [float(f"{digit}e{power}") for power in powers for digit in digits]
    ticks = [tick for tick in ticks if least <= tick <= high]
    ticks = ticks[:: len(ticks) // (steps + 2) + 1]
    if low > 0:
        return Scale(low, high, start, end, ticks, log=True)
    after_gap = start + _ZERO_GAP * (end - start)
    return Scale(least, high, after_gap, end, [0, *ticks], log=True, zero=start)


def _even(low: float, high: float, start: float, end: float, steps: int) -> Scale:
    if math.isclose(low, high, rel_tol=1e-5, abs_tol=1e-30):
        margin = abs(low) / 20 or 0.05
        low, high = low - margin * (low != 0), high + margin * (high != 1)
    rough = (high - low) / steps
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(digit * power for digit in (1, 2, 5, 10) if digit * power >= rough * 0.999)
    first, last = math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9)
    ticks = [float(f"{index * step:.12g}") for index in range(first, last + 1)]
    return Scale(ticks[0], ticks[-1], start, end, ticks)


def points(xs: Values, ys: Values, x: Scale, y: Scale) -> list[tuple[float, float]]:
    """A line's places, without those that are undefined."""
    return [(x(a), y(b)) for a, b in zip(xs, ys, strict=True) if a is not None and b is not None]
