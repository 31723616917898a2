"""The largest contest that is read. Anything beyond is refused as soon as it shows."""

from foldwise.errors import InputError

LIMITS = {
    "rows": 20_000_000,
    "columns": 20_000,
    "sparse columns": 2_000_000,
    "classes": 1_000,
    "bytes unpacked": 8_000_000_000,
    "characters in a line": 16_000_000,
}


def check_limit(name: str, what: str, count: int) -> None:
    if count > LIMITS[what]:
        raise InputError(f"{name}: over the limit of {LIMITS[what]:,} {what}. Use fewer {what}.")
