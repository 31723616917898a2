"""The entries on offer: each model, their blend and, after a search, their stack."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np

from foldwise.tasks.decisions import Decision
from foldwise.tasks.uncertainty import is_above
from foldwise.training.blend import Combiner, cross_fitted, fit_blend
from foldwise.training.deciding import fit_decisions
from foldwise.training.jobs import run_jobs
from foldwise.training.stack import can_stack, fit_stack
from foldwise.training.study import Study

BLEND, STACK = "blend", "stack"
# A model with less of the blend's weight than this is not worth saving or running again.
_LEAST_SHARE = 0.005


@dataclass(frozen=True)
class Candidate:
    """`weights` names the models that it is made of; a single model has no `combiner`.

    `predictions` and `answers` are out of fold: no row had a say in the weights or the decisions
    that were applied to it. `score` is of the answers, and `loss` of the predictions.
    """

    name: str
    weights: dict[str, float]
    combiner: Combiner | None
    decisions: list[Decision]
    predictions: np.ndarray
    answers: np.ndarray
    score: float
    loss: float


def rank_candidates(
    study: Study, oofs: Mapping[str, np.ndarray], searched: frozenset[str] = frozenset()
) -> list[Candidate]:
    """The entry first, then the rest by score. `oofs` are each model's out-of-fold predictions.

    The entry is the blend, unless another beats it in a paired test. Models that a search added
    may not challenge it: of very many, one would win by luck and flatter the score.
    """
    jobs = [partial(_candidate, study, name, {name: 1.0}, None, oof) for name, oof in oofs.items()]
    blended = len(oofs) > 1 and len(np.unique(study.oof_part)) > 1
    if blended:
        jobs.insert(0, partial(_blended, study, oofs))
    candidates = run_jobs(jobs, study.settings.jobs)
    if blended and searched and can_stack(study, len(candidates[0].weights)):
        candidates.append(_stacked(study, oofs, candidates[0].weights))
    sign = study.metric.sign
    ranked = sorted(
        candidates, key=lambda one: (np.nan_to_num(-sign * one.score, nan=np.inf), one.loss)
    )
    if not blended:
        return ranked
    blend = candidates[0]
    best = next(one for one in ranked if one.name not in searched)
    resampled = (sign * study.bootstrap.scores(one.answers) for one in (best, blend))
    chosen = best if best is not blend and is_above(*resampled) else blend
    return [chosen, *(one for one in ranked if one is not chosen)]


def _candidate(
    study: Study, name: str, weights: dict[str, float], combiner: Combiner | None, oof: np.ndarray
) -> Candidate:
    decisions, answers = fit_decisions(study, oof)
    score = study.metric(study.oof_y, answers, study.oof_weight)
    loss = study.mean_loss(study.oof_rows, oof)
    return Candidate(name, weights, combiner, decisions, oof, answers, score, loss)


def _blended(study: Study, oofs: Mapping[str, np.ndarray]) -> Candidate:
    """It is scored with every model, since leaving the useless ones out is fitting too."""
    weights = fit_blend(study, study.oof_rows, list(oofs.values())).weights
    used = [
        name for name, w in zip(oofs, weights, strict=True) if w >= _LEAST_SHARE * weights.sum()
    ]
    used = used or list(oofs)
    blend = fit_blend(study, study.oof_rows, [oofs[name] for name in used])
    named = dict(zip(used, blend.weights.tolist(), strict=True))
    return _candidate(study, BLEND, named, blend, cross_fitted(study, list(oofs.values())))


def _stacked(study: Study, oofs: Mapping[str, np.ndarray], weights: dict[str, float]) -> Candidate:
    used = [oofs[name] for name in weights]
    stack = fit_stack(study, study.oof_rows, used)
    return _candidate(study, STACK, weights, stack, cross_fitted(study, used, fit_stack))
