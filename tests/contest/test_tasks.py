"""Targets and entries for every task, and asking where the files do not show the task."""

import io

import numpy as np
import pandas as pd
import pytest

from foldwise.errors import InputError
from foldwise.tasks.task import Amounts, Grades, YesNo

RINGS = np.random.default_rng(0).poisson(9, 300)


@pytest.fixture
def contest_of(load):
    """`targets` and `sample` map column names to cells. There are two test rows."""

    def make(targets, sample=None, **options):
        train = pd.DataFrame(targets).assign(x=lambda rows: rows.index % 7)
        frames = {"test": pd.DataFrame({"id": ["a", "b"], "x": [1, 2]})}
        if sample is not None:
            frames["sample"] = pd.DataFrame({"id": ["a", "b"], **sample})
        return load(train, frames, **options)

    return make


def entry(contest, values):
    contest.shape.write(stream := io.BytesIO(), contest.test_ids, np.array(values))
    return stream.getvalue().decode().splitlines()


@pytest.mark.parametrize(
    ("targets", "sample", "metric"),
    [
        ({"y": RINGS + 0.5}, None, "rmse"),
        ({"y": RINGS}, {"y": 9.7}, "rmse"),
        ({"y": [1, 2, 3]}, {"y": 2.5}, "rmse"),
        ({"y": [1, 2, 3]}, {"y": 2}, "accuracy"),
        ({"y": np.arange(260) % 26}, {"y": 0}, "accuracy"),
        ({"class": RINGS}, None, "accuracy"),
        ({"y": [0, 1]}, {"label": 0}, "accuracy"),
        ({"y": [0, 1]}, {"y": [0, 1]}, "accuracy"),
        ({"y": [0, 1]}, {"y": 0.5}, "auc"),
        ({"y": ["a", "b", "c"]}, {"y": "a c"}, "map@2"),
        ({"y": ["a b", "b", "c"]}, {"y": "a b"}, "accuracy"),
        ({"p": [0, 1], "q": [1, 0]}, {"p": 0.5, "q": 0.5}, "auc"),
        ({"p": RINGS / 7, "q": RINGS / 3}, {"p": 0, "q": 0}, "rmse"),
    ],
)
def test_the_files_imply_the_metric(contest_of, targets, sample, metric):
    contest = contest_of(targets, sample)
    assert (contest.metric.name, contest.metric_assumed) == (metric, True)


@pytest.mark.parametrize(
    ("targets", "sample", "options", "message"),
    [
        ({"y": RINGS}, {"y": 10}, {}, "amounts or classes.*--metric"),
        ({"y": [0, 1]}, {"y": 0}, {}, "labels or probabilities.*--metric"),
        ({"p": [0, 1], "q": [1, 0]}, {"p": 0, "q": 0}, {}, "labels or probabilities"),
        ({"y": [0, 1]}, {"y": 0}, {"metric": lambda y, p: 0}, "probabilities.*`wants`"),
        ({"y": ["low", "mid", "high"]}, None, {"metric": "kappa"}, "order of .* is unknown"),
        ({"y": ["1.5", "many"]}, None, {"metric": "rmse"}, "row 2.*'many' is not a number"),
        ({"y": [1.5, None]}, None, {"metric": "mae"}, "row 2.*'' is not a number"),
        ({"y": ["a b", "c", "d"]}, None, {"metric": "map@2"}, "'a b' would read as two"),
        ({"y": [1, 2]}, {"k1": 0, "k2": 1}, {"metric": "rmse"}, "wants one for each target"),
        ({"p": [0, 1, 0], "q": [0, 1, 2]}, {"p": 0, "q": 0}, {"metric": "auc"}, "'q': has 3"),
    ],
)
def test_an_unclear_or_impossible_task_is_refused(contest_of, targets, sample, options, message):
    with pytest.raises(InputError, match=message):
        contest_of(targets, sample, **options)


def test_amounts_keep_their_digits_at_any_size(contest_of):
    contest = contest_of({"price": ["$1,200.50", "7"]}, {"Prediction": 0}, metric="rmsle")
    assert isinstance(contest.task, Amounts)
    assert (contest.y.tolist(), contest.metric_assumed) == ([1200.5, 7], False)
    assert entry(contest, [123456789.25, 1e-20 / 3]) == [
        "id,Prediction",
        "a,123456789.25",
        "b,3.33333333333e-21",
    ]


def test_grades_are_in_the_order_of_their_numbers(contest_of):
    contest = contest_of({"y": ["10", "9", "2"]}, {"y": 9}, metric="kappa")
    assert (contest.task, contest.y.tolist()) == (Grades(["y"], ["2", "9", "10"]), [2, 1, 0])
    assert entry(contest, [2, 0]) == ["id,y", "a,10", "b,2"]


def test_a_ranking_has_several_labels_in_a_cell(contest_of):
    contest = contest_of({"y": ["flu", "cold", "gout"]}, {"y": "flu gout"}, metric="map@2")
    assert entry(contest, [[0, 2], [1, 0]]) == ["id,y", "a,cold gout", "b,flu cold"]


@pytest.mark.parametrize("named", [(), ("p", "q")])
def test_several_targets_are_in_the_samples_order(contest_of, named):
    targets = {"p": ["no", "yes", "no"], "q": [1, 1, 0], "other": [0, 1, 1]}
    contest = contest_of(targets, {"q": 0.5, "p": 0.5}, target=named)
    assert contest.task == YesNo(["q", "p"], ["0", "1"])
    assert (contest.y.tolist(), contest.train.columns.numbers) == ([[1, 0], [1, 1], [0, 0]], ["x"])
    chances = np.array([[0.1, 0.2], [0.3, 0.4]])
    assert entry(contest, np.dstack([1 - chances, chances])) == ["id,q,p", "a,0.1,0.2", "b,0.3,0.4"]


def test_several_amounts_may_be_in_a_labels_file(write, load):
    folder = write(
        train="id,x\n1,5\n2,6\n",
        train_labels="id,p,q\n2,0.5,7\n1,1.5,8\n",
        test="id,x\n3,5\n",
        sample="id,p,q\n3,0,0\n",
    )
    contest = load(folder, metric="rmse")
    assert contest.y.tolist() == [[1.5, 8], [0.5, 7]]
    assert entry(contest, [[1.0, 2.5]]) == ["id,p,q", "3,1,2.5"]


def test_a_metric_that_states_nothing_gets_what_the_files_imply(contest_of):
    def error(y, answers):
        return np.abs(y - answers).mean()

    assert contest_of({"y": RINGS + 0.5}, metric=error).metric.wants == "amounts"
    assert contest_of({"y": [0, 1]}, {"y": 0.5}, metric=error).shape.kind == "probability"
