"""Gradient boosting: each tree takes one small Newton step on the loss of the trees before it.

With several outputs a leaf holds a value for each, so one tree a round serves them all.
"""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from foldwise.cancellation import checkpoint, out_of_time, seconds_left
from foldwise.dealing import Deck
from foldwise.models.estimators import Classifier, Regressor
from foldwise.models.losses import Loss
from foldwise.models.model import Fit, Model, Rows, require
from foldwise.models.trees.binning import MAX_BINS, Binning
from foldwise.models.trees.ensemble import Ensemble
from foldwise.models.trees.growing import grow_tree
from foldwise.models.trees.kernel import is_compiled
from foldwise.models.trees.ranges import require_count, require_share
from foldwise.models.trees.rounds import Booster, Problem, RoundSettings
from foldwise.models.trees.tree import Questions

_MAX_DEPTH = 16  # room is set aside for 2^depth leaves
_CHECK_EVERY = 5  # rounds: one alone moves the loss by less than its noise
_MIN_IMPROVEMENT = 2e-5  # in log likelihood a row: less is not worth more rounds
# Most of what boosting can learn is learned once its rounds' rates add up to the first of these.
# Above the second, steps overshoot.
_ENOUGH_STEPS, _HURRIED_RATE = 10.0, 0.5


class Progress(NamedTuple):
    """How many rounds to keep, and the held rows' loss along the way."""

    kept: int
    history: dict[str, list[float]]


