"""Writing the report, beside scikit-learn and matplotlib drawing its main charts."""

import io
import time
from dataclasses import replace

import numpy as np
from matplotlib.figure import Figure
from sklearn import calibration, metrics
from threadpoolctl import threadpool_limits

from foldwise.options import Settings
from foldwise.pipeline import study_of
from foldwise.report.run import FinishedRun
from foldwise.report.write import write_report
from foldwise.training.candidates import rank_candidates
from foldwise.training.crossval import cross_validate
from foldwise.training.recipes import line_up

from .contests import every_shape
from .timing import race, timed

CURVED_CLASSES = 7  # as in our report


def rows(scratch):
    with threadpool_limits(1):
        return [_race(name, _finished(name, contest), scratch) for name, contest in every_shape()]


def _finished(name, contest):
    study = study_of(replace(contest, metric="accuracy"), Settings(features="plain"))
    models = cross_validate(study, line_up(study.table, study.settings))
    candidates = rank_candidates(study, models)
    return FinishedRun(name, name, contest, study, models, candidates, [], time.monotonic(), None)


def _race(name, run, folder):
    ours, _ = timed(lambda: write_report(run, folder))
    theirs, _ = timed(lambda: _peer(run, folder))
    return race(name, ours, "scikit-learn + matplotlib", theirs)


def _peer(run, folder):
    """Scores, penalty paths, confusion, ROC, precision-recall and calibration."""
    y, chosen = run.study.oof_y, run.candidates[0]
    scores = {one.name: metrics.accuracy_score(y, one.labels) for one in run.candidates}
    figure = Figure()
    paths, roc, recall, calibrated = figure.subplots(2, 2).ravel()
    for model in run.models:
        paths.plot(model.training[:, 0])
        paths.plot(model.validation[:, 0])
    for k in [1] if run.study.n_classes == 2 else range(CURVED_CLASSES):
        truth, stated = y == k, chosen.probabilities[:, k]
        roc.plot(*metrics.roc_curve(truth, stated)[:2])
        recall.plot(*metrics.precision_recall_curve(truth, stated, drop_intermediate=True)[1::-1])
    calibrated.plot(*calibration.calibration_curve(truth, stated, n_bins=10))
    charts = io.StringIO()
    figure.savefig(charts, format="svg")
    confusion = np.array2string(metrics.confusion_matrix(y, chosen.labels))
    (folder / "peer.html").write_text(f"<pre>{scores}\n{confusion}</pre>{charts.getvalue()}")
