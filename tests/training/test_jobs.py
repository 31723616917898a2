import time
from functools import partial
from threading import Barrier, Event

import pytest
from models.samples import problem

from foldwise import models
from foldwise.cancellation import Cancelled, stop_signal
from foldwise.training.jobs import run_jobs

# Only so that a broken pool fails the test instead of hanging it.
GIVE_UP = 60


def test_jobs_run_side_by_side_and_results_keep_their_order():
    meeting = Barrier(3, timeout=GIVE_UP)

    def meet(value):
        meeting.wait()
        return value

    assert run_jobs([partial(meet, letter) for letter in "abc"], 3) == list("abc")


def test_a_failure_is_raised_and_calls_off_the_running_jobs():
    started, called_off = Event(), Event()

    def wait():
        started.set()
        if stop_signal.get().wait(GIVE_UP):
            called_off.set()

    def fail():
        started.wait(GIVE_UP)
        raise KeyError("lost")

    with pytest.raises(KeyError, match="lost"):
        run_jobs([fail, wait], 2)
    assert called_off.wait(GIVE_UP)


def test_a_passed_deadline_waits_for_no_job():
    with pytest.raises(TimeoutError):
        run_jobs([lambda: stop_signal.get().wait(GIVE_UP)], 1, time.monotonic())


@pytest.mark.parametrize(
    "kind",
    [
        "LogisticRegression",
        "GaussianGenerative",
        "LinearSVM",
        "MultilayerPerceptron",
        "BoostedTrees",
        "RandomForest",
        "KernelRidgeClassifier",
    ],
)
def test_every_model_can_be_called_off(kind):
    def fit_after_the_signal():
        stop_signal.get().set()
        return getattr(models, kind)().fit(*problem())

    with pytest.raises(Cancelled):
        run_jobs([fit_after_the_signal], 1)
