"""Remake autogluon_scores.csv. AutoGluon needs an environment of its own:

    python -m venv peer && peer/bin/pip install torch 'autogluon.tabular[lightgbm,catboost,xgboost]'
    peer/bin/python -m scripts.bench.autogluon_scores FOLDER_OF_CONTESTS [NAME ...]

It gets the target transform and decision rule that suit each metric, as foldwise does.
"""

import sys
import time
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from autogluon.tabular import TabularPredictor

from .decision_rules import decided, is_regression, on_training_scale
from .held_out import CONTESTS, error, split

SCORES = Path(__file__).with_suffix(".csv")
SECONDS = 120
_BUSY_CORES = 1.5  # of two; with fewer, something else was running, and its score is too weak
_ITS_METRICS = {"accuracy": "accuracy", "f1-micro": "accuracy", "auc": "roc_auc", "mae": "mae"}


def predictions(metric, train, test, target, seconds):
    regression = is_regression(metric)
    with TemporaryDirectory() as scratch:
        predictor = TabularPredictor(
            target,
            problem_type="regression" if regression else None,
            eval_metric=_ITS_METRICS.get(metric, "rmse" if regression else "log_loss"),
            path=scratch,
            verbosity=0,
            learner_kwargs={"label_count_threshold": 1},
        ).fit(
            train.assign(**{target: on_training_scale(metric, train[target])}),
            presets="best_quality",
            time_limit=seconds,
            num_bag_folds=5,
            num_stack_levels=0,
            dynamic_stacking=False,
            ag_args_ensemble={"fold_fitting_strategy": "sequential_local"},
        )
        if regression:
            return decided(metric, train[target], predictor.predict(test), predictor.predict_oof())
        if metric in ("accuracy", "f1-micro"):
            return predictor.predict(test)  # with its own tuned threshold
        return decided(metric, train[target], predictor.predict_proba(test).sort_index(axis=1))


def measure(folder):
    contest, (train, test) = CONTESTS[folder.name], split(folder)
    started, cpu_before, errors = time.perf_counter(), time.process_time(), []
    for target in contest.targets:
        own = train.drop(columns=[other for other in contest.targets if other != target])
        features, seconds = test.drop(columns=contest.targets), SECONDS / len(contest.targets)
        predicted = predictions(contest.metric, own, features, target, seconds)
        errors.append(error(contest.metric, test[target], predicted))
    seconds_taken = time.perf_counter() - started
    if time.process_time() - cpu_before < _BUSY_CORES * seconds_taken:
        sys.exit(f"{folder.name}: AutoGluon did not have the cores to itself. Run it again.")
    return {
        "metric": contest.metric,
        "error": round(np.mean(errors), 6),
        "seconds": round(seconds_taken, 1),
        "version": version("autogluon.tabular"),
    }


if __name__ == "__main__":
    scores = pd.read_csv(SCORES, index_col=0).to_dict("index") if SCORES.exists() else {}
    for name in sys.argv[2:] or CONTESTS:
        scores[name] = measure(Path(sys.argv[1], name))
        pd.DataFrame.from_dict(scores, "index").to_csv(SCORES, index_label="contest")
