"""Public contests, each split once into training rows and 30% held out.

This file needs pandas and scikit-learn alone, so that AutoGluon's environment can import it too.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn import metrics
from sklearn.model_selection import train_test_split

AMOUNT_METRICS = {"rmse", "rmsle", "mae"}
HIGHER_IS_BETTER = {"accuracy", "auc", "f1", "f1-micro", "kappa", "map@3"}


@dataclass(frozen=True)
class Contest:
    """`dropped` are ids, and columns that the contest's own test file lacks."""

    metric: str
    targets: list[str]
    dropped: tuple[str, ...] = ("id",)
    file: str = "train.csv"
    separator: str = ","
    tuned_on: bool = True


CONTESTS = {
    "cirrhosis-s3e26": Contest("logloss", ["Status"], tuned_on=False),
    "horse-s3e22": Contest("f1-micro", ["outcome"], tuned_on=False),
    "icr": Contest("balanced-logloss", ["Class"], ("Id",), tuned_on=False),
    "concrete-s3e9": Contest("rmse", ["Strength"], tuned_on=False),
    "blueberry-s3e14": Contest("mae", ["yield"], tuned_on=False),
    "nomad": Contest("rmsle", ["formation_energy_ev_natom", "bandgap_energy_ev"], tuned_on=False),
    "census": Contest("logloss", ["y"], file="train.csv.gz"),
    "otto": Contest("logloss", ["target"], file="train.csv.gz"),
    "abalone-s4e4": Contest("rmsle", ["Rings"]),
    "house-prices": Contest("rmsle", ["SalePrice"], ("Id",)),
    "spaceship-titanic": Contest("accuracy", ["Transported"], ()),
    "obesity-s4e2": Contest("accuracy", ["NObeyesdad"]),
    "amazon-access": Contest("auc", ["ACTION"], ()),
    "bike-sharing": Contest("rmsle", ["count"], ("casual", "registered")),
    "melbourne": Contest("mae", ["Price"], (), "melb_data.csv"),
    "leaf": Contest("logloss", ["species"]),
    "shelter-animals": Contest("logloss", ["OutcomeType"], ("AnimalID", "OutcomeSubtype")),
    "wine-s3e5": Contest("kappa", ["quality"], ("Id",)),
    "disease-s3e13": Contest("map@3", ["prognosis"]),
    "enzyme-s3e18": Contest("auc", ["EC1", "EC2"], ("id", "EC3", "EC4", "EC5", "EC6")),
    "bank-marketing": Contest("auc", ["y"], (), "bank.csv", ";"),
    "titanic": Contest("accuracy", ["Survived"], ("PassengerId",)),
}


def split(folder: Path):
    """The training rows and the held rows, both with their targets."""
    contest = CONTESTS[folder.name]
    table = pd.read_csv(folder / contest.file, sep=contest.separator)
    table = table.drop(columns=list(contest.dropped))
    if "datetime" in table:  # any entrant would add the hour, which AutoGluon does not derive
        table["hour"] = pd.to_datetime(table["datetime"]).dt.hour
    strata = None if contest.metric in AMOUNT_METRICS else table[contest.targets[0]]
    parts = train_test_split(table, test_size=0.3, random_state=0, stratify=strata)
    return [part.reset_index(drop=True) for part in parts]


def error(metric, truth, predicted):
    """The metric for one target, or 1 minus it where higher is better.

    `predicted` holds labels or amounts; for a metric of probabilities, a column a sorted class;
    for map@3, three labels a row.
    """
    score = _SCORES[metric](np.asarray(truth), np.asarray(predicted))
    return float(1 - score if metric in HIGHER_IS_BETTER else score)


def _balanced_log_loss(truth, probabilities):
    _, index, counts = np.unique(truth, return_inverse=True, return_counts=True)
    return metrics.log_loss(truth, probabilities, sample_weight=1 / counts[index])


_SCORES = {
    "accuracy": metrics.accuracy_score,
    "f1-micro": metrics.accuracy_score,  # the same thing, with one label a row
    "auc": lambda truth, probabilities: metrics.roc_auc_score(truth, probabilities[:, -1]),
    "logloss": metrics.log_loss,
    "balanced-logloss": _balanced_log_loss,
    "kappa": lambda truth, labels: metrics.cohen_kappa_score(truth, labels, weights="quadratic"),
    "map@3": lambda truth, ranked: np.mean((ranked == truth[:, None]) @ [1, 1 / 2, 1 / 3]),
    "rmse": metrics.root_mean_squared_error,
    "rmsle": metrics.root_mean_squared_log_error,
    "mae": metrics.mean_absolute_error,
}
