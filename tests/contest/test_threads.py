from functools import partial
from threading import Event

import pytest

from foldwise.cancellation import Cancelled
from foldwise.contest.threads import limited_to, run_all, started


def test_results_keep_their_order_when_tasks_start_tasks():
    def powers(base):
        return run_all(partial(pow, base, power) for power in range(3))

    with limited_to(3):
        found = run_all(partial(powers, base) for base in range(50))
    assert found == [[1, base, base**2] for base in range(50)]


def test_the_first_task_s_error_wins_even_if_it_comes_last():
    second_failed = Event()

    def first():
        assert second_failed.wait(30)
        raise ValueError("first")

    def tasks():
        yield first
        second_failed.set()
        raise ValueError("second")

    with limited_to(2), pytest.raises(ValueError, match="first"):
        run_all(tasks())


def test_leaving_calls_off_a_helper_s_tasks():
    begun, left, done = Event(), Event(), []
    tasks = [lambda: (begun.set(), left.wait(30)), partial(done.append, "too late")]
    with limited_to(2):
        finish = started(partial(run_all, tasks))
        assert begun.wait(30)
    left.set()
    with pytest.raises(Cancelled):
        finish()
    assert not done
