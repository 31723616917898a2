"""The sample entry: its columns, and how it spells labels."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

from foldwise.contest.ids import is_id_name
from foldwise.contest.shape import EntryShape, class_columns, own_shape
from foldwise.errors import InputError
from foldwise.reading.column import Column
from foldwise.reading.formats import Source, read_text_table
from foldwise.reading.labels import OPPOSITES, is_numeral, label_key, match_labels
from foldwise.reading.limits import LIMITS
from foldwise.reading.sheet import Sheet, TableFile
from foldwise.reading.spelling import listed
from foldwise.tasks.metrics import Metric


@dataclass(frozen=True)
class SampleEntry:
    sheet: Sheet
    id_place: int

    @property
    def ids(self) -> Column:
        return self.sheet.column(self.id_place)

    @property
    def answers(self) -> list[Column]:
        return [self.sheet.column(at) for at in range(len(self.sheet.names)) if at != self.id_place]

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.answers]

    @cached_property
    def shown(self) -> list[str]:
        """The different answers in the first column, or enough of them."""
        return [value for value in self.answers[0].values[: 4 * LIMITS["classes"]] if value]

    def shows_fractions(self, labels: list[str]) -> bool:
        """Whether it has a number that is not whole, and is not one of `labels`."""
        column = self.answers[0]
        fractions = column.values[column.is_fraction]
        return bool(len(fractions) and (match_labels(labels, fractions[:100]) < 0).any())


def read_sample(source: Source, encoding: str, test: TableFile | None) -> SampleEntry:
    sheet = read_text_table(source, encoding, name="the sample DataFrame")
    first, last = sheet.names[0], sheet.names[-1]
    if len(sheet.names) < 2 or (len(sheet.names) == 2 and is_numeral(last)):
        raise InputError(
            f"{sheet.file.name}: starts with {listed(sheet.names)}, but a sample needs a "
            "header that names the id and the prediction, such as id,label. Add one."
        )

    def evidence(name: str) -> tuple[bool, bool]:
        return test is not None and test.find(name) is not None, is_id_name(name)

    repeats = len(sheet.column(0).values) < len(sheet)
    id_last = evidence(last) > evidence(first) and (repeats or not is_id_name(first))
    return SampleEntry(sheet, len(sheet.names) - 1 if id_last else 0)


def sample_shape(
    sample: SampleEntry,
    targets: int,
    namings: list[list[str]],
    knows_positive: bool,
    metric: Metric,
    notes: list[str],
) -> EntryShape:
    """`namings` are the same classes as the labels file and the training file spell them."""
    name, classes = sample.sheet.file.name, namings[0]
    ways = namings + ([list(pair) for pair in OPPOSITES] if knows_positive else [])
    shape = EntryShape(sample.ids.name, sample.names, classes, "label", id_last=sample.id_place > 0)
    if len(sample.names) != targets:
        return _per_class(shape, name, ways, metric)
    own = own_shape(shape.id_column, shape.columns, classes, metric)
    if own.kind == "amount":
        return replace(shape, kind="amount")
    if own.kind == "per-class":
        notes.append(
            f"Warning: {name} has one column, so the entry holds labels despite {metric.name}"
        )
    else:
        shape = replace(shape, kind=own.kind, top=own.top)
    shown = sample.shown
    if shape.kind == "ranking":
        shown = list(dict.fromkeys(" ".join(shown).split()))
    elif sample.shows_fractions(classes):
        shown = ["0"]
    if spellings := next(filter(None, (_as_shown(shown, way) for way in ways)), None):
        return replace(shape, labels=spellings)
    if not (shape.kind == "probability" and all(is_numeral(label_key(c)) for c in classes)):
        notes.append(_misfit(name, shown, classes))
    return shape


def _per_class(shape: EntryShape, name: str, ways: list[list[str]], metric: Metric) -> EntryShape:
    if metric.wants not in ("labels", "probabilities"):
        raise InputError(
            f"{name}: has the columns {listed(shape.columns)}, but {metric.name} wants one for "
            "each target. Check --metric, --target and --sample."
        )
    for classes in ways:
        if places := class_columns(shape.columns, classes):
            spellings = [shape.columns[places.index(place)] for place in range(len(classes))]
            return replace(shape, labels=spellings, kind="per-class", column_classes=places)
    raise InputError(
        f"{name}: its columns {listed(shape.columns)} are not one for each target, nor for each "
        f"of the classes {listed(ways[0])}. Check --target and --sample."
    )


def _misfit(name: str, shown: list[str], classes: list[str]) -> str:
    """A sample that shows other labels is refused, unless its one answer may be a mere filler."""
    if len(classes) == 2 and set(map(label_key, shown)) <= {"0", "1"}:
        raise InputError(
            f"{name}: wants 0 and 1, but the labels are {listed(classes)}. "
            "Pass --positive with the label that counts as 1."
        )
    if len(shown) > 1:
        raise InputError(
            f"{name}: its labels {listed(shown)} are not the training labels "
            f"{listed(classes)}. Check --target and --sample, or give --labels."
        )
    return f"Warning: {name} shows no training label; the entry spells them as trained"


def _as_shown(shown: list[str], classes: list[str]) -> list[str] | None:
    """Each class as the sample spells it, or would if it showed that class."""
    places = match_labels(classes, shown)
    seen = {classes[place]: label for place, label in zip(places, shown, strict=True) if place >= 0}
    # A sample drawn at random may show a class that training happens to lack.
    if (places < 0).any() and len(seen) < len(classes):
        return None
    style = next((s for s in _STYLES if all(s(own) == theirs for own, theirs in seen.items())), str)
    return [seen.get(name) or style(name) for name in classes]


def _plain(label: str) -> str:
    key = label_key(label)
    return key if is_numeral(key) else label


_STYLES: list[Callable[[str], str]] = [
    str,
    _plain,
    lambda label: f"{_plain(label)}.0",
    lambda label: label.rstrip("."),
    str.lower,
    str.upper,
    str.capitalize,
]
