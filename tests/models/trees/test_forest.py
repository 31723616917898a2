from dataclasses import replace

import numpy as np
import pytest
from models.trees.problems import no_time_left, rows_of, task
from sklearn.ensemble import ExtraTreesRegressor, RandomForestRegressor

from foldwise.models.losses import Logistic, Softmax
from foldwise.models.trees.forest import Forest


@pytest.mark.parametrize(
    ("cuts", "reference"), [("random", ExtraTreesRegressor), ("best", RandomForestRegressor)]
)
def test_squared_error_is_no_worse_than_that_of_scikit_learn(cuts, reference):
    (rows, loss, _), (new, _, _) = task("means"), task("means", seed=1)
    ours = Forest(trees=50, cuts=cuts, column_share=0.5).train(rows, loss).scorer.scores(new.X)
    theirs = reference(50, max_features=0.5, random_state=0).fit(rows.X, rows.targets)
    assert loss.mean(ours, new.targets) < 1.05 * loss.mean(theirs.predict(new.X), new.targets)


def test_on_noise_the_calibration_leaves_only_the_prior():
    rng = np.random.default_rng(0)
    rows = rows_of(rng.normal(size=(2000, 4)), rng.random(2000) < 0.2)
    votes, new = Forest(trees=40).train(rows, Logistic()).scorer, rng.normal(size=(500, 4))
    assert votes.trees.scores(new).std() > 0.08
    assert Logistic().predict(votes.scores(new)) == pytest.approx(0.2, abs=0.06)


def test_the_calibration_never_reverses_the_votes():
    X, y = np.arange(200.0)[:, None], np.arange(200) % 2  # a row's neighbours always mislead
    assert Forest(trees=20).train(rows_of(X, y), Logistic()).scorer.slope == 0


def test_where_classes_are_well_apart_the_calibration_sharpens_the_votes():
    rng, y = np.random.default_rng(0), np.arange(1200) % 30
    rows = rows_of(rng.normal(size=(30, 12))[y] + rng.normal(0, 0.5, (1200, 12)), np.eye(30)[y])
    votes, new = (
        Forest().train(rows.take(slice(600)), Softmax()).scorer,
        rows.take(slice(600, None)),
    )
    raw = Softmax().link(votes.trees.scores(new.X))
    assert Softmax().mean(votes.scores(new.X), new.targets) < Softmax().mean(raw, new.targets) / 2
    assert votes.trees.leaf_sizes.max() == 1  # a pure leaf stores one class, not thirty


@pytest.mark.parametrize("name", ["classes", "mean"])
def test_with_no_rows_out_of_bag_it_predicts_the_trees_mean(name):
    rows, loss, _ = task(name, 200)
    votes = Forest(trees=5, row_share=1).train(rows, loss).scorer
    assert loss.predict(votes.scores(rows.X)) == pytest.approx(rows.targets, abs=0.03)


def test_out_of_time_it_returns_one_tree_that_beats_a_constant():
    (rows, loss, _), (new, _, _) = task("two classes"), task("two classes", seed=1)
    with no_time_left():
        votes = Forest().train(rows, loss).scorer
    assert len(votes.trees.depths) == 1
    assert loss.mean(votes.scores(new.X), new.targets) < np.log(2)


def test_a_calibration_that_does_not_fit_the_trees_is_refused():
    rows, loss, _ = task("classes", 50)
    votes = Forest(trees=2).train(rows, loss).scorer
    for damage in ({"intercept": np.zeros(2)}, {"loss": "hinge"}):
        with pytest.raises(ValueError, match="does not fit"):
            replace(votes, **damage)
