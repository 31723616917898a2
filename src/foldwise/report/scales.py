"""From data to places on a chart: axes, their ticks, and lines."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

Values = Sequence[float | None]


@dataclass(frozen=True)
class Scale:
    """Maps `low` to `start` and `high` to `end`."""

    low: float
    high: float
    start: float
    end: float
    ticks: list[float]
    log: bool = False

    def __call__(self, value: float) -> float:
        low, high, at = map(math.log if self.log else float, (self.low, self.high, value))
        return round(self.start + (at - low) / (high - low) * (self.end - self.start), 1)


def scale(
    values: Iterable[float | None], start: float, end: float, log: bool = False, steps: int = 5
) -> Scale:
    """A scale that holds all the values, with round ticks. It is linear if any is 0 or less."""
    known = [value for value in values if value is not None]
    low, high = min(known, default=0.0), max(known, default=1.0)
    if log and low > 0 and high > 4 * low:
        powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
        digits = (1, 2, 5) if high < 50 * low else (1, 3) if high < 500 * low else (1,)
        ticks = [float(f"{digit}e{power}") for power in powers for digit in digits]
        ticks = [tick for tick in ticks if low <= tick <= high]
        return Scale(low, high, start, end, ticks[:: len(ticks) // (steps + 2) + 1], log=True)
    if math.isclose(low, high, rel_tol=1e-4, abs_tol=1e-9):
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
