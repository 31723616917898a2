"""Tables as plain arrays, so that tree libraries race on exactly the same input."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from foldwise.dealing import Deck
from foldwise.models.losses import Absolute, Logistic, Loss, Softmax, Squared
from foldwise.models.model import Rows

from . import held_out

_FEW_LEVELS = 64


@dataclass(frozen=True)
class Arrays:
    """70% of a contest's rows to train on, and the others. `y` is a class's number or an amount."""

    X: np.ndarray
    y: np.ndarray
    X_held: np.ndarray
    y_held: np.ndarray
    categorical: tuple[int, ...]
    loss: Loss

    def rows(self):
        return Rows(self.X, self.targets(self.y), Deck(np.zeros(len(self.y), np.intp)))

    def error(self, scores):
        """On the held rows: log loss, or the RMSE or MAE of the standardised target."""
        scores, targets = scores.reshape(len(self.y_held), -1), self.targets(self.y_held)
        if isinstance(self.loss, Absolute):
            return float(np.abs(scores - targets).mean())
        mean = self.loss.mean(scores, targets)
        return (2 * mean) ** 0.5 if isinstance(self.loss, Squared) else mean

    def targets(self, y):
        classes = np.arange(self.y.max() + 1) if isinstance(self.loss, Softmax) else None
        return (y[:, None] if classes is None else y[:, None] == classes).astype(np.float32)


def named(contests, names):
    """Yield (name, Arrays) for those of the names that are folders in `contests`."""
    for name in names:
        if (contests / name).is_dir():
            yield name, _arrays(contests / name)


def _arrays(folder):
    contest, (kept, held) = held_out.CONTESTS[folder.name], held_out.split(folder)
    table = pd.concat([kept, held], ignore_index=True)
    target = table.pop(contest.targets[0])
    if contest.metric in held_out.AMOUNT_METRICS:
        y = np.log1p(target) if contest.metric == "rmsle" else target
        y = ((y - y[: len(kept)].mean()) / y[: len(kept)].std()).to_numpy()
        loss = Absolute() if contest.metric == "mae" else Squared()
    else:
        y = pd.factorize(target, sort=True)[0]
        loss = Logistic() if y.max() == 1 else Softmax()
    if "datetime" in table:
        moment = pd.to_datetime(table["datetime"]).dt
        table = table.assign(hour=moment.hour, weekday=moment.day_of_week)
    categorical = []
    for place, name in enumerate(table):
        if not pd.api.types.is_numeric_dtype(table[name]):
            table[name] = pd.factorize(table[name], sort=True, use_na_sentinel=False)[0]
            categorical += [place] * bool(table[name].max() < _FEW_LEVELS)
    X, count = np.ascontiguousarray(table, float), len(kept)
    return Arrays(X[:count], y[:count], X[count:], y[count:], tuple(categorical), loss)
