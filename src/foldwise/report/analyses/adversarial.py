"""Adversarial validation: if a model can tell test rows from training rows, they differ."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from foldwise.columns.table import Table
from foldwise.features.access import commonest
from foldwise.options import Settings
from foldwise.reading.spelling import listed
from foldwise.report.analyses.checks import Check, check
from foldwise.report.analyses.comparison import Comparison
from foldwise.report.analyses.drivers import by_weights
from foldwise.report.analyses.samples import affordable_rows, sample
from foldwise.tasks.metrics import METRICS
from foldwise.tasks.task import YesNo
from foldwise.training.candidates import rank_candidates
from foldwise.training.crossval import cross_validate
from foldwise.training.feature_sets import main_effects
from foldwise.training.folds import make_deck, make_splits
from foldwise.training.line_up import built_in
from foldwise.training.study import Study

_ROWS_A_SIDE = 5000
_FEWEST_ROWS = 20
_MIN_LEVEL_ROWS = 20
_MOST_LEVELS = 200
_SLIGHT_AUC = 0.53
_NOTABLE_AUC = 0.6


def train_against_test(
    train: Table, test: Table | None, settings: Settings, deadline: float | None
) -> Check:
    if test is None or min(len(test), len(train)) < _FEWEST_ROWS:
        return check("skipped", f"This needs {_FEWEST_ROWS} training rows and as many test rows.")
    sorting = _sorting_study(train, test, Settings(folds=3, seed=settings.seed, jobs=settings.jobs))
    recipe = built_in("logistic", sorting)
    recipe = replace(recipe, kind=replace(recipe.kind, features=main_effects))
    models = cross_validate(sorting, [recipe], deadline)
    if not models:
        return check("skipped", "The time limit came first.")

    entry = Comparison(sorting).entry(rank_candidates(sorting, {"sorter": models[0].oof})[0])
    auc, (low, high) = entry["score"], entry["interval"]
    text = (
        f"A model that tries to tell test rows from training rows reaches an AUC of {auc:.3f} "
        f"({low:.3f} to {high:.3f}), where 0.5 is guessing."
    )
    if low <= 0.5 or auc < _SLIGHT_AUC or models[0].members[0].scorer is None:
        return check("ok", f"{text} They look alike.", auc=auc, interval=[low, high], columns=[])
    columns = by_weights(sorting, models[0], {})["columns"]
    names = [one["name"] for one in columns[:5] if one["share"] >= columns[0]["share"] / 2]
    status, finding = (
        "note",
        f"Test rows differ a little from training rows, most in {listed(names)}.",
    )
    if settings.time:
        finding = f"Test rows differ most in {listed(names)}, as later rows do in the folds too."
    elif auc >= _NOTABLE_AUC:
        status = "warning"
        finding = (
            f"Test rows differ from training rows, most in {listed(names)}, so the leaderboard may "
            "disagree with cross-validation."
        )
    return check(status, f"{finding} {text}", auc=auc, interval=[low, high], columns=names)


def _sorting_study(train: Table, test: Table, settings: Settings) -> Study:
    """Its target is the file that a row came from."""
    most = affordable_rows(train, 1_000_000, _ROWS_A_SIDE)
    sides = [side.take(sample(len(side), most, settings.seed)) for side in (train, test)]
    y = np.repeat([0, 1], [len(side) for side in sides])
    task, deck = YesNo(["file"], ["training", "test"]), make_deck(y, settings)
    splits = make_splits(deck, settings)
    return Study(_stacked(sides), y, task, METRICS["auc"], deck, splits, settings)


def _stacked(sides: list[Table]) -> Table:
    """Rare and unseen levels become one. Only test rows can be unseen, which would betray them."""
    numbers = [side.numbers for side in sides]
    stack = np.vstack if isinstance(numbers[0], np.ndarray) else sparse.vstack
    codes, levels = np.vstack([side.codes for side in sides]), []
    for own, names in zip(codes.T, sides[0].columns.levels, strict=True):
        kept = commonest(np.bincount(own[own >= 0]), _MIN_LEVEL_ROWS, _MOST_LEVELS)
        own[:] = np.where(np.isin(own, kept), np.searchsorted(kept, own), len(kept))
        levels.append([*(names[code] for code in kept), "(other)"])
    return Table(stack(numbers), codes, replace(sides[0].columns, levels=levels))
