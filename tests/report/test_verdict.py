from dataclasses import replace
from threading import Event

import numpy as np
from studies import fitted, study_of, table_of

from foldwise.errors import RunError
from foldwise.report.analyses.comparison import without_features
from foldwise.report.analyses.learning import learning_curve
from foldwise.report.analyses.verdict import judge_fit


def linear_study(rows, columns, signal, **options):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(columns, rows))
    y = signal(X) + rng.logistic(size=rows) > 0
    table = table_of({f"x{index}": column for index, column in enumerate(X)})
    return study_of(table, y, model=("logistic",), **options)


def judged(study):
    models = fitted(study)
    return judge_fit(models[0], models, without_features(study)[0], study.settings)


def test_many_columns_and_no_penalty_overfit():
    found = judged(linear_study(150, 50, lambda X: X[0], features="plain", penalty=(1e-5,)))
    assert found["verdict"] == "overfitting"
    assert "larger --penalty" in found["advice"]


def test_a_line_through_a_curve_underfits_and_rich_features_do_not():
    def curve(X):
        return 2 * X[0] + 2 * np.abs(X[1]) - 2

    found = judged(linear_study(3000, 2, curve, features="plain"))
    assert found["verdict"] == "underfitting"
    assert "--features rich" in found["advice"]
    assert judged(linear_study(3000, 2, curve))["verdict"] == "neither"


def test_too_strong_a_path_underfits():
    found = judged(linear_study(1000, 2, lambda X: 3 * X[0], features="plain", penalty=(10, 0.5)))
    assert (found["verdict"], found["advice"]) == (
        "underfitting",
        "Extend the path with --penalty.",
    )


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

    refusing = replace(model, recipe=replace(model.recipe, train=refuse))
    late = learning_curve(study, refusing, deadline=0.0)
    released.set()
    assert late is None
    assert learning_curve(study, refusing, None) is None