@dataclass(eq=False, kw_only=True)
class Boosting(RoundSettings, Model):
    """`categorical` lists the columns that hold level codes; NaN is a missing value.

    The training rows are dealt into `parts`. Each of `bags` boosters holds another part out, and
    all stop when the held rows' loss has not fallen for `patience` rounds; their scores are
    averaged. With `patience=None` they train on all rows for `rounds`.
    """

    rounds: int = 3000
    patience: int | None = 50
    max_bins: int = MAX_BINS
    bags: int = 1
    parts: int = 10
    categorical: Sequence[int] = ()
    seed: int = 0

    @classmethod
    def must_compile(cls) -> bool:
        return not is_compiled(grow_tree)

    def check_settings(self) -> None:
        for name in ("rounds", "bags", "leaf_outputs"):
            require_count(name, getattr(self, name))
        require_count("depth", self.depth, most=_MAX_DEPTH)
        require_count("max_bins", self.max_bins, least=4, most=MAX_BINS)
        require_count("parts", self.parts, least=2)
        require_count("patience", self.patience or 0, least=0)
        require(self.learning_rate > 0, "learning_rate", "above 0", self.learning_rate)
        require(self.clip is None or self.clip > 0, "clip", "above 0", self.clip)
        for name in ("l2", "min_hessian", "level_cost", "level_smoothing"):
            require(getattr(self, name) >= 0, name, "0 or more", getattr(self, name))
        for name in ("row_share", "column_share"):
            require_share(name, getattr(self, name))

    def train(self, rows: Rows, loss: Loss, watched: Rows | None = None) -> Fit:
        if rows.weight is not None:
            rows = rows.take(np.flatnonzero(rows.weight))
        rng = np.random.default_rng(self.seed)
        binning = Binning.fit(rows.X, self.categorical, self.max_bins)
        base = loss.best_constant(rows.targets, rows.weight).astype(np.float32)
        problem = Problem(replace(rows, X=binning.apply(rows.X)), binning, loss, base)

        stopping = self._stopping_rows(rows.deck, rng)
        if not stopping:
            bags, kept = self._boost_on_all_rows(problem, self.rounds, rng)
            return Fit(_average(problem, bags, kept), kept=kept)
        bags = [Booster(self, problem, held, rng) for held in stopping]
        kept, history = self._boost_until_stopped(bags, loss)
        # The latest rows matter most, and were held out. A fit that hurried has no time for them.
        if rows.deck.moments is not None and bags[0].settings is self:
            refitted, done = self._boost_on_all_rows(problem, kept, rng)
            bags = refitted if done == kept else bags
        return Fit(_average(problem, bags, kept), history, kept)

    def _stopping_rows(self, deck: Deck, rng: np.random.Generator) -> list[np.ndarray]:
        """A mask for each booster. In time, only the latest part can judge the others."""
        if not self.patience or len(deck) < 2:
            return []
        part = deck.deal(self.parts, rng)
        if part.min() == part.max():  # one group or one moment: only rows are left to deal
            part = Deck(deck.strata).deal(self.parts, rng)
        return [part == one for one in np.unique(part)[: self.bags if deck.moments is None else 1]]

    def _boost_until_stopped(self, bags: list[Booster], loss: Loss) -> Progress:
        checked: list[float] = []
        losses: list[float] = []
        best, to_beat, round_seconds = 0, np.inf, np.inf
        for done in range(1, self.rounds + 1):
            started = time.monotonic()
            _add_round(bags)
            if done > 1:  # the first round also loads the kernels
                round_seconds = min(round_seconds, time.monotonic() - started)
                self._hurry(bags, done + seconds_left() / max(round_seconds, 1e-6))
            is_last = done == self.rounds or out_of_time()
            if done % _CHECK_EVERY and not is_last:
                continue
            held_loss = sum(bag.held_loss() for bag in bags) / len(bags)
            checked.append(done)
            losses.append(held_loss)
            if held_loss < to_beat or not best:
                best, to_beat = done, held_loss - _MIN_IMPROVEMENT * loss.dispersion(held_loss)
            if is_last or done - best >= (self.patience or 0):
                break
        return Progress(best, {"rounds": checked, "stopping_loss": losses})

    def _hurry(self, bags: list[Booster], affordable_rounds: float) -> None:
        """Under a time limit, a few long steps beat the start of many short ones."""
        rate = min(_ENOUGH_STEPS / max(affordable_rounds, 1), _HURRIED_RATE)
        if rate > self.learning_rate:
            for bag in bags:
                bag.settings = replace(self, learning_rate=rate)

    def _boost_on_all_rows(
        self, problem: Problem, rounds: int, rng: np.random.Generator
    ) -> tuple[list[Booster], int]:
        """The boosters, and how many of the rounds there was time for."""
        none_held = np.zeros(len(problem.rows), bool)
        bags = [Booster(self, problem, none_held, rng) for _ in range(self.bags)]
        for _ in range(rounds):
            _add_round(bags)
            if out_of_time():
                break
        return bags, len(bags[0].rounds)


@dataclass(eq=False, kw_only=True)
class BoostedTrees(Classifier, Boosting):
    """Boosting for classes, with scikit-learn's conventions."""

    allows_missing = True


@dataclass(eq=False, kw_only=True)
class BoostedTreesRegressor(Regressor, Boosting):
    """Boosting for amounts, with scikit-learn's conventions."""

    allows_missing = True


def _add_round(bags: list[Booster]) -> None:
    checkpoint()
    for bag in bags:
        bag.add_round()


def _average(problem: Problem, bags: list[Booster], kept: int) -> Ensemble:
    """One ensemble of every booster's first `kept` rounds."""
    rounds = [one for bag in bags for one in bag.rounds[:kept]]
    feature = np.concatenate([one.questions.feature for one in rounds])
    questions = Questions(feature, np.concatenate([one.questions.masks for one in rounds]))
    gain = np.concatenate([one.gain for one in rounds])
    gains = np.bincount(feature, gain, len(problem.binning.categorical))
    trees, asked = [], 0
    for one in rounds:
        branches = one.tree.branches
        trees.append(
            one.tree._replace(branches=branches._replace(question=branches.question + asked))
        )
        asked += len(branches.question)
    ensemble = Ensemble.of(problem.binning, problem.base, trees, questions, gains)
    return ensemble.averaged(len(bags))
