"""The metric that a contest's files imply. Where a wrong guess would waste an entry, we ask."""

import re

import numpy as np

from foldwise.contest.sample_entry import SampleEntry
from foldwise.errors import InputError
from foldwise.reading.column import Column
from foldwise.reading.labels import label_key, match_labels
from foldwise.reading.spelling import listed

_FEW_VALUES = 10  # numbers with no more than this many values are taken for classes
# At the end of the name, as class_size and label_probability are not classes.
_CLASS_NAME = re.compile(r"(?i)(label|class|classification|category|标签|类别)e?s?[\W_]*(id|\d*)$")


class UnclearTask(InputError):
    """The files leave open what an entry holds. The message says why, without a remedy."""

    def __init__(self, cause: str, remedy: str) -> None:
        super().__init__(f"{cause} {remedy}")
        self.cause = cause


def implied_metric(targets: list[Column], sample: SampleEntry | None, are_classes: bool) -> str:
    """`are_classes` if the user has declared the targets categorical."""
    if sample is not None and len(sample.names) > len(targets):
        return "logloss"
    found = {_of_one(column, sample, are_classes) for column in targets}
    if len(found) > 1:
        raise UnclearTask(
            f"The targets {listed([column.name for column in targets])} are of different kinds.",
            "Name the contest's metric with --metric, such as rmse.",
        )
    return found.pop()


def _of_one(column: Column, sample: SampleEntry | None, are_classes: bool) -> str:
    is_number = ~np.isnan(column.value_numbers)
    has_numbers = column.share(is_number) > 0.9 and not are_classes
    if has_numbers and len(np.unique(column.value_numbers[is_number])) > _FEW_VALUES:
        return _of_many_numbers(column, sample)
    if sample is None:
        return "accuracy"
    labels = list(column.values[~column.blank][:1000])
    if top := _labels_in_a_cell(sample, labels):
        return f"map@{top}"
    is_binary = len(set(map(label_key, labels))) == 2
    if sample.shows_fractions(labels) and (is_binary or has_numbers):
        is_probability = is_binary and np.nanmax(sample.answers[0].value_numbers) <= 1
        return "auc" if is_probability else "rmse"
    is_all_zero = all((answer.value_numbers == 0).all() for answer in sample.answers)
    if is_binary and is_all_zero and not _CLASS_NAME.search(sample.names[0]):
        raise UnclearTask(
            f"{sample.sheet.file.name}: is all 0, so it may want labels or probabilities.",
            "Name the contest's metric: --metric auc or logloss submits probabilities, and "
            "--metric accuracy or f1 submits labels.",
        )
    return "accuracy"


def _of_many_numbers(column: Column, sample: SampleEntry | None) -> str:
    if column.is_fraction.any():
        return "rmse"
    if sample is not None and sample.shows_fractions([]):
        return "rmse"
    if sample is not None and (top := _labels_in_a_cell(sample, list(column.values))):
        return f"map@{top}"
    if _CLASS_NAME.search(column.name) or _are_numbered_classes(column):
        return "accuracy"
    raise UnclearTask(
        f"{column.file_name}, column {column.name!r}: its {len(column.values):,} different whole "
        "numbers may be amounts or classes.",
        "Name the contest's metric: --metric rmse, rmsle or mae for amounts, kappa for ordered "
        "grades, or accuracy or logloss for classes.",
    )


def _are_numbered_classes(column: Column) -> bool:
    """Classes count from 0 or 1 and are of a like size. An amount thins out towards its ends."""
    numbers = np.unique(column.value_numbers)
    counts_up = numbers[0] in (0, 1) and (np.diff(numbers) == 1).all()
    return bool(counts_up and column.counts.min() >= max(5, np.median(column.counts) / 2.5))


def _labels_in_a_cell(sample: SampleEntry, labels: list[str]) -> int:
    """How many labels each of the sample's cells ranks, or 0 if it has just one."""
    words = sample.shown[0].split() if sample.shown else []
    if len(words) < 2 or match_labels(labels, sample.shown[:1])[0] >= 0:
        return 0
    return len(words) if (match_labels(labels, words) >= 0).any() else 0
