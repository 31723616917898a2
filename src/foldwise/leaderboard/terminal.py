"""Names, scores and tables as a terminal shows them."""

import unicodedata
from collections.abc import Sequence


def printable(text: str) -> str:
    """With control characters spelt out, so that a name cannot move the cursor or fake a line."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def score_text(value: float | None, sign: str = "") -> str:
    """Five decimals, as on Kaggle, but an error in dollars needs fewer and a tiny one more."""
    if value is None:
        return ""
    if 0 < abs(value) < 1e-4 or abs(value) >= 1e12:
        return f"{value:{sign}.4e}"
    whole_digits = len(f"{abs(value):.0f}")
    return f"{value:{sign}.{min(max(7 - whole_digits, 0), 5)}f}"


def aligned(header: Sequence[str], rows: list[dict[str, str]]) -> list[str]:
    lines = [header, *([printable(row.get(name, "")) for name in header] for row in rows)]
    widths = [max(map(_width, column)) for column in zip(*lines, strict=True)]
    return ["  ".join(map(_padded, line, widths)).rstrip() for line in lines]


def _width(text: str) -> int:
    """A Chinese character takes two places."""
    return sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in text)


def _padded(text: str, width: int) -> str:
    return text + " " * (width - _width(text))
