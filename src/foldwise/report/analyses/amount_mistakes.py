"""Views of mistaken amounts, and of grades, which models predict as amounts."""

from typing import Any

import numpy as np

from foldwise.dealing import strata_of_amounts
from foldwise.reading.numerals import to_numbers
from foldwise.report.analyses.scored import Scored
from foldwise.tasks.decisions import Cuts

_DOTS = 600  # more would only darken the cloud
_BINS = 24
_TAIL = 0.005  # left off each end of a histogram, which one wild row would otherwise flatten
_ROWS_A_BAND = 20
_MOST_BANDS = 10
_DRAWN_GRADES = 7  # the page's colours


def against_actual(scored: Scored) -> dict[str, Any]:
    some, errors = scored.thinned(_DOTS), np.abs(scored.answers - scored.y)
    return {
        "against_actual": {
            "predicted": some.answers,
            "actual": some.y,
            "median_error": np.median(errors),
            "error_of_nine_in_ten": np.quantile(errors, 0.9),
        }
    }


def residuals(scored: Scored) -> dict[str, Any]:
    """Their histogram, and their spread in bands from the lowest predictions to the highest."""
    residual = _residuals(scored, scored.answers)
    edges = _bin_edges(residual)
    bands = int(np.clip(len(residual) // _ROWS_A_BAND, 1, _MOST_BANDS))
    band = strata_of_amounts(scored.answers, bands)
    members = [band == index for index in np.unique(band)]
    low, median, high = np.transpose([np.quantile(residual[m], [0.1, 0.5, 0.9]) for m in members])
    return {
        "residuals": {
            "at": (edges[:-1] + edges[1:]) / 2,
            "share": np.histogram(residual, edges)[0] / len(residual),
            "predicted": [np.median(scored.answers[rows]) for rows in members],
            "low": low,
            "median": median,
            "high": high,
        }
    }


def cuts(scored: Scored) -> dict[str, Any]:
    """Where estimates are cut into grades, and how the commonest grades' estimates are spread."""
    assert isinstance(scored.decision, Cuts)
    edges, rows = _bin_edges(scored.estimates), np.bincount(scored.y)
    commonest = np.argsort(-rows, kind="stable")[: min(_DRAWN_GRADES, np.count_nonzero(rows))]
    spread = {
        scored.task.classes[grade]: np.histogram(scored.estimates[scored.y == grade], edges)[0]
        for grade in sorted(commonest)
    }
    at = (edges[:-1] + edges[1:]) / 2
    spacing = _even_spacing(scored.task.classes)
    lowest, step = spacing or (0, 1)
    return {
        "cuts": {
            "as_grades": spacing is not None,
            "values": lowest + step * scored.decision.cuts,
            "at": lowest + step * at,
            "rows": spread,
        }
    }


def worst_rows(scored: Scored) -> dict[str, Any]:
    """Judged on the scale that the models train on, which is the metric's."""
    classes = scored.task.classes
    # Of rows equally many grades off, the one whose estimate is furthest is the worst.
    estimates = scored.estimates if classes else scored.answers
    worst = scored.costliest(np.abs(_residuals(scored, estimates)) * (scored.answers != scored.y))

    def spelt(value: Any) -> Any:
        return classes[value] if classes else value

    return {
        "worst_rows": [
            {
                "id": str(scored.ids[row]),
                "true": spelt(scored.y[row]),
                "predicted": spelt(scored.answers[row]),
            }
            for row in worst
        ]
    }


def _residuals(scored: Scored, predicted: np.ndarray) -> np.ndarray:
    """Actual less predicted, on the training scale."""
    return (scored.task.targets(scored.y) - scored.task.targets(predicted))[:, 0]


def _even_spacing(grades: list[str]) -> tuple[float, float] | None:
    """The lowest grade and the step, if they are numbers such as 3, 4, 5."""
    numbers = to_numbers(np.array(grades, object))
    steps = np.diff(numbers)
    return (numbers[0], steps[0]) if np.allclose(steps, steps[0]) else None


def _bin_edges(values: np.ndarray) -> np.ndarray:
    low, high = np.quantile(values, [_TAIL, 1 - _TAIL])
    if np.isclose(low, high, rtol=1e-9, atol=0):
        low, high = low - (abs(low) or 1), high + (abs(high) or 1)
    return np.linspace(low, high, _BINS + 1)
