"""weights.csv: the linear models as sums that can be worked by hand.

    score = intercept + sum over features of  weight * feature

A model is fitted to features that are shifted and scaled. Both are undone here, so a number is in
the file's own units, an indicator is 0 or 1, and a ramp climbs from 0 to 1.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from foldwise.features.encoder import Encoder
from foldwise.features.terms import Levels, Numbers, Part, Ramps, Term
from foldwise.models.linear import LinearScorer
from foldwise.runs.tables import write_table
from foldwise.training.crossval import Validated
from foldwise.training.study import Study


def write_weights(folder: Path, study: Study, models: Sequence[Validated]) -> None:
    """Nothing is written unless some linear model was fitted on all the rows."""
    tables = [_table(study, model) for model in models if model.refitted]
    if found := [table for table in tables if table is not None]:
        columns = {str(name): own.to_numpy() for name, own in pd.concat(found).items()}
        write_table(folder / "weights.csv", columns)


def _table(study: Study, model: Validated) -> pd.DataFrame | None:
    member = model.members[0]
    scorer, encoder = member.scorer, member.inputs
    if not (isinstance(scorer, LinearScorer) and isinstance(encoder, Encoder)):
        return None
    shift, if_blank = np.hstack([_shift_and_blank(term) for term in encoder.terms])
    weights = scorer.weights * encoder.scale[:, None] * member.scale.deviation
    intercept = member.scale.undo(scorer.intercept) - shift @ weights
    outputs = [f"weight{study.task.suffixes[output]}" for output in member.fitted]
    names = encoder.names(study.table_for(member, np.arange(1)).columns)
    return pd.DataFrame(
        {"model": model.name, "feature": ["(intercept)", *names]}
        | dict(zip(outputs, np.vstack([intercept, weights]).T, strict=True))
        | {"if_blank": np.append(np.nan, if_blank)}
    )


def _shift_and_blank(term: Term) -> np.ndarray:
    """(2, features): what is taken off each before the fit, and what a blank number makes it."""
    if isinstance(term, Part):
        return _shift_and_blank(term.term)[:, term.kept]
    if isinstance(term, Numbers):
        return np.array([term.shift, term.fill])
    if isinstance(term, Ramps):
        usual = np.clip((term.usual - term.knots[:-1]) / np.diff(term.knots), 0, 1)
        return np.array([usual, usual])
    is_usual = np.arange(term.width) == (term.usual if isinstance(term, Levels) else -1)
    return np.array([is_usual, np.full(term.width, np.nan)])
