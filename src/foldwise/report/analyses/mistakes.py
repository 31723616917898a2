"""Where an entry goes wrong. What the metric wants decides the views; the page draws each key."""

from collections.abc import Callable
from typing import Any

import numpy as np

from foldwise.report.analyses import amount_mistakes as amounts
from foldwise.report.analyses import class_mistakes as classes
from foldwise.report.analyses.scored import Scored, by_scored_target
from foldwise.tasks.metrics import Wants, by_target
from foldwise.training.candidates import Candidate
from foldwise.training.study import Study

View = Callable[[Scored], dict[str, Any]]

_OF_CLASSES = (
    classes.confusion,
    classes.curves,
    classes.calibration,
    classes.threshold,
    classes.worst_rows,
)
VIEWS: dict[Wants, tuple[View, ...]] = {
    "labels": _OF_CLASSES,
    "probabilities": _OF_CLASSES,
    "ranking": (classes.places, *_OF_CLASSES),
    "grades": (classes.confusion, amounts.cuts, amounts.worst_rows),
    "amounts": (amounts.against_actual, amounts.residuals, amounts.worst_rows),
}

_DESCRIBED_TARGETS = 3  # each takes about two screens


def describe_mistakes(study: Study, entry: Candidate, ids: np.ndarray) -> dict[str, Any]:
    """Every target's score, and the views of those that score worst. `ids` are the rows'."""
    metric = study.metric
    scores = [metric(*pair, study.oof_weight) for pair in by_target(study.oof_y, entry.answers)]
    targets = list(by_scored_target(study, entry, ids))
    worst_first = np.argsort(metric.sign * np.array(scores), kind="stable")
    first, *others = (_viewed(targets[place]) for place in worst_first[:_DESCRIBED_TARGETS])
    return {
        "targets": [{"name": study.task.names[t], "score": scores[t]} for t in worst_first],
        "mistakes": first,
        "other_mistakes": others,
    }


def _viewed(scored: Scored) -> dict[str, Any]:
    found = {"target": scored.task.names[0]}
    for view in VIEWS[scored.metric.wants]:
        found |= view(scored)
    return found
