"""The ranges that the trees' settings must keep to."""

from numbers import Integral
from typing import Any

from foldwise.models.model import require


def require_count(setting: str, value: Any, least: int = 1, most: int | None = None) -> None:
    holds = isinstance(value, Integral) and least <= int(value) <= (most or int(value))
    allowed = f"from {least} to {most}" if most else f"of {least} or more"
    require(holds, setting, f"a whole number {allowed}", value)


def require_share(setting: str, value: float) -> None:
    require(0 < value <= 1, setting, "above 0, and at most 1", value)
