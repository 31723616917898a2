"""Kaggle's names for the metrics that foldwise has."""

import re

from foldwise.tasks.metrics import METRICS

# Names that leave a choice open are absent: "F1 Score" does not say how classes are averaged, nor
# "Cohen Kappa Score" how they are weighted. A mean square ranks entries as its root does.
_KAGGLE_NAMES = {
    "accuracy": ["Categorization Accuracy", "Accuracy Score"],
    "balanced-accuracy": ["Balanced Accuracy Score"],
    "f1-macro": ["F-Score (Macro)", "Macro F-Score", "Macro F1"],
    "f1-micro": ["F-Score (Micro)", "Micro F-Score", "Micro F1"],
    "mcc": ["Matthews Correlation Coefficient", "Matthews Corrcoef"],
    "auc": [
        "Roc Auc Score",
        "ROC AUC",
        "Area Under the ROC Curve",
        "Area Under Receiver Operating Characteristic Curve",
        "Mean Columnwise Area Under Receiver Operating Characteristic Curve",
    ],
    "logloss": ["Multiclass Loss", "Multiclass Log Loss", "Mean Columnwise Log Loss"],
    "kappa": ["Quadratic Weighted Kappa"],
    "rmse": [
        "Root Mean Squared Error",
        "Mean Squared Error",
        "Mean Columnwise Root Mean Squared Error",
    ],
    "rmsle": [
        "Root Mean Squared Logarithmic Error",
        "Root Mean Squared Log Error",
        "Mean Squared Log Error",
        "Mean Columnwise Root Mean Squared Logarithmic Error",
    ],
    "mae": ["Mean Absolute Error"],
    "median-ae": ["Median Absolute Error"],
    "r2": ["R2 Score", "R-squared"],
    "mape": ["Mean Absolute Percentage Error"],
    "smape": ["Symmetric Mean Absolute Percentage Error"],
}


def own_name(kaggle_name: str) -> str | None:
    """The `--metric` that Kaggle's name stands for, if it is known."""
    key = _key(kaggle_name)
    if ranked := re.fullmatch(r"(map|meanaverageprecision)(at)?([1-9]\d*)", key):
        return f"map@{ranked[3]}"
    for name, metric in METRICS.items():
        if metric.wants != "ranking" and key in map(_key, [name, *_KAGGLE_NAMES.get(name, [])]):
            return name
    return None


def _key(name: str) -> str:
    return re.sub(r"[^a-z0-9]", "", name.lower())
