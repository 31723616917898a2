"""Held-out log loss of the default entry and of three peers, on every data set."""

import numpy as np
from joblib import Memory
from sklearn.metrics import log_loss

from foldwise.options import Settings
from foldwise.runs.prediction import entry_values, model_probabilities
from foldwise.training.candidates import rank_candidates
from foldwise.training.crossval import LOG_LOSS, Study, cross_validate
from foldwise.training.folds import make_splits
from foldwise.training.recipes import line_up

from . import peers
from .contests import held_out

PEERS = ["logistic", "default_lightgbm", "tuned_lightgbm"]

# Tuning the peers is slow and nothing here is timed, so their predictions are kept.
remembered = Memory(".bench_cache", verbose=0).cache


def study_of(table, y, **options):
    settings = Settings(**options)
    return Study(table, y, int(y.max()) + 1, make_splits(y, settings), LOG_LOSS, settings)


def ours(train, y, test, **options):
    study = study_of(train, y, **options)
    models = cross_validate(study, line_up(train, study.settings))
    chosen = rank_candidates(study, models)[0]
    by_model = model_probabilities({one.recipe.name: one.members for one in models}, test, None)
    return entry_values(by_model, chosen.weights, chosen.factors)[0]


def peer_predictions(train, y, test):
    return [remembered(getattr(peers, name))(train, y, test) for name in PEERS]


def rows(folders):
    for folder in folders:
        losses = [
            [log_loss(y_test, one) for one in [ours(*split), *peer_predictions(*split)]]
            for *split, y_test in held_out(folder)
        ]
        own, *others = np.mean(losses, axis=0)
        yield {
            "data set": folder.name,
            "splits": len(losses),
            "foldwise": own,
            **dict(zip(PEERS, others, strict=True)),
            "against the best": f"{own / min(others) - 1:+.1%}",
        }
