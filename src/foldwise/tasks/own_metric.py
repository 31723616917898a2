"""A user's own metric: `function(y_true, y_pred)`, in scikit-learn's style."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from foldwise.errors import InputError
from foldwise.own_code import import_object, names_code
from foldwise.tasks import decisions
from foldwise.tasks.metrics import Metric, Wants, find_metric

_KINDS = ("labels", "probabilities", "amounts")
_PROBABILITY_ARGUMENTS = {"y_score", "y_prob", "y_proba"}  # as scikit-learn names them


def stated_wants(metric: Any) -> Wants | None:
    """What a metric, by name or as a function, says that an entry holds; None if it does not."""
    if isinstance(metric, str) and not names_code(metric):
        return find_metric(metric).wants
    function = _function(metric)
    wants: Any = getattr(function, "wants", None)
    if wants is None and _PROBABILITY_ARGUMENTS & set(_arguments(function)):
        return "probabilities"
    if wants not in (None, *_KINDS):
        raise InputError(f"--metric {metric}: its `wants` must be one of {', '.join(_KINDS)}.")
    return wants


def resolve_metric(metric: Any, wants: Wants, classes: list[str]) -> Metric:
    """A built-in metric by name, or a user's function that is given what `wants` says."""
    if isinstance(metric, str) and not names_code(metric):
        return find_metric(metric)
    function = _function(metric)
    title = getattr(function, "__name__", type(function).__name__)
    name = metric if isinstance(metric, str) else f"{function.__module__}:{title}"
    call = _Call(name, function, wants, _as_numbers_if_possible(classes))
    stated = getattr(function, "higher_is_better", None)
    return Metric(
        name,
        title,
        wants,
        function=call,
        higher_is_better=call.rewards_the_truth() if stated is None else bool(stated),
        options=decisions.class_factors if wants == "labels" else decisions.as_they_are,
        least=-np.inf,
    )


@dataclass(frozen=True)
class _Call:
    """Labels are passed as the files spell them. Probabilities are the positive class's, against
    0s and 1s, or else a column a class, against the columns' numbers.
    """

    name: str
    function: Callable[..., Any]
    wants: Wants
    labels: np.ndarray

    def __call__(self, y: np.ndarray, answers: np.ndarray, weight: np.ndarray | None) -> float:
        if self.wants == "labels":
            y, answers = self.labels[y], self.labels[answers]
        elif self.wants == "probabilities" and answers.shape[1] == 2:
            answers = answers[:, 1]
        if weight is not None and "sample_weight" not in _arguments(self.function):
            raise InputError(f"--weight needs {self.name} to take a `sample_weight` argument.")
        try:
            keywords = {} if weight is None else {"sample_weight": weight}
            return float(self.function(y, answers, **keywords))
        except Exception as error:
            raise InputError(
                f"--metric {self.name} failed on {self.wants}: {error}. If it scores something "
                f"else, set its `wants` attribute to one of {', '.join(_KINDS)}."
            ) from error

    def rewards_the_truth(self) -> bool:
        """Whether right answers get a higher score than wrong ones."""
        truth = np.arange(1.0, 21) if self.wants == "amounts" else np.arange(len(self.labels))
        y = right = np.tile(truth, 2)
        if self.wants == "probabilities":
            right = 0.9 * np.eye(len(truth))[y] + 0.1 / len(truth)
        good, bad = self(y, right, None), self(y, np.roll(right, 1, axis=0), None)
        if not (good > bad or good < bad):
            raise InputError(
                f"--metric {self.name}: cannot tell whether higher is better. "
                "Set its `higher_is_better` attribute."
            )
        return good > bad


def _function(metric: Any) -> Any:
    function = import_object(metric, "--metric") if isinstance(metric, str) else metric
    if not callable(function):
        raise InputError(f"--metric {metric} is not a metric's name or a function.")
    return function


def _arguments(function: Callable[..., Any]) -> list[str]:
    return list(inspect.signature(function).parameters)


def _as_numbers_if_possible(classes: list[str]) -> np.ndarray:
    for kind in (int, float):
        try:
            return np.array([kind(name) for name in classes])
        except ValueError:
            continue
    return np.array(classes)
