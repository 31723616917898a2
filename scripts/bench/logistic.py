"""Cross-validating logistic regression on the processed census files, against glum."""

import sys
from functools import partial

import numpy as np

from foldwise.pipeline import study_of
from foldwise.training.crossval import cross_validate
from foldwise.training.fitting import prepare, train
from foldwise.training.line_up import line_up

from . import logistic_peers as peer
from .census import both_forms
from .contests import load
from .timing import FOLDWISE, command, race, side_by_side, timed


def rows(scratch):
    folder = both_forms(scratch)
    options = {"features": "plain", "model": ("logistic",), "penalty": tuple(peer.PENALTIES)}
    study = study_of(load(folder, form="processed", metric="logloss", **options))
    (recipe,) = line_up(study)
    ours, _ = timed(lambda: cross_validate(study, [recipe]))

    X, y, _ = peer.read_processed(folder)
    folds = [(split.training, split.validation) for split in study.splits]

    def objectives(paths):
        return np.array(
            [
                [
                    _objective(Z @ w + b, y[kept], w, p)
                    for (w, b), p in zip(path, peer.PENALTIES, strict=True)
                ]
                for path, (kept, _) in zip(paths, folds, strict=True)
                for Z in [peer.scaled(X[kept])[0]]
            ]
        )

    own = side_by_side(partial(_own_objectives, study, recipe), range(len(folds)))
    seconds, (paths, _) = timed(partial(peer.cross_validate, X, y, folds), most=2)
    gap = np.abs(own - objectives(paths)).max()
    yield race("5 folds x 12 penalties", ours, "glum", seconds, f"objectives within {gap:.0e}")

    penalties = ",".join(map(str, peer.PENALTIES))
    arguments = f"--form processed --features plain --model logistic --penalty {penalties}".split()
    ours, memory = command(
        FOLDWISE, "submit", folder, "--out", scratch / "out", *arguments, repeats=2
    )
    theirs, peer_memory = command(sys.executable, "-m", peer.__name__, folder, scratch / "glum.csv")
    note = f"peak memory: ours {memory} MB, the peer's {peer_memory} MB"
    yield race("the whole command", ours, "glum", theirs, note)


def _own_objectives(study, recipe, index):
    members, split = train(recipe, None, study, prepare(index, study)).members, study.splits[index]
    X, y = members[0].inputs.transform(study.table.take(split.training)), study.y[split.training]
    return [
        _objective(member.scorer.scores(X)[:, 0], y, member.scorer.weights, penalty)
        for member, penalty in zip(members, recipe.values, strict=True)
    ]


def _objective(scores, y, weights, penalty):
    return peer.mean_loss(scores, y) + penalty / 2 * np.sum(weights**2)
