"""The table of metrics. Each says what an entry holds, and so decides the task and the decision.

    wants          an entry's answers, for one target
    labels         (rows,) class indices; of two classes, class 1 is the positive one
    probabilities  (rows, classes)
    ranking        (rows, top) class indices, the likeliest first
    grades         (rows,) indices of classes that are in order
    amounts        (rows,)

With several targets, `y[:, t]` and `answers[:, t]` are target t's, and the score is their mean.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from foldwise.errors import InputError
from foldwise.tasks import decisions
from foldwise.tasks import formulas as f
from foldwise.tasks.task import Amounts, Classes, Grades, Task, YesNo

Wants = Literal["labels", "probabilities", "ranking", "grades", "amounts"]

_LESS_SKEW = 0.25  # a smaller fall is not worth leaving the metric's own scale


@dataclass(frozen=True)
class Metric:
    """`tally` sums the rows of each block and `formula` scores such sums; see formulas.py. A metric
    that has no sums gives `function(y, answers, weight)` instead.

    `options` lists the decisions worth trying, the usual one first. Amounts are fitted by `loss`,
    on a `scale`: "log1p", "log" where the values allow it, or "even", which is "log" where that is
    less skewed than their own. `least` and `most` bound a score.
    """

    name: str
    title: str
    wants: Wants
    tally: Callable[[np.ndarray, np.ndarray, f.Blocks], np.ndarray] | None = None
    formula: Callable[[np.ndarray], np.ndarray] = f.mean
    function: Callable[[np.ndarray, np.ndarray, np.ndarray | None], float] | None = None
    higher_is_better: bool = False
    options: decisions.Options = decisions.as_they_are
    loss: str = "squared"
    scale: Literal["own", "log", "log1p", "even"] = "own"
    top: int = 0
    least: float = 0.0
    most: float = np.inf

    def __call__(self, y: np.ndarray, answers: np.ndarray, weight: Any = None) -> float:
        if len(y) == 0:
            return float("nan")
        scores = [self._of_one(*pair, weight) for pair in by_target(y, answers)]
        return float(np.mean(scores))

    @property
    def sign(self) -> int:
        """A score times this is higher when it is better."""
        return 1 if self.higher_is_better else -1

    @property
    def is_own(self) -> bool:
        """Whether it is a user's function, whose name is module:function."""
        return ":" in self.name

    def task(self, names: list[str], classes: list[str], y: np.ndarray) -> Task:
        """The task of predicting the targets `names`. Amounts have no `classes`."""
        if self.wants == "amounts":
            return self._amounts(names, y)
        if len(names) > 1 and (len(classes) > 2 or self.wants in ("ranking", "grades")):
            raise InputError(
                f"With several targets, each must be yes/no or an amount, and {self.name} scores "
                "one target of classes. Name one --target, or a --metric such as auc or rmse."
            )
        if self.name == "f1" and len(classes) > 2:
            raise InputError(
                f"f1 scores two classes, but there are {len(classes)}. Use --metric f1-macro."
            )
        if self.wants == "grades":
            return Grades(names, classes)
        return YesNo(names, classes) if len(classes) == 2 else Classes(names, classes)

    def _amounts(self, names: list[str], y: np.ndarray) -> Amounts:
        if self.scale == "log1p" and y.min() < 0:
            raise InputError(
                f"{self.name} takes logarithms, but {', '.join(names)} goes down to {y.min():g}. "
                "Check --target, or use --metric rmse."
            )
        own = Amounts(names, fitted_by=self.loss)
        if self.scale == "own" or y.min() < 0:
            return own
        logged = replace(own, log_offset=1.0, floor=0.0)
        if self.scale != "log1p" and y.min() > 0:
            logged = replace(own, log_offset=0.0, floor=np.finfo(float).tiny)
        if self.scale == "even" and _skew(logged.targets(y)) > _skew(own.targets(y)) - _LESS_SKEW:
            return own
        return logged

    def _of_one(self, y: np.ndarray, answers: np.ndarray, weight: np.ndarray | None) -> float:
        if self.function is not None:
            return self.function(y, answers, weight)
        assert self.tally is not None
        block = f.Blocks(
            np.zeros(len(y), np.intp), 1, np.ones(len(y)) if weight is None else weight
        )
        return float(self.formula(self.tally(y, answers, block))[0])


