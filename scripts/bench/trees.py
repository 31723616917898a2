"""Five-fold boosted trees on census: the time to reach one out-of-fold log loss.

Each library tries a grid of settings. A setting's rounds are then fixed at the first that comes
within 0.0005 of the target, and the quickest setting counts. The target is the lowest loss that
both peers reach, or our shipped default's if that is higher.
"""

from functools import partial

import lightgbm
import numpy as np
import xgboost

from foldwise.features.tree_inputs import fit_tree_inputs
from foldwise.models.trees.boosting import BoostedTrees
from foldwise.models.trees.forest import add_tree
from foldwise.training.crossval import cross_validate
from foldwise.training.recipes import line_up

from .contests import CENSUS, load
from .logistic_peers import mean_loss
from .quality import study_of
from .timing import race, side_by_side, timed

SLACK = 0.0005
RATES = (0.05, 0.1, 0.15)


def fit_ours(fold, rounds, settings, curve):
    X, y, X_held, y_held, categorical = fold
    model = BoostedTrees(rounds=rounds, patience=None, categorical=categorical, **settings).fit(
        X, y
    )
    if not curve:
        return model.predict_proba(X_held)
    forest, losses = model.scorer_, []
    bins, scores = forest.binning.apply(X_held), np.full((1, len(y_held)), forest.base[0])
    for start, end, depth in zip(forest.starts, forest.starts[1:], forest.depths, strict=False):
        nodes = (
            getattr(forest, name)[start:end] for name in ("feature", "child", "masks", "values")
        )
        add_tree(bins, *nodes, depth, None, scores)
        losses.append(mean_loss(scores[0], y_held))
    return losses


def fit_lightgbm(fold, rounds, settings, curve):
    X, y, X_held, y_held, categorical = fold
    settings = {"objective": "binary", "verbose": -1, "num_threads": 1, **settings}
    data, log = lightgbm.Dataset(X, y, categorical_feature=list(categorical)), {}
    watch = {
        "valid_sets": [data.create_valid(X_held, y_held)],
        "callbacks": [lightgbm.record_evaluation(log)],
    }
    model = lightgbm.train(settings, data, rounds, **(watch if curve else {}))
    return log["valid_0"]["binary_logloss"] if curve else model.predict(X_held, num_threads=1)


def fit_xgboost(fold, rounds, settings, curve):
    X, y, X_held, y_held, categorical = fold
    kinds = ["c" if column in categorical else "q" for column in range(X.shape[1])]
    typed = {"feature_types": kinds, "enable_categorical": True, "nthread": 1, "max_bin": 1024}
    data, log = xgboost.QuantileDMatrix(X, y, **typed), {}
    held = xgboost.QuantileDMatrix(X_held, y_held, ref=data, **typed)
    settings = {"objective": "binary:logistic", "nthread": 1, "max_bin": 1024, **settings}
    watch = {"evals": [(held, "held")] if curve else [], "evals_result": log, "verbose_eval": False}
    model = xgboost.train(settings, data, rounds, **watch)
    return log["held"]["logloss"] if curve else model.predict(held)


LIGHTGBM = {"feature_fraction": 0.3, "lambda_l2": 5, "cat_smooth": 50, "force_row_wise": True}
XGBOOST = {"colsample_bytree": 0.3, "reg_lambda": 5}
GRIDS = {
    "foldwise": (fit_ours, [{"depth": 5, "column_share": 0.3}, {"depth": 6}]),
    "LightGBM": (
        fit_lightgbm,
        [
            LIGHTGBM | {"num_leaves": 16},
            LIGHTGBM | {"num_leaves": 24, "max_cat_to_onehot": 64},
            LIGHTGBM | {"num_leaves": 24, "max_cat_threshold": 8},
        ],
    ),
    "XGBoost": (
        fit_xgboost,
        [
            XGBOOST | {"max_depth": 4},
            XGBOOST | {"max_depth": 5, "max_cat_to_onehot": 64},
            XGBOOST | {"max_depth": 5, "max_cat_threshold": 8},
        ],
    ),
}


def rows():
    contest = load(CENSUS)
    study = study_of(contest.train, contest.y, model=("trees",))
    recipes = line_up(study.table, study.settings)
    default_seconds, (default,) = timed(lambda: cross_validate(study, recipes), budget=8)
    default_loss = default.validation[0, 0]
    for summarised in (False, True):
        folds = [_fold(study, split, summarised) for split in study.splits]
        curves = {name: list(_curves(folds, *grid)) for name, grid in GRIDS.items()}
        lowest = {name: min(curve.min() for _, curve in own) for name, own in curves.items()}
        target = max(lowest["LightGBM"], lowest["XGBoost"], default_loss) + SLACK
        seconds = {name: _quickest(folds, GRIDS[name][0], curves[name], target) for name in GRIDS}
        given = "all given our class rates" if summarised else "columns as they are"
        task = f"to {target:.4f}, {given}"
        for name in ("LightGBM", "XGBoost"):
            note = f"lowest loss: ours {lowest['foldwise']:.4f}, the peer's {lowest[name]:.4f}"
            yield race(task, seconds["foldwise"], name, seconds[name], note)
        if not summarised:
            name = min(("LightGBM", "XGBoost"), key=seconds.get)
            note = (
                f"ours finds its own rounds and reaches {default_loss:.4f}; the peer, {target:.4f}"
            )
            yield race("--model trees as shipped", default_seconds, name, seconds[name], note)


def _fold(study, split, summarised):
    kept, held = study.table.take(split.training), study.table.take(split.validation)
    inputs, X = fit_tree_inputs(kept, study.y[split.training], 0)
    columns = None if summarised else len(inputs.numbers) + len(inputs.categories)
    X, X_held = (np.ascontiguousarray(M[:, :columns]) for M in (X, inputs.transform(held)))
    return X, study.y[split.training], X_held, study.y[split.validation], inputs.categorical


def _curves(folds, fit, grid):
    for settings in (one | {"learning_rate": rate} for one in grid for rate in RATES):
        rounds = int(40 / settings["learning_rate"])
        curve = side_by_side(partial(fit, rounds=rounds, settings=settings, curve=True), folds)
        yield settings, np.mean(curve, axis=0)


def _quickest(folds, fit, curves, target):
    times = [np.inf]
    for settings, curve in curves:
        if curve.min() <= target:
            rounds = int(np.argmax(curve <= target)) + 1
            run = partial(fit, rounds=rounds, settings=settings, curve=False)
            times.append(timed(partial(side_by_side, run, folds))[0])
    return min(times)
