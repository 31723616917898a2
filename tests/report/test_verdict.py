from dataclasses import replace
from threading import Event

import numpy as np
import pytest
from studies import fitted, study_of, table_of

from foldwise.errors import RunError
from foldwise.report.analyses.comparison import without_features
from foldwise.report.analyses.learning import learning_curve
from foldwise.report.analyses.verdict import Judge


def linear_study(rows, columns, signal, **options):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(columns, rows))
    y = signal(X) + rng.logistic(size=rows) > 0
    table = table_of({f"x{index}": column for index, column in enumerate(X)})
    return study_of(table, y, model=("logistic",), **options)


def judged(study):
    models = fitted(study)
    verdict = Judge(study, models, *without_features(study)).verdict(models[0])
    return verdict.name, verdict.remedy


def test_many_columns_and_no_penalty_overfit():
    study = linear_study(150, 50, lambda X: X[0], features="plain", penalty=(1e-5,))
    assert judged(study) == ("overfitting", "restrain")


def test_learning_only_noise_is_overfitting_even_where_the_gap_is_modest():
    study = linear_study(600, 25, lambda X: 0 * X[0], features="plain", penalty=(1e-5,))
    assert judged(study) == ("overfitting", "restrain")


def test_a_line_through_a_curve_underfits_and_rich_features_do_not():
    def curve(X):
        return 2 * X[0] + 2 * np.abs(X[1]) - 2

    assert judged(linear_study(3000, 2, curve, features="plain")) == ("underfitting", "bend")
    assert judged(linear_study(3000, 2, curve)) == ("neither", None)


def test_a_forest_is_not_blamed_for_remembering_its_rows():
    study = linear_study(300, 4, lambda X: 2 * X[0], folds=2)
    study = replace(study, settings=replace(study.settings, model=("forest",)))
    assert judged(study) == ("neither", None)


def test_too_strong_a_path_underfits():
    study = linear_study(1000, 2, lambda X: 3 * X[0], features="plain", penalty=(10, 0.5))
    assert judged(study) == ("underfitting", "relax")


@pytest.mark.parametrize("penalties", [(10, 0.5), (1e-3, 1e-4)])
def test_a_model_that_is_always_right_does_not_underfit(penalties):
    y = np.arange(400) % 2
    options = {"model": ("logistic",), "features": "plain", "penalty": penalties}
    assert judged(study_of(table_of({"copy": y}), y, **options)) == ("neither", None)


def test_the_learning_curve_falls_to_the_runs_own_score():
    study = linear_study(400, 20, lambda X: X.sum(axis=0), features="plain")
    (model,) = fitted(study)
    curve = learning_curve(study, model, None)
    assert curve["rows"] == [40, 80, 160, 320]
    assert curve["validation_loss"] == sorted(curve["validation_loss"], reverse=True)
    assert curve["validation_loss"][-1] == model.validation[model.best, 0]


def test_a_missed_deadline_or_a_refused_fit_costs_only_the_curve():
    study = linear_study(100, 2, lambda X: X[0], features="plain")
    (model,) = fitted(study)
    released = Event()

    def refuse(*arguments):
        released.wait()
        raise RunError("too few rows")

    kind = replace(model.recipe.kind, features=refuse)
    refusing = replace(model, recipe=replace(model.recipe, kind=kind))
    late = learning_curve(study, refusing, deadline=0.0)
    released.set()
    assert late is None
    assert learning_curve(study, refusing, None) is None
