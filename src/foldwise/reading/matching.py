"""Finding the training file's columns in another file."""

from collections.abc import Collection

from foldwise.errors import InputError
from foldwise.reading.sheet import TableFile
from foldwise.reading.spelling import places_by_key, text_key


def match_columns(
    names: list[str], other: TableFile, has_header: bool = True, targets: Collection[int] = ()
) -> dict[int, int]:
    """The place in `other` of each of the training columns `names` that it has."""
    if not (has_header and other.has_header):
        return _by_place(names, other, targets)
    matched: dict[int, int] = {}
    repeated = []
    for key, ours in places_by_key(map(text_key, names)).items():
        theirs = other.places_by_key.get(key, [])
        our_names = {names[place]: place for place in ours}
        their_names = {other.names[place]: place for place in theirs}
        are_distinct = len(our_names) == len(ours) > 1 and len(their_names) == len(theirs)
        if are_distinct and their_names.keys() <= our_names.keys():  # such as x and X
            matched |= {our_names[name]: place for name, place in their_names.items()}
        elif theirs:
            matched |= zip(ours, theirs, strict=False)
            if key and max(len(ours), len(theirs)) > 1:
                repeated.append((ours, theirs))
    order = [matched[place] for place in sorted(matched)]
    for ours, theirs in repeated:
        if len(ours) != len(theirs) or order != sorted(order):
            raise InputError(
                f"{other.name}: several columns are called {names[ours[0]]!r}, and the header "
                "differs from the training file's. Rename them, or use the same columns in order."
            )
    return matched


def _by_place(names: list[str], other: TableFile, targets: Collection[int]) -> dict[int, int]:
    places = list(range(len(names)))
    if len(other.names) == len(names) - len(targets):
        places = [place for place in places if place not in targets]
    if len(other.names) != len(places):
        raise InputError(
            f"{other.name}: has {len(other.names)} columns and the training file {len(names)}. "
            "Without a header, it needs the same columns in the same order."
        )
    return {place: own for own, place in enumerate(places)}
