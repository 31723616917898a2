"""The entries on offer, each model and their blend, ranked by cross-validation."""

from dataclasses import dataclass

import numpy as np

from foldwise.tasks.decisions import choose_factors
from foldwise.training.blend import cross_fitted_blend, fit_weights
from foldwise.training.crossval import LOG_LOSS, Study, Validated

BLEND = "blend"
_PARTS = 5


@dataclass(frozen=True)
class Candidate:
    """`weights` names the models that it is made of. `probabilities` and `labels` are out of fold:
    no row had a say in the weights or the factors that were applied to it.
    """

    name: str
    weights: dict[str, float]
    factors: np.ndarray
    probabilities: np.ndarray
    labels: np.ndarray
    score: float
    log_loss: float


def rank_candidates(study: Study, models: list[Validated]) -> list[Candidate]:
    """The best first, by the contest's metric and then by log loss."""
    y, metric, part = study.oof_y, study.metric, _parts(study)

    def candidate(name: str, weights: dict[str, float], oof: np.ndarray) -> Candidate:
        factors, labels = choose_factors(metric, oof, y, part, study.settings.seed)
        score = metric(y, labels if metric.wants_labels else oof)
        return Candidate(name, weights, factors, oof, labels, score, LOG_LOSS(y, oof))

    names, oofs = [model.recipe.name for model in models], [model.oof for model in models]
    candidates = [candidate(name, {name: 1.0}, oof) for name, oof in zip(names, oofs, strict=True)]
    if len(models) > 1 and len(np.unique(part)) > 1:
        weights = dict(zip(names, fit_weights(oofs, y).tolist(), strict=True))
        candidates.append(candidate(BLEND, weights, cross_fitted_blend(oofs, y, part)))
    sign = -1 if metric.higher_is_better else 1
    return sorted(
        candidates, key=lambda one: (np.nan_to_num(sign * one.score, nan=np.inf), one.log_loss)
    )


def _parts(study: Study) -> np.ndarray:
    """A part for each out-of-fold row: its fold, and the same one in every repeat."""
    if study.settings.holdout:
        return (
            np.random.default_rng(study.settings.seed).permutation(len(study.y))[study.oof_rows]
            % _PARTS
        )
    fold = np.empty(len(study.y), dtype=np.intp)
    first = study.oof_repeat == 0
    fold[study.oof_rows[first]] = study.oof_split[first]
    return fold[study.oof_rows] % (2 * _PARTS)
