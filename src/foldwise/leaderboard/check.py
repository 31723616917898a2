"""The one check of an entry: what Kaggle would refuse, and what it takes but is probably wrong."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pyarrow as pa

from foldwise.contest.shape import EntryShape
from foldwise.contest.text import Source, read_text_table
from foldwise.errors import InputError
from foldwise.leaderboard.entry import EntryFile
from foldwise.leaderboard.flawless import FlawlessReader
from foldwise.tasks.metrics import METRICS

FAR = 0.25  # the share of rows that would have to change class to match training


@dataclass(frozen=True)
class Verdict:
    errors: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @property
    def ok(self) -> bool:
        return not self.errors


class Rules:
    """What a contest asks of its entries."""

    def __init__(
        self,
        shape: EntryShape,
        ids: pa.Array,
        metric: str,
        class_shares: Sequence[float] | None = None,
    ) -> None:
        self.shape, self.ids = shape, pa.array(ids, pa.string())
        self.metric, self.class_shares = METRICS[metric], class_shares
        self._flawless = FlawlessReader(shape, self.ids)

    def read(
        self, entry: Source, name: str, encoding: str = "utf-8", lenient: bool = False
    ) -> tuple[Verdict, np.ndarray | None]:
        """The verdict and, if it has no errors, the prediction in the order of the contest's ids.

        With `lenient`, a file that is clear in meaning but not saved as Kaggle wants only warns.
        """
        verdict, prediction = Verdict(), None
        if isinstance(entry, Path) and encoding == "utf-8":
            prediction = self._flawless.read(entry)
        if prediction is None:
            verdict, prediction = self._examine(entry, name, encoding, lenient)
        if prediction is not None:
            if self.metric.wants_labels and prediction.ndim == 2:
                prediction = prediction.argmax(1)
            verdict.warnings.extend(f"{name}: {doubt}" for doubt in self._doubts(prediction))
        return verdict, prediction

    def _examine(
        self, entry: Source, name: str, encoding: str, lenient: bool
    ) -> tuple[Verdict, np.ndarray | None]:
        try:
            file = EntryFile(read_text_table(entry, encoding, name=name), self.shape)
        except InputError as error:
            if isinstance(error.__context__, UnicodeError):
                option = ", or name its encoding with --entry-encoding" * lenient
                return Verdict([f"{name}: is not {encoding} text. Save it as UTF-8{option}."]), None
            return Verdict([str(error)]), None
        if not file.places:
            return Verdict(file.errors), None
        rows = file.rows_of(self.ids)
        is_label = self.shape.kind == "label"
        prediction = file.labels() if is_label else file.probabilities(self.metric.name)
        if not file.errors:
            file.inspect_saved_form(entry)
        (file.warnings if lenient else file.errors).extend(file.flaws)
        return Verdict(file.errors, file.warnings), None if file.errors else prediction[rows]

    def _doubts(self, prediction: np.ndarray) -> list[str]:
        labels, title = self.shape.labels, self.metric.title
        is_label = prediction.ndim == 1
        if len(prediction) > 1 and _always(lambda rows: rows == prediction[0], prediction):
            same = f"the label {labels[prediction[0]]!r}" if is_label else "the same prediction"
            return [f"every row has {same}. Check the model and its threshold."]
        doubts = []
        is_hard = is_label or _always(lambda rows: (rows == 0) | (rows == 1), prediction)
        if is_hard and not self.metric.wants_labels:
            doubts.append(f"holds hard labels, which score badly by {title}. Give probabilities.")
        # AUC takes any scores in the right order, so their mean says nothing.
        if self.class_shares is not None and (is_label or self.metric.name != "auc"):
            totals = np.bincount(prediction, None, len(labels)) if is_label else prediction.sum(0)
            shares = totals[: len(labels)] / totals.sum()
            gaps = shares - self.class_shares
            if np.abs(gaps).sum() / 2 > FAR + 1 / np.sqrt(len(prediction)):
                k = int(gaps.argmax())
                doubts.append(
                    f"{labels[k]!r} is {shares[k]:.0%} of the entry but {self.class_shares[k]:.0%} "
                    "of the training rows. Check that the classes are not swapped."
                )
        return doubts


def _always(holds: Callable[[np.ndarray], np.ndarray], prediction: np.ndarray) -> bool:
    """The first rows nearly always settle it."""
    return all(holds(rows).all() for rows in (prediction[:100], prediction))


def check_entry(
    entry: Source,
    shape: EntryShape,
    ids: pa.Array,
    metric: str,
    class_shares: Sequence[float] | None = None,
) -> Verdict:
    name = str(entry) if isinstance(entry, Path) else "the entry"
    return Rules(shape, ids, metric, class_shares).read(entry, name)[0]
