"""Plain features, the course's: each number, and an indicator for each level, all z-scored."""

import numpy as np

from foldwise.columns.table import Table
from foldwise.features.access import Cells, by_column, commonest, level_counts
from foldwise.features.encoder import Encoder
from foldwise.features.summary import Statistics
from foldwise.features.terms import Levels, Term

MAX_LEVELS = 20_000


def fit_plain(table: Table, normalize: bool = True) -> Encoder:
    """Scaling happens here. Centring would fill the matrix in, so the models do that implicitly."""
    table = by_column(table)
    summary = Statistics.of(table)
    terms: list[Term] = [summary.numbers(clipped=False, shifted=normalize)]
    deviations = [summary.deviation[summary.varying]]
    for column in range(table.codes.shape[1]):
        counts = level_counts(table, column)
        kept = commonest(counts, 1, MAX_LEVELS)
        if len(kept) > 1:
            share = counts[kept] / len(table)
            usual = int(share.argmax()) if normalize and share.max() > 0.5 else -1
            terms.append(Levels(Cells(column, False, kept), False, usual))
            deviations.append(np.sqrt(share * (1 - share)))
    deviation = np.concatenate(deviations)
    return Encoder.of(terms, 1 / deviation if normalize else np.ones(len(deviation)), table)
