"""What the sample entry asks for: its metric, its columns and its spelling of labels."""

from collections.abc import Callable

from foldwise.contest.column import Column
from foldwise.contest.ids import is_id_name
from foldwise.contest.labels import OPPOSITES, Labels, is_numeral, label_key
from foldwise.contest.shape import EntryShape
from foldwise.contest.sheet import Sheet, common_prefix, listed, name_key
from foldwise.contest.text import Source, read_text_table
from foldwise.errors import InputError

PROBABILITY_METRICS = ("auc", "logloss")


def read_sample(source: Source, encoding: str) -> Sheet:
    sample = read_text_table(source, encoding, name="the sample DataFrame")
    if len(sample.names) < 2 or (len(sample.names) == 2 and is_numeral(sample.names[1])):
        raise InputError(
            f"{sample.reader.name}: starts with {listed(sample.names)}, but a sample needs a "
            "header that names the id and the prediction, such as id,label. Add one."
        )
    if not is_id_name(sample.names[0]) and is_id_name(sample.names[-1]):
        raise InputError(f"{sample.reader.name}: has its id column last. Move it to the front.")
    return sample


def implied_metric(sample: Sheet | None, labels: Labels) -> str:
    if sample is None:
        return "accuracy"
    if len(sample.names) > 2:
        return "logloss"
    return "auc" if _shows_fractions(sample, labels) else "accuracy"


def _shows_fractions(sample: Sheet, labels: Labels) -> bool:
    column = Column(sample, 1)
    fractions = column.values.filter((column.value_numbers > 0) & (column.value_numbers < 1))
    return len(fractions) > 0 and label_key(fractions[0].as_py()) not in labels.keys


def class_columns(names: list[str], classes: list[str]) -> list[int] | None:
    """Each column's class, or -1; None unless every class has one. Class_1 may stand for 1."""
    prefix = common_prefix(names)
    keys = [label_key(name_key(name)) for name in classes]
    for cut in range(len(prefix) + 1):
        columns = [label_key(name_key(name[cut:])) for name in names]
        if all(columns.count(key) == 1 for key in keys):
            return [keys.index(column) if column in keys else -1 for column in columns]
    return None


def own_shape(header: list[str], spellings: list[str], metric: str) -> EntryShape:
    """The entry's shape when there is no sample to follow."""
    if metric not in PROBABILITY_METRICS:
        return EntryShape(header[0], header[1:], spellings, "label")
    if len(spellings) == 2:
        return EntryShape(header[0], header[1:], spellings, "probability")
    return EntryShape(header[0], spellings, spellings, "per-class", list(range(len(spellings))))


def sample_shape(
    sample: Sheet, namings: list[Labels], knows_positive: bool, metric: str, notes: list[str]
) -> EntryShape:
    """`namings` are the same labels as the labels file and the training file spell them."""
    id_column, *columns = sample.names
    labels, name = namings[0], sample.reader.name
    binary = len(labels.classes) == 2
    if len(columns) > 1:
        return _per_class_shape(sample, namings, knows_positive)
    values = Column(sample, 1).values.to_pylist()
    if _shows_fractions(sample, labels):
        values = ["0"]
    shown = {label_key(value): value for value in values if value}
    is_probability = metric in PROBABILITY_METRICS and binary
    if metric in PROBABILITY_METRICS and not binary:
        notes.append(f"Warning: {name} has one column, so the entry holds labels despite {metric}")
    spellings = _spellings(shown, namings, knows_positive)
    if spellings is None and not (is_probability and all(map(is_numeral, labels.keys))):
        if binary and set(shown) <= {"0", "1"}:
            raise InputError(
                f"{name}: wants 0 and 1, but the labels are {listed(labels.classes)}. "
                "Pass --positive with the label that counts as 1."
            )
        if len(shown) > 1:
            raise InputError(
                f"{name}: its labels {listed(shown.values())} are not the training labels "
                f"{listed(labels.classes)}. Check --target and --sample, or give --labels."
            )
        notes.append(f"Warning: {name} shows no training label; the entry spells them as trained")
    return EntryShape(
        id_column,
        columns,
        spellings or labels.classes,
        "probability" if is_probability else "label",
    )


def _per_class_shape(sample: Sheet, namings: list[Labels], knows_positive: bool) -> EntryShape:
    id_column, *columns = sample.names
    for classes in _ways_to_spell(namings, knows_positive):
        if places := class_columns(columns, classes):
            spellings = [columns[places.index(place)] for place in range(len(classes))]
            return EntryShape(id_column, columns, spellings, "per-class", places)
    raise InputError(
        f"{sample.reader.name}: its columns {listed(columns)} are not one for each of the classes "
        f"{listed(namings[0].classes)}. Check --target and --sample; one target is predicted."
    )


def _ways_to_spell(namings: list[Labels], knows_positive: bool) -> list[list[str]]:
    pairs = [list(pair) for pair in OPPOSITES] if knows_positive else []
    return [naming.classes for naming in namings] + pairs


def _spellings(
    shown: dict[str, str], namings: list[Labels], knows_positive: bool
) -> list[str] | None:
    """Each class as the sample spells it, or would if it showed that class."""
    for classes in _ways_to_spell(namings, knows_positive):
        keys = [label_key(name) for name in classes]
        seen = {name: shown[key] for name, key in zip(classes, keys, strict=True) if key in shown}
        # A sample drawn at random may show a class that training happens to lack.
        if len(seen) == len(shown) or 1 < len(seen) == len(classes):
            style = next((s for s in _STYLES if all(s(a) == b for a, b in seen.items())), str)
            return [seen.get(name) or style(name) for name in classes]
    return None


def _plain(label: str) -> str:
    key = label_key(label)
    return key if is_numeral(key) else label


_STYLES: list[Callable[[str], str]] = [
    _plain,
    str,
    lambda label: f"{_plain(label)}.0",
    lambda label: label.rstrip("."),
    str.lower,
    str.upper,
    str.capitalize,
]
