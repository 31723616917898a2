"""Rich features: what a linear model needs to bend, jump and cope with rare levels.

Indicators are not z-scored: that would leave rare levels almost unpenalised.
"""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from foldwise.cancellation import checkpoint
from foldwise.columns.table import Table
from foldwise.features.access import (
    Cells,
    by_column,
    commonest,
    level_counts,
    number,
    tally,
)
from foldwise.features.encoder import Encoder
from foldwise.features.plain import MAX_LEVELS
from foldwise.features.repeats import are_jagged, main_outputs, often_repeated
from foldwise.features.summary import Statistics
from foldwise.features.terms import Levels, Numbers, Ramps, Term, Values
from foldwise.models.quantiles import quantiles

_MAX_RAMPS = 16
_VALUES_IF_SMOOTH = 32
# Even one row says a little about its level, but among very many that is not worth a column.
_POOLED_ABOVE = 1000
# Shared among the number columns, so that a wide table gets fewer extra columns for each.
_RAMP_BUDGET = 400
_VALUE_BUDGET = 4000
# Shared among categories and outputs; the rarest levels beyond it are pooled.
_WEIGHT_BUDGET = 500_000


def fit_rich(table: Table, targets: np.ndarray) -> Encoder:
    table = by_column(table)
    summary = Statistics.of(table)
    linear = summary.numbers(clipped=True)
    terms: list[Term] = [
        linear,
        *_number_terms(table, main_outputs(targets), summary),
        *_level_terms(table, targets.shape[1]),
    ]
    scale = np.ones(sum(term.width for term in terms))
    # A nearly constant number must not be blown up by its tiny deviation.
    scale[: linear.width] = 1 / np.maximum(
        summary.deviation[linear.columns], (linear.high - linear.low) / 4
    )
    return Encoder.of(terms, scale, table)


def blocks_and_kinds(encoder: Encoder) -> tuple[np.ndarray, np.ndarray]:
    """For each column, the number of its block, which shares a penalty, and of its kind of term."""
    kinds = list(dict.fromkeys(map(type, encoder.terms)))
    widths = [term.width for term in encoder.terms]
    starts_block = [
        np.arange(term.width) < (term.width if isinstance(term, Numbers) else 1)
        for term in encoder.terms
    ]
    kind = np.repeat([kinds.index(type(term)) for term in encoder.terms], widths)
    return np.cumsum(np.concatenate(starts_block)), kind


def strongest_columns(encoder: Encoder, strength: np.ndarray, count: int) -> list[tuple[int, bool]]:
    """The table's columns, as (column, is a number), whose features have the most `strength`."""
    totals: Counter[tuple[int, bool]] = Counter()
    origins = (origin for term in encoder.terms for origin in _origins(term))
    for origin, amount in zip(origins, strength.tolist(), strict=True):
        totals[origin] += amount
    return sorted(origin for origin, _ in totals.most_common(count))


def _origins(term: Term) -> list[tuple[int, bool]]:
    if isinstance(term, Numbers):
        return [(column, True) for column in term.columns.tolist()]
    if isinstance(term, Ramps | Values):
        return [(term.column, True)] * term.width
    assert isinstance(term, Levels)  # main effects have no other kind
    return [(term.cells.column, False)] * term.width


def _number_terms(table: Table, targets: np.ndarray, summary: Statistics) -> Iterator[Term]:
    for column in np.flatnonzero((summary.blanks > 1) & (summary.blanks < len(table))):
        yield Values(int(column), np.array([np.nan]))
    columns = summary.varying.tolist()
    ramps = min(_MAX_RAMPS, int(len(table) ** 0.33), _RAMP_BUDGET // max(len(columns), 1))
    for column in columns if ramps > 1 else []:
        checkpoint()
        values = number(table, column)
        distinct, counts = tally(values)
        knots = quantiles(distinct, counts, ramps)
        if len(knots) < 3:
            continue
        median = distinct[np.searchsorted(np.cumsum(counts), counts.sum() // 2, "right")]
        yield Ramps(column, knots, float(median))
        repeated = often_repeated(counts, _VALUE_BUDGET // len(columns))
        if len(repeated) > _VALUES_IF_SMOOTH and are_jagged(distinct[repeated], values, targets):
            most = len(repeated)
        else:
            most = _VALUES_IF_SMOOTH
        repeated = repeated[2 * counts[repeated] <= len(table)]  # the intercept has the usual one
        if len(repeated) and len(knots) < len(distinct):
            yield Values(column, distinct[repeated[commonest(counts[repeated], 1, most)]])


def _level_terms(table: Table, outputs: int) -> Iterator[Term]:
    most = np.clip(_WEIGHT_BUDGET // max(table.codes.shape[1] * outputs, 1), 64, MAX_LEVELS)
    for column in range(table.codes.shape[1]):
        counts = level_counts(table, column)
        kept = commonest(counts, 1 if np.count_nonzero(counts) <= _POOLED_ABOVE else 2, most)
        sizes = np.append(counts[kept], len(table) - counts[kept].sum())
        if sizes.max() < len(table):
            usual = int(sizes.argmax()) if 2 * sizes.max() > len(table) else -1
            yield Levels(Cells(column, False, kept), bool(sizes[-1]), usual)