def by_target(y: np.ndarray, answers: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    y, answers = np.asarray(y), np.asarray(answers)
    if y.ndim == 1:
        return iter([(y, answers)])
    return zip(y.T, np.moveaxis(answers, 1, 0), strict=True)


def _skew(targets: np.ndarray) -> float:
    """The mean size of the columns' skewness."""
    centred = targets - targets.mean(axis=0)
    centred /= np.maximum(np.abs(centred).max(axis=0), np.finfo(float).tiny)  # cannot overflow
    return float(np.mean(np.abs((centred**3).mean(axis=0)) / (centred.std(axis=0) ** 3 + 1e-30)))


def _labels(name: str, title: str, formula: Any, least: float = 0) -> Metric:
    rules: dict[str, Any] = {"options": decisions.class_factors, "least": least, "most": 1}
    return Metric(name, title, "labels", f.label_sums, formula, higher_is_better=True, **rules)


_UP_TO_1: dict[str, Any] = {"higher_is_better": True, "most": 1}
# A median is the same on any scale, and errors that grow with the amount even out on a log scale.
_MEDIAN: dict[str, Any] = {"loss": "absolute", "scale": "even"}
_RELATIVE: dict[str, Any] = {"loss": "absolute", "scale": "log", "options": decisions.rescalings}

METRICS = {
    metric.name: metric
    for metric in (
        _labels("accuracy", "accuracy", f.accuracy),
        _labels("balanced-accuracy", "balanced accuracy", f.balanced_accuracy),
        _labels("f1", "F1", f.f1),
        _labels("f1-macro", "macro F1", f.f1_macro),
        _labels("f1-micro", "micro F1", f.accuracy),  # the same thing, with one label a row
        _labels("mcc", "MCC", f.mcc, least=-1),
        Metric("auc", "AUC", "probabilities", f.rank_sums, f.auc, **_UP_TO_1),
        Metric("logloss", "log loss", "probabilities", f.loss_sums),
        Metric(
            "balanced-logloss",
            "balanced log loss",
            "probabilities",
            f.class_loss_sums,
            f.mean_of_classes,
            options=decisions.even_priors,
        ),
        Metric("map@K", "MAP@K", "ranking", f.precision_sums, **_UP_TO_1),
        Metric(
            "kappa",
            "quadratic kappa",
            "grades",
            f.grade_sums,
            f.kappa,
            options=decisions.ordinal_cuts,
            least=-1,
            **_UP_TO_1,
        ),
        Metric("rmse", "RMSE", "amounts", f.squared_sums, f.root_mean),
        Metric("rmsle", "RMSLE", "amounts", f.squared_log_sums, f.root_mean, scale="log1p"),
        Metric("mae", "MAE", "amounts", f.absolute_sums, **_MEDIAN),
        Metric("median-ae", "median AE", "amounts", function=f.median_absolute_error, **_MEDIAN),
        Metric("r2", "R²", "amounts", f.squared_sums, f.r2, least=-np.inf, **_UP_TO_1),
        Metric("mape", "MAPE", "amounts", f.percentage_sums, **_RELATIVE),
        Metric("smape", "SMAPE", "amounts", f.symmetric_percentage_sums, most=200, **_RELATIVE),
    )
}


def find_metric(name: str) -> Metric:
    """A built-in metric. own_metric.py makes one of a user's function."""
    if found := re.fullmatch(r"map@([1-9]\d*)", name.lower()):
        top = int(found[1])
        options = decisions.top_classes(top)
        return replace(
            METRICS["map@K"], name=found[0], title=f"MAP@{top}", top=top, options=options
        )
    if name.lower() not in METRICS:
        raise InputError(
            f"--metric must be one of {', '.join(METRICS)} (such as map@3) or module:function, "
            f"not {name!r}."
        )
    return METRICS[name.lower()]
