"""A run's oof.csv, read back as the truth and the answers that its metric scored."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from foldwise.errors import InputError
from foldwise.files import without_guard
from foldwise.leaderboard.entry import padded
from foldwise.own_code import names_code
from foldwise.reading.labels import match_labels
from foldwise.runs.history import Record
from foldwise.tasks.metrics import Metric, Wants
from foldwise.tasks.own_metric import resolve_metric, stated_wants


@dataclass(frozen=True, eq=False)
class OutOfFold:
    """`table` has an id, fold, weight and unit for each row of `y`; repeats score an id again."""

    table: pd.DataFrame
    metric: Metric
    y: np.ndarray
    answers: np.ndarray

    @property
    def weight(self) -> np.ndarray | None:
        weight = self.table["weight"].to_numpy()
        return None if (weight == 1).all() else weight

    @cached_property
    def score(self) -> float:
        return self.metric(self.y, self.answers, self.weight)

    @cached_property
    def by_id(self) -> pd.DataFrame:
        """Each id once, in order, with its first `row`."""
        return self.table.reset_index(names="row").groupby("id").first()


def read_out_of_fold(folder: Path, record: Record, own_metric: str | None = None) -> OutOfFold:
    """A record may come from anyone, so the code that it names is run only as `own_metric`."""
    if names_code(record.metric) != (own_metric is not None):
        raise InputError(
            f"Run {record.id} was scored by {record.metric}. "
            + ("Leave out --metric." if own_metric else "To run that code, name it with --metric.")
        )
    path = folder / "oof.csv"
    try:
        cells = pd.read_csv(path, dtype=object, na_filter=False).rename(columns=without_guard)
        readings = list(_readings(cells, record, own_metric or record.metric))
    except InputError:
        raise
    except (OSError, ValueError, LookupError) as error:
        raise InputError(f"{path} is missing or damaged ({error}). Run it again.") from None
    # The file may not say which class was positive, nor where the threshold was. The score does.
    return min(readings, key=lambda one: abs(one.score - (record.cv_score or 0)))


def _readings(cells: pd.DataFrame, record: Record, name: str | None) -> Iterator[OutOfFold]:
    table = pd.DataFrame({"id": cells["id"].map(without_guard), "fold": cells["fold"].astype(int)})
    table["weight"] = cells["weight"].astype(float) if "weight" in cells else 1.0
    table["unit"] = pd.factorize(cells["unit" if "unit" in cells else "id"])[0]
    truth, given = _columns(cells, "label"), _columns(cells, "answer")
    is_decided = not given.empty  # release 0.1 kept only probabilities
    given = given if is_decided else _columns(cells, record.chosen or "")
    shape = record.shape or {}
    wants = stated_wants(name) or _WANTED_IN[shape.get("kind", "label")]
    if wants == "amounts":
        y, amounts = (_by_target(part.to_numpy(float)) for part in (truth, given))
        yield OutOfFold(table, resolve_metric(name, wants, []), y, amounts)
        return
    truth = truth.map(without_guard)
    are_probabilities = wants == "probabilities" or not is_decided
    if not are_probabilities:
        given = given.map(without_guard)
    if is_per_class := given.shape[1] > truth.shape[1]:
        orders = [list(given.columns)]
    else:
        spellings = set(truth.to_numpy().flat)
        if not are_probabilities and wants != "ranking":
            spellings |= set(given.to_numpy().flat)
        orders = _class_orders(sorted(spellings), shape.get("labels", []))
    for classes in orders:
        metric, y = resolve_metric(name, wants, classes), _places(truth, classes)
        if wants == "ranking":
            place = {label: k for k, label in enumerate(classes)}
            ranked = [[place.get(label, -1) for label in cell.split()] for cell in given[""]]
            yield OutOfFold(table, metric, y, padded(ranked, metric.top))
        elif not are_probabilities:
            yield OutOfFold(table, metric, y, _places(given, classes))
        else:
            p = given.to_numpy(float)
            p = p if is_per_class else _by_target(np.stack([1 - p, p], axis=-1))
            for answers in [p] if is_decided else (d.apply(p) for d in metric.options(y, p)):
                yield OutOfFold(table, metric, y, answers)


_WANTED_IN: dict[str, Wants] = {
    "label": "labels",
    "probability": "probabilities",
    "per-class": "probabilities",
    "amount": "amounts",
}


def _columns(cells: pd.DataFrame, stem: str) -> pd.DataFrame:
    """The column STEM, or the columns STEM:PART under the names PART."""
    names = [name for name in cells.columns if f"{name}:".startswith(f"{stem}:")]
    return cells[names].rename(columns=lambda name: name[len(stem) + 1 :])


def _by_target(values: np.ndarray) -> np.ndarray:
    return values[:, 0] if values.shape[1] == 1 else values


def _places(labels: pd.DataFrame, classes: list[str]) -> np.ndarray:
    places = pd.Index(classes).get_indexer(pd.Index(labels.to_numpy().ravel()))
    return _by_target(places.reshape(labels.shape))


def _class_orders(spellings: list[str], in_entry: list[str]) -> list[list[str]]:
    """The entry's classes as the training file spells them; or both ways round, if unclear."""
    places = match_labels(in_entry, spellings).tolist()
    if -1 not in places and len(set(places)) == len(places):
        spelt = dict(zip(places, spellings, strict=True))
        return [[spelt.get(place, label) for place, label in enumerate(in_entry)]]
    return [spellings, spellings[::-1]] if len(spellings) == 2 else [spellings]
